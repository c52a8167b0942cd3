#include "backends/dynamodb/stores/job_writes.hpp"

#include <algorithm>

#include "core/random_id.hpp"
#include "trestle/detail/entity_info.hpp"

namespace trestle::dynamodb {
namespace {

using write_kind = item_write::kind;

/// The last time that a `timestamp` can represent.
constexpr service_time max_due_time = timestamp::duration::max().count() / 1000;

void set_due_time(item_write& write, job_id id, std::int32_t priority, service_time due_time,
                  service_time now) {
  write
      .set_attribute("place", due_time > now ? make_timed_sort_key(due_time, id)
                                             : make_ready_sort_key(priority, id))
      .set_attribute("due_at", due_time);
}

void set_lease_end(item_write& write, job_id id, service_time lease_end) {
  write.set_attribute("place", make_timed_sort_key(lease_end, id))
      .set_attribute("lease_until", lease_end);
}

/// Keeps a finished job for `retention`, or removes it if that is zero.
item_write make_finish_write(std::string_view queue, job_id id, std::chrono::microseconds retention,
                             service_time now) {
  if (retention.count() == 0) return {write_kind::erase, make_job_key(queue, id)};
  const service_time expiry_time = now + retention.count();
  item_write write{write_kind::update, make_job_key(queue, id)};
  write.set_attribute("place", make_finished_sort_key(expiry_time, id))
      .set_attribute("lease_until", 0)
      .set_attribute("finished_at", now)
      .set_attribute(detail::ttl_attribute, expiry_time / 1'000'000 + 1);
  return write;
}

item_write make_unconditional_write(std::string_view queue, const ports::lease_change& change,
                                    service_time now) {
  using enum ports::lease_change::kind;
  const ports::delivery& job = change.of;
  if (change.action == ack) {
    item_write write = make_finish_write(queue, job.id, change.period, now);
    if (change.period.count() != 0) write.set_attribute("attempts", job.attempt);
    return write;
  }
  item_write write{write_kind::update, make_job_key(queue, job.id)};
  if (change.action == extend) {
    set_lease_end(write, job.id, now + change.period.count());
    return write;
  }
  write.set_attribute("lease_until", 0);
  if (change.action == release) {
    write.set_attribute("place", make_ready_sort_key(job.priority, job.id))
        .set_attribute("attempts", job.attempt - 1);
    return write;
  }
  if (change.action == retry) {
    set_due_time(write, job.id, job.priority, now + change.period.count(), now);
  } else {
    write.set_attribute("place", make_dead_sort_key(job.id)).set_attribute("finished_at", now);
  }
  write.set_attribute("attempts", job.attempt).set_attribute("last_error", change.error);
  return write;
}

}  // namespace

item_write make_push_write(std::string_view queue, job_id id, std::string_view producer,
                           const ports::new_job& job, service_time now) {
  service_time due_time = now + job.delay.count();
  if (job.at) due_time = std::clamp(job.at->time_since_epoch().count(), due_time, max_due_time);
  item_write write{write_kind::put, make_job_key(queue, id)};
  set_due_time(write, id, job.priority, due_time, now);
  write.set_attribute("id", id)
      .set_attribute("priority", job.priority)
      .set_attribute("attempts", 0)
      .set_attribute("fence", 0)
      .set_attribute("lease_until", 0)
      .set_attribute("pushed_at", now)
      .set_attribute("pushed_by", producer)
      .set_attribute("payload", job.payload);
  if (!job.key.empty()) write.set_attribute("dedup_key", job.key);
  if (!job.status.empty()) write.set_attribute("job_status", job.status);
  return write;
}

item_write make_claim_write(const std::string& partition, const index_entry& entry,
                            const ports::claim_request& request, bool counts_attempt,
                            service_time now) {
  item_write write{write_kind::update, make_job_key_in_shard(partition, entry.id)};
  set_lease_end(write, entry.id, now + request.lease.count());
  write.set_attribute("fence", entry.fence + 1)
      .set_attribute("attempts", entry.attempts + (counts_attempt ? 1 : 0))
      .set_attribute("taken_at", now)
      .set_attribute("taken_by", request.consumer)
      .set_attribute("stamp", generate_random_id())
      // The random `stamp` lets a resent request recognise its own first attempt.
      .set_condition(
          "(place = :old_place AND fence = :old_fence AND lease_until = :old_lease) OR "
          "(stamp = :stamp AND lease_until = :lease_until)")
      .bind_value(":old_place", entry.sort_key)
      .bind_value(":old_fence", entry.fence)
      .bind_value(":old_lease", entry.lease_until)
      .return_item_on_failure()
      .return_updated_item();
  return write;
}

item_write make_promotion_write(const std::string& partition, const index_entry& entry) {
  return item_write{write_kind::update, make_job_key_in_shard(partition, entry.id)}
      .set_attribute("place", make_ready_sort_key(entry.priority, entry.id))
      .set_condition("place = :old_place")
      .bind_value(":old_place", entry.sort_key);
}

item_write make_lease_write(std::string_view queue, const ports::lease_change& change,
                            service_time now) {
  item_write write = make_unconditional_write(queue, change, now);
  write.set_condition("fence = :expected_fence AND lease_until > :zero")
      .bind_value(":expected_fence", change.of.fence)
      .bind_value(":zero", 0);
  return write;
}

item_write make_cancel_write(std::string_view queue, job_id id, std::chrono::microseconds retention,
                             service_time now) {
  item_write write = make_finish_write(queue, id, retention, now);
  if (retention.count() != 0) write.set_attribute("cancelled", 1);
  write.set_condition("place < :finished AND lease_until <= :now")
      .bind_value(":finished", get_lower_bound(storage_state::finished))
      .bind_value(":now", now);
  return write;
}

item_write make_redrive_write(std::string_view queue, const index_entry& entry) {
  return item_write{write_kind::update, make_job_key(queue, entry.id)}
      .set_attribute("place", make_ready_sort_key(entry.priority, entry.id))
      .set_attribute("attempts", 0)
      .set_attribute("finished_at", 0)
      .set_condition("place = :dead")
      .bind_value(":dead", make_dead_sort_key(entry.id));
}

item_write make_status_write(std::string_view queue, job_id id, std::string_view status) {
  return item_write{write_kind::update, make_job_key(queue, id)}
      .set_attribute("job_status", status)
      .set_condition("attribute_exists(pk)");
}

item_write make_removal_write(std::string_view queue, job_id id) {
  return item_write{write_kind::erase, make_job_key(queue, id)}.set_condition(
      "attribute_exists(pk)");
}

}  // namespace trestle::dynamodb
