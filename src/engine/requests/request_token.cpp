#include "engine/requests/request_token.hpp"

#include <xxhash.h>

#include <cstdint>

#include "engine/items/key_encoder.hpp"

namespace trestle::engine {
namespace {

constexpr std::int64_t token_lifetime_seconds = 600;

/// Does not depend on the order of an object's members, which some SDKs shuffle.
XXH64_hash_t compute_digest(json::value source, XXH64_hash_t seed = 0) {
  const auto hash_text = [](std::string_view text, XXH64_hash_t text_seed) {
    return XXH3_64bits_withSeed(text.data(), text.size(), text_seed);
  };
  XXH64_hash_t digest = seed;
  switch (source.type()) {
    case json::value::kind::string: return hash_text(source.string(), seed);
    case json::value::kind::array:
      for (const json::value element : source.elements()) digest = compute_digest(element, digest);
      return hash_text("[]", digest);
    case json::value::kind::object:
      for (const auto [name, content] : source.members()) {
        digest += compute_digest(content, hash_text(name, seed));
      }
      return hash_text("{}", digest);
    default: return hash_text(source.text(), seed);
  }
}

value make_string(std::string_view text) {
  return {.type = kind::string, .text = std::string{text}};
}

}  // namespace

request_token::request_token(std::string_view token, json::value items)
    : token_{token}, digest_{fmt::format("{:016x}", compute_digest(items))} {}

item_change request_token::prepare_change(request_context& context) const {
  const table_ptr table = context.get_table(token_table_name);
  return {table, key_encoder{*table}.encode_key({.members = {{"token", make_string(token_)}}})};
}

bool request_token::try_claim(item_change& target, request_context& context) const {
  const std::int64_t now = context.get_time();
  if (!target.before || is_less(*target.before->item.find("expires"), make_number(now))) {
    const value item{.members = {{"token", make_string(token_)},
                                 {"digest", make_string(digest_)},
                                 {"expires", make_number(now + token_lifetime_seconds)}}};
    target.store_item(item, get_item_size(item));
    return true;
  }
  if (target.before->item.find("digest")->text != digest_) {
    throw refusal{
        error_code::idempotent_parameter_mismatch,
        "The request uses the same client token as a previous, but non-identical request"};
  }
  return false;
}

}  // namespace trestle::engine
