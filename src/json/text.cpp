#include "json/text.hpp"

#include <openssl/evp.h>
#include <simdjson.h>

#include <algorithm>

#include "json/writer.hpp"

namespace trestle::json {

bool is_utf8(std::string_view text) noexcept {
  return simdjson::validate_utf8(text.data(), text.size());
}

std::string to_base64(std::string_view data) {
  writer out;
  const std::string_view quoted_text = out.write_value(base64{data}).get_text();
  return std::string{quoted_text.substr(1, quoted_text.size() - 2)};
}

std::optional<std::string> from_base64(std::string_view text) {
  // OpenSSL trims white space, accepts '=' anywhere, and counts padding as data.
  const std::size_t padding = text.size() - std::min(text.find('='), text.size());
  if (text.size() % 4 != 0 || padding > 2 || (padding == 2 && text.back() != '=')) {
    return std::nullopt;
  }
  std::string data(text.size() / 4 * 3, '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(data.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()),
                                   static_cast<int>(text.size()));
  if (size < 0 || static_cast<std::size_t>(size) != data.size()) return std::nullopt;
  data.resize(data.size() - padding);
  return data;
}

}  // namespace trestle::json
