#pragma once

#include <cstdint>
#include <string_view>

namespace trestle::protocol {

/// The DynamoDB operations that trestle sends and that the engine implements.
enum class operation : std::uint8_t {
  get_item,
  put_item,
  update_item,
  delete_item,
  query,
  scan,
  batch_get_item,
  batch_write_item,
  transact_get_items,
  transact_write_items,
  create_table,
  describe_table,
  update_table,
  delete_table,
  list_tables,
  update_time_to_live,
  describe_time_to_live,
  /// Any other name. `database::request` passes these through.
  other,
};

struct operation_traits {
  operation id = operation::other;
  /// As in X-Amz-Target: "GetItem".
  std::string_view name = {};
  /// Whether it changes nothing, so that sending it again is harmless.
  bool is_read = false;
  /// Whether it accepts ReturnConsumedCapacity.
  bool consumes_capacity = false;
};

[[nodiscard]] const operation_traits& get_traits(operation id) noexcept;

/// An unknown `name` gives the default traits, those of a write.
[[nodiscard]] const operation_traits& find_operation(std::string_view name) noexcept;

[[nodiscard]] inline std::string_view get_name(operation id) noexcept {
  return get_traits(id).name;
}

}  // namespace trestle::protocol
