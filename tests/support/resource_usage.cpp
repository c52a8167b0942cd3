#include "support/resource_usage.hpp"

#include <cerrno>
#include <ctime>
#include <filesystem>
#include <iterator>
#include <system_error>
#include <thread>

namespace trestle::testing {
namespace {

std::chrono::nanoseconds read_clock(clockid_t clock_id) {
  timespec time{};
  if (clock_gettime(clock_id, &time) != 0) {
    throw std::system_error{errno, std::generic_category(), "clock_gettime"};
  }
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

}  // namespace

std::chrono::nanoseconds get_process_cpu_time() { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }

std::chrono::nanoseconds get_thread_cpu_time() { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

std::chrono::nanoseconds measure_cpu_time(std::chrono::milliseconds duration) {
  const auto start = get_process_cpu_time();
  std::this_thread::sleep_for(duration);
  return get_process_cpu_time() - start;
}

std::size_t get_thread_count() {
  return static_cast<std::size_t>(
      std::ranges::distance(std::filesystem::directory_iterator{"/proc/self/task"}));
}

}  // namespace trestle::testing
