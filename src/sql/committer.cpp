#include "sql/committer.hpp"

#include <algorithm>
#include <optional>
#include <ranges>
#include <tuple>
#include <utility>
#include <vector>

#include "json/writer.hpp"
#include "protocol/requests.hpp"
#include "sql/jobs/lease_changes.hpp"
#include "trestle/error.hpp"

namespace trestle::sql {
namespace {

struct transaction_ack {
  std::string_view queue;
  const ports::lease_change* change = nullptr;
  /// In the transaction's job operations.
  std::size_t index = 0;
};

/// The acks among `operations`, in the order in which their rows are locked.
std::vector<transaction_ack> collect_acks(ports::job_operations operations) {
  std::vector<transaction_ack> acks;
  for (std::size_t index = 0; index < operations.size(); ++index) {
    if (const auto* change = std::get_if<ports::lease_change>(&operations[index]->change)) {
      acks.push_back({operations[index]->queue.name, change, index});
    }
  }
  std::ranges::sort(acks, {}, [](const transaction_ack& ack) {
    return std::tuple{ack.queue, jobs::get_position(ack.change->of), ack.index};
  });
  return acks;
}

void insert_pushed_jobs(session& writer, jobs::job_driver& driver,
                        ports::job_operations operations) {
  const auto can_share_statement = [](const auto& left, const auto& right) {
    return left->queue.name == right->queue.name && left->producer == right->producer;
  };
  for (const auto group : std::views::chunk_by(operations, can_share_statement)) {
    std::vector<ports::new_job> pushed;
    for (const auto& operation : group) {
      if (const auto* job = std::get_if<ports::new_job>(&operation->change)) pushed.push_back(*job);
    }
    driver.insert_jobs(writer, {group.front()->queue.name, group.front()->producer, pushed});
  }
}

}  // namespace

committer::committer(std::shared_ptr<database> target, std::shared_ptr<record_service> records,
                     std::shared_ptr<jobs::store> job_store,
                     std::shared_ptr<ports::notifier> notifier, bool reports_capacity)
    : database_{std::move(target)},
      records_{std::move(records)},
      job_store_{std::move(job_store)},
      notifier_{std::move(notifier)},
      reports_capacity_{reports_capacity} {}

std::string committer::encode_request(std::span<const std::string> item_writes) const {
  json::writer request;
  request.begin_object().write_member("TransactItems", item_writes | json::as_encoded);
  if (reports_capacity_) protocol::write_capacity_request(request);
  return request.end_object().take_text();
}

ports::commit_reply committer::commit(const ports::call_context& context,
                                      std::span<const std::string> item_writes,
                                      ports::job_operations operations) {
  if (item_writes.empty() && operations.empty()) return {.items = {.body = "{}"}};
  const std::string body = encode_request(item_writes);
  std::optional<engine::request> request;
  if (!item_writes.empty())
    request.emplace(records_->prepare_request(context, "TransactWriteItems", body));
  return run_transaction(context, operations, [&](session& writer, ports::item_reply& reply) {
    if (request) reply = records_->apply_request(*request, writer);
    return reply.failure.empty();
  });
}

ports::commit_reply committer::commit_with_row_locks(const ports::call_context& context,
                                                     std::span<const std::string> lock_checks,
                                                     write_planner plan_writes,
                                                     ports::job_operations operations) {
  const std::string lock_body = encode_request(lock_checks);
  const engine::request lock_request =
      records_->prepare_request(context, "TransactWriteItems", lock_body);
  return run_transaction(context, operations, [&](session& writer, ports::item_reply& reply) {
    // The checks lock their rows until the transaction ends, whether or not they succeed.
    const auto item_writes = plan_writes(records_->apply_request(lock_request, writer));
    if (item_writes.empty()) return false;
    const std::string body = encode_request(item_writes);
    reply = records_->apply_request(engine::request{"TransactWriteItems", body}, writer);
    return reply.failure.empty();
  });
}

ports::commit_reply committer::run_transaction(const ports::call_context& context,
                                               ports::job_operations operations,
                                               item_writer write_items) {
  jobs::job_driver* const driver =
      operations.empty() ? nullptr : &job_store_->prepare_driver(context);
  const std::vector<transaction_ack> acks = collect_acks(operations);
  ports::commit_reply reply;
  const auto apply_steps = [&](session& writer) {
    reply = {.items = {.body = "{}"}};
    for (const auto& [queue, change, index] : acks) {
      if (!jobs::apply_change(writer, {*driver, queue}, *change))
        reply.refused_jobs.push_back(index);
    }
    std::ranges::sort(reply.refused_jobs);
    if (!write_items(writer, reply.items) || !reply.refused_jobs.empty()) {
      return transaction_end::rollback;
    }
    // Before the pushes, so that a job can pass its key to its successor.
    for (const transaction_ack& ack : acks) {
      jobs::release_keys_of_ended_jobs(writer, {*driver, ack.queue}, {ack.change, 1}, {});
    }
    if (driver != nullptr) insert_pushed_jobs(writer, *driver, operations);
    return transaction_end::commit;
  };
  try {
    if (database_->run_transaction(context, apply_steps) == transaction_end::rollback) return reply;
  } catch (const outcome_unknown&) {
    ports::announce_unknown_outcome(*notifier_, operations);
    throw;
  }
  ports::announce_commit(*notifier_, operations);
  return reply;
}

}  // namespace trestle::sql
