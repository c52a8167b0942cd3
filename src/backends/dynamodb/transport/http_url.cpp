#include "backends/dynamodb/transport/http_url.hpp"

#include <curl/curl.h>

#include <algorithm>
#include <cctype>
#include <memory>

#include "core/fail.hpp"

namespace trestle::dynamodb {
namespace {

std::string get_url_part(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, flags) != CURLUE_OK) return {};
  return std::unique_ptr<char, decltype(&curl_free)>{text, curl_free}.get();
}

}  // namespace

http_url http_url::parse(const std::string& text, std::string_view setting_name) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url{curl_url(), curl_url_cleanup};
  const bool is_valid = is_valid_header_value(text) &&
                        curl_url_set(url.get(), CURLUPART_URL, text.c_str(), 0) == CURLUE_OK;
  const std::string scheme = get_url_part(url.get(), CURLUPART_SCHEME);
  if (!is_valid || (scheme != "http" && scheme != "https")) {
    fail(errc::invalid_argument, "{} must be a URL that starts with https:// or http://",
         setting_name);
  }
  if (!get_url_part(url.get(), CURLUPART_USER).empty() ||
      !get_url_part(url.get(), CURLUPART_PASSWORD).empty()) {
    fail(errc::invalid_argument, "{} must not contain a user name or password", setting_name);
  }
  const std::string host = to_lower_case(get_url_part(url.get(), CURLUPART_HOST));
  const std::string port = get_url_part(url.get(), CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
  return {.uses_tls = scheme == "https",
          .host = host,
          .authority = port.empty() ? host : host + ':' + port,
          .path = get_url_part(url.get(), CURLUPART_PATH),
          .query = get_url_part(url.get(), CURLUPART_QUERY)};
}

std::string http_url::get_origin() const { return (uses_tls ? "https://" : "http://") + authority; }

std::string http_url::to_string() const {
  return get_origin() + path + (query.empty() ? "" : "?") + query;
}

std::string percent_encode(std::string_view text, std::string_view safe_characters) {
  constexpr std::string_view unreserved_punctuation = "-._~";
  std::string encoded;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if ((byte < 0x80 && std::isalnum(byte) != 0) || unreserved_punctuation.contains(character) ||
        safe_characters.contains(character)) {
      encoded += character;
    } else {
      encoded += fmt::format("%{:02X}", byte);
    }
  }
  return encoded;
}

bool is_valid_header_value(std::string_view text) {
  return std::ranges::all_of(text,
                             [](char character) { return character >= ' ' && character <= '~'; });
}

std::string to_lower_case(std::string_view text) {
  std::string result{text};
  for (char& character : result) {
    if (character >= 'A' && character <= 'Z') character = static_cast<char>(character - 'A' + 'a');
  }
  return result;
}

}  // namespace trestle::dynamodb
