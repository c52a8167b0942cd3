#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "trestle/database.hpp"
#include "trestle/results.hpp"
#include "trestle/table_schema.hpp"

// Tables with any key schema, whose items are JSON text instead of declared C++ types.
namespace trestle {

/// How an `untyped_table` reads and writes items and keys.
enum class item_format : std::uint8_t {
  /// `{"id":{"N":"1"}}`. It represents every item exactly.
  dynamodb_json,
  /// `{"id":1}`. Numbers keep all their digits. Binary values are read as Base64 strings and sets
  /// as arrays, and neither can be written, so use another format to read and rewrite such items.
  plain_json,
  /// `{"Item":{"id":{"N":"1"}}}`, a line of DynamoDB's export to S3. Input may omit the wrapper.
  dynamodb_export,
};

/// Selects items by key. Key values are text in every `item_format`: a string without quotes, a
/// number in decimal, or binary data in Base64.
struct item_query {
  /// The name of a secondary index. Empty selects the primary key.
  std::string index = {};
  /// A value for each partition attribute. Empty scans all partitions.
  std::vector<std::string> partition = {};
  /// Conditions on the first sort attribute: either `prefix`, or inclusive bounds.
  std::optional<std::string> prefix = {};
  std::optional<std::string> from = {};
  std::optional<std::string> to = {};
  /// Requires `partition`.
  bool descending = false;
  std::size_t limit = std::numeric_limits<std::size_t>::max();
};

struct scan_options {
  /// The top-level attributes to read. Empty reads all.
  std::vector<std::string> attributes = {};
  /// Ends the retries of a throttled request, with `errc::unavailable`.
  std::stop_token stop = {};
};

struct copy_options {
  /// Called on the calling thread after each page of the source, with the number of items written.
  /// It is also called with the final number, before `copy_to` returns or throws.
  std::function<void(std::size_t written_count)> on_progress = {};
  /// Ends the copy, with `errc::unavailable`, after the requests in progress.
  std::stop_token stop = {};
};

/// Writes items in parallel batches, with bounded memory. Of several writes to one key, the last
/// wins. Not thread-safe.
///
/// Any call may send the buffered writes. If some of them fail it throws `batch_error`, whose
/// positions count the inputs that this writer has accepted, and the buffer is then empty.
class item_writer {
 public:
  item_writer(item_writer&&) noexcept;
  item_writer& operator=(item_writer&&) noexcept;
  /// Does not send the buffered writes: call `flush` first.
  ~item_writer();

  /// For an item or key that the table would refuse, these throw `error` with `errc::invalid_data`
  /// and accept nothing. The writer remains usable.
  void put(std::string_view item);
  void erase(std::string_view key);

  /// Sends the buffered writes, and waits for them.
  void flush();

  /// The number of inputs that are known to be applied.
  [[nodiscard]] std::size_t get_written_count() const noexcept;

 private:
  friend class untyped_table;
  struct state;

  explicit item_writer(std::unique_ptr<state> initial_state);

  std::unique_ptr<state> state_;
};

/// A handle to a table on any backend. Copies share their state. Thread-safe.
///
/// Items are read and written exactly as they are stored: trestle maintains no index keys, versions
/// or unique values for them, and reads return expired items until the database deletes them.
class untyped_table {
 public:
  /// Receives a page of items, possibly empty, on the calling thread. Returns false to stop.
  using page_callback = std::function<bool(std::span<const std::string> items)>;

  /// Makes no request.
  untyped_table(const database& db, std::string name,
                item_format format = item_format::dynamodb_json);

  [[nodiscard]] const std::string& get_name() const noexcept;

  /// Returns nothing if the table does not exist. The indexes are sorted by name.
  [[nodiscard]] std::optional<table_description> describe() const;

  /// Creates the table, or adds the global indexes and the TTL attribute that it lacks, and waits
  /// until they are usable. Other settings of an existing table are unchanged. Throws
  /// `errc::unsupported` if its keys, indexes or TTL attribute contradict `schema`.
  void create_if_missing(const table_schema& schema) const;
  /// These wait until the index or table is gone, and do nothing if it does not exist.
  void drop_index(std::string_view index_name) const;
  void drop() const;

  /// `key` is an object with exactly the attributes of the primary key.
  [[nodiscard]] std::optional<std::string> get(std::string_view key,
                                               consistency mode = consistency::eventual) const;
  /// Replaces any item with the same key.
  void put(std::string_view item) const;
  /// Does nothing if there is no such item.
  void erase(std::string_view key) const;

  /// Reads the selected items, in sort key order within a partition. Reads are strongly consistent
  /// except on a global index. The handle caches the key schema until the next `describe`.
  void query(const item_query& selection, const page_callback& on_page) const;
  /// Reads every item with strong consistency, in no particular order, and in parallel segments
  /// where that is faster. It is not a snapshot.
  void scan(const page_callback& on_page, const scan_options& settings = {}) const;
  [[nodiscard]] bool is_empty() const;

  /// Reads the table's key schema. `stop` ends the retries of throttled writes, which then fail.
  [[nodiscard]] item_writer make_writer(std::stop_token stop = {}) const;

  /// Puts every item, unchanged, into `target`, which must exist and have the same primary key.
  /// Returns the number of items.
  std::size_t copy_to(const untyped_table& target, const copy_options& settings = {}) const;

 private:
  struct state;

  std::shared_ptr<state> state_;
};

/// Returns the names of the tables in `db`, in ascending order.
[[nodiscard]] std::vector<std::string> list_tables(const database& db);

}  // namespace trestle
