#include <fmt/format.h>

#include <array>

#include "proxies.hpp"

namespace trestle::torture {

std::optional<fault_kind> fault_injector::choose_fault(std::span<const fault_kind> candidates) {
  constexpr std::array names{"request lost",
                             "reply dropped",
                             "reset in mid-reply",
                             "stall",
                             "throttled",
                             "500, not applied",
                             "500, applied",
                             "corrupt checksum",
                             "unprocessed batch items",
                             "skewed clock",
                             "expired credentials",
                             "deadlock",
                             "lock wait timeout",
                             "read-only server",
                             "corrupt packet"};
  const std::scoped_lock lock{mutex_};
  if (!random_.is_one_in(4)) return std::nullopt;
  const fault_kind chosen = random_.pick_element(candidates);
  if (chosen == fault_kind::stall) {
    if (remaining_stall_count_ == 0 || !random_.is_one_in(3)) return std::nullopt;
    --remaining_stall_count_;
  }
  ++fault_count;
  context_.statistics.record_fault(fmt::format("{} proxy: {}",
                                               context_.server != nullptr ? "SQL" : "DynamoDB",
                                               names.at(static_cast<std::size_t>(chosen))));
  return chosen;
}

}  // namespace trestle::torture
