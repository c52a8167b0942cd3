#include "backends/dynamodb/transport/service_clock.hpp"

#include <algorithm>

namespace trestle::dynamodb {

using namespace std::chrono_literals;
using std::chrono::system_clock;

system_clock::time_point service_clock::get_time() const {
  const auto steady_time = steady_clock::now().time_since_epoch();
  const auto local_time = system_clock::now();
  const auto offset = offset_.load();
  if (offset == unknown_offset) return local_time;
  const system_clock::time_point estimate{
      std::chrono::floor<system_clock::duration>(steady_time + offset)};
  // Servers cache the Date header, so it can lag their clock but never lead it. A local clock that
  // is slightly ahead of the estimate is therefore kept, and one that is behind is not.
  return local_time - estimate < 2s ? std::max(local_time, estimate) : estimate;
}

void service_clock::record_date(std::chrono::sys_seconds date, time_point send_time) {
  // Leaves enough of the clock's range for any delay to be added.
  if (date > std::chrono::sys_days{std::chrono::year{2150} / 1 / 1}) return;
  const auto local_time = system_clock::now().time_since_epoch();
  const auto receive_time = steady_clock::now().time_since_epoch();
  auto offset = offset_.load();
  if (offset == unknown_offset) offset = local_time - receive_time;
  // The server read its clock between the request and the response, and rounded it down.
  const std::chrono::nanoseconds server_time = date.time_since_epoch();
  offset_ = std::clamp(offset, server_time - receive_time,
                       server_time + 1s - send_time.time_since_epoch());
}

}  // namespace trestle::dynamodb
