#pragma once

#include <chrono>
#include <cstddef>

namespace trestle::testing {

/// User and system CPU time of all threads of this process, since it started.
[[nodiscard]] std::chrono::nanoseconds get_process_cpu_time();

/// User and system CPU time of the calling thread, since it started.
[[nodiscard]] std::chrono::nanoseconds get_thread_cpu_time();

/// Sleeps for `duration`, and returns the CPU time that this process used meanwhile.
[[nodiscard]] std::chrono::nanoseconds measure_cpu_time(std::chrono::milliseconds duration);

/// The number of threads in this process, including the caller. A thread can still be counted for
/// a moment after it was joined, so poll with `wait_until` when expecting a decrease.
[[nodiscard]] std::size_t get_thread_count();

}  // namespace trestle::testing
