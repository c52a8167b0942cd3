#include "arguments/command.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "core/fail.hpp"

namespace trestle::cli {
namespace {

/// A misplaced argument may be a URL with a password.
std::string quote_argument(std::string_view text) {
  return text.contains("://") ? "a URL" : quote_excerpt(text);
}

}  // namespace

std::int64_t parse_integer(std::string_view name, std::string_view text, std::int64_t min,
                           std::int64_t max) {
  std::int64_t value = 0;
  const auto [end, status] = std::from_chars(text.begin(), text.end(), value);
  if (status != std::errc{} || end != text.end() || value < min || value > max) {
    reject_input("{}: {} is not a whole number from {} to {}", name, quote_argument(text), min,
                 max);
  }
  return value;
}

std::chrono::milliseconds parse_duration(std::string_view name, std::string_view text) {
  using namespace std::chrono_literals;
  constexpr auto units = std::to_array<std::pair<std::string_view, std::chrono::milliseconds>>(
      {{"ms", 1ms}, {"s", 1s}, {"", 1s}, {"m", 1min}, {"min", 1min}, {"h", 1h}, {"d", 24h}});
  double count = 0;
  const auto [end, status] = std::from_chars(text.begin(), text.end(), count);
  for (const auto& [suffix, unit] : units) {
    if (status == std::errc{} && std::string_view{end, text.end()} == suffix && count >= 0 &&
        count * unit <= std::chrono::years{100}) {
      return std::chrono::milliseconds{std::llround((count * unit).count())};
    }
  }
  reject_input("{}: {} is not a duration such as 500ms, 2s, 5min, 1h or 7d", name,
               quote_argument(text));
}

std::string parse_string(std::string_view name, std::string_view text) {
  if (name == "NAME" && text.empty()) reject_input("NAME must not be empty");
  if (name == "FILE" && text.contains("://")) reject_input("FILE is a URL, not a file");
  return std::string{text};
}

command& command::add_group(std::string_view group_name, std::string_view group_summary) {
  return subcommands.emplace_back(
      std::string{group_name}, std::string{group_summary},
      fmt::format("For options and examples: trestle {} SUBCOMMAND --help", group_name));
}

command& command::add_subcommand(std::string_view subcommand_name,
                                 std::string_view subcommand_summary, std::string_view examples,
                                 action_type subcommand_action) {
  std::string text = "Every subcommand also takes --url, --json and --yes.\n\nExamples:\n  ";
  for (const char character : examples) {
    text += character;
    if (character == '\n') text += "  ";
  }
  return subcommands.emplace_back(std::string{subcommand_name}, std::string{subcommand_summary},
                                  std::move(text), std::move(subcommand_action));
}

command& command::add_value(const char* argument_name, const char* help, const char* type_name,
                            std::function<void(const std::string&)> store_value) {
  arguments.emplace_back(
      argument_name, help, type_name, argument::arity::single,
      [store_value = std::move(store_value)](auto values) { store_value(values.front()); });
  return *this;
}

command& command::add_flag(const char* argument_name, bool& target, const char* help) {
  arguments.emplace_back(argument_name, help, "", argument::arity::flag,
                         [&target](auto /*values*/) { target = true; });
  return *this;
}

command& command::add_trailing(const char* argument_name, std::vector<std::string>& target,
                               const char* help) {
  add_option(argument_name, target, help).arguments.back().value_arity = argument::arity::trailing;
  return *this;
}

command& command::add_conflict(const char* first, const char* second) {
  conflicts.emplace_back(first, second);
  return *this;
}

command& command::add_dependency(const char* dependent, const char* required) {
  dependencies.emplace_back(dependent, required);
  return *this;
}

}  // namespace trestle::cli
