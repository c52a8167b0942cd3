#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "command_error.hpp"
#include "global_options.hpp"

// `trestle table ...`
namespace trestle::cli {

/// Each command reads only the members that it declares in arguments.cpp.
struct table_arguments {
  std::string name = {};
  std::int64_t limit = std::numeric_limits<std::int64_t>::max();
  bool without_settings = false;

  std::vector<std::string> partition = {};
  std::string index = {};
  std::optional<std::string> prefix = {};
  std::optional<std::string> from = {};
  std::optional<std::string> to = {};
  bool descending = false;

  std::string output_path = "-";
  bool gzip = false;

  std::vector<std::string> input_paths = {"-"};
  std::string template_path = {};
  bool keep_going = false;

  std::string target_url = {};
  std::string target_name = {};
};

exit_code print_table_names(const global_options& options, const table_arguments& arguments);
exit_code describe_table(const global_options& options, const table_arguments& arguments);
exit_code print_template(const global_options& options, const table_arguments& arguments);
exit_code query_table(const global_options& options, const table_arguments& arguments);
exit_code export_table(const global_options& options, const table_arguments& arguments);
exit_code import_table(const global_options& options, const table_arguments& arguments);
exit_code copy_table(const global_options& options, const table_arguments& arguments);

}  // namespace trestle::cli
