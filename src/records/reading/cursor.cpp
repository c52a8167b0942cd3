#include "records/reading/cursor.hpp"

#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "json/text.hpp"

// A cursor is base64url of: a checksum of the rest, a hash of the query, and the JSON
// {"v":version,"n":next stream,"o":[[stream, key values...]...]}. It is not signed: it can only
// name a position inside the query that it is given to.
namespace trestle::records {
namespace {

constexpr std::int64_t cursor_version = 1;
constexpr std::size_t hash_size = 6;
constexpr std::size_t max_cursor_size = std::size_t{1} << 20;

[[noreturn]] void fail_malformed() { fail(errc::invalid_argument, "the cursor is malformed"); }
[[noreturn]] void fail_foreign() {
  fail(errc::invalid_argument, "the cursor belongs to another query or partition");
}

std::string compute_short_hash(std::string_view data) {
  XXH64_canonical_t digest;
  XXH64_canonicalFromHash(&digest, XXH3_64bits(data.data(), data.size()));
  return {reinterpret_cast<const char*>(digest.digest), hash_size};
}

std::string to_base64url(std::string_view data) {
  std::string text = json::to_base64(data);
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  std::erase(text, '=');
  return text;
}

std::string from_base64url(std::string text) {
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  text.resize((text.size() + 3) / 4 * 4, '=');
  return json::from_base64(text).value_or("");
}

std::size_t parse_stream_index(const read_plan& plan, json::value number, bool may_be_end) {
  const auto stream = static_cast<std::size_t>(number.integer());
  if (stream < plan.get_first_stream() || stream >= plan.get_end_stream() + std::size_t{may_be_end})
    fail_foreign();
  return stream;
}

resume_position decode_native_cursor(const read_plan& plan, std::string_view cursor) {
  const std::string data = from_base64url(std::string{cursor});
  const std::string_view view = data;
  if (view.size() < 2 * hash_size ||
      view.substr(0, hash_size) != compute_short_hash(view.substr(hash_size))) {
    fail_malformed();
  }
  if (view.substr(hash_size, hash_size) != compute_short_hash(plan.get_identity())) fail_foreign();
  const json::document parsed{view.substr(2 * hash_size)};
  if (parsed.root()["v"].integer() != cursor_version) fail_malformed();

  resume_position resume_point{.next_stream = parse_stream_index(plan, parsed.root()["n"], true)};
  for (const json::value entry : parsed.root()["o"].elements()) {
    stream_position open;
    bool first = true;
    for (const json::value value : entry.elements()) {
      if (std::exchange(first, false)) {
        open.stream = parse_stream_index(plan, value, false);
      } else {
        open.position.emplace_back(value.string());
      }
    }
    const bool repeated =
        std::ranges::count(resume_point.open_streams, open.stream, &stream_position::stream) > 0;
    const bool complete = open.position.size() == plan.get_position_attributes().size();
    const bool at_start = open.position.empty() && !plan.is_merged();
    if (first || repeated || (!complete && !at_start)) fail_malformed();
    resume_point.open_streams.push_back(std::move(open));
  }
  return resume_point;
}

/// A plain one is {"pk":...,"sk":...}; a sharded one is {"s":shard} or {"s":shard,"d":plain}.
resume_position decode_java_cursor(const read_plan& plan, std::string_view cursor) {
  if (plan.get_criteria().is_scan || plan.is_merged()) fail_foreign();
  const json::document parsed{cursor};
  const auto shard = parsed.root().find("s");
  if (plan.get_end_stream() == 0 || (!shard && plan.get_end_stream() > 1)) fail_foreign();
  const std::size_t stream = shard ? parse_stream_index(plan, *shard, false) : 0;
  const auto key = shard ? parsed.root().find("d") : parsed.root();
  if (!key) return {.next_stream = stream};

  const auto partition = key->find(plan.get_partition_attribute());
  if (!partition || partition->string() != plan.get_partition_key(stream) ||
      key->size() != plan.get_position_attributes().size() + 1) {
    fail_foreign();
  }
  key_position position;
  for (const std::string& attribute : plan.get_position_attributes())
    position.emplace_back((*key)[attribute].string());

  // Java's queries also pass over other types, so its cursors may lie outside this one's keys.
  const bool below = position.front() < plan.get_range().low;
  const bool above = position.front() > plan.get_range().high;
  if (!below && !above) return {{{stream, std::move(position)}}, stream + 1};
  return {.next_stream = above != plan.get_criteria().descending ? stream + 1 : stream};
}

}  // namespace

std::string encode_cursor(const read_plan& plan, const resume_position& resume_point) {
  json::writer out;
  out.begin_object().write_members("v", cursor_version, "n", resume_point.next_stream);
  out.begin_array("o");
  for (const auto& [stream, position] : resume_point.open_streams) {
    out.begin_array().write_value(stream);
    for (const std::string& value : position) out.write_value(value);
    out.end_array();
  }
  out.end_array().end_object();
  const std::string checked = compute_short_hash(plan.get_identity()).append(out.get_text());
  return to_base64url(compute_short_hash(checked) + checked);
}

resume_position decode_cursor(const read_plan& plan, std::string_view cursor) {
  if (cursor.size() > max_cursor_size) fail_malformed();
  try {
    const bool is_java =
        plan.get_table().layout.dialect == codec::format_dialect::java && cursor.starts_with('{');
    return is_java ? decode_java_cursor(plan, cursor) : decode_native_cursor(plan, cursor);
  } catch (const error& failure) {
    if (failure.code() == errc::invalid_data) fail_malformed();
    throw;
  }
}

}  // namespace trestle::records
