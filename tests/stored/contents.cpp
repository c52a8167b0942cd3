#include "stored/contents.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <tuple>

#include "json/document.hpp"
#include "ports/backend.hpp"
#include "ports/job_store.hpp"
#include "trestle/queue.hpp"

namespace trestle::testing::stored {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds lifetime = std::chrono::years{70};

template <class Result>
void require_applied(const Result& applied) {
  if (!applied) throw std::runtime_error{"a write was refused"};
}

/// A token expires after a day, which no option changes.
void extend_token_expiry(const database& db, const std::string& table) {
  constexpr std::string_view request = R"json({{"TableName":"{}",
    "Key":{{"pk":{{"S":"$token#once#"}},"sk":{{"S":"$token"}}}},
    "ConditionExpression":"attribute_exists(heldUntil)",
    "UpdateExpression":"SET heldUntil = :t, ttlInEpochSec = :t",
    "ExpressionAttributeValues":{{":t":{{"N":"{}"}}}}}})json";
  std::ignore =
      db.request("UpdateItem", fmt::format(request, table, far_future.time_since_epoch() / 1s));
}

void write_records(const database& db, const record_table& records) {
  records.create_if_missing();
  records.put_many(make_sales());
  require_applied(records.insert(member{"ada", "ada@example.com"}));
  require_applied(records.insert(member{"gone", "gone@example.com", 0, leap_day}));
  transaction once{"once"};
  records.insert(once, member{"bo", "bo@example.com", 0, far_future});
  require_applied(db.commit(once));
  extend_token_expiry(db, records.name());
}

/// Each job's status names it. The queue "receipts" lists their ids, which vary.
void write_jobs(const database& db) {
  const auto orders =
      db.queue<std::string>("orders", {.keep_finished = lifetime, .identity = "shop"});
  const auto push = [&](const std::string& name, push_options options = {}) {
    options.status = name;
    const job_id id = orders.push(name == "large" ? make_large_payload() : name, options).id;
    db.queue<std::string>("receipts", {.identity = "shop"}).push(fmt::format("{} {}", name, id));
    return id;
  };
  const auto take = [&] { return orders.take_for(60s).value(); };
  // Like a consumer that crashes, so that nothing renews or ends the lease.
  const auto claim_and_abandon = [&](std::chrono::milliseconds lease) {
    const ports::claim_request request{.limit = 1, .lease = lease, .consumer = "gone"};
    require_applied(
        db.get_backend()->jobs->complete_and_claim({}, {"orders"}, {}, request).jobs.size() == 1);
  };

  push("done");
  require_applied(take().ack());
  push("dead");
  require_applied(take().bury("no stock"));
  push("retried");
  require_applied(take().retry("later", lifetime));
  require_applied(orders.cancel(push("cancelled")));
  push("leased");
  claim_and_abandon(lifetime);
  push("abandoned");
  claim_and_abandon(1ms);
  push("delayed", {.at = far_future});
  push("keyed", {.key = "order-7"});
  push("large");
  push("urgent", {.priority = 5});
}

}  // namespace

void write_contents(const database& db, const std::string& prefix) {
  write_records(db, db.table<member, sale>(prefix + "native"));
  write_records(db, db.table<member, sale>(prefix + "java", layout::java));
  write_jobs(db);
}

}  // namespace trestle::testing::stored
