#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "records/expression/placeholders.hpp"
#include "records/table_state.hpp"

namespace trestle::records {

/// An item's position in a stream: the values of `read_plan::get_position_attributes`. Empty for
/// the start of the stream.
using key_position = std::vector<std::string>;

/// The requests for a selection. It reads one or more streams: the shards of a query, or the
/// segments of a scan. Immutable.
class read_plan {
 public:
  enum class purpose : std::uint8_t { rows, count };

  /// Throws `error` for a selection that cannot be read correctly.
  read_plan(call_context context, detail::table_ptr table, detail::selection criteria, purpose use);

  [[nodiscard]] const table_state& get_table() const { return *table_; }
  [[nodiscard]] const detail::selection& get_criteria() const { return criteria_; }
  [[nodiscard]] const sort_range& get_range() const { return range_; }

  [[nodiscard]] std::size_t get_first_stream() const { return criteria_.only_segment.value_or(0); }
  [[nodiscard]] std::size_t get_end_stream() const { return end_stream_; }
  /// Whether the streams are merged in key order.
  [[nodiscard]] bool is_merged() const;
  /// Whether the service returns exactly the selected records, and so can count them.
  [[nodiscard]] bool is_exact() const;

  /// The open request for the page of `stream` after `start`. `from_sort_key` skips the keys before
  /// it in the direction of reading.
  [[nodiscard]] json::writer make_request(std::size_t stream, const key_position& start,
                                          std::optional<std::size_t> limit,
                                          std::string_view from_sort_key = {}) const;
  /// Sends that request.
  [[nodiscard]] ports::item_reply fetch_page(std::size_t stream, const key_position& start,
                                             std::optional<std::size_t> limit,
                                             std::string_view from_sort_key = {}) const;

  /// The index of the item's type in the selection; empty for another type or an expired record.
  [[nodiscard]] std::optional<std::size_t> match_item(json::value item) const;
  void decode_into(std::size_t alternative, json::value item, void* record) const {
    types_[alternative]->decode_into(item, record, fields_);
  }

  /// The first is the sort attribute.
  [[nodiscard]] const std::vector<std::string>& get_position_attributes() const {
    return position_attributes_;
  }
  [[nodiscard]] key_position get_position(json::value item) const;
  [[nodiscard]] std::string get_partition_key(std::size_t stream) const;
  [[nodiscard]] const std::string& get_partition_attribute() const {
    return keys_.front()->partition_attribute;
  }

  /// Everything that determines which items are read, and their order. Cursors hold its hash, so
  /// its text must not change between releases.
  [[nodiscard]] std::string get_identity() const;

 private:
  void plan_query(purpose use);
  void plan_scan();
  [[nodiscard]] std::string encode_partition_key(const entity_key& key, std::size_t stream) const;
  [[nodiscard]] std::string make_type_filter();

  call_context context_;
  detail::table_ptr table_;
  detail::selection criteria_;
  std::vector<const entity*> types_;
  std::vector<const entity_key*> keys_;
  std::string first_partition_key_;
  sort_range range_;
  std::size_t end_stream_ = 0;
  std::vector<std::string> position_attributes_;
  field_set fields_;
  placeholders names_;
  /// An open object with the members that every request has.
  json::writer common_request_;
  std::string filter_identity_;
};

}  // namespace trestle::records
