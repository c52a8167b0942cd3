#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "records/posted_task.hpp"
#include "records/reading/read_plan.hpp"

namespace trestle::records {

/// The items of one shard or segment, a page at a time. Destruction waits for a request in flight.
class page_stream {
 public:
  /// `from_sort_key` is as for `read_plan::make_request`.
  page_stream(const read_plan& plan, std::size_t id, key_position start,
              std::string from_sort_key = {});

  [[nodiscard]] std::size_t get_id() const { return id_; }
  [[nodiscard]] bool has_item() const { return next_ != end_; }
  [[nodiscard]] bool is_exhausted() const { return !has_item() && !has_more_pages_; }
  [[nodiscard]] bool can_request_page() const { return has_more_pages_ && !is_page_requested_; }
  [[nodiscard]] bool is_page_requested() const { return is_page_requested_; }
  /// The number of items taken from the current page.
  [[nodiscard]] std::size_t get_taken_count() const { return taken_count_; }

  /// Sets the limit of the next page, which `receive_page` fetches.
  void request_page(std::optional<std::size_t> limit);
  /// The same, but starts the request in the background.
  void prefetch_page(std::optional<std::size_t> limit);
  /// Replaces the current page, whose items must all have been taken, with the requested one.
  void receive_page();

  [[nodiscard]] json::value peek_item() const { return *next_; }
  /// The result is valid until `receive_page`.
  json::value take_item();

  /// Where the next page starts.
  [[nodiscard]] const key_position& get_page_end() const { return page_end_; }
  /// Counts the rest of the page, which the filter excluded, as read.
  void skip_to_page_end();
  /// The position of the last item that has been read.
  [[nodiscard]] key_position get_position() const;

 private:
  const read_plan* plan_;
  std::size_t id_;
  std::string from_sort_key_;
  key_position skipped_until_;
  std::optional<json::value> last_taken_;
  key_position page_end_;
  bool has_more_pages_ = true;
  bool is_page_requested_ = false;
  std::optional<std::size_t> requested_limit_;
  std::optional<posted_task<ports::item_reply>> prefetch_;
  json::document page_;
  json::value::sequence<json::value>::iterator next_;
  json::value::sequence<json::value>::iterator end_;
  std::size_t taken_count_ = 0;
};

}  // namespace trestle::records
