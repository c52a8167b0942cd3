#include "core/url.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <utility>

#include "core/fail.hpp"

namespace trestle {
namespace {

constexpr auto npos = std::string_view::npos;

[[noreturn]] void fail_url(std::string_view cause) {
  fail(errc::invalid_argument, "invalid URL: {}", cause);
}

template <class Integer>
std::optional<Integer> parse_integer(std::string_view text, int base = 10) {
  Integer value = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), value, base);
  if (failure != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

std::string decode_percent(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '%') {
      decoded += text[at];
      continue;
    }
    const auto byte = parse_integer<unsigned char>(text.substr(at + 1, 2), 16);
    if (!byte || at + 2 >= text.size()) fail_url("write a literal % as %25");
    decoded += static_cast<char>(*byte);
    at += 2;
  }
  if (decoded.contains('\0')) fail_url("it holds a NUL character");
  return decoded;
}

/// The text before and after the first `separator`.
std::pair<std::string_view, std::string_view> split_text(std::string_view text, char separator) {
  const std::size_t at = text.find(separator);
  return {text.substr(0, at), at == npos ? std::string_view{} : text.substr(at + 1)};
}

}  // namespace

url::url(std::string_view text) {
  const auto [name, after_scheme] = split_text(text, ':');
  const auto is_letter = [](unsigned char next) { return std::isalnum(next) != 0; };
  if (name.empty() || name.size() == text.size() || !std::ranges::all_of(name, is_letter)) {
    fail_url("it must start with sqlite:, mysql:// or dynamodb://");
  }
  for (const char letter : name) scheme += static_cast<char>(std::tolower(letter));

  auto [location, query] = split_text(after_scheme, '?');
  if (location.starts_with("//")) {
    const std::size_t slash = std::min(location.find('/', 2), location.size());
    const std::string_view authority = location.substr(2, slash - 2);
    // Otherwise the start of such a password would be taken for a host, and shown in messages.
    if (!authority.empty() && after_scheme.find('@', slash) != npos) {
      fail_url("percent-encode any / or ? in a password, and any @ after the host");
    }
    parse_authority(authority);
    location.remove_prefix(slash);
  }
  path = decode_percent(location);
  parse_parameters(query);
}

void url::parse_authority(std::string_view authority) {
  if (const std::size_t at = authority.rfind('@'); at != npos) {
    const auto [name, secret] = split_text(authority.substr(0, at), ':');
    user = decode_percent(name);
    password = decode_percent(secret);
    authority.remove_prefix(at + 1);
  }
  if (const std::size_t colon = authority.rfind(':'); colon != npos && !authority.ends_with(']')) {
    port = parse_integer<std::uint16_t>(authority.substr(colon + 1));
    if (port.value_or(0) == 0) fail_url("the port must be a number from 1 to 65535");
    authority = authority.substr(0, colon);
  }
  if (authority.starts_with('[') && authority.ends_with(']')) {
    authority = authority.substr(1, authority.size() - 2);
  }
  host = decode_percent(authority);
}

void url::parse_parameters(std::string_view query) {
  while (!query.empty()) {
    const auto [pair, rest] = split_text(query, '&');
    query = rest;
    if (pair.empty()) continue;
    if (!pair.contains('=')) fail_url("each parameter after ? must be name=value");
    const auto [name, value] = split_text(pair, '=');
    if (!parameters_.emplace(decode_percent(name), decode_percent(value)).second) {
      fail_url(fmt::format("the parameter {} is given twice", quote_excerpt(name)));
    }
  }
}

std::optional<std::string> url::take_parameter(std::string_view name) {
  known_.emplace_back(name);
  const auto found = parameters_.find(name);
  if (found == parameters_.end()) return std::nullopt;
  return std::move(parameters_.extract(found).mapped());
}

std::optional<std::int64_t> url::take_integer(std::string_view name, std::int64_t min_value,
                                              std::int64_t max_value) {
  const auto text = take_parameter(name);
  if (!text) return std::nullopt;
  const auto value = parse_integer<std::int64_t>(*text);
  if (!value || *value < min_value || *value > max_value) {
    fail_url(fmt::format("{} must be a whole number from {} to {}", name, min_value, max_value));
  }
  return value;
}

std::optional<std::chrono::milliseconds> url::take_duration(std::string_view name) {
  using namespace std::chrono_literals;
  const auto text = take_parameter(name);
  if (!text) return std::nullopt;
  constexpr auto units = std::to_array<std::pair<std::string_view, std::chrono::milliseconds>>(
      {{"ms", 1ms}, {"s", 1s}, {"min", 1min}, {"h", 1h}});
  for (const auto& [suffix, unit] : units) {
    if (!text->ends_with(suffix)) continue;
    const auto count = parse_integer<std::uint32_t>({text->data(), text->size() - suffix.size()});
    if (count && *count * unit <= std::chrono::years{1}) return *count * unit;
  }
  fail_url(fmt::format("{} must be a duration such as 500ms, 10s or 2min, up to a year", name));
}

std::chrono::milliseconds url::take_period(std::string_view name,
                                           std::chrono::milliseconds default_value) {
  const auto period = take_duration(name).value_or(default_value);
  if (period.count() == 0) fail(errc::invalid_argument, "invalid URL: {} must not be zero", name);
  return period;
}

void url::reject_unknown_parameters() const {
  if (parameters_.empty()) return;
  fail_url(fmt::format("{}: takes no parameter {} (it takes: {})", scheme,
                       quote_excerpt(parameters_.begin()->first), fmt::join(known_, ", ")));
}

}  // namespace trestle
