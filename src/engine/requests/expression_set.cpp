#include "engine/requests/expression_set.hpp"

#include "engine/items/item_change.hpp"
#include "protocol/expressions/value_json.hpp"

namespace trestle::engine {
namespace {

[[noreturn]] void refuse_values_without_expression(
    std::initializer_list<std::string_view> parameter_names) {
  std::string absent;
  for (const std::string_view parameter : parameter_names) {
    if (parameter == "ProjectionExpression") continue;
    absent.append(absent.empty() ? "" : " and ").append(parameter);
  }
  refuse("ExpressionAttributeValues can only be specified when using expressions: {} {} null",
         absent, absent.contains(' ') ? "are" : "is");
}

}  // namespace

expression_set::expression_set(parameter_reader& parameters,
                               std::initializer_list<std::string_view> parameter_names) {
  bool has_expression = false;
  for (const std::string_view parameter : parameter_names)
    has_expression |= parameters.take_member(parameter).has_value();
  const bool takes_values =
      *parameter_names.begin() != "ProjectionExpression" || parameter_names.size() > 1;
  const auto names = parameters.take_member("ExpressionAttributeNames");
  const auto values =
      takes_values ? parameters.take_member("ExpressionAttributeValues") : std::nullopt;
  parameters.finish();
  if (!has_expression) {
    if (names) refuse("ExpressionAttributeNames can only be specified when using expressions");
    if (values) refuse_values_without_expression(parameter_names);
    return;
  }
  placeholders = {names, values};
  for (const std::string_view parameter : parameter_names) {
    const auto text = parameters.take_member(parameter);
    if (!text) continue;
    if (parameter == "UpdateExpression") {
      update.emplace(text->string(), placeholders);
    } else if (parameter == "ProjectionExpression") {
      projection.emplace(text->string(), placeholders);
    } else {
      (parameter == "KeyConditionExpression" ? key_condition : condition)
          .emplace(parameter, text->string(), placeholders);
    }
  }
  placeholders.refuse_unused();
}

void expression_set::write_projected(json::writer& out, std::string_view stored) const {
  if (!projection) {
    out.write_value(json::encoded{stored});
    return;
  }
  const auto is_selected = [&](std::string_view name) {
    return projection->references_attribute(name);
  };
  write_item(out, projection->apply(parse_stored_item(stored, is_selected)));
}

}  // namespace trestle::engine
