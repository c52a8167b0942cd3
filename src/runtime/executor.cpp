#include "runtime/executor.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <list>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "runtime/exit_guard.hpp"
#include "runtime/thread.hpp"

namespace trestle {

struct executor::state {
  static constexpr std::chrono::milliseconds idle_timeout{500};
  using thread_list = std::list<std::thread>;

  /// A thread that waits for a task.
  struct idle_thread {
    std::condition_variable wakeup;
    bool is_woken = false;
  };

  explicit state(std::size_t limit) : max_thread_count{limit} {}

  void run_tasks(thread_list::iterator self) {
    std::unique_lock lock{mutex};
    while (wait_for_task(lock)) {
      task work = std::move(tasks.front());
      tasks.pop_front();
      lock.unlock();
      {
        const exit_guard guard;
        work();
        work = nullptr;
      }
      lock.lock();
    }
    if (is_shut_down) return;
    self->detach();  // Nobody would join it before `shut_down`, which may never be called.
    threads.erase(self);
  }

  /// Returns false if the thread must exit.
  bool wait_for_task(std::unique_lock<std::mutex>& lock) {
    while (tasks.empty() && !is_shut_down) {
      idle_thread self;
      idle_threads.push_back(&self);
      if (!self.wakeup.wait_for(lock, idle_timeout, [&] { return self.is_woken; })) {
        std::erase(idle_threads, &self);
        break;
      }
    }
    return !tasks.empty();
  }

  /// Wakes the most recently active thread, so that surplus threads reach `idle_timeout`.
  void wake_thread() {
    idle_threads.back()->is_woken = true;
    idle_threads.back()->wakeup.notify_one();
    idle_threads.pop_back();
  }

  const std::size_t max_thread_count;
  std::mutex mutex;  // Guards all members below.
  std::deque<task> tasks;
  thread_list threads;
  std::vector<idle_thread*> idle_threads;
  bool is_shut_down = false;
};

namespace {

/// The shared state of one `run_parallel` call. Posted tasks may start after the call has returned.
class parallel_loop {
 public:
  parallel_loop(std::size_t count, detail::function_ref<void(std::size_t)> work)
      : count_{count}, work_{work} {}

  void run_iterations() {
    std::unique_lock lock{mutex_};
    while (next_index_ < count_ && !exception_) {
      const std::size_t index = next_index_++;
      ++running_count_;
      lock.unlock();
      try {
        work_(index);
        lock.lock();
      } catch (...) {
        lock.lock();
        if (!exception_) exception_ = std::current_exception();
      }
      --running_count_;
    }
    if (running_count_ == 0) finished_.notify_one();
  }

  void wait_for_iterations() {
    std::unique_lock lock{mutex_};
    finished_.wait(lock, [this] { return running_count_ == 0; });
    next_index_ = count_;
    if (exception_) std::rethrow_exception(std::exchange(exception_, nullptr));
  }

 private:
  const std::size_t count_;
  const detail::function_ref<void(std::size_t)> work_;
  std::mutex mutex_;  // Guards all members below.
  std::condition_variable finished_;
  std::size_t next_index_ = 0;
  std::size_t running_count_ = 0;
  std::exception_ptr exception_;
};

}  // namespace

executor::executor(std::size_t max_thread_count)
    : state_{std::make_shared<state>(max_thread_count)} {}

void executor::post(task work) {
  const std::scoped_lock lock{state_->mutex};
  if (state_->is_shut_down) return;
  if (!state_->idle_threads.empty()) {
    state_->wake_thread();
  } else if (state_->threads.size() < state_->max_thread_count) {
    const auto entry = state_->threads.emplace(state_->threads.end());
    try {
      *entry = std::thread{&state::run_tasks, state_, entry};
    } catch (const std::system_error&) {
      state_->threads.erase(entry);
      if (state_->threads.empty()) throw;
    }
  }
  state_->tasks.push_back(std::move(work));
}

void executor::run_parallel(std::size_t count, std::size_t concurrency,
                            detail::function_ref<void(std::size_t)> work) {
  concurrency = std::min(concurrency, count);
  if (concurrency <= 1) {
    for (std::size_t index = 0; index < count; ++index) work(index);
    return;
  }
  const auto loop = std::make_shared<parallel_loop>(count, work);
  try {
    for (std::size_t helper = 1; helper < concurrency; ++helper) {
      post([loop] { loop->run_iterations(); });
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): this thread runs the rest.
  }
  loop->run_iterations();
  loop->wait_for_iterations();
}

bool executor::has_queued_tasks() const {
  const std::scoped_lock lock{state_->mutex};
  return !state_->tasks.empty();
}

void executor::shut_down() noexcept {
  std::unique_lock lock{state_->mutex};
  state_->is_shut_down = true;
  while (!state_->idle_threads.empty()) state_->wake_thread();
  const auto discarded = std::exchange(state_->tasks, {});
  auto threads = std::exchange(state_->threads, {});
  lock.unlock();
  for (std::thread& thread : threads) join_thread(thread);
}

}  // namespace trestle
