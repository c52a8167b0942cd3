#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "json/document.hpp"
#include "protocol/expressions/value.hpp"

namespace trestle::expressions {

/// A request's ExpressionAttributeNames and ExpressionAttributeValues, and which have been used.
/// It refers to the JSON. The pointers that it returns stay valid when it is moved.
class substitutions {
 public:
  substitutions() = default;
  substitutions(std::optional<json::value> names, std::optional<json::value> values);

  /// Null where the placeholder is not defined.
  [[nodiscard]] const std::string_view* use_name(std::string_view placeholder);
  [[nodiscard]] const value* use_value(std::string_view placeholder);

  void refuse_unused() const;

 private:
  template <class Replacement>
  struct entry {
    std::string_view placeholder;
    Replacement replacement;
    bool is_used = false;
  };

  // Each sorted by placeholder.
  std::vector<entry<std::string_view>> names_;
  std::vector<entry<value>> values_;
};

}  // namespace trestle::expressions
