#pragma once

#include <memory>
#include <optional>

#include "records/reading/item_source.hpp"

namespace trestle::records {

/// The records of a selection: its items, except those of other types and those that have expired.
class record_reader final : public detail::item_reader {
 public:
  record_reader(read_plan plan, bool as_page);

  [[nodiscard]] bool next() override;
  [[nodiscard]] std::size_t alternative() const override { return alternative_; }
  void decode(void* record) const override { plan_.decode_into(alternative_, get_item(), record); }
  [[nodiscard]] std::optional<std::string> cursor() const override;

  /// The current record as it is stored.
  [[nodiscard]] json::value get_item() const { return *item_; }

 private:
  read_plan plan_;
  std::unique_ptr<item_source> source_;
  std::size_t remaining_row_count_;
  std::optional<json::value> item_;
  std::size_t alternative_ = 0;
};

}  // namespace trestle::records
