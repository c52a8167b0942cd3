#include "codec/typed_value.hpp"

#include <new>
#include <utility>

#include "core/fail.hpp"

namespace trestle::codec {

field_error::field_error(errc code, std::string path, std::string reason)
    : error{code, fmt::format("field {}: {}", path, reason)},
      path_{std::move(path)},
      reason_{std::move(reason)} {}

void field_error::rethrow_with_path(std::string_view step, errc code) {
  try {
    throw;
  } catch (const field_error& inner) {
    throw field_error{
        inner.code(),
        fmt::format("{}{}{}", step, inner.path_.starts_with('[') ? "" : ".", inner.path_),
        inner.reason_};
  } catch (const error& inner) {
    throw field_error{inner.code() == errc::unsupported ? inner.code() : code, std::string{step},
                      std::string{inner.cause()}};
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& inner) {
    throw field_error{code, std::string{step}, inner.what()};
  }
}

std::string format_index_step(std::size_t index) { return fmt::format("[{}]", index); }

std::string format_key_step(std::string_view key) {
  return fmt::format("[{}]", quote_excerpt(key));
}

void visit_wrapped_value(const type_info& wrapper, const void* data,
                         detail::function_ref<void(typed_value)> visit) {
  if (data == nullptr) return visit({get_stored_type(wrapper), nullptr});
  wrapper.for_each_element(data, [&](const void* /*key*/, const void* inner) {
    visit_stored_value({wrapper.element(), inner}, visit);
  });
}

void check_nesting_depth(int depth) {
  if (depth >= max_nesting_depth) {
    fail(errc::invalid_argument, "values may be nested at most {} levels deep", max_nesting_depth);
  }
}

}  // namespace trestle::codec
