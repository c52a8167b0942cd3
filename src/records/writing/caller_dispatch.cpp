#include "records/writing/caller_dispatch.hpp"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <span>
#include <string>
#include <utility>

#include "records/posted_task.hpp"

namespace trestle::records {
namespace {

using item_writes = std::span<const std::string>;

/// Carries planner calls from the thread of a transaction to the caller's, and their results back.
class planner_channel {
 public:
  explicit planner_channel(steady_clock::duration timeout) : timeout_{timeout} {}

  /// For the transaction's thread. Returns no writes after a timeout or an exception.
  item_writes request_plan(const ports::item_reply& lock_reply) {
    std::unique_lock lock{mutex_};
    if (is_abandoned_) return {};
    request_ = lock_reply;
    response_.reset();
    changed_.notify_all();
    if (!changed_.wait_for(lock, timeout_, [&] { return response_ || is_abandoned_; })) {
      is_abandoned_ = true;
    }
    return is_abandoned_ ? item_writes{} : *response_;
  }

  /// For the transaction's thread, once the transaction has ended.
  void close_channel() {
    const std::scoped_lock lock{mutex_};
    is_closed_ = true;
    changed_.notify_all();
  }

  /// For the caller's thread. Serves requests until the channel is closed. Returns false if the
  /// transaction was abandoned, or if `try_cancel` succeeds because it has not started in time.
  bool serve_requests(ports::committer::write_planner plan_writes,
                      detail::function_ref<bool()> try_cancel) {
    std::unique_lock lock{mutex_};
    while (!is_closed_) {
      if (!changed_.wait_for(lock, timeout_, [&] { return request_ || is_closed_; })) {
        if (try_cancel()) return false;
      } else if (!is_closed_) {
        const ports::item_reply lock_reply = *std::exchange(request_, std::nullopt);
        lock.unlock();
        const item_writes writes = call_planner(plan_writes, lock_reply);
        lock.lock();
        response_ = writes;
        changed_.notify_all();
      }
    }
    return !is_abandoned_;
  }

 private:
  item_writes call_planner(ports::committer::write_planner plan_writes,
                           const ports::item_reply& lock_reply) {
    try {
      return plan_writes(lock_reply);
    } catch (...) {
      const std::scoped_lock lock{mutex_};
      is_abandoned_ = true;
      changed_.notify_all();
      throw;
    }
  }

  const steady_clock::duration timeout_;
  std::mutex mutex_;  // Guards all members below.
  std::condition_variable changed_;
  std::optional<ports::item_reply> request_;
  std::optional<item_writes> response_;
  bool is_abandoned_ = false;
  bool is_closed_ = false;
};

}  // namespace

std::optional<ports::commit_reply> commit_with_planner_on_caller(
    executor& target, steady_clock::duration timeout,
    detail::function_ref<ports::commit_reply(ports::committer::write_planner)> commit,
    ports::committer::write_planner plan_writes) {
  planner_channel channel{timeout};
  const auto run_transaction = [&] {
    try {
      ports::commit_reply reply = commit(
          [&](const ports::item_reply& lock_reply) { return channel.request_plan(lock_reply); });
      channel.close_channel();
      return reply;
    } catch (...) {
      channel.close_channel();
      throw;
    }
  };
  posted_task<ports::commit_reply> task{target,
                                        std::packaged_task<ports::commit_reply()>{run_transaction}};
  if (!channel.serve_requests(plan_writes, [&] { return task.try_cancel(); })) return std::nullopt;
  return task.get_result();
}

}  // namespace trestle::records
