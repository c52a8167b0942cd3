#include "table/table_checks.hpp"

#include <utility>

#include "command_error.hpp"
#include "core/fail.hpp"
#include "io/console.hpp"
#include "io/interruption.hpp"

namespace trestle::cli {
namespace {

void print_schema_differences(const std::string& table_name, const table_schema& expected,
                              const table_schema& existing) {
  for (const index_schema& index : expected.indexes) {
    const index_schema* const found = existing.find_index(index.name);
    if (found != nullptr && found->keys == index.keys) continue;
    print_message(fmt::format("the table {} exists without the index {} on {}", table_name,
                              index.name, index.keys.to_string()));
  }
  if (existing.ttl_attribute != expected.ttl_attribute) {
    print_message(fmt::format("the table {} keeps its own TTL attribute, {}, instead of {}",
                              table_name, quote_excerpt(existing.ttl_attribute),
                              quote_excerpt(expected.ttl_attribute)));
  }
}

}  // namespace

table_description describe_existing_table(const untyped_table& table) {
  auto description = table.describe();
  if (!description) reject_input("there is no table {}", quote_excerpt(table.get_name()));
  return std::move(*description);
}

bool confirm_unless_empty(const global_options& options, const untyped_table& table) {
  if (table.is_empty()) return true;
  options.confirm_action(fmt::format("replace any item with the same key in {}, which is not empty",
                                     quote_excerpt(table.get_name())));
  return false;
}

void prepare_target_table(const global_options& options, const untyped_table& target,
                          const table_schema& schema) {
  const auto description = target.describe();
  if (description && description->status != "DELETING" && description->schema.keys != schema.keys) {
    reject_input("the table {} exists with the key {}, not {}", target.get_name(),
                 description->schema.keys.to_string(), schema.keys.to_string());
  }
  const bool is_usable = description && description->is_usable();
  table_schema existing = is_usable ? description->schema : schema;
  if (!is_usable) {
    // TTL is enabled only after the check for items, since it could delete them.
    existing.ttl_attribute.clear();
    try {
      target.create_if_missing(existing);
    } catch (const error& cause) {
      rethrow_with_settings_hint(cause, schema);
    }
  }
  if (confirm_unless_empty(options, target) && existing.ttl_attribute.empty() &&
      !schema.ttl_attribute.empty()) {
    existing.ttl_attribute = schema.ttl_attribute;
    target.create_if_missing(existing);
  }
  print_schema_differences(target.get_name(), schema, existing);
}

void fail_transfer(std::string_view cause, std::string_view progress) {
  const bool is_interrupted = install_interrupt_handler().stop_requested();
  throw command_error{is_interrupted ? exit_code::interrupted : get_current_error().code(),
                      fmt::format("{}; {}", cause, progress)};
}

void rethrow_with_settings_hint(const error& cause, const table_schema& schema) {
  const bool is_refusal =
      cause.code() == errc::invalid_argument || cause.code() == errc::unsupported;
  if (!is_refusal || schema == schema.strip_settings()) throw;
  rethrow_with_context("--without-settings keeps only the keys, indexes and TTL");
}

}  // namespace trestle::cli
