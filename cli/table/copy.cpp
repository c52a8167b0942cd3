#include <fmt/format.h>

#include "io/console.hpp"
#include "io/interruption.hpp"
#include "io/report.hpp"
#include "table/commands.hpp"
#include "table/table_checks.hpp"

namespace trestle::cli {

exit_code copy_table(const global_options& options, const table_arguments& arguments) {
  const std::string& target_url = arguments.target_url.empty() ? options.url : arguments.target_url;
  const std::string& target_name =
      arguments.target_name.empty() ? arguments.name : arguments.target_name;
  const untyped_table source{options.open_existing_database(), arguments.name};
  if (target_url == options.url && target_name == arguments.name) {
    reject_input("name another database with --to, or another table with --as");
  }
  const table_description description = describe_existing_table(source);
  const untyped_table target{open(target_url), target_name};
  prepare_target_table(
      options, target,
      arguments.without_settings ? description.schema.strip_settings() : description.schema);
  std::int64_t item_count = 0;
  try {
    progress_meter meter{"item"};
    const auto show_progress = [&](std::size_t written_count) {
      item_count = static_cast<std::int64_t>(written_count);
      meter.update_with_total(item_count, description.item_count);
    };
    source.copy_to(target, {.on_progress = show_progress, .stop = install_interrupt_handler()});
  } catch (...) {
    fail_transfer(get_current_error().what(),
                  fmt::format("copied {} so far, and can be run again with --yes",
                              format_count(item_count, "item")));
  }
  print_summary(options, "copied " + format_count(item_count, "item"), {{"copied", item_count}});
  return exit_code::success;
}

}  // namespace trestle::cli
