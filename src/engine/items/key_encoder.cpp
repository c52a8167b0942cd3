#include "engine/items/key_encoder.hpp"

// The EVP interface, behind SHA256(), stops working once the application has shut OpenSSL down.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>
#include <xxhash.h>

#include <array>
#include <utility>

#include "trestle/decimal.hpp"

namespace trestle::engine {
namespace {

constexpr std::size_t space_length = 8;
constexpr std::size_t hash_length = 4;
/// A part longer than this is replaced by its SHA-256, to stay within InnoDB's 3,072 bytes.
constexpr std::size_t max_unhashed_size = 254;

constexpr std::size_t max_prefix_size = space_length + hash_length + 1 + max_unhashed_size;
static_assert(max_prefix_size + max_sort_key_size == ports::max_item_key_size);
static_assert(max_prefix_size + 2 * max_sort_key_size + 1 + max_unhashed_size + 1 ==
              ports::max_entry_key_size);

void append_big_endian(std::string& out, std::uint64_t number, std::size_t length) {
  while (length-- > 0) out += static_cast<char>(number >> (8 * length));
}

void append_digest(std::string& out, std::string_view data) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_CTX request_context;
  SHA256_Init(&request_context);
  SHA256_Update(&request_context, data.data(), data.size());
  SHA256_Final(digest.data(), &request_context);
  out.append(digest.begin(), digest.end());
}

std::string encode_space(std::int64_t space) {
  constexpr std::size_t typical_size = 128;
  std::string prefix;
  prefix.reserve(typical_size);
  append_big_endian(prefix, static_cast<std::uint64_t>(space), space_length);
  return prefix;
}

/// The least key above all that start with `prefix`.
std::string get_prefix_end(std::string prefix) {
  while (prefix.back() == '\xFF') prefix.pop_back();
  prefix.back() = static_cast<char>(static_cast<unsigned char>(prefix.back()) + 1);
  return prefix;
}

std::string encode_number(std::string_view text) {
  if (text == "0") return "\x02";
  const decimal number{text};
  std::string bytes = number.digits();
  const int magnitude = number.exponent() + static_cast<int>(bytes.size()) - 1;
  bytes.insert(0, 1, static_cast<char>(magnitude - decimal::min_magnitude));
  if (!number.is_negative()) return '\x03' + bytes;
  for (char& byte : bytes) byte = static_cast<char>(~byte);
  return '\x01' + bytes + '\xFF';
}

/// Escapes zero bytes, so that one can terminate the part, and preserves the order.
void append_escaped(std::string& out, std::string_view bytes) {
  for (const char byte : bytes) {
    const bool special = byte == '\0' || byte == '\x01';
    if (special) out += '\x01';
    out += special ? static_cast<char>(byte + 1) : byte;
  }
}

}  // namespace

bool key_encoder::has_valid_keys(const value& item) const {
  std::size_t max_size = max_partition_key_size;
  for (const key_attribute& part : get_key_parts(get_keys())) {
    const value* const found = item.find(part.name);
    if (found == nullptr || found->type != to_kind(part.type) || found->text.empty() ||
        found->text.size() > std::exchange(max_size, max_sort_key_size)) {
      return false;
    }
  }
  return true;
}

std::string key_encoder::encode_partition(const value& partition_key) const {
  const std::string& bytes = partition_key.text;
  std::string prefix = encode_space(get_space());
  append_big_endian(prefix, XXH32(bytes.data(), bytes.size(), 0), hash_length);
  if (bytes.size() <= max_unhashed_size) {
    prefix += static_cast<char>(bytes.size());
    prefix += bytes;
  } else {
    prefix += '\xFF';
    append_digest(prefix, bytes);
  }
  return prefix;
}

std::string key_encoder::encode_lower_bound(std::string prefix, const value& sort_key) const {
  const std::string number = sort_key.type == kind::number ? encode_number(sort_key.text) : "";
  const std::string_view bytes = number.empty() ? sort_key.text : number;
  if (index_ == nullptr) {
    prefix += bytes;
  } else {
    append_escaped(prefix, bytes);
  }
  return prefix;
}

std::string key_encoder::encode_upper_bound(std::string prefix, const value& sort_key) const {
  return encode_lower_bound(std::move(prefix), sort_key) + (index_ == nullptr ? '\0' : '\x01');
}

std::string key_encoder::encode_key(const value& item) const {
  const value& first = *item.find(get_partition_key(get_keys()).name);
  const bool by_expiry = index_ != nullptr && index_->get_role() == index_role::expiry;
  std::string key =
      by_expiry ? encode_lower_bound(encode_space(get_space()), first) : encode_partition(first);
  if (const key_attribute* const sort = find_sort_key(get_keys())) {
    key = encode_lower_bound(std::move(key), *item.find(sort->name));
  }
  if (index_ == nullptr) return key;

  key += '\0';
  const std::string item_key = key_encoder{table_}.encode_key(item);
  const std::string_view tail = std::string_view{item_key}.substr(space_length);
  if (tail.size() <= max_unhashed_size) {
    key += tail;
  } else {
    key += tail.substr(0, max_unhashed_size + 1 - SHA256_DIGEST_LENGTH);
    append_digest(key, tail);
  }
  return key;
}

ports::row_range key_encoder::get_full_range() const {
  return {index_ != nullptr, encode_space(get_space()), get_prefix_end(encode_space(get_space()))};
}

ports::row_range key_encoder::get_segment_range(std::int64_t number, std::int64_t total) const {
  const auto get_start_key = [&](std::int64_t segment_number) {
    std::string key = encode_space(get_space());
    const std::int64_t first_hash = (segment_number << (8 * hash_length)) / total;
    append_big_endian(key, static_cast<std::uint64_t>(first_hash), hash_length);
    return key;
  };
  return {index_ != nullptr, get_start_key(number),
          number + 1 < total ? get_start_key(number + 1) : get_full_range().until};
}

std::pair<ports::row_range, double> key_encoder::get_range_before_hash(std::string_view key) const {
  double fraction = 0;
  double weight = 1;
  for (const char byte : key.substr(space_length, hash_length)) {
    weight /= 256;
    fraction += weight * static_cast<unsigned char>(byte);
  }
  ports::row_range range = get_full_range();
  range.until = key.substr(0, space_length + hash_length);
  return {std::move(range), fraction};
}

ports::row_range key_encoder::get_partition_range(const value& partition_key,
                                                  const expressions::key_term* sort) const {
  using expressions::symbol;
  const std::string prefix = encode_partition(partition_key);
  ports::row_range range{index_ != nullptr, prefix, get_prefix_end(prefix)};
  if (sort == nullptr) return range;
  const value& bound = *sort->operand;
  switch (sort->test) {
    case symbol::less: range.until = encode_lower_bound(prefix, bound); break;
    case symbol::less_or_equal: range.until = encode_upper_bound(prefix, bound); break;
    case symbol::greater: range.from = encode_upper_bound(prefix, bound); break;
    case symbol::greater_or_equal: range.from = encode_lower_bound(prefix, bound); break;
    default:
      range.from = encode_lower_bound(prefix, bound);
      range.until = sort->test == symbol::begins_with
                        ? get_prefix_end(range.from)
                        : encode_upper_bound(prefix, sort->upper != nullptr ? *sort->upper : bound);
  }
  return range;
}

ports::row_range key_encoder::get_expiry_range(std::int64_t first, std::int64_t last) const {
  return {true, encode_lower_bound(encode_space(get_space()), make_number(first)),
          encode_lower_bound(encode_space(get_space()), make_number(last))};
}

}  // namespace trestle::engine
