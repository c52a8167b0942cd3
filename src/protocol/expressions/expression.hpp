#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "protocol/expressions/refusal.hpp"
#include "protocol/expressions/substitutions.hpp"
#include "protocol/expressions/syntax.hpp"

namespace trestle::expressions {

/// A parsed expression with its placeholders resolved. It refers to its `substitutions`.
/// Constructors make every check that needs no item.
class expression {
 public:
  /// Whether it names this attribute of an item, or something inside it.
  [[nodiscard]] bool references_attribute(std::string_view name) const;
  [[nodiscard]] std::span<const path> get_paths() const { return paths_; }

 protected:
  expression(grammar syntax_kind, std::string_view parameter, std::string_view text,
             substitutions& bindings);

  [[nodiscard]] const node& get_root() const { return syntax_->root; }
  [[nodiscard]] const path& get_path(const node& operand) const { return paths_[operand.index]; }
  /// Null unless `operand` is a value placeholder.
  [[nodiscard]] const value* get_constant(const node& operand) const {
    return operand.type == symbol::value ? values_[operand.index] : nullptr;
  }

  template <class... Args>
  [[noreturn]] void refuse_expression(fmt::format_string<Args...> message, Args&&... args) const {
    refuse("Invalid {}: {}", parameter_, fmt::format(message, std::forward<Args>(args)...));
  }

  /// Refuses paths of which one is a prefix of another, or that use one value as a list and a map.
  void check_disjoint(std::span<const path> item_paths) const;
  void check_first_is_path(const node& call) const;
  /// Refuses an operand that is known to have a type that is not `allowed`.
  void check_operand_types(const node& call, bool (*allowed)(kind)) const;

 private:
  std::string_view parameter_;
  std::shared_ptr<const syntax> syntax_;
  std::vector<path> paths_;
  std::vector<const value*> values_;
};

class projection : public expression {
 public:
  projection(std::string_view text, substitutions& bindings);

  [[nodiscard]] value apply(const value& item) const { return project_paths(item, get_paths()); }
};

}  // namespace trestle::expressions
