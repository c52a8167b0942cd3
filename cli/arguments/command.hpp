#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "command_error.hpp"

namespace trestle::cli {

// Each throws `command_error`, naming the argument `name`, if `text` is invalid.
[[nodiscard]] std::int64_t parse_integer(std::string_view name, std::string_view text,
                                         std::int64_t min, std::int64_t max);
[[nodiscard]] std::chrono::milliseconds parse_duration(std::string_view name,
                                                       std::string_view text);
/// Rejects an empty NAME, which would mean "all", and a FILE that is a URL.
[[nodiscard]] std::string parse_string(std::string_view name, std::string_view text);

/// An option, if `name` starts with a hyphen, and otherwise a positional argument.
struct argument {
  enum class arity : std::uint8_t { flag, single, list, trailing };

  std::string name;
  std::string help;
  std::string type_name;
  arity value_arity;
  /// Called once with all values, if the argument is present.
  std::function<void(std::span<const std::string>)> store_values;
  bool is_required = false;
};

/// The declaration of a command, independent of the parser. Each `target` must outlive it.
struct command {
  using action_type = std::function<exit_code()>;

  /// Returns the new group, a command that has only subcommands.
  command& add_group(std::string_view group_name, std::string_view group_summary);
  /// Returns the new subcommand. `examples` has one command line on each line.
  command& add_subcommand(std::string_view subcommand_name, std::string_view subcommand_summary,
                          std::string_view examples, action_type subcommand_action);

  /// `Value` is a string, an optional string, an integer, or a vector of strings or integers.
  template <class Value>
  command& add_option(const char* argument_name, Value& target, const char* help) {
    return add_value(argument_name, help, get_type_name<Value>(), [=, &target](const auto& text) {
      target = parse_value<Value>(argument_name, text);
    });
  }

  template <class Element>
  command& add_option(const char* argument_name, std::vector<Element>& target, const char* help) {
    arguments.emplace_back(argument_name, help, get_type_name<Element>(), argument::arity::list,
                           [=, &target](std::span<const std::string> values) {
                             target.clear();
                             for (const std::string& text : values) {
                               target.push_back(parse_value<Element>(argument_name, text));
                             }
                           });
    return *this;
  }

  template <class Value>
  command& add_required(const char* argument_name, Value& target, const char* help) {
    add_option(argument_name, target, help).arguments.back().is_required = true;
    return *this;
  }

  /// An integer of at least 1.
  template <std::signed_integral Integer>
  command& add_count(const char* argument_name, Integer& target, const char* help) {
    return add_value(argument_name, help, "INT:POSITIVE", [=, &target](const auto& text) {
      target = static_cast<Integer>(
          parse_integer(argument_name, text, 1, std::numeric_limits<Integer>::max()));
    });
  }

  template <class Duration>
  command& add_duration(const char* argument_name, Duration& target, const char* help) {
    return add_value(argument_name, help, "DURATION", [=, &target](const auto& text) {
      target = parse_duration(argument_name, text);
    });
  }

  command& add_flag(const char* argument_name, bool& target, const char* help);
  /// The words after `--`, unparsed.
  command& add_trailing(const char* argument_name, std::vector<std::string>& target,
                        const char* help);
  /// Rejects a command line that has both arguments.
  command& add_conflict(const char* first, const char* second);
  /// Rejects a command line that has `dependent` without `required`.
  command& add_dependency(const char* dependent, const char* required);

  std::string name;
  std::string summary;
  /// The end of the help text.
  std::string footer;
  /// Empty for a group.
  action_type action = {};
  std::vector<argument> arguments = {};
  std::vector<std::pair<std::string, std::string>> conflicts = {};
  std::vector<std::pair<std::string, std::string>> dependencies = {};
  std::list<command> subcommands = {};

 private:
  command& add_value(const char* argument_name, const char* help, const char* type_name,
                     std::function<void(const std::string&)> store_value);

  template <class Value>
  static const char* get_type_name() {
    return std::integral<Value> ? "INT" : "TEXT";
  }

  template <class Value>
  static Value parse_value(std::string_view argument_name, std::string_view text) {
    if constexpr (std::integral<Value>) {
      using limits = std::numeric_limits<Value>;
      return static_cast<Value>(parse_integer(argument_name, text, limits::min(), limits::max()));
    } else {
      return parse_string(argument_name, text);
    }
  }
};

}  // namespace trestle::cli
