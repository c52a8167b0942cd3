#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/items/key_encoder.hpp"
#include "engine/requests/capacity_meter.hpp"
#include "engine/requests/command.hpp"
#include "engine/requests/expression_set.hpp"

namespace trestle::engine {

/// The parameters that Query and Scan share.
struct page_request {
  /// Finishes `parameters`, so construct it last.
  page_request(parameter_reader& parameters, bool is_query_request);

  bool is_query;
  std::string_view table;
  std::string_view index;
  std::string_view select;
  std::size_t limit;
  bool is_consistent;
  capacity_meter meter;
  std::optional<value> start;
  expression_set expressions;
};

/// Reads one page of a table or index.
class page_reader {
 public:
  /// Refuses a request that does not match the table's schema.
  page_reader(const page_request& request, request_context& context);

  [[nodiscard]] key_encoder get_key_encoder() const { return key_encoder{*table_, index_}; }
  /// The row that ExclusiveStartKey names.
  [[nodiscard]] std::optional<std::string> encode_start_key() const;
  /// Reads `range` from just after `start`.
  [[nodiscard]] ports::item_reply read_page(ports::row_range range,
                                            const std::optional<std::string>& start,
                                            bool is_descending);

 private:
  void select_index();
  [[nodiscard]] std::string list_unprojected_attributes(
      const expressions::expression& source) const;
  [[nodiscard]] bool is_key(std::string_view name) const;
  /// Returns whether the page can take more rows.
  bool add_row(const ports::item_row& row);
  /// Returns the item's contribution to the page size.
  std::size_t add_projected_row(const ports::item_row& row);
  /// Counts an item that passes the filter, and returns whether to write it.
  bool apply_filter(std::string_view json);

  const page_request& request_;
  request_context& context_;
  table_ptr table_;
  const index_definition* index_ = nullptr;
  /// Whether the index holds only some attributes; and if so, whether the request needs others.
  bool is_partial_index_ = false;
  bool fetches_from_table_ = false;

  capacity_meter meter_;
  json::writer out_;
  std::size_t scanned_count_ = 0;
  std::size_t matched_count_ = 0;
  std::size_t page_size_ = 0;
  std::optional<value> last_key_;
};

}  // namespace trestle::engine
