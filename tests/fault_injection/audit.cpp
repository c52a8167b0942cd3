#include "audit.hpp"

#include <fmt/format.h>

#include <set>
#include <sstream>

#include "shop/model.hpp"
#include "support/sql.hpp"

namespace trestle::torture {
namespace {

/// Everything that was logged about one order or note.
struct job_history {
  bool confirmed = false;
  bool failed = false;
  std::set<job_id> job_ids;
  std::set<std::int64_t> fences;
  int ack_count = 0;
};

std::map<std::string, job_history> parse_history(const std::vector<std::string>& history,
                                                 run_statistics& statistics) {
  std::map<std::string, job_history> job_histories;
  for (const std::string& line : history) {
    std::string event;
    std::string name;
    job_id id = 0;
    std::int64_t fence = 0;
    std::istringstream{line} >> event >> name >> id >> fence;
    if (event == "fault") {
      statistics.record_fault("SQLite: " + line.substr(event.size() + 1));
    } else if (event == "committed" || event == "pushed") {
      job_histories[name].confirmed = true;
    } else if (event == "failed") {
      job_histories[name].failed = true;
    } else if (event == "took") {
      job_histories[name].job_ids.insert(id);
      require(job_histories[name].fences.insert(fence).second,
              name + " was delivered twice at one fence");
    } else {
      require(event == "acked", "unexpected line in a child process's log: " + line);
      ++job_histories[name].ack_count;
    }
  }
  return job_histories;
}

void audit_jobs(const shop::store& store, const std::map<std::string, job_history>& job_histories,
                run_statistics& statistics) {
  std::int64_t delivered_count = 0;
  for (const auto& [name, logged] : job_histories) {
    require(!logged.confirmed || !logged.job_ids.empty(),
            name + " was confirmed, and its job is lost");
    require(!logged.failed || logged.job_ids.empty(),
            name + " was reported as failed, but has a job");
    require(logged.job_ids.size() <= 1, name + " has two jobs");
    require(logged.ack_count <= 1, name + " has two accepted acks");
    delivered_count += std::ssize(logged.job_ids);
    if (logged.fences.size() > 1) statistics.record_check("jobs delivered again after a crash");
  }
  require(store.receipts.cleanup(0s) == delivered_count,
          "the number of finished jobs differs from the number delivered");
  require(store.receipts.stats().dead == 0, "a job became a dead letter");
  statistics.record_check("jobs in crash histories", delivered_count);
}

void audit_records(const shop::store& store,
                   const std::map<std::string, job_history>& job_histories) {
  std::map<std::int64_t, std::int64_t> spent;
  std::set<std::string> orders;
  // A slow server can apply a killed producer's last commit after the drain.
  std::int64_t late_order_count = 0;
  for (const shop::order& order : store.records.scan<shop::order>().consistent()) {
    if (order.times_credited == 0 && !job_histories.contains(order.number)) {
      ++late_order_count;
      continue;
    }
    require(order.times_credited == 1,
            fmt::format("{} was credited {} times", order.number, order.times_credited));
    spent[order.account_id] += order.amount;
    orders.insert(order.number);
  }
  require(late_order_count <= store.receipts.size(), "an order has no job");
  for (const auto& [name, logged] : job_histories) {
    require(logged.job_ids.empty() || !name.starts_with("order") || orders.contains(name),
            name + " has a job but no record");
  }
  for (const shop::account& owner : store.records.scan<shop::account>().consistent()) {
    require(owner.points == spent[owner.id], "a balance is not the sum of its orders");
  }
}

}  // namespace

void audit_history(const scenario_context& context, const std::vector<std::string>& history) {
  if (context.kind == backend::sqlite) {
    const auto result =
        testing::query_text(*testing::open_sql(context.url), "PRAGMA integrity_check");
    require(result == "ok", "PRAGMA integrity_check returned: " + result);
  }
  const auto job_histories = parse_history(history, context.statistics);
  const shop::store store{context.url, context.name};
  audit_jobs(store, job_histories, context.statistics);
  audit_records(store, job_histories);
  store.records.drop();
}

}  // namespace trestle::torture
