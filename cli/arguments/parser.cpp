#include "arguments/parser.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "io/console.hpp"

// The only file that includes CLI11, which is slow to compile.
namespace trestle::cli {
namespace {

/// CLI11's messages quote misplaced arguments, and one may be a URL with a password.
std::string redact_passwords(std::string message) {
  const std::size_t start = message.find("://");
  const std::size_t end = message.rfind('@');
  if (start < end && end != std::string::npos) message.replace(start, end - start, "://...");
  return message;
}

class argument_parser {
 public:
  argument_parser(const command& root, std::span<const std::string> words)
      : app_{root.summary, root.name}, reversed_words_{words.rbegin(), words.rend()} {
    app_.require_subcommand(0, 1)->fallthrough();
    app_.set_version_flag("--version", "trestle " TRESTLE_VERSION);
    declare_command(app_, root);
  }

  exit_code run_command() {
    // CLI11 would drop "++", which to it ends a subcommand.
    if (std::ranges::contains(reversed_words_.rbegin(), find_separator(), "++")) {
      reject_input("put -- before an argument that is ++");
    }
    if (!reversed_words_.empty() && reversed_words_.back() == "help") {
      reversed_words_.pop_back();
      reversed_words_.insert(reversed_words_.begin(), "--help");
    }
    try {
      app_.parse(reversed_words_);
    } catch (const CLI::CallForVersion& version) {
      print_output(fmt::format("{}\n", version.what()));
      return exit_code::success;
    } catch (const CLI::CallForHelp&) {
      print_output(app_.help());
      return exit_code::success;
    } catch (const CLI::ExtrasError& error) {
      reject_input("{}", redact_passwords(describe_extra_arguments(error)));
    } catch (const CLI::ParseError& error) {
      reject_input("{}; see --help", redact_passwords(error.what()));
    }
    if (selected_action_) return selected_action_();
    std::cerr << app_.help();
    return exit_code::invalid_input;
  }

 private:
  std::vector<std::string>::reverse_iterator find_separator() {
    return std::find(reversed_words_.rbegin(), reversed_words_.rend(), "--");
  }

  void declare_command(CLI::App& app, const command& declared) {
    app.footer(declared.footer);
    if (declared.action) app.callback([this, &declared] { selected_action_ = declared.action; });
    for (const argument& each : declared.arguments) declare_argument(app, each);
    for (const auto& [first, second] : declared.conflicts) app.get_option(first)->excludes(second);
    for (const auto& [dependent, required] : declared.dependencies) {
      app.get_option(dependent)->needs(required);
    }
    for (const command& each : declared.subcommands) {
      declare_command(*app.add_subcommand(each.name, each.summary), each);
    }
  }

  void declare_argument(CLI::App& app, const argument& declared) {
    using enum argument::arity;
    if (declared.value_arity == flag) {
      app.add_flag_callback(
          declared.name, [&declared] { declared.store_values({}); }, declared.help);
      return;
    }
    const auto store_values = [&declared](const CLI::results_t& values) {
      declared.store_values(values);
      return true;
    };
    CLI::Option* const option = app.add_option(declared.name, store_values, declared.help);
    option->type_name(declared.type_name)->required(declared.is_required);
    if (declared.value_arity != single) option->expected(1, -1)->allow_extra_args();
    if (declared.value_arity != trailing) return;
    // CLI11 would split a word such as [a,b] into a list, so it never sees these.
    app.preparse_callback([this, &app, &declared, option](std::size_t /*word_count*/) {
      has_trailing_argument_ = true;
      const auto separator = find_separator();
      if (separator == reversed_words_.rend()) return;
      declared.store_values(std::vector<std::string>{std::next(separator), reversed_words_.rend()});
      reversed_words_.erase(reversed_words_.begin(), separator.base());
      app.remove_option(option);
    });
  }

  /// CLI11's own message lists the words in reverse, and does not name the valid subcommands.
  [[nodiscard]] std::string describe_extra_arguments(const CLI::ExtrasError& error) const {
    const std::vector<std::string> extras = app_.remaining(true);
    if (extras.empty()) return error.what();
    const CLI::App* selected = &app_;
    while (!selected->get_subcommands().empty()) selected = selected->get_subcommands().front();
    std::string names;
    for (const CLI::App* each : selected->get_subcommands({})) names += ' ' + each->get_name();
    const std::string& word = extras.front();
    if (!names.empty() && !word.starts_with('-')) {
      return fmt::format("{} is not one of the subcommands:{}", word, names);
    }
    return fmt::format("{} was not expected; {}see --help", word,
                       has_trailing_argument_ ? "put -- before the command, or " : "");
  }

  CLI::App app_;
  /// CLI11 consumes the words from the back.
  std::vector<std::string> reversed_words_;
  command::action_type selected_action_;
  bool has_trailing_argument_ = false;
};

}  // namespace

exit_code parse_and_run(const command& root, std::span<const std::string> words) {
  return argument_parser{root, words}.run_command();
}

}  // namespace trestle::cli
