#include "protocol/operations.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace trestle::protocol {
namespace {

constexpr auto operation_table = [] {
  using enum operation;
  return std::to_array<operation_traits>({
      // id, name, is_read, consumes_capacity
      {get_item, "GetItem", true, true},
      {put_item, "PutItem", false, true},
      {update_item, "UpdateItem", false, true},
      {delete_item, "DeleteItem", false, true},
      {query, "Query", true, true},
      {scan, "Scan", true, true},
      {batch_get_item, "BatchGetItem", true, true},
      {batch_write_item, "BatchWriteItem", false, true},
      {transact_get_items, "TransactGetItems", true, true},
      {transact_write_items, "TransactWriteItems", false, true},
      {create_table, "CreateTable", false, false},
      {describe_table, "DescribeTable", true, false},
      {update_table, "UpdateTable", false, false},
      {delete_table, "DeleteTable", false, false},
      {list_tables, "ListTables", true, false},
      {update_time_to_live, "UpdateTimeToLive", false, false},
      {describe_time_to_live, "DescribeTimeToLive", true, false},
      {other},
      {other, "DescribeBackup", true},
      {other, "DescribeContinuousBackups", true},
      {other, "DescribeContributorInsights", true},
      {other, "DescribeEndpoints", true},
      {other, "DescribeExport", true},
      {other, "DescribeGlobalTable", true},
      {other, "DescribeGlobalTableSettings", true},
      {other, "DescribeImport", true},
      {other, "DescribeKinesisStreamingDestination", true},
      {other, "DescribeLimits", true},
      {other, "DescribeTableReplicaAutoScaling", true},
      {other, "GetResourcePolicy", true},
      {other, "ListBackups", true},
      {other, "ListContributorInsights", true},
      {other, "ListExports", true},
      {other, "ListGlobalTables", true},
      {other, "ListImports", true},
      {other, "ListTagsOfResource", true},
  });
}();

static_assert(std::ranges::is_sorted(operation_table, {}, &operation_traits::id) &&
              operation_table[std::to_underlying(operation::other)].name.empty());

}  // namespace

const operation_traits& get_traits(operation id) noexcept {
  return operation_table[std::to_underlying(id)];
}

const operation_traits& find_operation(std::string_view name) noexcept {
  const auto* const found = std::ranges::find(operation_table, name, &operation_traits::name);
  return found == operation_table.end() ? get_traits(operation::other) : *found;
}

}  // namespace trestle::protocol
