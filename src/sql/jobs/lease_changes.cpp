#include "sql/jobs/lease_changes.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>
#include <utility>

#include "sql/jobs/keys.hpp"

namespace trestle::sql::jobs {
namespace {

using ports::lease_change;
using change_kind = lease_change::kind;

void append_assignments(statement& update, const lease_change& change) {
  if (change.action == change_kind::extend) {
    update << "lease_until = " << now{change.period};
    return;
  }
  if (change.action == change_kind::ack) {
    append_finish_assignments(update, change.period);
  } else {
    update << "lease_until = 0";
  }
  update << ", attempts = "
         << std::int64_t{change.of.attempt - (change.action == change_kind::release ? 1 : 0)};
  if (change.action == change_kind::retry) {
    update << ", lane = " << storage_state::delayed << ", sort_key = " << now{change.period}
           << ", last_error = " << bound{change.error};
  } else if (change.action == change_kind::bury) {
    update << ", lane = " << storage_state::dead << ", sort_key = id, finished_at = " << now{}
           << ", last_error = " << bound{change.error};
  }
}

/// Builds `change` for the jobs at `positions`, whose deliveries have its fence and attempt.
statement& build_change(statement& target, queue_ref queue, const lease_change& change,
                        std::span<const job_position> positions) {
  const table_references& tables = queue.driver.get_tables();
  if (change.action == change_kind::ack && change.period.count() == 0) {
    target << tables.delete_by_position;
  } else {
    append_assignments(target << "UPDATE " << tables.jobs_by_position << " SET ", change);
  }
  return target.where_leased(queue.name, positions)
         << " AND fence = " << change.of.fence << " AND lease_until <> 0";
}

struct effect_order {
  static auto get_effect(const lease_change* change) {
    return std::tie(change->of.fence, change->of.attempt, change->action, change->period,
                    change->error);
  }
  bool operator()(const lease_change* left, const lease_change* right) const {
    return get_effect(left) < get_effect(right);
  }
};

/// Locks the rows of `changes` by ascending position, so that statements may follow in any order.
/// Costs no round trip.
void lock_in_order(session& writer, queue_ref queue, lease_changes changes) {
  const std::string_view lock_clause = queue.driver.get_dialect().exclusive_lock;
  if (lock_clause.empty()) return;
  std::vector<job_position> positions;
  for (const lease_change& change : changes) positions.push_back(get_position(change.of));
  std::ranges::sort(positions);
  for (const auto chunk : std::views::chunk(std::span{positions}, max_position_count)) {
    statement select{queue.driver};
    select << "SELECT COUNT(*) FROM " << queue.driver.get_tables().jobs_by_position;
    (select.where_leased(queue.name, chunk) << lock_clause).defer(writer);
  }
}

}  // namespace

bool apply_change(session& writer, queue_ref queue, const lease_change& change) {
  const job_position position = get_position(change.of);
  statement update{queue.driver};
  return build_change(update, queue, change, {&position, 1}).execute(writer).rows != 0;
}

bool commit_change(const ports::call_context& context, queue_ref queue,
                   const lease_change& change) {
  const job_position position = get_position(change.of);
  statement update{queue.driver};
  return build_change(update, queue, change, {&position, 1}).commit(context).rows != 0;
}

bool apply_in_groups(session& writer, queue_ref queue, lease_changes changes) {
  std::map<const lease_change*, std::vector<job_position>, effect_order> groups;
  for (const lease_change& change : changes) groups[&change].push_back(get_position(change.of));
  // Each renewal statement commits at once, so it holds no lock while the next one waits.
  if (groups.size() > 1 && changes.front().action != change_kind::extend) {
    lock_in_order(writer, queue, changes);
  }
  std::int64_t applied_count = 0;
  for (auto& [change, positions] : groups) {
    std::ranges::sort(positions);
    for (const auto chunk : std::views::chunk(std::span{positions}, max_position_count)) {
      statement update{queue.driver};
      applied_count += build_change(update, queue, *change, chunk).execute(writer).rows;
    }
  }
  return applied_count == std::ssize(changes);
}

std::vector<std::size_t> apply_individually(session& writer, queue_ref queue,
                                            lease_changes changes) {
  if (changes.size() > 1) lock_in_order(writer, queue, changes);
  std::vector<std::size_t> refused;
  for (std::size_t index = 0; index < changes.size(); ++index) {
    if (!apply_change(writer, queue, changes[index])) refused.push_back(index);
  }
  return refused;
}

void release_keys_of_ended_jobs(session& writer, queue_ref queue, lease_changes changes,
                                std::span<const std::size_t> refused) {
  std::vector<key_holder> holders;
  for (std::size_t index = 0; index < changes.size(); ++index) {
    const lease_change& change = changes[index];
    const bool ends_job = change.action == change_kind::ack || change.action == change_kind::bury;
    if (ends_job && !change.of.key.empty() && !std::ranges::binary_search(refused, index)) {
      holders.push_back({change.of.key, change.of.id});
    }
  }
  release_keys(writer, queue, std::move(holders));
}

void append_finish_assignments(statement& update, std::chrono::microseconds retention) {
  update << "lane = " << storage_state::finished << ", sort_key = " << now{retention}
         << ", lease_until = 0, finished_at = " << now{};
}

}  // namespace trestle::sql::jobs
