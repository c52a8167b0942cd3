#include <memory>

#include "command_groups.hpp"
#include "table/commands.hpp"

namespace trestle::cli {
namespace {

constexpr const char* without_settings_help =
    "Keep only the keys, indexes and TTL, and bill on demand";

void declare_table_inspection(command& tables, const global_options& options) {
  const auto arguments = std::make_shared<table_arguments>();
  tables.add_subcommand("list", "Print the names of the tables", "trestle table list",
                        bind_action(print_table_names, options, arguments));
  tables
      .add_subcommand("describe", "Show a table's indexes, and count the entity types in it",
                      "trestle table describe shop --limit 10000",
                      bind_action(describe_table, options, arguments))
      .add_required("NAME", arguments->name, "The table")
      .add_count("--limit", arguments->limit, "The maximum number of items to read (all)");
  tables
      .add_subcommand("query", "Show the items of a partition, or of the whole table",
                      "trestle table query shop '8426#' --prefix order\n"
                      "trestle table query shop 'ada@example.com#' --index gsi1 --json",
                      bind_action(query_table, options, arguments))
      .add_required("NAME", arguments->name, "The table")
      .add_option("PARTITION", arguments->partition,
                  "The stored value of each partition key attribute (all)")
      .add_option("--index", arguments->index, "Use this index's keys")
      .add_option("--prefix", arguments->prefix, "Only sort keys that start with this")
      .add_option("--from", arguments->from, "The lowest sort key")
      .add_option("--to", arguments->to, "The highest sort key")
      .add_flag("--descending", arguments->descending, "Highest sort key first")
      .add_count("--limit", arguments->limit, "The maximum number of items to show (all)")
      .add_conflict("--prefix", "--from")
      .add_conflict("--prefix", "--to")
      .add_dependency("--descending", "PARTITION");
  tables
      .add_subcommand("template", "Print a CloudFormation template for a table like this one",
                      "trestle table template shop > shop.json",
                      bind_action(print_template, options, arguments))
      .add_required("NAME", arguments->name, "The table")
      .add_flag("--without-settings", arguments->without_settings, without_settings_help);
}

void declare_table_transfer(command& tables, const global_options& options) {
  const auto arguments = std::make_shared<table_arguments>();
  tables
      .add_subcommand("export", "Write every item as a line of DynamoDB JSON",
                      "trestle table export shop shop.jsonl.gz",
                      bind_action(export_table, options, arguments))
      .add_required("NAME", arguments->name, "The table")
      .add_option("FILE", arguments->output_path, "Compressed if it ends in .gz (stdout)")
      .add_flag("--gzip", arguments->gzip, "Compress, whatever the name");
  tables
      .add_subcommand("import", "Put items from lines of DynamoDB JSON, plain or in gzip",
                      "trestle table import shop shop.jsonl.gz --template shop.json\n"
                      "trestle table import shop data/*.json.gz --yes",
                      bind_action(import_table, options, arguments))
      .add_required("NAME", arguments->name, "The table")
      .add_option("FILE", arguments->input_paths, "The files, in order (stdin)")
      .add_option("--template", arguments->template_path,
                  "Create a missing table from this template")
      .add_flag("--without-settings", arguments->without_settings, without_settings_help)
      .add_dependency("--without-settings", "--template")
      .add_flag("--keep-going", arguments->keep_going, "Report each invalid line and skip it");
  tables
      .add_subcommand("copy", "Copy a table, with its indexes and TTL, to any database",
                      "trestle --url sqlite:app.db table copy shop --to dynamodb://eu-west-1",
                      bind_action(copy_table, options, arguments))
      .add_required("NAME", arguments->name, "The table")
      .add_option("--to", arguments->target_url, "The database to copy to (--url)")
      .add_option("--as", arguments->target_name, "The name of the copy (NAME)")
      .add_flag("--without-settings", arguments->without_settings, without_settings_help);
}

}  // namespace

void declare_table_commands(command& root, const global_options& options) {
  command& tables = root.add_group("table", "Inspect, export, import and copy records");
  declare_table_inspection(tables, options);
  declare_table_transfer(tables, options);
}

}  // namespace trestle::cli
