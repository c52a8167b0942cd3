#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace trestle::expressions {

/// Splits an expression into words, placeholders, numbers and punctuation, as views of `text`.
/// A character that belongs to none is a token of its own. The last token is empty.
[[nodiscard]] std::vector<std::string_view> split_tokens(std::string_view text);

/// Whether `token` is `sigil` followed by letters, digits and underscores.
[[nodiscard]] bool is_placeholder(std::string_view token, char sigil);
/// Whether `token` can name an attribute or a function, reserved or not.
[[nodiscard]] bool is_identifier(std::string_view token);
/// Whether `token` is the upper-case `expected`, in any case.
[[nodiscard]] bool matches_keyword(std::string_view token, std::string_view expected);
/// Whether DynamoDB forbids `word` as a bare attribute name.
[[nodiscard]] bool is_reserved(std::string_view word);

}  // namespace trestle::expressions
