#include <chrono>
#include <memory>
#include <string>

#include "command_groups.hpp"
#include "io/console.hpp"
#include "io/interruption.hpp"
#include "trestle/condition.hpp"

namespace trestle::cli {
namespace {

struct condition_arguments {
  std::string name = {};
  std::chrono::milliseconds timeout = std::chrono::milliseconds::max();
  bool notify_all = false;
};

exit_code wait_on_condition(const global_options& options, const condition_arguments& arguments) {
  const condition target = options.open_database_with_notices().condition(arguments.name);
  if (target.wait_for(install_interrupt_handler(), arguments.timeout)) return exit_code::success;
  check_interruption();
  print_hint("no notification arrived within --timeout");
  return exit_code::no_result;
}

exit_code notify_condition(const global_options& options, const condition_arguments& arguments) {
  const condition target = options.open_database().condition(arguments.name);
  if (arguments.notify_all) {
    target.notify_all();
  } else {
    target.notify_one();
  }
  return exit_code::success;
}

}  // namespace

void declare_condition_commands(command& root, const global_options& options) {
  const auto arguments = std::make_shared<condition_arguments>();
  command& conditions = root.add_group("condition", "Wait for other processes, and notify them");
  conditions
      .add_subcommand("wait", "Wait until notified",
                      "trestle condition wait restocked --timeout 5s",
                      bind_action(wait_on_condition, options, arguments))
      .add_required("NAME", arguments->name, "The condition")
      .add_duration("--timeout", arguments->timeout, "Exit with 1 after this time (never)");
  conditions
      .add_subcommand("notify", "Wake the waiter that has waited longest",
                      "trestle condition notify restocked --all",
                      bind_action(notify_condition, options, arguments))
      .add_required("NAME", arguments->name, "The condition")
      .add_flag("--all", arguments->notify_all, "Wake every waiter");
}

}  // namespace trestle::cli
