#include "runtime/fork_guard.hpp"

#include <pthread.h>

#include <atomic>

#include "core/fail.hpp"

namespace trestle {
namespace {

// Counted rather than read from getpid, which would cost a system call on every request.
std::atomic<unsigned> process_fork_count{0};

}  // namespace

fork_guard::fork_guard() : fork_count_{process_fork_count} {
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { ++process_fork_count; });
}

bool fork_guard::is_inherited() const noexcept {
  return fork_count_ != process_fork_count.load(std::memory_order_relaxed);
}

void fork_guard::check_process() const {
  if (is_inherited()) {
    fail(errc::unsupported,
         "a database cannot be used after fork by the child process: fork first, then open it");
  }
}

}  // namespace trestle
