#include "sql/jobs/renewal.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>
#include <vector>

#include "trestle/error.hpp"

namespace trestle::sql::jobs {
namespace {

/// Job ids, each with its fence.
using delivery_set = std::set<std::pair<job_id, std::int64_t>>;

bool contains_delivery(const delivery_set& deliveries, const ports::lease_change& renewal) {
  return deliveries.contains({renewal.of.id, renewal.of.fence});
}

/// The current deliveries of the jobs in `renewals`, read by a SELECT that ends in `lock_clause`.
delivery_set read_deliveries(session& reader, queue_ref queue, lease_changes renewals,
                             std::string_view lock_clause) {
  std::vector<job_position> positions;
  for (const ports::lease_change& renewal : renewals) positions.push_back(get_position(renewal.of));
  std::ranges::sort(positions);
  delivery_set deliveries;
  for (const auto chunk : std::views::chunk(std::span{positions}, max_position_count)) {
    statement select{queue.driver};
    select << "SELECT id, fence FROM " << queue.driver.get_tables().jobs_by_position;
    select.where_leased(queue.name, chunk) << " AND lease_until <> 0" << lock_clause;
    select.for_each_row(reader, [&](const row& result) {
      deliveries.emplace(result.integer(0), result.integer(1));
    });
  }
  return deliveries;
}

}  // namespace

ports::renewal_reply renew_leases(const ports::call_context& context, queue_ref queue,
                                  lease_changes renewals) {
  database& target = queue.driver.get_database();
  const auto timeout = ports::get_renewal_timeout(renewals.front());
  delivery_set unlocked;
  delivery_set current;
  target.write_autocommit(context.with_timeout(timeout), [&](session& writer) {
    unlocked =
        read_deliveries(writer, queue, renewals, queue.driver.get_dialect().exclusive_lock_or_skip);
    std::vector<ports::lease_change> immediate{std::from_range, renewals};
    std::erase_if(immediate, [&](const auto& each) { return !contains_delivery(unlocked, each); });
    const bool renewed_all =
        apply_in_groups(writer, queue, immediate) && immediate.size() == renewals.size();
    current = renewed_all ? unlocked : read_deliveries(writer, queue, renewals, "");
  });

  ports::renewal_reply reply;
  std::vector<ports::lease_change> locked;
  for (std::size_t index = 0; index < renewals.size(); ++index) {
    if (!contains_delivery(current, renewals[index])) {
      reply.refused.push_back(index);
    } else if (!contains_delivery(unlocked, renewals[index])) {
      reply.postponed.push_back(index);
      locked.push_back(renewals[index]);
    }
  }
  if (locked.empty()) return reply;
  try {
    target.write_autocommit(context.with_timeout(timeout / 2), [&](session& writer) {
      if (apply_in_groups(writer, queue, locked)) reply.postponed.clear();
    });
  } catch (const error& failure) {
    reply.failure_message = failure.cause();
  }
  return reply;
}

}  // namespace trestle::sql::jobs
