#include <filesystem>

#include "core/fail.hpp"
#include "io/console.hpp"
#include "io/interruption.hpp"
#include "io/output_file.hpp"
#include "io/report.hpp"
#include "table/commands.hpp"
#include "table/item_text.hpp"
#include "table/table_checks.hpp"

namespace trestle::cli {
namespace {

void confirm_file_replacement(const global_options& options, const std::string& path) {
  if (!output_file::would_replace(path)) return;
  std::error_code ignored;
  if (std::filesystem::equivalent(path, options.get_database_file(), ignored)) {
    reject_input("{} is the database itself", quote_excerpt(path));
  }
  options.confirm_action("replace " + quote_excerpt(path));
}

}  // namespace

exit_code export_table(const global_options& options, const table_arguments& arguments) {
  const std::string& path = arguments.output_path;
  const bool is_stdout = output_file::is_stdout(path);
  const bool is_terminal = is_stdout
                               ? is_stdout_terminal()
                               : path != "/dev/null" && std::filesystem::is_character_file(path);
  const bool is_compressed = arguments.gzip || path.ends_with(".gz");
  if (is_terminal && is_compressed) reject_input("gzip is not written to a terminal: name a FILE");
  const untyped_table table{options.open_existing_database(), arguments.name,
                            item_format::dynamodb_export};
  const std::int64_t estimated_count = describe_existing_table(table).item_count;
  confirm_file_replacement(options, path);
  const std::stop_token stop = install_interrupt_handler();
  std::int64_t item_count = 0;
  try {
    output_file file{path, is_compressed ? compression::gzip : compression::none,
                     options.get_export_permissions()};
    progress_meter meter{"item"};
    table.scan(
        [&](std::span<const std::string> items) {
          check_interruption();
          file.write(format_item_lines(items, is_terminal));
          item_count += std::ssize(items);
          if (!is_terminal) meter.update_with_total(item_count, estimated_count);
          return true;
        },
        {.stop = stop});
    file.commit();
  } catch (...) {
    if (get_current_error().code() == exit_code::broken_pipe) throw;
    fail_transfer(get_current_error().what(),
                  is_stdout ? "the output is incomplete" : "no file was written");
  }
  if (!is_stdout) {
    print_summary(options, "exported " + format_count(item_count, "item"),
                  {{"exported", item_count}});
  }
  return exit_code::success;
}

}  // namespace trestle::cli
