#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "json/document.hpp"

namespace trestle::engine {

/// Reads one JSON object of a request. A null member counts as absent.
///
/// Constraint violations are collected, so take every member, then call `finish`, and only then
/// use the returned values.
class parameter_reader {
 public:
  static constexpr std::int64_t unbounded = std::numeric_limits<std::int64_t>::max();

  /// `location` is the object's path in DynamoDB's messages, such as "keySchema.1.member.".
  explicit parameter_reader(json::value object, std::string location = {});

  [[nodiscard]] bool has_member(std::string_view name) const;
  /// Records a violation if the member is absent, and returns its name.
  std::string_view require_member(std::string_view name);

  [[nodiscard]] std::optional<json::value> take_member(std::string_view name);
  [[nodiscard]] std::optional<bool> take_boolean(std::string_view name);
  [[nodiscard]] std::optional<std::int64_t> take_integer(std::string_view name,
                                                         std::int64_t minimum,
                                                         std::int64_t maximum = unbounded);
  // These are empty where the member is absent.
  [[nodiscard]] std::string_view take_string(std::string_view name, std::int64_t minimum,
                                             std::int64_t maximum);
  [[nodiscard]] std::string_view take_enum(std::string_view name,
                                           std::initializer_list<std::string_view> allowed);
  /// The name of a table or index.
  [[nodiscard]] std::string_view take_resource_name(std::string_view name);
  /// The required TableName, which may be given as an ARN. An invalid one is refused at once.
  [[nodiscard]] std::string_view take_table_name();
  /// The table that a key of RequestItems names.
  [[nodiscard]] std::string_view take_table_name(std::string_view parameter,
                                                 std::optional<std::string_view> resource_name);

  [[nodiscard]] std::optional<parameter_reader> take_object(std::string_view name);
  /// Empty if its length is wrong; the message then shows its elements if their type is named.
  [[nodiscard]] std::vector<json::value> take_list(std::string_view name, std::int64_t minimum = 0,
                                                   std::int64_t maximum = unbounded,
                                                   std::string_view element_type = {});
  [[nodiscard]] std::vector<parameter_reader> take_objects(std::string_view name,
                                                           std::int64_t minimum = 0,
                                                           std::int64_t maximum = unbounded,
                                                           std::string_view element_type = {});

  /// Records a constraint violation. `value_text` is empty for a null value.
  void add_violation(std::string_view name, std::optional<std::string_view> value_text,
                     std::string_view constraint);
  /// Finishes a nested object, whose violations are then reported with this one's.
  void finish_nested(parameter_reader& nested);
  /// Refuses constraint violations, and parameters that the engine does not support.
  void finish() const;

 private:
  struct member {
    std::string_view name;
    json::value content;
    bool is_taken = false;
  };

  [[nodiscard]] std::string format_location(std::string_view name) const;
  void check_length(std::string_view name, std::string_view value_text, std::size_t length,
                    std::int64_t minimum, std::int64_t maximum);
  void check_resource(std::string_view name, std::string_view resource_name);
  void refuse_violations() const;
  [[noreturn]] void refuse_untaken(std::string_view name) const;

  std::string location_;
  std::vector<member> members_;
  std::vector<std::string> violations_;
};

}  // namespace trestle::engine
