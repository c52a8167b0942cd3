#include "contract/queues/fixture.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "ports/backend.hpp"
#include "ports/job_store.hpp"

namespace trestle::testing {

INSTANTIATE_TEST_SUITE_P(backends, queues, ::testing::ValuesIn(get_all_backends()),
                         get_backend_suffix);

options event_log::make_options() {
  return {.observer = [this](const event& seen) {
    const std::scoped_lock lock{mutex_};
    lines_.push_back(
        fmt::format("{}|{}|{}|{}", seen.operation, seen.target, seen.failure, seen.message));
  }};
}

texts event_log::get_lines() const {
  const std::scoped_lock lock{mutex_};
  return lines_;
}

std::string queues::url() {
  return get_shared_database(GetParam())
      .url(GetParam() == backend::dynamodb ? "poll_interval=25ms"
                                           : "table_prefix=own_&recheck=never");
}

void queues::claim_and_abandon(std::size_t limit) const {
  const ports::claim_request request{
      .limit = limit, .lease = 50ms, .consumer = "crashed consumer", .batch = limit > 1};
  ASSERT_TRUE(wait_until([&] {
    return !db.get_backend()->jobs->complete_and_claim({}, {name}, {}, request).jobs.empty();
  }));
}

std::size_t get_job_count(std::size_t default_count) {
  const char* const requested = std::getenv("TRESTLE_TEST_JOBS");
  return requested == nullptr ? default_count : std::stoul(requested);
}

texts take_all(const text_queue& from) {
  texts payloads;
  for (auto batch = from.take_batch(1000); !batch.empty(); batch = from.take_batch(1000)) {
    for (const auto& taken : batch) payloads.push_back(taken.value);
    EXPECT_THAT(from.ack_all(batch), ::testing::IsEmpty());
  }
  return payloads;
}

texts make_numbered_payloads(std::size_t count) {
  texts numbers;
  for (std::size_t i = 0; i < count; ++i) numbers.push_back(std::to_string(i));
  return numbers;
}

}  // namespace trestle::testing
