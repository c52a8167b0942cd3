#include "backends/sqlite/writer.hpp"

#include <condition_variable>
#include <cstddef>
#include <tuple>
#include <utility>

#include "core/fail.hpp"
#include "sql/cancellation.hpp"

namespace trestle::sqlite {
namespace {

bool is_outcome_unknown(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const outcome_unknown&) {
    return true;
  } catch (...) {
    return false;
  }
}

}  // namespace

struct writer::request {
  sql::database::transaction_body body;
  std::uint64_t sequence_number = 0;
  /// The leader writes the result while this is set, so the caller must stay.
  bool is_in_group = false;
  bool needs_own_transaction = false;
  bool is_finished = false;
  std::condition_variable wakeup = {};

  sql::transaction_end end = sql::transaction_end::commit;
  sql::commit_actions actions = {};
  std::exception_ptr failure = {};
};

sql::transaction_end writer::write(const ports::call_context& context,
                                   sql::database::transaction_body body) {
  request own{body};
  {
    std::unique_lock lock{mutex_};
    if (leader_ == std::this_thread::get_id()) {
      fail(errc::invalid_argument, "a write cannot be started from inside another");
    }
    own.sequence_number = request_count_++;
    queue_.push_back(&own);
    wait_for_leadership(context, lock, own);
    while (!own.is_finished) lead_group(context, lock);
  }
  if (own.failure) std::rethrow_exception(own.failure);
  if (own.end == sql::transaction_end::commit) sql::run_commit_actions(own.actions);
  return own.end;
}

void writer::read(sql::database::work body) {
  const std::scoped_lock lock{connection_mutex_};
  body(connection_.get_session());
}

void writer::wait_for_leadership(const ports::call_context& context,
                                 std::unique_lock<std::mutex>& lock, request& own) {
  const auto is_ready = [&] { return own.is_finished || queue_.front() == &own; };
  if (sql::wait_unless_cancelled(context, own.wakeup, lock, is_ready)) return;
  own.wakeup.wait(lock, [&] { return !own.is_in_group; });
  if (is_ready()) return;
  std::erase(queue_, &own);
  fail(errc::contention, "{} while earlier writes waited for or held the database's lock",
       sql::describe_cancellation(context));
}

void writer::lead_group(const ports::call_context& context, std::unique_lock<std::mutex>& lock) {
  const std::uint64_t queued_count = request_count_;
  leader_ = std::this_thread::get_id();
  lock.unlock();
  const std::scoped_lock connection_lock{connection_mutex_};
  std::exception_ptr failure;
  try {
    connection_.begin_write(context);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  if (failure) {
    // Those that were queued throughout have waited as long, unless the wait was cancelled.
    const bool is_shared = !context.is_cancelled();
    do {
      finish_front_request(failure);
    } while (is_shared && !queue_.empty() && queue_.front()->sequence_number < queued_count);
  } else {
    select_group();
    lock.unlock();
    failure = commit_group(context);
    // One body can fail the whole transaction, as by filling the disk. The others must not fail.
    const bool repeats_separately = failure && group_.size() > 1 && !is_outcome_unknown(failure);
    lock.lock();
    for (request* const member : group_) {
      member->is_in_group = false;
      if (repeats_separately) {
        member->needs_own_transaction = true;
        member->failure = nullptr;
        member->wakeup.notify_one();
      } else {
        finish_front_request(failure);
      }
    }
  }
  leader_ = {};
  if (!queue_.empty()) queue_.front()->wakeup.notify_one();
}

void writer::select_group() {
  constexpr std::size_t max_group_size = 128;
  group_.clear();
  for (request* const member : queue_) {
    group_.push_back(member);
    member->is_in_group = true;
    // Such requests are always at the front.
    if (member->needs_own_transaction || group_.size() == max_group_size) break;
  }
}

void writer::finish_front_request(std::exception_ptr failure) {
  request& front = *queue_.front();
  queue_.pop_front();
  if (failure) front.failure = std::move(failure);
  front.is_finished = true;
  front.wakeup.notify_one();
}

std::exception_ptr writer::commit_group(const ports::call_context& context) noexcept {
  external_session& session = connection_.get_session();
  try {
    if (group_.size() == 1) {
      request& only = *group_.front();
      only.end = only.body(session);
      only.actions = session.take_commit_actions();
      if (only.end == sql::transaction_end::rollback) {
        connection_.roll_back();
        return nullptr;
      }
    } else {
      for (request* const member : group_) run_in_savepoint(*member);
    }
    connection_.run_with_context(context, [&] { session.execute("COMMIT"); });
    return nullptr;
  } catch (...) {
    connection_.roll_back();
    std::ignore = session.take_commit_actions();
    return std::current_exception();
  }
}

void writer::run_in_savepoint(request& member) {
  external_session& session = connection_.get_session();
  session.execute("SAVEPOINT body");
  try {
    member.end = member.body(session);
  } catch (...) {
    member.failure = std::current_exception();
  }
  if (member.failure || member.end == sql::transaction_end::rollback) {
    session.execute("ROLLBACK TO body");
  }
  member.actions = session.take_commit_actions();
  session.execute("RELEASE body");
}

}  // namespace trestle::sqlite
