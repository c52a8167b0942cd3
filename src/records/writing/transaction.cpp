#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "core/fail.hpp"
#include "ports/job_store.hpp"
#include "records/writing/commit.hpp"
#include "runtime/retry_on_conflict.hpp"
#include "trestle/database.hpp"

namespace trestle {
namespace records {
namespace {

/// One call of `database::commit`.
class transaction_execution {
 public:
  transaction_execution(const ports::backend& backend, const call_context& context,
                        const transaction& steps)
      : backend_{backend}, context_{context}, steps_{steps}, reasons_(steps.size()) {
    writes_.reserve(steps.size());
    for (std::size_t index = 0; index < steps.size(); ++index) {
      const transaction::step& step = steps.steps()[index];
      if (const auto* write = std::get_if<0>(&step)) {
        writes_in_key_order_.push_back(&writes_.emplace_back(context, **write));
        write_indexes_.push_back(index);
      } else {
        jobs_.push_back(std::get<1>(step));
        job_indexes_.push_back(index);
      }
    }
    std::ranges::sort(writes_in_key_order_, {}, get_full_key);
    check_steps();
    if (!steps.idempotency_token().empty()) token_.emplace(*writes_.front().request.table, steps);
  }

  commit_result execute_transaction() {
    commit_attempt attempt;
    try {
      int attempt_index = 0;
      retry_on_conflict(context_, "transaction", [&](bool after_backoff) {
        attempt = attempt_commit(attempt_index++, after_backoff);
        return attempt.is_applied || attempt.token != token_state::unused || is_refused();
      });
    } catch (const error& failure) {
      // The first commit may have left records to which the same changes no longer apply.
      if (failure.code() == errc::invalid_argument) attempt.token = read_token_state();
      if (attempt.token == token_state::unused) throw;
    }
    for (pending_write& write : writes_) {
      write.unlock_key(attempt.is_applied ? std::move(write.plan.item) : std::string{});
    }
    if (attempt.is_applied) return make_applied_result();
    if (attempt.token == token_state::unused) attempt.token = read_token_state();
    if (attempt.token == token_state::unused) return make_refused_result();
    if (attempt.token == token_state::mismatched) {
      fail(errc::invalid_argument,
           "the idempotency token {} was used by a transaction with other operations or keys; "
           "nothing was written",
           quote_excerpt(steps_.idempotency_token()));
    }
    for (const auto& job : jobs_) {
      if (job->on_replay) job->on_replay();
    }
    return {.versions = std::vector<std::int64_t>(steps_.size()), .replayed = true};
  }

 private:
  static std::tuple<const std::string&, const item_key&> get_full_key(const pending_write* write) {
    return {write->request.table->name, write->request.key};
  }

  void check_steps() const {
    if (writes_.empty() && !steps_.idempotency_token().empty()) {
      fail(errc::invalid_argument,
           "a transaction with an idempotency token needs a record write, whose table stores it");
    }
    for (const auto& job : jobs_) {
      if (job->store != backend_.jobs.get()) {
        fail(errc::invalid_argument, "the queue {} was opened on another database",
             quote_excerpt(job->queue.name));
      }
    }
    for (const pending_write& write : writes_) {
      if (write.request.table->backend.get() != &backend_) {
        fail(errc::invalid_argument, "the table {} was opened on another database",
             write.request.table->name);
      }
    }
    const auto duplicate = std::ranges::adjacent_find(writes_in_key_order_, {}, get_full_key);
    if (duplicate == writes_in_key_order_.end()) return;
    const write_request& request = (*duplicate)->request;
    const table_layout& layout = request.table->layout;
    fail(errc::invalid_argument, "{}: a transaction may name a record only once ({} {}, {} {})",
         request.type.get_name(), layout.partition_attribute, quote_excerpt(request.key.partition),
         layout.sort_attribute, quote_excerpt(request.key.sort));
  }

  [[nodiscard]] token_state read_token_state() const {
    return token_ ? token_->read_state(context_) : token_state::unused;
  }

  [[nodiscard]] bool is_refused() const {
    return std::ranges::any_of(reasons_, [](refusal reason) { return reason != refusal::none; });
  }

  void read_snapshots(const std::vector<pending_write*>& writes) const {
    run_requests_in_parallel(backend_, writes.size(),
                             [&](std::size_t index) { writes[index]->read_snapshot(); });
  }

  /// Locks keys in one order, so that transactions do not wait for each other in a cycle.
  void plan_writes(int attempt_index, bool after_backoff) {
    std::vector<pending_write*> unread;
    for (pending_write* write : writes_in_key_order_) {
      if (attempt_index > 0) write->lock_key();
      if (write->try_plan_without_snapshot(write_route::transaction)) continue;
      write->lock_key();
      if (!write->stored || after_backoff) unread.push_back(write);
    }
    read_snapshots(unread);
    for (pending_write& write : writes_) {
      if (write.stored) write.plan_from_snapshot(write_route::transaction);
    }
    if (!has_refused_write(writes_)) return;
    // Nothing will be sent, so the other writes are evaluated here, to report every refusal.
    unread = writes_in_key_order_;
    std::erase_if(unread, [](const pending_write* write) { return write->has_own_snapshot(); });
    read_snapshots(unread);
  }

  commit_attempt attempt_commit(int attempt_index, bool after_backoff) {
    const commit_request request{backend_, context_, writes_, jobs_, token_ ? &*token_ : nullptr};
    commit_attempt attempt;
    if (!writes_.empty() && should_lock_rows(backend_, attempt_index)) {
      attempt = commit_with_row_locks(request);
    } else {
      plan_writes(attempt_index, after_backoff);
      if (!has_refused_write(writes_)) attempt = commit_planned_writes(request);
    }
    for (std::size_t index = 0; index < writes_.size(); ++index) {
      reasons_[write_indexes_[index]] = writes_[index].reason;
    }
    for (const std::size_t job : attempt.refused_jobs) {
      reasons_[job_indexes_[job]] = refusal::lease_lost;
    }
    return attempt;
  }

  [[nodiscard]] commit_result make_applied_result() const {
    commit_result result{.versions = std::vector<std::int64_t>(steps_.size())};
    for (std::size_t index = 0; index < writes_.size(); ++index) {
      result.versions[write_indexes_[index]] = writes_[index].plan.version;
    }
    return result;
  }

  [[nodiscard]] commit_result make_refused_result() const {
    commit_result result{.versions = std::vector<std::int64_t>(steps_.size())};
    for (std::size_t index = 0; index < reasons_.size(); ++index) {
      if (reasons_[index] == refusal::none) continue;
      result.refused.push_back(index);
      result.reasons.push_back(reasons_[index]);
    }
    return result;
  }

  const ports::backend& backend_;
  const call_context& context_;
  const transaction& steps_;
  std::optional<idempotency_token> token_;
  std::vector<pending_write> writes_;
  std::vector<pending_write*> writes_in_key_order_;
  std::vector<std::shared_ptr<const ports::job_operation>> jobs_;
  // The index in the transaction of each element of `writes_` and of `jobs_`.
  std::vector<std::size_t> write_indexes_;
  std::vector<std::size_t> job_indexes_;
  /// By index in the transaction.
  std::vector<refusal> reasons_;
};

}  // namespace
}  // namespace records

void detail::defer(const table_ptr& table, transaction& writes, write_call call,
                   std::shared_ptr<const void> owner) {
  writes.add(
      std::make_shared<const records::write_request>(table, std::move(call), std::move(owner)));
}

commit_result database::commit(const transaction& writes) const {
  if (writes.empty()) return {};
  const ports::call_context context;
  return records::transaction_execution{*backend_, context, writes}.execute_transaction();
}

}  // namespace trestle
