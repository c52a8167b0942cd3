#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/deadline.hpp"
#include "json/document.hpp"
#include "json/writer.hpp"
#include "ports/call_context.hpp"
#include "protocol/table_client.hpp"
#include "trestle/table_schema.hpp"

namespace trestle::protocol {

/// Creates, completes and drops one table. Each step reads the table's state, makes the one change
/// that is due and reads again, so processes may race and any of them finishes a step that a crash
/// interrupted. Waits end with `errc::unavailable` when the context is cancelled. Not thread-safe.
class table_admin {
 public:
  table_admin(ports::call_context context, table_client client);

  /// Returns nothing if the table does not exist. Does not set `schema.ttl_attribute`.
  [[nodiscard]] std::optional<table_description> find_description();
  /// Returns an empty string if TTL is disabled.
  [[nodiscard]] std::string get_ttl_attribute();

  /// Creates the table, without TTL, unless it exists, and waits until it is usable. Returns the
  /// table as it exists, which may differ from `schema`.
  table_description create_if_missing(const table_schema& schema);

  /// Whether `create_if_missing` saw the table missing or being created, by any process.
  [[nodiscard]] bool is_new_table() const noexcept { return is_new_; }

  /// Adds the global indexes of `schema` that the table lacks, and waits until all of its indexes
  /// are usable, which can take hours. `description` is the result of `create_if_missing`. Throws
  /// `errc::unsupported`, before any change, if a local index is missing or an index has other keys
  /// or projects fewer attributes.
  void add_missing_indexes(const table_schema& schema, table_description description);

  /// Throws `errc::unsupported` if TTL is enabled on another attribute.
  void enable_ttl(std::string_view ttl_attribute);

  /// These wait until the index or table is gone, and do nothing if it does not exist.
  void drop_index(std::string_view index_name);
  void drop_table();

 private:
  [[nodiscard]] table_description get_description();
  [[nodiscard]] json::document read_metadata(operation name);
  bool try_change(operation name, json::writer request);
  void wait_for_visibility(const ports::item_reply& reply);
  void wait_before_next_poll();

  ports::call_context context_;
  table_client client_;
  /// Whether the table is known to exist, so that ResourceNotFoundException may be a stale answer.
  bool is_created_ = false;
  bool is_new_ = false;
  /// Set while consecutive responses are stale.
  std::optional<time_point> visibility_deadline_;
  int refusal_count_ = 0;
  int poll_count_ = 0;
};

/// Throws `errc::unsupported` unless the existing table has the key `expected_keys`.
void check_table_keys(std::string_view table_name, const key_schema& existing_keys,
                      const key_schema& expected_keys);

}  // namespace trestle::protocol
