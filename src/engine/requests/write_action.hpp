#pragma once

#include <cstdint>
#include <string_view>

#include "engine/items/item_change.hpp"
#include "engine/requests/expression_set.hpp"
#include "engine/requests/request_context.hpp"

namespace trestle::engine {

enum class write_kind : std::uint8_t { put, update, erase, check };

/// The write that a request makes to one item: alone, in a batch or in a transaction.
class write_action {
 public:
  /// Takes the table, the item or key, and the expressions, and finishes `parameters`.
  write_action(write_kind action, parameter_reader& parameters);
  /// The same for an element of a batch, which has only the item or key.
  write_action(write_kind action, parameter_reader& parameters, std::string_view table);

  /// Validates the write against its table, and computes the item's key.
  [[nodiscard]] item_change prepare_change(request_context& context) const;
  /// Computes the new version of the locked item. Returns false if the condition fails.
  [[nodiscard]] bool evaluate(item_change& target) const;

  /// The JSON of the item to report with a failed condition, or empty.
  [[nodiscard]] std::string_view get_item_on_failure(const item_change& target) const;
  [[nodiscard]] const std::optional<expressions::update>& get_update() const {
    return expressions_.update;
  }
  /// The size of the item or key in the request.
  [[nodiscard]] std::size_t get_size() const { return size_; }

 private:
  [[nodiscard]] std::optional<json::value> take_item_or_key(parameter_reader& parameters) const;
  void read_item_or_key(json::value source);
  void apply_update(item_change& target) const;

  write_kind action_;
  std::string_view table_;
  bool is_in_batch_ = false;
  /// The item of a put, and otherwise the key.
  value item_or_key_;
  std::size_t size_ = 0;
  expression_set expressions_;
  bool returns_item_on_failure_ = false;
};

}  // namespace trestle::engine
