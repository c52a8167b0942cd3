#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "trestle/detail/entity_info.hpp"
#include "trestle/detail/terms.hpp"
#include "trestle/layout.hpp"
#include "trestle/migration.hpp"
#include "trestle/results.hpp"

// The compiled calls behind `table`, once types have been checked and erased.
namespace trestle::ports {
struct backend;
}
namespace trestle::records {
struct table_state;
}

namespace trestle::detail {

using table_ptr = std::shared_ptr<const records::table_state>;

/// A whole record, or a key.
struct target {
  /// Its type's index among the table's entities.
  std::size_t entity = 0;
  const void* object = nullptr;
  /// For a key: stores a pointer to each part at its field's index. Null for a record.
  void (*get_key_fields)(const void* key, const void** fields) = nullptr;
  /// The version that a key expects.
  std::optional<std::int64_t> version = {};
};

/// Constructs the record to be returned, with its initial values, and returns its address.
using record_sink = function_ref<void*()>;

enum class write_op : std::uint8_t {
  put,
  insert,
  erase,
  update,
  upsert,
  check,
  check_absent,
  reindex,
};

struct write_call {
  write_op op = write_op::put;
  target subject = {};
  term_ptr condition = {};
  std::vector<action> actions = {};
  returning returned_record = returning::nothing;
};

struct write_status {
  refusal reason = refusal::none;
  std::int64_t version = 0;
};

/// Range key parts that bound a query.
struct key_bound {
  std::vector<operand> parts = {};
  bool inclusive = true;
  /// The number of leading `parts` up to the last one whose keys are not in value order.
  std::size_t unordered_part_count = 0;
};

/// A query or a scan.
struct selection {
  std::vector<std::size_t> entities = {};
  index_id index = {};
  /// The partition's parts, then any leading range parts.
  std::vector<operand> key = {};
  std::optional<key_bound> lower = {};
  std::optional<key_bound> upper = {};
  /// How the next range part, a string, starts.
  std::optional<std::string> prefix = {};
  term_ptr filter = {};
  std::optional<std::vector<member_id>> projection = {};
  std::optional<std::size_t> limit = {};
  std::optional<std::size_t> max_requests = {};
  std::optional<std::string> cursor = {};
  /// For a scan: how many segments, and the only one to read, if not all.
  std::size_t segments = 1;
  std::optional<std::size_t> only_segment = {};
  bool is_scan = false;
  bool descending = false;
  bool merged = false;
  bool any_order = false;
  bool consistent = false;
};

/// Steps through a selection.
class item_reader {
 public:
  virtual ~item_reader() = default;

  /// Moves to the next record, unless there is none or a limit has been reached.
  [[nodiscard]] virtual bool next() = 0;
  /// The current record's type, as an index into `selection::entities`.
  [[nodiscard]] virtual std::size_t alternative() const = 0;
  virtual void decode(void* record) const = 0;
  /// Resumes after the current record. Nothing when it is known that no more follow.
  [[nodiscard]] virtual std::optional<std::string> cursor() const = 0;
};

/// Calls its argument with each input in turn.
using target_source = function_ref<void(function_ref<void(const target&)>)>;

/// A `write_consumer` receives one input of a batch write, and a function that copies it.
using input_copier = function_ref<std::shared_ptr<const void>()>;
using write_consumer = function_ref<void(const target&, input_copier)>;

/// Receives the results of a batch read in key order. For each key, `found` constructs a record of
/// `entity` if the item exists, and then `done` is called.
struct result_sink {
  function_ref<void*(std::size_t entity)> found;
  function_ref<void()> done;
};

struct table_target {
  const records::table_state* table = nullptr;
  target key = {};
};

[[nodiscard]] table_ptr open_table(std::shared_ptr<const ports::backend> backend, std::string name,
                                   layout format, std::span<const entity_info* const> entities);
[[nodiscard]] const std::string& get_table_name(const table_ptr& table);

void create_if_missing(const table_ptr& table);
void drop_index(const table_ptr& table, index_id index);
void drop_table(const table_ptr& table);
[[nodiscard]] std::string cloudformation(const table_ptr& table);

/// With a `projection`, only those members are read.
void get(const table_ptr& table, const target& key, consistency mode, record_sink sink,
         std::span<const member_id> projection = {});
/// `sink` makes the record for the read at this index.
void get_together(std::span<const table_target> reads, function_ref<void*(std::size_t index)> sink);
void get_many(const table_ptr& table, target_source keys, consistency mode, result_sink results);

[[nodiscard]] write_status write(const table_ptr& table, write_call call, record_sink sink);
/// `owner` keeps the call's subject alive.
void defer(const table_ptr& table, transaction& writes, write_call call,
           std::shared_ptr<const void> owner);
[[nodiscard]] write_status modify(const table_ptr& table, const target& key,
                                  function_ref<bool(void* record)> edit, record_sink sink);
/// Puts each record and erases each key.
void write_many(const table_ptr& table, function_ref<void(write_consumer)> inputs);

[[nodiscard]] std::unique_ptr<item_reader> read(const table_ptr& table, selection criteria,
                                                bool as_page);
[[nodiscard]] std::size_t count(const table_ptr& table, selection criteria);

migration_progress reindex(const table_ptr& table, std::size_t entity,
                           const migration_options& settings);
migration_progress copy_records(const table_ptr& from, const table_ptr& to,
                                const migration_options& settings);

}  // namespace trestle::detail
