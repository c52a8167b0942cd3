#include "protocol/expressions/syntax.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <utility>

#include "protocol/expressions/lexer.hpp"
#include "protocol/expressions/refusal.hpp"

namespace trestle::expressions {
namespace {

constexpr std::size_t max_expression_size = 4096;
constexpr int max_expression_depth = 400;
constexpr std::size_t max_operator_count = 300;

bool is_operand(const node& tree) { return tree.type < symbol::equal; }

node make_node(symbol type, node first) {
  node parent{.type = type};
  parent.operands.push_back(std::move(first));
  return parent;
}

/// Functions count too, and an update's actions do not.
std::size_t count_operators(const node& tree) {
  std::size_t count = tree.type > symbol::value && tree.type < symbol::set ? 1 : 0;
  if (tree.type == symbol::all || tree.type == symbol::any) count = tree.operands.size() - 1;
  for (const node& operand : tree.operands) count += count_operators(operand);
  return count;
}

/// Recursive descent. Like DynamoDB, it reports a syntax error before any other error.
class parser {
 public:
  parser(grammar syntax_kind, std::string_view parameter, syntax& result)
      : syntax_kind_{syntax_kind},
        parameter_{parameter},
        result_{result},
        tokens_{split_tokens(result.text)} {}

  void parse_expression() {
    switch (syntax_kind_) {
      case grammar::condition: result_.root = require_condition(parse_disjunction()); break;
      case grammar::update: parse_update(); break;
      case grammar::projection: do { result_.root.operands.push_back(parse_path());
        } while (accept_token(","));
    }
    if (!peek_token().empty()) refuse_syntax();
    if (count_operators(result_.root) > max_operator_count) {
      // DynamoDB stops counting there.
      record_error("The expression contains too many operators; operator count: {}",
                   max_operator_count + 1);
    }
    if (!first_error_.empty()) refuse("Invalid {}: {}", parameter_, first_error_);
  }

 private:
  [[nodiscard]] std::string_view peek_token(std::size_t ahead = 0) const {
    return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
  }

  bool accept_token(std::string_view expected) {
    const bool found = matches_keyword(peek_token(), expected);
    if (found) ++position_;
    return found;
  }

  std::optional<symbol> accept_one(std::initializer_list<symbol> choices) {
    for (const symbol choice : choices) {
      if (accept_token(get_spelling(choice))) return choice;
    }
    return std::nullopt;
  }

  void expect_token(std::string_view expected) {
    if (!accept_token(expected)) refuse_syntax();
  }

  [[noreturn]] void refuse_syntax() const {
    const std::string_view before = tokens_[position_ == 0 ? 0 : position_ - 1];
    const std::string_view last = peek_token(1).empty() ? peek_token() : peek_token(1);
    refuse(R"(Invalid {}: Syntax error; token: "{}", near: "{}")", parameter_,
           peek_token().empty() ? "<EOF>" : peek_token(),
           std::string_view{before.begin(), last.end()});
  }

  template <class... Args>
  void record_error(fmt::format_string<Args...> message, Args&&... args) {
    if (first_error_.empty()) first_error_ = fmt::format(message, std::forward<Args>(args)...);
  }

  void record_misuse(const node& call) {
    record_error("The function is not allowed to be used this way in an expression; function: {}",
                 get_spelling(call.type));
  }

  node parse_nested(node (parser::*rule)()) {
    if (++depth_ > max_expression_depth) {
      refuse("Invalid {}: The expression has too many nesting levels;", parameter_);
    }
    node tree = (this->*rule)();
    --depth_;
    return tree;
  }

  step parse_member_name() {
    const std::string_view name = peek_token();
    if (!is_placeholder(name, '#')) {
      if (!is_identifier(name)) refuse_syntax();
      if (is_reserved(name)) {
        record_error("Attribute name is a reserved keyword; reserved keyword: {}", name);
      }
    }
    ++position_;
    return {.name = name};
  }

  step parse_list_index() {
    const std::string_view digits = peek_token();
    if (digits.empty() || digits.front() < '0' || digits.front() > '9') refuse_syntax();
    std::int32_t index = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), index).ec != std::errc{}) {
      record_error("List index is not within the allowable range; index: [{}]", digits);
    }
    ++position_;
    expect_token("]");
    return {.index = static_cast<std::size_t>(index)};
  }

  node parse_path() {
    path item_path{parse_member_name()};
    while (peek_token() == "." || peek_token() == "[") {
      item_path.push_back(tokens_[position_++] == "." ? parse_member_name() : parse_list_index());
    }
    if (item_path.size() > max_nesting_level) {
      record_error("The document path has too many nesting levels; nesting levels: {}",
                   item_path.size());
    }
    result_.paths.push_back(std::move(item_path));
    return {.type = symbol::path, .index = result_.paths.size() - 1};
  }

  node parse_value_placeholder() {
    if (!is_placeholder(peek_token(), ':')) refuse_syntax();
    result_.values.push_back(tokens_[position_++]);
    return {.type = symbol::value, .index = result_.values.size() - 1};
  }

  symbol find_function(std::string_view name) {
    using enum symbol;
    for (const symbol known : {size, if_not_exists, list_append, attribute_exists,
                               attribute_not_exists, attribute_type, begins_with, contains}) {
      if (name != get_spelling(known)) continue;
      const bool updating = syntax_kind_ == grammar::update;
      if (updating != (known == if_not_exists || known == list_append)) {
        record_error("The function is not allowed in {} expression; function: {}",
                     updating ? "an update" : "a condition", name);
      }
      return known;
    }
    record_error("Invalid function name; function: {}", name);
    return size;
  }

  /// The operands up to a closing parenthesis.
  void parse_arguments(node& parent) {
    do {
      parent.operands.push_back(parse_nested(&parser::parse_operand));
    } while (accept_token(","));
    expect_token(")");
  }

  node parse_function_call() {
    node call{.type = find_function(peek_token())};
    position_ += 2;
    parse_arguments(call);
    const bool unary = call.type == symbol::size || call.type == symbol::attribute_exists ||
                       call.type == symbol::attribute_not_exists;
    if (call.operands.size() != (unary ? 1 : 2)) {
      record_error(
          "Incorrect number of operands for operator or function; operator or function: {}, number "
          "of operands: {}",
          get_spelling(call.type), call.operands.size());
    }
    return call;
  }

  node parse_primary(node (parser::*in_parentheses)()) {
    if (accept_token("(")) {
      node inner = parse_nested(in_parentheses);
      expect_token(")");
      if (std::exchange(inner.is_parenthesised, true)) {
        record_error("The expression has redundant parentheses;");
      }
      return inner;
    }
    if (is_identifier(peek_token()) && peek_token(1) == "(") return parse_function_call();
    return peek_token().starts_with(':') ? parse_value_placeholder() : parse_path();
  }

  node parse_operand() {
    node tree = parse_primary(&parser::parse_operand);
    if (!is_operand(tree)) record_misuse(tree);
    return tree;
  }

  node require_condition(node tree) {
    if (tree.type == symbol::path || tree.type == symbol::value) refuse_syntax();
    if (is_operand(tree)) record_misuse(tree);
    return tree;
  }

  /// May be a bare operand, since only what follows a parenthesis tells what it held.
  node parse_comparison() {
    using enum symbol;
    node left = parse_primary(&parser::parse_disjunction);
    const auto type =
        accept_one({equal, not_equal, less, less_or_equal, greater, greater_or_equal, between, in});
    if (!type) return left;
    if (left.type >= attribute_exists && left.type <= contains) {
      record_misuse(left);
    } else if (!is_operand(left)) {
      --position_;
      refuse_syntax();
    }
    node tree = make_node(*type, std::move(left));
    if (type == in) {
      expect_token("(");
      parse_arguments(tree);
      return tree;
    }
    tree.operands.push_back(parse_operand());
    if (type == between) {
      expect_token("AND");
      tree.operands.push_back(parse_operand());
    }
    return tree;
  }

  node parse_negation() {
    if (!accept_token("NOT")) return parse_comparison();
    return make_node(symbol::negation, require_condition(parse_nested(&parser::parse_negation)));
  }

  node parse_chain(symbol connective, node (parser::*parse_term)()) {
    node first = (this->*parse_term)();
    if (!matches_keyword(peek_token(), get_spelling(connective))) return first;
    node tree = make_node(connective, require_condition(std::move(first)));
    while (accept_token(get_spelling(connective)))
      tree.operands.push_back(require_condition((this->*parse_term)()));
    return tree;
  }

  node parse_conjunction() { return parse_chain(symbol::all, &parser::parse_negation); }
  node parse_disjunction() { return parse_chain(symbol::any, &parser::parse_conjunction); }

  node parse_assigned_value() {
    node left = parse_primary(&parser::parse_assigned_value);
    if (left.type == symbol::plus || left.type == symbol::minus) return left;
    const auto type = accept_one({symbol::plus, symbol::minus});
    if (!type) return left;
    node tree = make_node(*type, std::move(left));
    tree.operands.push_back(parse_operand());
    return tree;
  }

  node parse_action(symbol section) {
    node tree = make_node(section, parse_path());
    if (section == symbol::set) {
      expect_token("=");
      tree.operands.push_back(parse_assigned_value());
    } else if (section != symbol::remove) {
      tree.operands.push_back(parse_value_placeholder());
    }
    return tree;
  }

  void parse_update() {
    std::vector<node>& actions = result_.root.operands;
    do {
      const auto section =
          accept_one({symbol::set, symbol::remove, symbol::add, symbol::subtract_set});
      if (!section) refuse_syntax();
      if (std::ranges::find(actions, *section, &node::type) != actions.end()) {
        record_error(R"(The "{}" section can only be used once in an update expression;)",
                     get_spelling(*section));
      }
      do {
        actions.push_back(parse_action(*section));
      } while (accept_token(","));
    } while (!peek_token().empty());
  }

  grammar syntax_kind_;
  std::string_view parameter_;
  syntax& result_;
  std::vector<std::string_view> tokens_;
  std::size_t position_ = 0;
  int depth_ = 0;
  std::string first_error_;
};

/// Clears itself when full; a program's frequent expressions are soon parsed again.
class syntax_cache {
 public:
  std::shared_ptr<const syntax> find(grammar syntax_kind, std::string_view text) {
    const std::shared_lock lock{mutex_};
    const auto found = parsed_.find({syntax_kind, text});
    return found == parsed_.end() ? nullptr : found->second;
  }

  void insert_syntax(grammar syntax_kind, const std::shared_ptr<const syntax>& parsed) {
    constexpr std::size_t max_text_size = std::size_t{64} * 1024;
    const std::scoped_lock lock{mutex_};
    text_size_ += parsed->text.size();
    if (text_size_ > max_text_size) {
      parsed_.clear();
      text_size_ = parsed->text.size();
    }
    parsed_.try_emplace({syntax_kind, parsed->text}, parsed);
  }

 private:
  std::shared_mutex mutex_;  // Guards the members below.
  std::map<std::pair<grammar, std::string_view>, std::shared_ptr<const syntax>> parsed_;
  std::size_t text_size_ = 0;
};

}  // namespace

std::string_view get_spelling(symbol type) {
  // clang-format off
  static constexpr auto spellings = std::to_array<std::string_view>({
      "", "", "size", "if_not_exists", "list_append", "+", "-",
      "=", "<>", "<", "<=", ">", ">=", "BETWEEN", "IN",
      "attribute_exists", "attribute_not_exists", "attribute_type", "begins_with", "contains",
      "AND", "OR", "NOT", "SET", "REMOVE", "ADD", "DELETE", ""});
  // clang-format on
  static_assert(spellings.size() == static_cast<std::size_t>(symbol::sequence) + 1);
  return spellings[static_cast<std::size_t>(type)];
}

std::shared_ptr<const syntax> parse(grammar syntax_kind, std::string_view parameter,
                                    std::string_view text) {
  if (text.empty()) refuse("Invalid {}: The expression can not be empty;", parameter);
  if (text.size() > max_expression_size) {
    refuse("Invalid {}: Expression size has exceeded the maximum allowed size; expression size: {}",
           parameter, text.size());
  }
  // Never destroyed, because threads may still be working while the process exits.
  static auto& cache = *new syntax_cache;
  if (auto known = cache.find(syntax_kind, text)) return known;
  auto parsed = std::make_shared<syntax>();
  parsed->text = text;
  parser{syntax_kind, parameter, *parsed}.parse_expression();
  cache.insert_syntax(syntax_kind, parsed);
  return parsed;
}

}  // namespace trestle::expressions
