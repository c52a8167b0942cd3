#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "codec/typed_value.hpp"
#include "json/document.hpp"
#include "json/writer.hpp"
#include "trestle/detail/terms.hpp"

namespace trestle::records {

/// The names and values of one request's expressions. User input enters an expression only through
/// these. Each `add_` function returns a placeholder, which must be used: DynamoDB rejects others.
class placeholders {
 public:
  explicit placeholders(codec::format_dialect dialect) : dialect_{dialect} {}

  [[nodiscard]] std::string add_name(std::string_view attribute);
  [[nodiscard]] std::string add_value(codec::typed_value value);
  /// `attribute` is an attribute value in JSON.
  [[nodiscard]] std::string add_encoded(std::string_view attribute);
  [[nodiscard]] std::string add_string(std::string_view text);
  [[nodiscard]] std::string add_number(std::string_view digits);

  /// Returns a raw expression with its own placeholders replaced by new ones from this set.
  [[nodiscard]] std::string import_expression(const detail::raw_expression& raw);

  /// Writes ExpressionAttributeNames and ExpressionAttributeValues, unless they are empty.
  void write_members(json::writer& body) const;

  // Local evaluation, by the same rules as the database's.
  [[nodiscard]] bool evaluate_condition(json::value item, std::string_view condition) const;
  [[nodiscard]] json::document apply_update(json::value item, std::string_view update) const;
  [[nodiscard]] std::vector<std::string> get_updated_attributes(std::string_view update) const;

  [[nodiscard]] codec::format_dialect get_dialect() const { return dialect_; }

 private:
  [[nodiscard]] std::string begin_value();
  void write_names(json::writer& out) const;
  void write_values(json::writer& out) const;
  [[nodiscard]] std::string encode_names() const;
  [[nodiscard]] std::string encode_values() const;

  codec::format_dialect dialect_;
  std::vector<std::string> names_;
  /// The members of ExpressionAttributeValues.
  json::writer values_;
  std::size_t value_count_ = 0;
};

/// Writes the member `name`, unless `expression` is empty.
inline void write_expression(json::writer& body, std::string_view name,
                             std::string_view expression) {
  if (!expression.empty()) body.write_member(name, expression);
}

/// Appends `element` to `list`, after `separator` unless the list is empty.
inline void add_to_list(std::string& list, std::string_view separator, std::string_view element) {
  if (!list.empty()) list += separator;
  list += element;
}

/// Whether `character` can be part of an identifier or placeholder in an expression.
constexpr bool is_word_character(char character) {
  return character == '_' || (character >= '0' && character <= '9') ||
         ((character | ' ') >= 'a' && (character | ' ') <= 'z');
}

}  // namespace trestle::records
