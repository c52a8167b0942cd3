#include "protocol/expressions/substitutions.hpp"

#include <algorithm>
#include <string>

#include "protocol/expressions/lexer.hpp"
#include "protocol/expressions/refusal.hpp"
#include "protocol/expressions/value_json.hpp"

namespace trestle::expressions {
namespace {

constexpr std::string_view names_parameter = "ExpressionAttributeNames";
constexpr std::string_view values_parameter = "ExpressionAttributeValues";

std::string_view read_name(json::value source) {
  if (source.string().empty()) refuse("Empty attribute name");
  if (source.string().size() > max_name_size) {
    refuse("Attribute name is too large, must be less than {} bytes", max_name_size + 1);
  }
  return source.string();
}

template <class Entry>
void read_entries(std::vector<Entry>& entries, json::value source, std::string_view parameter,
                  char sigil, const auto& read_replacement) {
  constexpr std::size_t max_placeholder_size = 255;
  if (source.members().empty()) refuse("{} must not be empty", parameter);
  entries.reserve(source.size());
  for (const auto [placeholder, replacement] : source.members()) {
    if (!is_placeholder(placeholder, sigil)) {
      refuse(R"({} contains invalid key: Syntax error; key: "{}")", parameter, placeholder);
    }
    if (placeholder.size() > max_placeholder_size) {
      refuse(
          "{} contains invalid key: The expression attribute map contains a key that is too "
          "long; size of key: {}",
          parameter, placeholder.size());
    }
    try {
      entries.push_back({placeholder, read_replacement(replacement)});
    } catch (const refusal& refused) {
      refuse("{} contains invalid value: {} for key {}", parameter, refused.get_message(),
             placeholder);
    }
  }
  std::ranges::sort(entries, {}, &Entry::placeholder);
}

template <class Entry>
auto use_entry(std::vector<Entry>& entries, std::string_view placeholder)
    -> decltype(&entries[0].replacement) {
  const auto found = std::ranges::lower_bound(entries, placeholder, {}, &Entry::placeholder);
  if (found == entries.end() || found->placeholder != placeholder) return nullptr;
  found->is_used = true;
  return &found->replacement;
}

void refuse_any_unused(const auto& entries, std::string_view parameter) {
  std::string unused;
  for (const auto& entry : entries) {
    if (!entry.is_used) append_list_entry(unused, entry.placeholder);
  }
  if (!unused.empty()) {
    refuse("Value provided in {} unused in expressions: keys: {{{}}}", parameter, unused);
  }
}

}  // namespace

substitutions::substitutions(std::optional<json::value> names, std::optional<json::value> values) {
  if (names) read_entries(names_, *names, names_parameter, '#', read_name);
  if (values) read_entries(values_, *values, values_parameter, ':', read_value);
  constexpr std::size_t max_total_size = std::size_t{2} << 20;
  std::size_t total = 0;
  for (const auto& name : names_) total += name.placeholder.size() + name.replacement.size();
  for (const auto& binding : values_)
    total += binding.placeholder.size() + get_value_size(binding.replacement);
  if (total > max_total_size) {
    refuse("Combined size of {} and {} exceeds max size", names_parameter, values_parameter);
  }
}

const std::string_view* substitutions::use_name(std::string_view placeholder) {
  return use_entry(names_, placeholder);
}

const value* substitutions::use_value(std::string_view placeholder) {
  return use_entry(values_, placeholder);
}

void substitutions::refuse_unused() const {
  refuse_any_unused(names_, names_parameter);
  refuse_any_unused(values_, values_parameter);
}

}  // namespace trestle::expressions
