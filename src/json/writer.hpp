#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace trestle::json {

/// A complete JSON value that is already encoded. It is copied without validation.
struct encoded {
  std::string_view text;
};

/// Bytes, written as a base64 string with the standard alphabet and padding.
struct base64 {
  std::string_view data;
};

/// A number written with a fraction or exponent even if it is whole, as in 1.0.
struct fractional {
  double value;
};

template <class T>
concept number = std::is_arithmetic_v<T> && !std::same_as<T, bool> && !std::same_as<T, char>;

/// A number written as a string, as in {"N":"12"}.
template <number Number>
struct quoted {
  Number value;
};

/// Writes compact JSON, and inserts the commas. The caller balances `begin_*` and `end_*`.
///
///     json::writer out;
///     out.begin_object().write_members("TableName", name, "Limit", 10);
///     out.write_member("Key", json::object("pk", json::object("S", key)));
///     std::string body = out.end_object().take_text();
///
/// A value is one of: a string, which must be UTF-8; `bool`; a finite number; `nullptr`; `encoded`;
/// `base64`; `quoted`; `fractional`; a parsed `json::value`; a range of values, written as an
/// array; or a function of `writer&` that writes one value, such as the result of `object` or
/// `array`. An invalid string or number throws `errc::invalid_argument`, after which the text is
/// unspecified.
///
/// Members or elements may be written outside any object or array, and later be spliced into
/// another writer with `write_fragment`.
class writer {
 public:
  writer() noexcept {}  // NOLINT(modernize-use-equals-default): `writer{}` must not zero the buffer
  writer(const writer& other) { write_fragment(other.get_text()); }
  writer(writer&& other) noexcept { *this = std::move(other); }
  writer& operator=(const writer& other) { return *this = writer{other}; }
  writer& operator=(writer&& other) noexcept;
  ~writer() = default;

  writer& begin_object() { return open('{'); }
  writer& end_object() { return close('}'); }
  writer& begin_array() { return open('['); }
  writer& end_array() { return close(']'); }
  /// These begin a member whose value is an object or an array.
  writer& begin_object(const auto& name) { return write_name(name).begin_object(); }
  writer& begin_array(const auto& name) { return write_name(name).begin_array(); }

  /// Begins a member, whose value must be written next.
  writer& write_name(std::string_view name) { return write_string(name, ':'); }

  /// The same for a string literal, which is copied as it is and so must need no escapes.
  template <std::size_t Size>
  [[gnu::always_inline]] writer& write_name(const char (&name)[Size]) {  // NOLINT(*-c-arrays)
    char* const output = reserve(Size + 2);
    output[0] = '"';
    std::char_traits<char>::copy(output + 1, name, Size - 1);
    output[Size] = '"';
    return finish_token(output + Size + 1, ':');
  }

  writer& write_value(std::string_view text) { return write_string(text, ','); }
  writer& write_value(const char* text) { return write_string(text, ','); }
  writer& write_value(std::nullptr_t) { return write_value(encoded{"null"}); }
  writer& write_value(std::same_as<bool> auto flag) {
    return flag ? write_value(encoded{"true"}) : write_value(encoded{"false"});
  }
  writer& write_value(base64 bytes);
  writer& write_value(fractional number);

  [[gnu::always_inline]] writer& write_value(encoded value) {
    char* const output = reserve(value.text.size() + 1);
    std::char_traits<char>::copy(output, value.text.data(), value.text.size());
    return finish_token(output + value.text.size(), ',');
  }

  writer& write_value(number auto value) {
    return finish_token(format_number(reserve(max_number_size + 1), value), ',');
  }

  template <class Number>
  writer& write_value(quoted<Number> number) {
    char* output = reserve(max_number_size + 3);
    *output = '"';
    output = format_number(output + 1, number.value);
    *output = '"';
    return finish_token(output + 1, ',');
  }

  writer& write_value(const std::invocable<writer&> auto& write) {
    write(*this);
    return *this;
  }

  template <std::ranges::input_range Range>
    requires(!std::convertible_to<Range, std::string_view>)
  writer& write_value(Range&& elements) {
    begin_array();
    for (auto&& element : elements) write_value(element);
    return end_array();
  }

  /// Writes nothing if `value` is an empty `std::optional`.
  template <class Value>
  [[gnu::always_inline]] writer& write_member(const auto& name, Value&& value) {
    if constexpr (is_optional<std::remove_cvref_t<Value>>) {
      return value ? write_name(name).write_value(*value) : *this;
    } else {
      return write_name(name).write_value(std::forward<Value>(value));
    }
  }

  /// `write_member` for each pair of arguments.
  [[gnu::always_inline]] writer& write_members(const auto& name, auto&& value, auto&&... more) {
    return write_member(name, value).write_members(more...);
  }
  writer& write_members() { return *this; }

  /// Splices in zero or more encoded members or elements that are separated by commas.
  writer& write_fragment(std::string_view text) {
    return text.empty() ? *this : write_value(encoded{text});
  }

  /// Ensures that `size` more bytes can be written without reallocation.
  void reserve_capacity(std::size_t size) { reserve(size); }

  [[nodiscard]] bool is_empty() const noexcept { return next_ == begin_; }

  /// The text so far. The next write invalidates the view.
  [[nodiscard]] std::string_view get_text() const noexcept {
    return {begin_, is_empty() || next_[-1] != ',' ? next_ : next_ - 1};
  }

  /// Returns the text, with at least `spare_capacity` unused bytes, and leaves the writer empty.
  [[nodiscard]] std::string take_text(std::size_t spare_capacity = 0);

 private:
  static constexpr std::size_t max_number_size = 32;

  template <class T>
  static constexpr bool is_optional =
      requires(T value) { []<class U>(std::optional<U>&) {}(value); };

  /// Returns where `size` bytes may be written.
  [[gnu::always_inline]] char* reserve(std::size_t size) {
    if (size > static_cast<std::size_t>(end_ - next_)) [[unlikely]] {
      grow(size);
    }
    return next_;
  }

  /// Every value ends with a comma, which `close` and `get_text` drop after the last one.
  [[gnu::always_inline]] writer& finish_token(char* output, char last) {
    *output = last;
    next_ = output + 1;
    return *this;
  }

  [[gnu::always_inline]] writer& open(char bracket) { return finish_token(reserve(1), bracket); }

  [[gnu::always_inline]] writer& close(char bracket) {
    char* output = reserve(2);
    if (output != begin_ && output[-1] == ',') --output;
    *output = bracket;
    return finish_token(output + 1, ',');
  }

  static char* format_number(char* output, number auto value) {
    if constexpr (std::floating_point<decltype(value)>) check_finite(static_cast<double>(value));
    return std::to_chars(output, output + max_number_size, value).ptr;
  }

  static void check_finite(double value);
  void grow(std::size_t size);
  void reset_buffer() noexcept;
  writer& write_string(std::string_view text, char terminator);

  // The text is in `inline_buffer_` until it outgrows that, and then in `heap_buffer_`.
  std::array<char, 1024> inline_buffer_;
  std::string heap_buffer_;
  char* begin_ = inline_buffer_.data();
  char* next_ = begin_;
  char* end_ = begin_ + inline_buffer_.size();
};

/// An object with the given names and values, which alternate. The result refers to its arguments,
/// so use it within the same full expression.
[[nodiscard]] auto object(auto&&... names_and_values) {
  return [&](writer& out) { out.begin_object().write_members(names_and_values...).end_object(); };
}

/// An array of `elements`, with the same lifetime rule as `object`.
[[nodiscard]] auto array(auto&&... elements) {
  return [&](writer& out) {
    out.begin_array();
    (out.write_value(elements), ...);
    out.end_array();
  };
}

/// A view of a range of strings as `encoded` values: `texts | json::as_encoded`.
inline constexpr auto as_encoded =
    std::views::transform([](const auto& text) { return encoded{text}; });

/// The JSON text of one value: `json::encode(json::object("TableName", name))`.
[[nodiscard]] std::string encode(auto&& value) {
  writer out;
  return out.write_value(value).take_text();
}

}  // namespace trestle::json
