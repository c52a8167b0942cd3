#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>

#include "records/reading/cursor.hpp"

namespace trestle::records {

/// The items of all of a plan's streams, in some order.
class item_source {
 public:
  virtual ~item_source() = default;

  /// Valid until the next call. Nothing at the end, or when the allowed requests are used up.
  [[nodiscard]] virtual std::optional<json::value> read_next_item() = 0;
  /// What is left after the last item. Nothing when it is known that nothing is.
  [[nodiscard]] virtual std::optional<resume_position> get_resume_position() const = 0;
};

/// How many requests a read may still make, and how many items to ask for.
class request_budget {
 public:
  request_budget(const detail::selection& criteria, bool as_page)
      : remaining_request_count_{
            std::max<std::size_t>(criteria.max_requests.value_or(SIZE_MAX), 1)} {
    // One more than a page shows whether it is the last.
    if (criteria.limit) limit_ = std::min(*criteria.limit, max_limit) + (as_page ? 1 : 0);
  }

  [[nodiscard]] bool allows_request() const { return remaining_request_count_ > 0; }
  /// Without a limit, everything will be read, so reading ahead wastes nothing.
  [[nodiscard]] bool should_prefetch() const { return !limit_; }
  [[nodiscard]] std::optional<std::size_t> get_limit() const { return limit_; }

  void count_request() {
    remaining_request_count_ -= std::min<std::size_t>(remaining_request_count_, 1);
  }
  /// A limit counts items before the filter, so one that has proved too small is doubled.
  void double_limit() {
    if (limit_) limit_ = std::min(*limit_ * 2, max_limit);
  }

 private:
  static constexpr std::size_t max_limit = 1'000'000;

  std::size_t remaining_request_count_;
  std::optional<std::size_t> limit_;
};

/// Reads several streams at once, and returns their pages in round-robin order.
[[nodiscard]] std::unique_ptr<item_source> make_interleaved_source(const read_plan& plan,
                                                                   resume_position start,
                                                                   request_budget budget);
/// Reads every stream, and returns items in key order, and by shard where keys are equal.
[[nodiscard]] std::unique_ptr<item_source> make_merged_source(const read_plan& plan,
                                                              resume_position start,
                                                              request_budget budget);

}  // namespace trestle::records
