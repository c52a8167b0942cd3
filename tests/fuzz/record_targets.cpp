#include <xxhash.h>

#include <algorithm>
#include <compare>

#include "fuzz/target.hpp"
#include "json/document.hpp"
#include "json/text.hpp"
#include "records/keys/java_key_codec.hpp"
#include "records/keys/native_key_codec.hpp"
#include "records/reading/cursor.hpp"
#include "support/every_type.hpp"
#include "trestle/database.hpp"
#include "trestle/json.hpp"
#include "trestle/table.hpp"

namespace trestle::fuzz {
namespace {

void fuzz_plain_json(std::string_view input) {
  const auto record = from_json<testing::every_type>(input);
  check_property(
      require_success([&] { return from_json<testing::every_type>(to_json(record)); }) == record,
      "a record round-trips through JSON");
}

struct key_parts {
  std::string head;
  decimal number;
  std::string tail;
  bool operator==(const key_parts&) const = default;
  std::weak_ordering operator<=>(const key_parts&) const = default;
};

key_parts parse_key_parts(std::string_view line) {
  return {std::string{take_until(line, ',')}, decimal{take_until(line, ',')}, std::string{line}};
}

std::string encode_key(void (*append_part)(std::string&, codec::typed_value),
                       const key_parts& parts) {
  std::string text;
  append_part(text, {detail::type_of<std::string>(), &parts.head});
  append_part(text, {detail::type_of<decimal>(), &parts.number});
  append_part(text, {detail::type_of<std::string>(), &parts.tail});

  return text;
}

/// Two lines of "text,number,text".
void fuzz_keys(std::string_view input) {
  const key_parts left = parse_key_parts(take_until(input, '\n'));
  const key_parts right = parse_key_parts(input);
  check_property((encode_key(records::append_native_key_part, left) <=>
                  encode_key(records::append_native_key_part, right)) == (left <=> right),
                 "native keys compare as their values do");
  check_property(left == right || encode_key(records::append_java_key_part, left) !=
                                      encode_key(records::append_java_key_part, right),
                 "Java keys of different values differ");
}

struct listing {
  std::string name;
};
constexpr auto describe(tag<listing> /*type*/) {
  return schema{field<&listing::name>("name"),
                primary("listing", shard<4, &listing::name>, range<&listing::name>)};
}

records::read_plan make_plan(layout format, detail::selection criteria) {
  static const database db = open("sqlite::memory:");
  criteria.entities = {0};
  return {{},
          detail::open_table(db.get_backend(), "listings", format, detail::entities_of<listing>()),
          std::move(criteria),
          records::read_plan::purpose::rows};
}

std::string compute_short_hash(std::string_view data) {
  XXH64_canonical_t digest;
  XXH64_canonicalFromHash(&digest, XXH3_64bits(data.data(), data.size()));
  return {reinterpret_cast<const char*>(digest.digest), 6};
}

/// Forges a cursor from `content`; cursors are not signed.
std::string add_checksums(const records::read_plan& plan, std::string_view content) {
  const std::string checked = compute_short_hash(plan.get_identity()).append(content);
  return json::to_base64(compute_short_hash(checked) + checked);
}

/// A digit that picks the read, then "=" and a cursor, or "+" and the content after its checksums.
void fuzz_cursors(std::string_view input) {
  static const std::array plans{
      make_plan(layout::native, {}), make_plan(layout::native, {.merged = true}),
      make_plan(layout::native, {.segments = 3, .is_scan = true}), make_plan(layout::java, {})};
  if (input.size() < 2) return;
  const auto& plan = plans.at(static_cast<unsigned char>(input[0]) % plans.size());
  const std::string cursor =
      input[1] == '+' ? add_checksums(plan, input.substr(2)) : std::string{input.substr(2)};
  const records::resume_position resume_point = records::decode_cursor(plan, cursor);
  check_property(resume_point.next_stream <= plan.get_end_stream(),
                 "a cursor stays within its read");
  require_success([&] {
    const std::string round_tripped = records::encode_cursor(plan, resume_point);
    check_property(
        records::encode_cursor(plan, records::decode_cursor(plan, round_tripped)) == round_tripped,
        "a cursor round-trips through text");
    for (const auto& [stream, at] : resume_point.open_streams) {
      check_property(stream < plan.get_end_stream(), "a cursor names only its read's streams");
      const json::document request{plan.make_request(stream, at, 1).end_object().get_text()};
      const auto start = request.root().find("ExclusiveStartKey");
      check_property(!start || plan.get_criteria().is_scan ||
                         (*start)["pk"]["S"].string() == plan.get_partition_key(stream),
                     "a cursor cannot lead into another partition");
    }
  });
}

}  // namespace

std::vector<target> get_record_targets() {
  static const std::string full = to_json(testing::full_record());
  static const std::string extended =
      R"({"unknown":[{},null,-1e3,"\ud83d\udc08"],)" + to_json(testing::empty_record()).substr(1);
  return {
      {"json",
       fuzz_plain_json,
       {full, extended},
       {R"({"tiny":128})", R"({"id":"a"} x)", R"({"share":101})", R"({"real":01})"}},
      {"keys",
       fuzz_keys,
       {"a,-17.5,x\na,-17,x", "a#,1e30,\na,1e24,#", "a:,0.05,\\\na,0.050,\\", "é,-1e-9,\né,0, "},
       {"\xff,1,\na,1,"}},
      {"cursors",
       fuzz_cursors,
       {R"(0+{"v":1,"n":2,"o":[[0,"listing#a#"],[1]]})", R"(1+{"v":1,"n":4,"o":[[2,"listing#"]]})",
        R"(2+{"v":1,"n":1,"o":[[0,"listing-1","listing#a#"]]})", R"(3={"s":2})",
        R"(3={"s":1,"d":{"pk":"shard-1","sk":"listing:\"a\""}})"},
       {"0=AAAAAAAAAAAAAAAAAAAA", R"(0+{"v":1,"n":-1,"o":[]})", R"(0+{"v":1,"n":1,"o":[[]]})"}},
  };
}

}  // namespace trestle::fuzz
