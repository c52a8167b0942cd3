#include "runtime/exit_guard.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "core/deadline.hpp"

namespace trestle {
namespace {

constinit std::atomic<bool> is_exiting = false;
constinit std::atomic<int> guarded_thread_count = 0;
constinit thread_local int guard_depth = 0;

struct exit_barrier {
  exit_barrier() {
    pthread_atfork(nullptr, nullptr, [] { guarded_thread_count = guard_depth > 0 ? 1 : 0; });
  }
  exit_barrier(const exit_barrier&) = delete;
  exit_barrier& operator=(const exit_barrier&) = delete;

  ~exit_barrier() {
    using namespace std::chrono_literals;
    // The exiting thread counts as guarded from here on, so that it never blocks.
    if (guard_depth++ == 0) ++guarded_thread_count;
    is_exiting = true;
    const time_point deadline = make_deadline(1s);
    while (guarded_thread_count > 1 && steady_clock::now() < deadline) {
      std::this_thread::sleep_for(1ms);
    }
  }
};

// src/json initialises simdjson at priority 101, so simdjson's objects are destroyed after this.
[[gnu::init_priority(102)]] const exit_barrier barrier;

}  // namespace

exit_guard::exit_guard() noexcept {
  if (guard_depth++ > 0) return;
  ++guarded_thread_count;
  if (!is_exiting) return;
  --guarded_thread_count;
  for (;;) pause();
}

exit_guard::~exit_guard() {
  if (--guard_depth == 0) --guarded_thread_count;
}

}  // namespace trestle
