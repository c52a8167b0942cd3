#include "protocol/expressions/lexer.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "protocol/expressions/reserved_words.hpp"

namespace trestle::expressions {
namespace {

char to_upper(char letter) {
  return letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
}
bool is_letter(char next) { return to_upper(next) >= 'A' && to_upper(next) <= 'Z'; }
bool is_digit(char next) { return next >= '0' && next <= '9'; }
bool is_word_character(char next) { return is_letter(next) || is_digit(next) || next == '_'; }
bool is_utf8_continuation(char next) { return (static_cast<unsigned char>(next) & 0xC0U) == 0x80; }

std::size_t get_token_length(std::string_view rest) {
  const auto measure_while = [rest](bool (*is_continuation)(char)) {
    return static_cast<std::size_t>(
        std::find_if_not(rest.begin() + 1, rest.end(), is_continuation) - rest.begin());
  };
  const char first = rest.front();
  if (is_letter(first) || first == '#' || first == ':') return measure_while(is_word_character);
  if (is_digit(first) && first != '0') return measure_while(is_digit);
  if (rest.starts_with("<>") || rest.starts_with("<=") || rest.starts_with(">=")) return 2;
  return measure_while(is_utf8_continuation);
}

}  // namespace

std::vector<std::string_view> split_tokens(std::string_view text) {
  std::vector<std::string_view> tokens;
  for (;;) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    tokens.push_back(text.substr(0, text.empty() ? 0 : get_token_length(text)));
    if (text.empty()) return tokens;
    text.remove_prefix(tokens.back().size());
  }
}

bool is_placeholder(std::string_view token, char sigil) {
  return token.size() > 1 && token.front() == sigil &&
         std::ranges::all_of(token.substr(1), is_word_character);
}

bool is_identifier(std::string_view token) {
  constexpr std::array keywords{"ADD", "AND", "BETWEEN", "DELETE", "IN", "NOT", "OR", "SET"};
  return !token.empty() && is_letter(token.front()) &&
         std::ranges::none_of(keywords,
                              [&](const char* word) { return matches_keyword(token, word); });
}

bool matches_keyword(std::string_view token, std::string_view expected) {
  return std::ranges::equal(token, expected, {}, to_upper);
}

bool is_reserved(std::string_view word) {
  std::string spaced = " ";
  for (const char letter : word) spaced += to_upper(letter);
  return reserved_words.contains(spaced + ' ');
}

}  // namespace trestle::expressions
