#include "sql/record_clock.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

namespace trestle::sql {
namespace {

std::chrono::nanoseconds to_duration(const timespec& time) {
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

/// Unlike `steady_clock`, this advances while the machine is suspended.
std::chrono::nanoseconds get_time_since_boot() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return to_duration(time);
}

}  // namespace

std::chrono::system_clock::time_point read_embedded_time(const runtime& owner) noexcept {
  timespec time{};
  if (owner.has_manual_clock() || syscall(SYS_clock_gettime, CLOCK_REALTIME, &time) != 0) {
    return owner.get_time();
  }
  return std::chrono::system_clock::time_point{to_duration(time)};
}

std::chrono::system_clock::time_point record_clock::get_time() const {
  const bool is_server = source_.dialect.is_server;
  if (is_server ? sample_expiry_.load().count() == 0 : source_.runtime->has_manual_clock()) {
    return is_server ? std::chrono::system_clock::now() : source_.runtime->get_time();
  }
  const std::chrono::nanoseconds now = get_time_since_boot();
  // A system call for every record would be measurable.
  if (!is_server && now >= sample_expiry_.load()) {
    store_sample(read_embedded_time(*source_.runtime), std::chrono::seconds{1});
  }
  return std::chrono::system_clock::time_point{now + offset_.load()};
}

void record_clock::synchronize(const ports::call_context& context) {
  if (!source_.dialect.is_server || get_time_since_boot() < sample_expiry_.load()) return;
  // The sample is behind by the response's latency, so nothing expires early.
  source_.database->read_latest(context, [&](session& reader) {
    const std::chrono::microseconds time{source_.read_time(reader)};
    store_sample(std::chrono::system_clock::time_point{time}, std::chrono::minutes{1});
  });
}

void record_clock::store_sample(std::chrono::system_clock::time_point time,
                                std::chrono::nanoseconds validity) const {
  const std::chrono::nanoseconds now = get_time_since_boot();
  offset_ = time.time_since_epoch() - now;
  sample_expiry_ = now + validity;
}

}  // namespace trestle::sql
