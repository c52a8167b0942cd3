#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The definition of a table, independent of the C++ types stored in it.
namespace trestle {

/// The type of a key attribute: DynamoDB's S, N or B.
enum class scalar_type : std::uint8_t { string, number, binary };

/// Returns "S", "N" or "B".
[[nodiscard]] std::string_view get_type_tag(scalar_type type);

struct key_attribute {
  std::string name = {};
  scalar_type type = scalar_type::string;

  bool operator==(const key_attribute&) const = default;
};

/// The key of a table or index. Only a global index on DynamoDB may have several partition
/// attributes or several sort attributes; their order is significant.
struct key_schema {
  std::vector<key_attribute> partition = {};
  std::vector<key_attribute> sort = {};

  /// Returns the partition attributes, followed by the sort attributes.
  [[nodiscard]] std::vector<key_attribute> get_attributes() const;
  /// Returns text such as "pk (S), sk (S)", or "tenant (S) + region (S), day (N)".
  [[nodiscard]] std::string to_string() const;

  bool operator==(const key_schema&) const = default;
};

/// Capacity units per second. Zero means not set.
struct throughput {
  std::int64_t read_units = 0;
  std::int64_t write_units = 0;

  bool operator==(const throughput&) const = default;
};

enum class projection_type : std::uint8_t { all, keys_only, include };

/// Returns "ALL", "KEYS_ONLY" or "INCLUDE".
[[nodiscard]] std::string_view get_projection_name(projection_type projection);

/// A secondary index.
struct index_schema {
  std::string name = {};
  /// False for a local index.
  bool is_global = true;
  key_schema keys = {};
  projection_type projection = projection_type::all;
  /// The non-key attributes of `projection_type::include`.
  std::vector<std::string> included_attributes = {};
  /// Required for a global index of a provisioned table.
  throughput provisioned = {};
  throughput on_demand_limit = {};

  bool operator==(const index_schema&) const = default;
};

struct table_schema {
  key_schema keys = {};
  std::vector<index_schema> indexes = {};
  /// The attribute that holds each item's expiry time. Empty if TTL is disabled.
  std::string ttl_attribute = {};
  /// Zero selects on-demand billing.
  throughput provisioned = {};
  throughput on_demand_limit = {};
  /// "STANDARD" or "STANDARD_INFREQUENT_ACCESS". Empty selects the default.
  std::string table_class = {};
  bool deletion_protection = false;
  /// Such as "NEW_IMAGE". Empty if the table has no stream.
  std::string stream_view_type = {};
  /// Set if the table is encrypted with a KMS key; an empty string selects the AWS managed key.
  std::optional<std::string> kms_key = {};
  /// The names of parsed settings that this struct cannot hold, such as "Replicas". Unless it is
  /// empty, creating the table or its template throws `errc::unsupported`.
  std::vector<std::string> unsupported_settings = {};

  /// Parses the only AWS::DynamoDB::Table resource of a CloudFormation template in JSON.
  [[nodiscard]] static table_schema parse_cloudformation(std::string_view json);
  /// Returns a CloudFormation template in JSON, whose resource `Table` outlives its stack.
  [[nodiscard]] std::string to_cloudformation(std::string_view table_name) const;

  [[nodiscard]] bool is_on_demand() const { return provisioned == throughput{}; }
  /// Returns null if there is no such index.
  [[nodiscard]] const index_schema* find_index(std::string_view index_name) const;
  /// Returns each key attribute of the table and its indexes once, the table's own first.
  [[nodiscard]] std::vector<key_attribute> get_key_attributes() const;
  /// Returns an on-demand schema with only the keys, indexes and TTL attribute of this one.
  [[nodiscard]] table_schema strip_settings() const;

  bool operator==(const table_schema&) const = default;
};

/// The state of an existing table.
struct table_description {
  /// Omits indexes that are being deleted, and may be empty while the table is being deleted.
  table_schema schema = {};
  /// DynamoDB's TableStatus, such as "ACTIVE".
  std::string status = {};
  /// The IndexStatus of each global index, by index name.
  std::map<std::string, std::string, std::less<>> index_statuses = {};
  /// Estimates; DynamoDB updates them about every six hours.
  std::int64_t item_count = 0;
  std::int64_t size_bytes = 0;

  /// Whether the table accepts reads and writes.
  [[nodiscard]] bool is_usable() const { return status == "ACTIVE" || status == "UPDATING"; }
};

}  // namespace trestle
