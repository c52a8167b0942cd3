#include "records/writing/version_marker.hpp"

#include <chrono>
#include <utility>

#include "records/keys/native_key_codec.hpp"
#include "records/writing/marker_item.hpp"

namespace trestle::records {

std::string encode_version_marker_write(const table_state& table, const item_key& record_key,
                                        version_marker_action action) {
  // The key is hashed, so that nothing of an erased record stays in the table.
  const item_key key = make_marker_key(
      "$version", compute_marker_hash(record_key.to_string()) + native_key_separator);
  if (action == version_marker_action::require_absent) return encode_absence_check(table, key);
  json::writer body = table.begin_request();
  table.layout.write_key(body.write_name("Item"), key);
  if (action == version_marker_action::put_if_absent) {
    write_condition(body, format_absence_condition(table.layout));
  }
  return encode_transaction_item("Put", std::move(body));
}

std::int64_t make_time_based_version() {
  // Not the database's clock, which a test may have stopped.
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds{1};
}

}  // namespace trestle::records
