#include "json/document.hpp"

#include <simdjson.h>

#include <array>
#include <tuple>
#include <utility>
#include <vector>

#include "core/fail.hpp"
#include "json/writer.hpp"

namespace trestle::json {
namespace dom = simdjson::dom;

static_assert(padding >= simdjson::SIMDJSON_PADDING);

namespace {

/// simdjson dispatches through function-local statics, which `exit` destroys in reverse order of
/// construction. Constructing them before any other static lets every static handle's destructor
/// still parse. The runtime stops its threads just before that, at priority 102.
[[gnu::constructor(101)]] void initialize_simdjson() {
  std::ignore = simdjson::get_active_implementation()->name();
}

/// Larger buffers are freed after use, so that an idle thread holds little memory.
constexpr std::size_t max_cached_text_size = std::size_t{4} << 20;
constexpr std::size_t max_cached_documents = 4;

/// The buffers that a thread reuses. Documents may be created and destroyed after it is destroyed,
/// by the destructors of other thread-local and static objects.
template <class Storage>
struct thread_cache {
  dom::parser parser;
  std::vector<std::unique_ptr<Storage>> free_list;
  static inline thread_local bool is_destroyed = false;

  thread_cache() { free_list.reserve(max_cached_documents); }
  ~thread_cache() { is_destroyed = true; }

  static thread_cache* get_instance() {
    if (is_destroyed) return nullptr;
    thread_local thread_cache cache;
    return &cache;
  }
};

}  // namespace

/// The nodes keep simdjson's large header out of ours, and let the accessors be inlined.
struct document::storage {
  /// Writes `source` and its descendants at `output`, and returns the end of what it wrote.
  [[gnu::always_inline]] static value::node* write_nodes(dom::element source, value::node* output) {
    return source.is_string() ? write_string(source.get_string().value_unsafe(), output)
                              : write_other(source, output);
  }

  static value::node* write_string(std::string_view text, value::node* output) {
    output->characters = text.data();
    output->size = static_cast<std::uint32_t>(text.size());
    output->type = value::kind::string;
    return output + 1;
  }

  [[gnu::flatten]] static value::node* write_other(dom::element source, value::node* output) {
    value::node* end = output + 1;
    std::uint32_t size = 0;
    if (source.is_object()) {
      const dom::object object = source.get_object().value_unsafe();
      for (auto member = object.begin(), last = object.end(); member != last; ++member, ++size) {
        end = write_nodes(member.value(), write_string(member.key(), end));
      }
      output->type = value::kind::object;
    } else if (source.is_array()) {
      const dom::array array = source.get_array().value_unsafe();
      for (const dom::element element : array) {
        end = write_nodes(element, end);
        ++size;
      }
      output->type = value::kind::array;
    } else {
      write_scalar(source, *output);
      return end;
    }
    output->size = size;
    output->descendant_count = static_cast<std::size_t>(end - output - 1);
    return end;
  }

  static void write_scalar(dom::element source, value::node& output) {
    output.type = value::kind::number;
    if (source.is_bool()) {
      output.type = value::kind::boolean;
      output.boolean = source.get_bool().value_unsafe();
    } else if (source.is_int64()) {
      output.format = value::number_format::signed_integer;
      output.signed_integer = source.get_int64().value_unsafe();
    } else if (source.is_uint64()) {
      output.format = value::number_format::unsigned_integer;
      output.unsigned_integer = source.get_uint64().value_unsafe();
    } else if (source.is_number()) {
      output.format = value::number_format::floating_point;
      output.floating_point = source.get_double().value_unsafe();
    } else {
      output.type = value::kind::null;
    }
  }

  void build_nodes(std::size_t text_size) {
    // Each node takes at least two bytes of text, counting a separator or closing bracket.
    if (const std::size_t max_count = text_size / 2 + 1; max_count > node_capacity) {
      nodes = std::make_unique_for_overwrite<value::node[]>(max_count);  // NOLINT(*-c-arrays)
      node_capacity = max_count;
    }
    write_nodes(parsed.root(), nodes.get());
  }

  dom::document parsed;                  // Owns the strings.
  std::unique_ptr<value::node[]> nodes;  // NOLINT(*-c-arrays): a vector would initialize them
  std::size_t node_capacity = 0;
};

void value::throw_type_error(kind expected) {
  constexpr std::array names{"null", "boolean", "number", "string", "array", "object"};
  throw_type_error(names[std::to_underlying(expected)]);
}

void value::throw_type_error(std::string_view expected) {
  fail(errc::invalid_data, "expected a JSON {}", expected);
}

std::int64_t value::integer() const {
  if (type() != kind::number || node_->format != number_format::signed_integer) {
    throw_type_error("integer");
  }
  return node_->signed_integer;
}

double value::number() const {
  switch (get_node(kind::number).format) {
    case number_format::signed_integer: return static_cast<double>(node_->signed_integer);
    case number_format::unsigned_integer: return static_cast<double>(node_->unsigned_integer);
    case number_format::floating_point: break;
  }
  return node_->floating_point;
}

std::optional<value> value::find(std::string_view name) const {
  for (const member candidate : members()) {
    if (candidate.name == name) return candidate.value;
  }
  return std::nullopt;
}

value value::operator[](std::string_view name) const {
  if (const auto found = find(name)) return *found;
  fail(errc::invalid_data, "a JSON object lacks {}", quote_excerpt(name));
}

std::string value::text() const { return encode(*this); }

void value::operator()(writer& out) const {
  switch (type()) {
    case kind::null: out.write_value(nullptr); break;
    case kind::boolean: out.write_value(boolean()); break;
    case kind::string: out.write_value(string()); break;
    case kind::array: out.write_value(elements()); break;
    case kind::object:
      out.begin_object();
      for (const auto [name, content] : members()) out.write_member(name, content);
      out.end_object();
      break;
    case kind::number:
      switch (node_->format) {
        case number_format::signed_integer: out.write_value(node_->signed_integer); break;
        case number_format::unsigned_integer: out.write_value(node_->unsigned_integer); break;
        case number_format::floating_point: out.write_value(fractional{number()}); break;
      }
  }
}

document::document() noexcept = default;
document::document(std::string_view text) { parse_text(text, false); }
document::document(const std::string& text) {
  parse_text(text, text.capacity() - text.size() >= padding);
}
document::document(document&&) noexcept = default;
document& document::operator=(document&&) noexcept = default;
document::~document() = default;

value document::root() const { return value{storage_->nodes.get()}; }

void document::parse_text(std::string_view text, bool is_padded) {
  auto* const cache =
      text.size() <= max_cached_text_size ? thread_cache<storage>::get_instance() : nullptr;
  if (cache != nullptr && !cache->free_list.empty()) {
    storage_.reset(cache->free_list.back().release());
    cache->free_list.pop_back();
  } else {
    storage_.reset(new storage);
  }
  std::optional<dom::parser> own_parser;
  dom::parser& parser = cache != nullptr ? cache->parser : own_parser.emplace();
  const auto failure =
      parser.parse_into_document(storage_->parsed, text.data(), text.size(), !is_padded).error();
  if (failure != simdjson::SUCCESS) {
    fail(errc::invalid_data, "invalid JSON: {}", simdjson::error_message(failure));
  }
  storage_->build_nodes(text.size());
}

void document::storage_recycler::operator()(storage* released) const noexcept {
  std::unique_ptr<storage> owned{released};
  auto* const cache = thread_cache<storage>::get_instance();
  if (cache != nullptr && cache->free_list.size() < max_cached_documents &&
      released->parsed.capacity() <= max_cached_text_size) {
    cache->free_list.push_back(std::move(owned));
  }
}

}  // namespace trestle::json
