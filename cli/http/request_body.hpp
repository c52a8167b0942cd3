#pragma once

#include <cstddef>
#include <expected>
#include <string>
#include <string_view>

#include "http/route.hpp"

namespace trestle::cli {

inline constexpr std::size_t max_body_size = std::size_t{16} << 20;

[[nodiscard]] http_error make_body_size_error();

/// Accumulates a request's body in bounded memory.
class request_body {
 public:
  /// A response can be sent only at the end of a body, so an oversized one is read and discarded.
  /// Returns false once it exceeds twice `max_body_size`.
  [[nodiscard]] bool append_chunk(std::string_view chunk);
  /// Decodes the complete body from its Content-Encoding. The view is valid as long as this object.
  [[nodiscard]] std::expected<std::string_view, http_error> decode_body(std::string_view encoding);

 private:
  std::string text_;
  std::size_t received_size_ = 0;
};

}  // namespace trestle::cli
