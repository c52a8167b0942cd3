#include "protocol/expressions/preview.hpp"

#include <algorithm>

#include "protocol/expressions/condition.hpp"
#include "protocol/expressions/update.hpp"
#include "protocol/expressions/value_json.hpp"

namespace trestle::expressions {
namespace {

std::optional<json::value> parse_unless_empty(json::document& storage, std::string_view text) {
  if (text.empty() || text == "{}") return std::nullopt;
  storage = json::document{text};
  return storage.root();
}

struct parsed_placeholders {
  explicit parsed_placeholders(placeholders bindings)
      : all{parse_unless_empty(names, bindings.names_json),
            parse_unless_empty(values, bindings.values_json)} {}

  json::document names;
  json::document values;
  substitutions all;
};

}  // namespace

bool is_condition_met(json::value item, std::string_view condition, placeholders bindings) {
  parsed_placeholders parsed{bindings};
  const expressions::condition test{"ConditionExpression", condition, parsed.all};
  return test.is_satisfied_by(
      read_item(item, [&](std::string_view name) { return test.references_attribute(name); }));
}

std::string compute_updated_item(json::value item, std::string_view update, placeholders bindings) {
  parsed_placeholders parsed{bindings};
  return encode_item(expressions::update{update, parsed.all}.apply(read_item(item)));
}

std::vector<std::string> get_updated_attributes(std::string_view update, placeholders bindings) {
  parsed_placeholders parsed{bindings};
  const expressions::update change{update, parsed.all};
  std::vector<std::string> names;
  for (const path& item_path : change.get_targets()) {
    const std::string_view name = item_path.front().name;
    if (std::ranges::find(names, name) == names.end()) names.emplace_back(name);
  }
  return names;
}

}  // namespace trestle::expressions
