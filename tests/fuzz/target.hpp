#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace trestle::fuzz {

/// A parser, and the properties of every input that it accepts.
struct target {
  std::string_view name;
  /// Throws `error` to refuse the input. Any other exception is a finding.
  void (*run)(std::string_view input);
  /// The seed corpus, which the tests also replay. Add each finding to one of them.
  std::vector<std::string_view> accepted;
  std::vector<std::string_view> refused;
};

[[nodiscard]] std::vector<target> get_text_targets();
[[nodiscard]] std::vector<target> get_record_targets();
[[nodiscard]] std::vector<target> get_engine_targets();
[[nodiscard]] std::vector<target> get_all_targets();

inline void check_property(bool is_satisfied, const char* property) {
  if (!is_satisfied) throw std::logic_error{property};
}

/// Runs a step that follows from an accepted input, so that a refusal is a finding too.
template <class Step>
auto require_success(Step step) {
  try {
    return step();
  } catch (const std::runtime_error& exception) {
    throw std::logic_error{std::string{"refused after accepting: "} + exception.what()};
  }
}

/// Removes and returns what precedes the first `separator`, or else everything.
inline std::string_view take_until(std::string_view& input, char separator) {
  const std::string_view head = input.substr(0, input.find(separator));
  input.remove_prefix(head.size() + (head.size() < input.size() ? 1 : 0));
  return head;
}

}  // namespace trestle::fuzz
