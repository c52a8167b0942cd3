#include "backends/dynamodb/transport/signer.hpp"
#include "ports/backend.hpp"
#include "ports/item_service.hpp"
#include "records/customer.hpp"
#include "records/samplers.hpp"

namespace bench {
namespace {

/// Does all that the DynamoDB transport does before it hands a request to the socket.
class signing_service final : public trestle::ports::item_service {
 public:
  trestle::ports::item_reply call(const trestle::ports::item_request& request) override {
    const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
    require(!signer_.sign_request(request.operation, request.body, credentials_, now).empty());
    return {.body = "{}"};
  }
  [[nodiscard]] std::size_t get_concurrency() const noexcept override { return 1; }

 private:
  trestle::dynamodb::signer signer_{
      trestle::dynamodb::http_url::parse("http://127.0.0.1:8000", "the benchmark"), "us-east-1"};
  std::shared_ptr<const trestle::aws_credentials> credentials_ =
      std::make_shared<const trestle::aws_credentials>(trestle::aws_credentials{"test", "test"});
};

struct cat {
  std::string id;
};
constexpr auto describe(trestle::tag<cat> /*type*/) {
  using namespace trestle;
  return schema{field<&cat::id>("id"), primary("cat", shard<100, &cat::id>, range<&cat::id>)};
}

}  // namespace

samplers make_client_samplers(const std::string& url) {
  const auto db = trestle::open(url);
  auto offline_backend = std::make_shared<trestle::ports::backend>(*db.get_backend());
  offline_backend->items = std::make_shared<signing_service>();
  const trestle::database offline_database{offline_backend};
  const auto table = db.table<customer>("bench");
  std::vector<customer> records;
  records.reserve(100);
  for (std::int64_t number = 0; number < 100; ++number) records.push_back(make_customer(number));

  return {{"encode",
           [records, offline = offline_database.table<customer>("bench")] {
             return 1e6 * measure_cpu_per_call(100'000, [&](int call) {
                      offline.put(records[static_cast<std::size_t>(call % 100)]);
                    });
           }},
          {"decode_page",
           [table] {
             return 1e3 * measure_cpu_per_call(100, [&](int /*call*/) {
                      require(table.query<customer>("tenant-0").to_vector().size() > 1000);
                    });
           }},
          {"request_cpu",
           [table] {
             return 1e6 * measure_cpu_per_call(5000, [&](int /*call*/) {
                      require(table.get(make_key(0)).has_value());
                    });
           }},
          {"sharded_query", [cats = db.table<cat>("cats")] {
             return 1e3 *
                    measure_seconds([&] { require(cats.query<cat>().to_vector().size() == 100); });
           }}};
}

}  // namespace bench
