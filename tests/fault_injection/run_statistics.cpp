#include <fmt/format.h>

#include "scenario.hpp"
#include "support/process.hpp"

namespace trestle::torture {

void run_statistics::record_fault(std::string_view kind) {
  const std::scoped_lock lock{mutex_};
  ++fault_counts_[std::string{kind}];
}

void run_statistics::record_check(std::string_view description, std::int64_t count) {
  const std::scoped_lock lock{mutex_};
  check_counts_[std::string{description}] += count;
}

void run_statistics::report_violation(std::string_view text) {
  const std::scoped_lock lock{mutex_};
  ++violation_count_;
  testing::print_line(fmt::format("VIOLATION {}", text));
}

bool run_statistics::print_summary() {
  const std::scoped_lock lock{mutex_};
  for (const auto& [description, count] : check_counts_)
    fmt::print("checked {:>7}  {}\n", count, description);
  std::int64_t total_fault_count = 0;
  for (const auto& [kind, count] : fault_counts_) {
    fmt::print("fault   {:>7}  {}\n", count, kind);
    total_fault_count += count;
  }
  testing::print_line(fmt::format("faults={} violations={}", total_fault_count, violation_count_));
  return violation_count_ == 0;
}

}  // namespace trestle::torture
