#pragma once

#include <chrono>

namespace trestle {

/// A UTC instant to the nanosecond, from 1678 to 2261. A field may also be any coarser
/// `std::chrono::sys_time`, which reaches from the year 0 to 9999.
using timestamp = std::chrono::sys_time<std::chrono::nanoseconds>;

}  // namespace trestle
