#include "backends/dynamodb/stores/job_transaction.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "backends/dynamodb/stores/job_writes.hpp"
#include "backends/dynamodb/stores/shard_writes.hpp"
#include "core/fail.hpp"
#include "protocol/requests.hpp"
#include "runtime/retry_on_conflict.hpp"

namespace trestle::dynamodb {

job_transaction::key_usage* job_transaction::get_key_usage(const ports::queue_id& queue,
                                                           std::string_view key) {
  return key.empty() ? nullptr : &keys_[{queue.name, key}];
}

void job_transaction::add_push(const ports::queue_id& queue, std::string_view producer,
                               const ports::new_job& job) {
  key_usage* const key = get_key_usage(queue, job.key);
  if (key != nullptr && !key->acquirer_index) key->acquirer_index = steps_.size();
  steps_.push_back({.queue = &queue, .job = &job, .producer = producer, .key = key});
}

void job_transaction::add_write(const ports::queue_id& queue, job_id id,
                                std::string_view released_key, item_write write) {
  if (key_usage* const key = get_key_usage(queue, released_key)) key->releasing_jobs.push_back(id);
  steps_.push_back({.queue = &queue, .id = id, .write = std::move(write)});
}

void job_transaction::add_lease_change(const ports::queue_id& queue,
                                       const ports::lease_change& change, service_time now) {
  using enum ports::lease_change::kind;
  const bool releases_key = change.action == ack || change.action == bury;
  add_write(queue, change.of.id, releases_key ? change.of.key : std::string_view{},
            make_lease_write(queue.name, change, now));
}

void job_transaction::add_redrive(const ports::queue_id& queue, const index_entry& job) {
  if (key_usage* const key = get_key_usage(queue, job.key)) key->acquirer_index = steps_.size();
  add_write(queue, job.id, job.key, make_redrive_write(queue.name, job));
}

push_result job_transaction::get_push_result(std::size_t index) const {
  const key_usage* const key = steps_[index].key;
  if (key == nullptr) return {steps_[index].id};
  if (key->holder) return {*key->holder, true};
  return {steps_[*key->acquirer_index].id, key->acquirer_index != index};
}

/// The new jobs of one queue go to one shard, where they keep their order.
void job_transaction::assign_ids(const table_session& session) {
  std::map<std::string_view, std::vector<job_step*>> pushes_by_queue;
  for (job_step& step : steps_) {
    if (step.job != nullptr && step.id == 0) pushes_by_queue[step.queue->name].push_back(&step);
  }
  for (const auto& pushes : pushes_by_queue | std::views::values) {
    job_id id = directory_.reserve_ids(session, *pushes.front()->queue, pushes.size());
    for (job_step* step : pushes) step->id = std::exchange(id, id + id_stride);
  }
}

/// A delivery has one outcome, so a second write to a job is refused.
index_list job_transaction::find_duplicate_writes() const {
  std::set<std::pair<std::string_view, job_id>> written_jobs;
  index_list duplicates;
  for (std::size_t index = 0; index < steps_.size(); ++index) {
    const job_step& step = steps_[index];
    if (step.write && !written_jobs.emplace(step.queue->name, step.id).second) {
      duplicates.push_back(index);
    }
  }
  return duplicates;
}

item_write job_transaction::make_key_write(item_key key, const key_usage& usage) const {
  using enum item_write::kind;
  if (usage.holder) {
    // Dropping a push, or leaving the key unreleased, is correct only while that job holds it.
    return item_write{check, std::move(key)}
        .set_condition("holder = :holder")
        .bind_value(":holder", *usage.holder)
        .return_item_on_failure();
  }
  item_write write{usage.acquirer_index ? put : erase, std::move(key)};
  if (usage.acquirer_index) write.set_attribute("holder", steps_[*usage.acquirer_index].id);
  std::string condition = "attribute_not_exists(pk)";
  for (const job_id id : usage.releasing_jobs) {
    const std::string placeholder = fmt::format(":job{}", id);
    write.bind_value(placeholder, id);
    condition += " OR holder = " + placeholder;
  }
  write.set_condition(std::move(condition)).return_item_on_failure();
  return write;
}

void job_transaction::append_items(const table_session& session, std::vector<std::string>& items) {
  origins_.clear();
  const auto append_item = [&](const item_write& write, std::size_t index, key_usage* key) {
    items.push_back(write.encode_transaction_item(session.get_table_name()));
    origins_.push_back({write.get_key().partition, index, key});
  };
  for (std::size_t index = 0; index < steps_.size(); ++index) {
    const job_step& step = steps_[index];
    if (step.write) {
      append_item(*step.write, index, nullptr);
    } else if (!get_push_result(index).duplicate) {
      append_item(
          make_push_write(step.queue->name, step.id, step.producer, *step.job, session.get_time()),
          index, nullptr);
    }
  }
  if (items.empty()) return;  // There are only pushes, and each was just found to be a duplicate.
  for (auto& [name, usage] : keys_) {
    append_item(make_key_write(make_deduplication_key(name.first, name.second), usage), 0, &usage);
  }
}

void job_transaction::handle_failed_condition(const item_origin& origin, json::value reason,
                                              index_list& refused) {
  if (origin.key == nullptr) {
    refused.push_back(origin.index);
    return;
  }
  key_usage& usage = *origin.key;
  usage.holder.reset();
  const auto item = reason.find("Item");
  if (!item) return;
  const job_id holder = read_integer(*item, "holder");
  if (std::ranges::contains(usage.releasing_jobs, holder)) return;
  usage.holder = holder;
  const bool is_redrive = usage.acquirer_index && steps_[*usage.acquirer_index].write;
  if (is_redrive && !std::ranges::contains(refused, *usage.acquirer_index)) {
    refused.push_back(*usage.acquirer_index);
  }
}

bool job_transaction::handle_cancellation(const table_session& session,
                                          std::size_t other_item_count,
                                          ports::commit_reply& reply) {
  using protocol::cancellation_code;
  const json::document response{reply.items.body};
  const auto reasons = response.root().find("CancellationReasons");
  if (!reasons || reasons->size() != other_item_count + origins_.size()) {
    protocol::throw_reply_error(reply.items, "transaction");
  }
  std::vector<std::string> other_reasons;
  bool has_other_failure = false;
  std::set<std::string> full_partitions;
  auto next_origin = origins_.begin();
  for (const json::value reason : reasons->elements()) {
    const cancellation_code code = protocol::parse_cancellation_code(reason["Code"].string());
    if (other_reasons.size() < other_item_count) {
      other_reasons.push_back(reason.text());
      has_other_failure = has_other_failure || code != cancellation_code::none;
      continue;
    }
    const item_origin& origin = *next_origin++;
    if (code == cancellation_code::conditional_check_failed) {
      handle_failed_condition(origin, reason, reply.refused_jobs);
    } else if (code == cancellation_code::item_collection_size_limit_exceeded) {
      full_partitions.insert(origin.partition);
    } else if (code == cancellation_code::validation_error) {
      fail(errc::invalid_argument, "{}: {}", quote_excerpt(origin.partition),
           reason.find("Message").value_or(reason["Code"]).string());
    }
  }
  if (has_other_failure || !reply.refused_jobs.empty()) {
    std::ranges::sort(reply.refused_jobs);
    reply.items.body =
        json::encode(json::object("CancellationReasons", other_reasons | json::as_encoded));
    if (!has_other_failure) reply.items.failure.clear();
    return true;
  }
  for (const std::string& partition : full_partitions) reclaim_shard_space(session, partition);
  return false;
}

ports::commit_reply job_transaction::commit(const table_session& session,
                                            std::span<const std::string> other_items) {
  ports::commit_reply reply{.items = {.body = "{}"}, .refused_jobs = find_duplicate_writes()};
  if (!reply.refused_jobs.empty()) return reply;
  assign_ids(session);
  std::vector<std::string> items{other_items.begin(), other_items.end()};
  retry_on_conflict(session.get_context(), "transaction", [&](bool /*after_backoff*/) {
    items.resize(other_items.size());
    append_items(session, items);
    reply.items = items.empty() ? ports::item_reply{.body = "{}"} : session.send_transaction(items);
    return protocol::get_error_code(reply.items) != protocol::error_code::transaction_canceled ||
           steps_.empty() || handle_cancellation(session, other_items.size(), reply);
  });
  return reply;
}

index_list job_transaction::commit(const table_session& session) {
  ports::commit_reply reply = commit(session, {});
  if (!reply.items.failure.empty()) std::ignore = session.parse_reply(reply.items);
  return std::move(reply.refused_jobs);
}

void commit_unrefused(const table_session& session, queue_directory& directory, index_list& pending,
                      index_list& refused,
                      detail::function_ref<void(job_transaction&, std::size_t)> add_operation) {
  while (!pending.empty()) {
    job_transaction transaction{directory};
    for (const std::size_t index : pending) add_operation(transaction, index);
    const index_list refused_positions = transaction.commit(session);
    if (refused_positions.empty()) return;
    for (const std::size_t position : refused_positions) refused.push_back(pending[position]);
    std::erase_if(pending,
                  [&](std::size_t index) { return std::ranges::contains(refused, index); });
  }
}

}  // namespace trestle::dynamodb
