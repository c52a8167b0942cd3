#include "records/expression/update_text.hpp"

#include <algorithm>
#include <optional>

#include "codec/attribute_writer.hpp"
#include "codec/children.hpp"
#include "core/fail.hpp"

namespace trestle::records {
namespace {

using detail::change_op;

constexpr std::array<std::string_view, 4> clause_keywords{"SET", "REMOVE", "ADD", "DELETE"};

/// Which clause a word opens, if any.
std::optional<std::size_t> find_clause(std::string_view word) {
  for (std::size_t index = 0; index < clause_keywords.size(); ++index) {
    if (std::ranges::equal(word, clause_keywords[index], {},
                           [](char next) { return next & ~' '; })) {
      return index;
    }
  }
  return std::nullopt;
}

}  // namespace

bool item_change::is_idempotent() const {
  // Removing an element shifts the rest, and setting one past the end appends.
  if (path.steps.back().name.empty()) return false;
  return op != change_op::increment && op != change_op::append && op != change_op::prepend;
}

decimal item_change::get_initial_number(codec::format_dialect dialect) const {
  const auto initial = path.steps.back().get_value_when_absent(dialect);
  return initial ? decimal{json::document{*initial}.root()["N"].string()} : decimal{};
}

void update_text::add_change(const item_change& change) {
  codec::annotate_errors(
      errc::invalid_argument, [&] { return change.path.to_string(); },
      [&] { write_change(change); });
}

void update_text::write_change(const item_change& change) {
  const auto path = [&] { return format_path(change.path.steps, names_); };
  const auto value = [&] { return names_.add_value(codec::get_typed_value(change.value)); };
  switch (change.op) {
    case change_op::set:
    case change_op::set_if_absent: return write_set(change);
    case change_op::unset: return add_action(remove_clause, path());
    case change_op::increment: {
      const std::string start =
          names_.add_number(change.get_initial_number(names_.get_dialect()).to_string());
      return add_action(set_clause,
                        fmt::format("{0} = if_not_exists({0}, {1}) + {2}", path(), start, value()));
    }
    case change_op::append:
    case change_op::prepend: return write_list_growth(change);
    case change_op::add:
    case change_op::remove:
      if (codec::is_empty_container(codec::get_typed_value(change.value))) return;
      return add_action(change.op == change_op::add ? add_clause : delete_clause,
                        path() + ' ' + value());
    default: return;
  }
}

void update_text::write_set(const item_change& change) {
  const codec::typed_value value = codec::get_typed_value(change.value);
  const bool is_omitted = change.path.steps.back().field != nullptr &&
                          codec::is_omitted(value, names_.get_dialect()) &&
                          (change.op == change_op::set || !codec::is_nullable(*change.path.type));
  if (is_omitted && change.op == change_op::set_if_absent) return;
  const std::string path = format_path(change.path.steps, names_);
  if (is_omitted) return add_action(remove_clause, path);
  add_action(set_clause,
             change.op == change_op::set
                 ? fmt::format("{} = {}", path, names_.add_value(value))
                 : fmt::format("{0} = if_not_exists({0}, {1})", path, names_.add_value(value)));
}

void update_text::write_list_growth(const item_change& change) {
  const std::string path = format_path(change.path.steps, names_);
  const auto initial = change.path.steps.back().get_value_when_absent(names_.get_dialect());
  std::string front = fmt::format("if_not_exists({}, {})", path,
                                  names_.add_encoded(initial.value_or(R"({"L":[]})")));
  std::string back = names_.add_value(codec::get_typed_value(change.value));
  if (change.op == change_op::prepend) front.swap(back);
  add_action(set_clause, fmt::format("{} = list_append({}, {})", path, front, back));
}

void update_text::add_raw_change(const detail::raw_expression& raw) {
  // Each keyword may appear once in an expression, so the raw one is split into clauses.
  const std::string imported = names_.import_expression(raw);
  std::optional<std::size_t> open;
  auto start = imported.begin();
  const auto close = [&](std::string::const_iterator end) {
    const std::string_view actions{start, end};
    const bool blank = actions.find_first_not_of(" \t\r\n") == std::string_view::npos;
    if (blank == open.has_value() || (!open && end == imported.end())) {
      fail(errc::invalid_argument,
           "a raw change must be SET, REMOVE, ADD or DELETE clauses, each with an action");
    }
    if (open) add_action(static_cast<clause>(*open), actions);
  };
  for (auto word = start;
       (word = std::find_if(word, imported.end(), is_word_character)) != imported.end();) {
    const auto word_end = std::find_if_not(word, imported.end(), is_word_character);
    if (const auto next = find_clause({word, word_end})) {
      close(word);
      open = next;
      start = word_end;
    }
    word = word_end;
  }
  close(imported.end());
}

void update_text::set_attribute(std::string_view attribute, std::string_view value) {
  add_action(set_clause, names_.add_name(attribute) + " = " + names_.add_encoded(value));
}

void update_text::remove_attribute(std::string_view attribute) {
  add_action(remove_clause, names_.add_name(attribute));
}

void update_text::increment_attribute(std::string_view attribute) {
  add_action(add_clause, names_.add_name(attribute) + ' ' + names_.add_number("1"));
}

std::string update_text::get_text() const {
  std::string text;
  for (std::size_t index = 0; index < clauses_.size(); ++index) {
    if (clauses_[index].empty()) continue;
    add_to_list(text, " ", clause_keywords[index]);
    text.append(" ").append(clauses_[index]);
  }
  return text;
}

std::string format_overflow_guard(const item_change& change, placeholders& names) {
  const codec::type_info& number = codec::get_stored_type(*change.path.type);
  if (change.op != change_op::increment || !is_integer(number.kind)) return {};
  const decimal amount = codec::to_decimal(codec::get_typed_value(change.value));
  const auto [min, max] = codec::get_integer_range(number);
  const decimal limit = (amount.is_negative() ? min : max) - amount;
  const decimal from_absent = change.get_initial_number(names.get_dialect()) + amount;
  const std::string path = format_path(change.path.steps, names);
  std::string fits = fmt::format(
      "{} {} {}", path, amount.is_negative() ? ">=" : "<=", names.add_number(limit.to_string()));
  if (from_absent < min || from_absent > max) return fits;
  return fmt::format("(attribute_not_exists({}) OR {})", path, fits);
}

}  // namespace trestle::records
