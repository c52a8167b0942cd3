#include "records/expression/condition_text.hpp"

#include <array>

#include "core/fail.hpp"

#include "records/expression/item_path.hpp"

namespace trestle::records {
namespace {

using detail::condition_op;
using detail::term;
using detail::term_argument;

constexpr std::size_t max_in_operand_count = 100;

/// Wraps a raw expression in exactly one pair of parentheses: DynamoDB refuses two.
std::string parenthesise_expression(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) fail(errc::invalid_argument, "the raw condition is empty");
  text = text.substr(first, text.find_last_not_of(" \t\r\n") + 1 - first);
  int depth = 0;
  bool wrapped = text.size() > 1;
  for (std::size_t index = 0; index < text.size() && depth >= 0; ++index) {
    depth += int{text[index] == '('} - int{text[index] == ')'};
    wrapped = wrapped && (depth > 0 || index + 1 == text.size());
  }
  if (depth != 0) fail(errc::invalid_argument, "the raw condition's parentheses do not match");
  return wrapped ? std::string{text} : fmt::format("({})", text);
}

std::string join_terms(const std::vector<std::string>& terms, std::string_view separator) {
  if (terms.size() == 1) return terms.front();
  std::string text;
  for (const std::string& term_text : terms) add_to_list(text, separator, term_text);
  return '(' + text + ')';
}

class condition_formatter {
 public:
  condition_formatter(const entity& type, condition_use use, placeholders& names)
      : type_{type}, use_{use}, names_{names} {}

  std::string format_term(const term& condition) {
    if (condition.op == condition_op::raw)
      return parenthesise_expression(names_.import_expression(condition.raw));
    if (condition.op == condition_op::negation)
      return "(NOT " + format_term(*condition.children.front()) + ')';
    if (condition.op == condition_op::all_of || condition.op == condition_op::any_of) {
      std::vector<std::string> terms;
      terms.reserve(condition.children.size());
      for (const detail::term_ptr& child : condition.children) terms.push_back(format_term(*child));
      return join_terms(terms, condition.op == condition_op::all_of ? " AND " : " OR ");
    }
    const item_path path{type_, condition.arguments.front().path};
    std::string text;
    codec::annotate_errors(
        errc::invalid_argument, [&] { return path.to_string(); },
        [&] { text = format_as_read(condition, path); });
    return text;
  }

 private:
  /// Corrects the test wherever a missing attribute reads as a value that changes its outcome.
  std::string format_as_read(const term& condition, const item_path& path) {
    check_order(condition, path);
    std::string text = format_as_stored(condition, path.steps);
    if (condition.op == condition_op::exists || condition.op == condition_op::absent ||
        condition.op == condition_op::has_type) {
      return text;
    }
    for (std::size_t length = path.steps.size(); length > 0; --length) {
      const item_steps prefix = item_steps{path.steps}.first(length);
      const auto substitute = prefix.back().get_value_when_absent(type_.layout.dialect);
      if (!substitute) continue;
      const item_steps rest = item_steps{path.steps}.subspan(length - 1);
      text = correct_for_absence(std::move(text), condition, prefix, rest, *substitute);
    }
    return text;
  }

  std::string correct_for_absence(std::string text, const term& condition, item_steps prefix,
                                  item_steps rest, std::string_view substitute) {
    if (!compares_values(condition)) return text;
    placeholders local{type_.layout.dialect};
    const std::string local_text =
        condition_formatter{type_, use_, local}.format_as_stored(condition, rest);
    const json::document item{
        json::encode(json::object(rest.front().name, json::encoded{substitute}))};
    const bool is_satisfied = local.evaluate_condition(item.root(), local_text);
    if (is_satisfied == local.evaluate_condition(json::document{"{}"}.root(), local_text))
      return text;

    std::string absent = "attribute_not_exists(" + format_path(prefix, names_) + ')';
    if (prefix.size() > 1 || use_ == condition_use::write) {
      const std::string parent = prefix.size() > 1
                                     ? format_path(prefix.first(prefix.size() - 1), names_)
                                     : std::string{type_.layout.partition_attribute};
      absent = fmt::format("({} AND attribute_exists({}))", absent, parent);
    }
    return is_satisfied ? fmt::format("({} OR {})", text, absent)
                        : fmt::format("({} AND NOT {})", text, absent);
  }

  static bool compares_values(const term& condition) {
    return condition.arguments.size() != 2 || condition.arguments.back().path.empty();
  }

  void check_order(const term& condition, const item_path& path) const {
    const bool ordered =
        condition.op >= condition_op::less && condition.op <= condition_op::between;
    if (ordered && type_.layout.dialect == codec::format_dialect::java &&
        codec::get_stored_type(*path.type).kind == codec::kind::time) {
      fail(errc::unsupported,
           "the Java layout stores times as text that does not sort as they do; compare them after "
           "reading");
    }
  }

  std::string format_argument(const term_argument& given) {
    if (given.path.empty()) return names_.add_value(codec::get_typed_value(given.value));
    const std::string path = format_path(item_path{type_, given.path}.steps, names_);
    return given.size ? "size(" + path + ')' : path;
  }

  std::string format_as_stored(const term& condition, item_steps steps) {
    const std::string path = format_path(steps, names_);
    const std::string subject = condition.arguments.front().size ? "size(" + path + ')' : path;
    const auto others = std::span{condition.arguments}.subspan(1);
    switch (condition.op) {
      case condition_op::exists: return "attribute_exists(" + path + ')';
      case condition_op::absent: return "attribute_not_exists(" + path + ')';
      case condition_op::has_type:
        return fmt::format("attribute_type({}, {})", path, format_argument(others[0]));
      case condition_op::begins_with:
        return fmt::format("begins_with({}, {})", path, format_argument(others[0]));
      case condition_op::contains:
        return fmt::format("contains({}, {})", path, format_argument(others[0]));
      case condition_op::in: return format_in_list(path, subject, others);
      case condition_op::between: {
        // DynamoDB's BETWEEN refuses an empty interval instead of being false.
        const std::string low = format_argument(others[0]);
        return fmt::format("({0} >= {1} AND {0} <= {2})", subject, low, format_argument(others[1]));
      }
      default: return format_comparison(condition.op, subject, others[0]);
    }
  }

  std::string format_comparison(condition_op op, const std::string& subject,
                                const term_argument& other) {
    if (other.path.empty() && codec::is_null(codec::get_typed_value(other.value))) {
      const std::string null =
          fmt::format("(attribute_not_exists({0}) OR attribute_type({0}, {1}))", subject,
                      names_.add_string("NULL"));
      return op == condition_op::equal ? null : "(NOT " + null + ')';
    }
    constexpr std::array symbols{"=", "<>", "<", "<=", ">", ">="};
    return fmt::format("{} {} {}", subject, symbols.at(static_cast<std::size_t>(op)),
                       format_argument(other));
  }

  std::string format_in_list(const std::string& path, const std::string& subject,
                             std::span<const term_argument> values) {
    if (values.empty())
      return fmt::format("(attribute_exists({0}) AND attribute_not_exists({0}))", path);
    std::vector<std::string> groups;
    for (std::size_t start = 0; start < values.size(); start += max_in_operand_count) {
      std::string list;
      for (const term_argument& value :
           values.subspan(start, std::min(max_in_operand_count, values.size() - start))) {
        add_to_list(list, ",", format_argument(value));
      }
      groups.push_back(fmt::format("{} IN ({})", subject, list));
    }
    return join_terms(groups, " OR ");
  }

  const entity& type_;
  condition_use use_;
  placeholders& names_;
};

}  // namespace

std::string format_condition(const entity& type, const term& condition, condition_use use,
                             placeholders& names) {
  return condition_formatter{type, use, names}.format_term(condition);
}

bool evaluate_condition(const entity& type, const term& condition,
                        std::optional<json::value> item) {
  placeholders names{type.layout.dialect};
  const std::string text = format_condition(type, condition, condition_use::write, names);
  return names.evaluate_condition(item.value_or(json::document{"{}"}.root()), text);
}

}  // namespace trestle::records
