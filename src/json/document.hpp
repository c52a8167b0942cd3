#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace trestle::json {

class writer;

/// Spare capacity after a text that lets `document` parse it without a copy.
inline constexpr std::size_t padding = 64;

/// A value inside a `document`, valid until that is destroyed. Cheap to copy.
/// An accessor that finds another type throws `error` with `errc::invalid_data`.
class value {
 public:
  enum class kind : std::uint8_t { null, boolean, number, string, array, object };
  struct member;

 private:
  enum class number_format : std::uint8_t { signed_integer, unsigned_integer, floating_point };

  /// A document is an array of these in preorder. A member is its name's node and then its value's.
  struct node {
    union {
      bool boolean;
      std::int64_t signed_integer;
      std::uint64_t unsigned_integer;
      double floating_point;
      const char* characters;
      std::size_t descendant_count;
    };
    /// The bytes of a string, or the entries of an array or object.
    std::uint32_t size;
    kind type;
    number_format format;

    [[nodiscard]] const node* get_next_sibling() const {
      return this + 1 + (type >= kind::array ? descendant_count : 0);
    }
  };

 public:
  /// Over the elements of an array or the members of an object, in document order.
  template <class Entry>
  class entry_iterator {
   public:
    using value_type = Entry;
    using difference_type = std::ptrdiff_t;

    entry_iterator() = default;
    explicit entry_iterator(const node* position) : position_{position} {}

    Entry operator*() const {
      if constexpr (is_member) {
        return {{position_->characters, position_->size}, value{position_ + 1}};
      } else {
        return value{position_};
      }
    }
    entry_iterator& operator++() {
      position_ = position_[is_member ? 1 : 0].get_next_sibling();
      return *this;
    }
    entry_iterator operator++(int) {
      const entry_iterator previous = *this;
      ++*this;
      return previous;
    }
    bool operator==(const entry_iterator&) const = default;

   private:
    static constexpr bool is_member = std::is_same_v<Entry, member>;

    const node* position_ = nullptr;
  };

  template <class Entry>
  struct sequence {
    using iterator = entry_iterator<Entry>;

    [[nodiscard]] iterator begin() const { return iterator{container + 1}; }
    [[nodiscard]] iterator end() const { return iterator{container->get_next_sibling()}; }
    [[nodiscard]] bool empty() const { return container->size == 0; }

    const node* container;
  };

  [[nodiscard]] kind type() const noexcept { return node_->type; }
  [[nodiscard]] bool boolean() const { return get_node(kind::boolean).boolean; }
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] std::string_view string() const {
    return {get_node(kind::string).characters, node_->size};
  }
  [[nodiscard]] sequence<value> elements() const { return {&get_node(kind::array)}; }
  [[nodiscard]] sequence<member> members() const { return {&get_node(kind::object)}; }
  /// The number of elements or members.
  [[nodiscard]] std::size_t size() const {
    if (type() < kind::array) throw_type_error("array or object");
    return node_->size;
  }
  /// An object's first member, or throws. For attribute values such as {"S":"text"}.
  [[nodiscard]] member first_member() const;
  [[nodiscard]] std::optional<value> find(std::string_view name) const;
  /// The member `name`, or throws.
  [[nodiscard]] value operator[](std::string_view name) const;
  /// This value as compact JSON.
  [[nodiscard]] std::string text() const;
  /// Writes this value, so that it can be passed to a `writer`.
  void operator()(writer& out) const;

 private:
  friend class document;
  explicit value(const node* position) : node_{position} {}

  [[nodiscard]] const node& get_node(kind expected) const {
    if (type() != expected) throw_type_error(expected);
    return *node_;
  }
  [[noreturn]] static void throw_type_error(kind expected);
  [[noreturn]] static void throw_type_error(std::string_view expected);

  const node* node_;
};

struct value::member {
  std::string_view name;
  json::value value;
};

inline value::member value::first_member() const {
  if (members().empty()) throw_type_error("object with a member");
  return *members().begin();
}

/// Parsed JSON. It does not refer to the text, and its values stay valid when it is moved.
/// Its memory is recycled, so making one per request does not allocate. The constructors throw
/// `error` with `errc::invalid_data` unless `text` is JSON in valid UTF-8.
class document {
 public:
  document() noexcept;
  explicit document(std::string_view text);
  explicit document(const std::string& text);
  explicit document(const char* text) : document{std::string_view{text}} {}
  document(document&&) noexcept;
  document& operator=(document&&) noexcept;
  ~document();

  [[nodiscard]] value root() const;

 private:
  struct storage;
  struct storage_recycler {
    void operator()(storage* released) const noexcept;
  };

  void parse_text(std::string_view text, bool is_padded);

  std::unique_ptr<storage, storage_recycler> storage_;
};

}  // namespace trestle::json
