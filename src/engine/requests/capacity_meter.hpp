#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "engine/items/item_change.hpp"
#include "engine/requests/parameter_reader.hpp"
#include "json/writer.hpp"

namespace trestle::engine {

/// How many items a request has, and whether they are one transaction.
enum class request_scope : std::uint8_t { single, batch, transaction };

/// Counts the capacity units that DynamoDB would charge, if the request asks for them.
class capacity_meter {
 public:
  /// Takes ReturnConsumedCapacity.
  capacity_meter(parameter_reader& parameters, request_scope scope);

  void add_read(const table_definition& table, std::size_t size, bool is_consistent,
                const index_definition* index = nullptr);
  void add_writes(std::span<const item_change> changes);
  /// Writes the ConsumedCapacity member.
  void write_consumed_capacity(json::writer& out) const;

 private:
  struct table_units {
    double base_table = 0;
    std::map<std::string, double> local;
    std::map<std::string, double> global;

    double& get_counter(const index_definition* index);
  };

  /// Writes the members that report `units`.
  void write_units(json::writer& out, double units) const;
  void write_table(json::writer& out, std::string_view name, const table_units& units) const;

  request_scope scope_;
  bool is_requested_;
  bool reports_indexes_;
  bool has_writes_ = false;
  std::map<std::string, table_units> tables_;
};

/// Takes ReturnItemCollectionMetrics.
[[nodiscard]] bool take_collection_metrics_flag(parameter_reader& parameters);
/// Writes the ItemCollectionMetrics member, for tables with local indexes. Samples each partition.
void write_collection_metrics(json::writer& out, std::span<const item_change> changes,
                              request_scope scope, ports::row_store& rows);

}  // namespace trestle::engine
