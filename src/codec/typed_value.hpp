#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

#include "trestle/detail/type_info.hpp"
#include "trestle/error.hpp"

namespace trestle::codec {

using detail::field_info;
using detail::kind;
using detail::type_info;

/// DynamoDB's limit, which every format keeps so that no value can exhaust the stack.
inline constexpr int max_nesting_depth = 32;

/// The encoding conventions: trestle's, or those of the Java single-table library.
enum class format_dialect : std::uint8_t { native, java };

/// A C++ value and its type. `data` is null for an empty optional that has been unwrapped.
struct typed_value {
  const type_info& type;
  const void* data;

  template <class T>
  [[nodiscard]] const T& as() const {
    return *static_cast<const T*>(data);
  }
};

inline typed_value get_typed_value(const detail::operand& value) {
  return {*value.type, value.data.get()};
}

inline typed_value get_field_value(const field_info& field, const void* record) {
  return {field.type(), field.get_address(const_cast<void*>(record))};
}

constexpr bool is_wrapper(kind value_kind) {
  return value_kind == kind::optional || value_kind == kind::converted;
}

/// The type inside any optionals and converters.
inline const type_info& get_stored_type(const type_info& type) {
  const type_info* stored = &type;
  while (is_wrapper(stored->kind)) stored = &stored->element();
  return *stored;
}

inline bool is_nullable(const type_info& type) {
  return type.kind == kind::optional ||
         (type.kind == kind::converted && is_nullable(type.element()));
}

/// The out-of-line part of `visit_stored_value`.
void visit_wrapped_value(const type_info& wrapper, const void* data,
                         detail::function_ref<void(typed_value)> visit);

/// Calls `visit` with what is inside any optionals and converters.
template <class Visitor>
inline void visit_stored_value(typed_value value, Visitor&& visit) {
  if (is_wrapper(value.type.kind)) {
    visit_wrapped_value(value.type, value.data, visit);
  } else {
    visit(value);
  }
}

inline bool is_null(typed_value value) {
  bool null = false;
  if (is_nullable(value.type))
    visit_stored_value(value, [&](typed_value in) { null = in.data == nullptr; });
  return null;
}

/// An error in a value. Each enclosing field or element adds a step to its path.
class field_error : public error {
 public:
  field_error(errc code, std::string path, std::string reason);

  /// Call in a catch block. Rethrows with `step`, a field name or "[3]", prepended to the path.
  /// The innermost step sets the error code to `code`, unless it is `errc::unsupported`.
  [[noreturn]] static void rethrow_with_path(std::string_view step, errc code);

 private:
  std::string path_;
  std::string reason_;
};

/// Runs `work`, and adds `step()` to the path of any exception.
template <class Step, class Work>
void annotate_errors(errc code, Step&& step, Work&& work) {
  try {
    work();
  } catch (const std::exception&) {
    field_error::rethrow_with_path(step(), code);
  }
}

[[nodiscard]] std::string format_index_step(std::size_t index);
[[nodiscard]] std::string format_key_step(std::string_view key);

/// Throws if a container at `depth` is nested too deeply.
void check_nesting_depth(int depth);

}  // namespace trestle::codec
