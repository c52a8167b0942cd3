#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "engine/requests/parameter_reader.hpp"
#include "json/writer.hpp"
#include "protocol/expressions/condition.hpp"
#include "protocol/expressions/update.hpp"

namespace trestle::engine {

/// The expressions of one request, with their placeholders.
struct expression_set {
  expression_set() = default;
  /// Takes those of `parameter_names` that are present. It finishes `parameters`, so construct it
  /// last.
  expression_set(parameter_reader& parameters,
                 std::initializer_list<std::string_view> parameter_names);

  /// Writes the projection of a stored item, or the item verbatim if there is no projection.
  void write_projected(json::writer& out, std::string_view stored) const;

  expressions::substitutions placeholders;
  /// The ConditionExpression or FilterExpression.
  std::optional<expressions::condition> condition;
  std::optional<expressions::condition> key_condition;
  std::optional<expressions::update> update;
  std::optional<expressions::projection> projection;
};

}  // namespace trestle::engine
