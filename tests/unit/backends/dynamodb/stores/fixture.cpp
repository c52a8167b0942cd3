#include "unit/backends/dynamodb/stores/fixture.hpp"

#include <fmt/format.h>

#include <fstream>
#include <iterator>

#include "backends/dynamodb/factory.hpp"
#include "protocol/requests.hpp"
#include "runtime/local_notifier.hpp"

namespace trestle::testing {

class dynamodb_queues::proxy_service final : public ports::item_service {
 public:
  explicit proxy_service(dynamodb_queues& test) : test_{test} {}

  ports::item_reply call(const ports::item_request& request) override {
    return test_.record_request(request);
  }
  [[nodiscard]] std::chrono::system_clock::time_point get_time() const override {
    return std::chrono::system_clock::now() + test_.clock_offset.load();
  }
  [[nodiscard]] std::size_t get_concurrency() const noexcept override { return max_concurrency; }

 private:
  dynamodb_queues& test_;
};

void dynamodb_queues::TearDown() {
  const std::string section = read_permissions_section("dynamodb-queues.md");
  const std::scoped_lock lock{mutex_};
  for (const std::string& action : iam_actions_) {
    EXPECT_THAT(section, ::testing::HasSubstr(fmt::format("`{}`", action)));
  }
}

database dynamodb_queues::connect(options settings, std::vector<dynamodb::migration> migrations) {
  ports::backend components{.options = std::move(settings),
                            .runtime = runtime::create(),
                            .items = std::make_shared<proxy_service>(*this),
                            .notifier = std::make_shared<local_notifier>(poll_interval)};
  dynamodb::attach_queue_stores(components, table_name, std::move(migrations));
  return database{std::make_shared<const ports::backend>(std::move(components))};
}

dynamodb_queues::request_statistics dynamodb_queues::measure_requests(
    const std::function<void()>& work) {
  std::unique_lock lock{mutex_};
  statistics_ = {};
  lock.unlock();
  work();
  lock.lock();
  return statistics_;
}

string_list dynamodb_queues::drain_payloads(const queue<std::string>& source) {
  string_list payloads;
  for (auto batch = source.take_batch(100); !batch.empty(); batch = source.take_batch(100)) {
    for (const auto& job : batch) payloads.push_back(job.value);
    EXPECT_THAT(source.ack_all(batch), ::testing::IsEmpty());
  }
  return payloads;
}

string_list dynamodb_queues::make_numbered_payloads(int count) {
  string_list payloads;
  for (int index = 0; index < count; ++index) payloads.push_back(std::to_string(index));
  return payloads;
}

std::string dynamodb_queues::read_permissions_section(std::string_view page) {
  std::ifstream file{fmt::format("{}/../../../../../docs/{}", TRESTLE_TEST_DIR, page)};
  const std::string text{std::istreambuf_iterator<char>{file}, {}};
  const std::size_t start = text.find("## IAM permissions");
  return text.substr(start, text.find("\n## ", start) - start);
}

ports::item_reply dynamodb_queues::record_request(const ports::item_request& request) {
  ports::item_reply reply = handle_request(request);
  const json::document body{request.body};
  const json::document response{reply.body};
  const bool is_read = protocol::find_operation(request.operation).is_read;
  const std::scoped_lock lock{mutex_};
  if (const auto items = body.root().find("TransactItems")) {
    for (const json::value item : items->elements()) {
      iam_actions_.insert(fmt::format("{}Item", item.first_member().name));
    }
  } else {
    iam_actions_.emplace(request.operation);
  }
  ++statistics_.request_count;
  if (!is_read) ++statistics_.write_count;
  if (const auto count = response.root().find("ScannedCount")) {
    statistics_.scanned_count += count->integer();
  }
  if (protocol::get_error_code(reply) == protocol::error_code::conditional_check_failed) {
    ++statistics_.failed_condition_count;
  }
  (is_read ? statistics_.read_units : statistics_.write_units) +=
      protocol::get_consumed_capacity(reply);
  return reply;
}

}  // namespace trestle::testing
