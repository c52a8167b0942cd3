#pragma once

#include <cstdint>
#include <string_view>

#include "trestle/error.hpp"

namespace trestle::sql {

/// What a failure has ended, in increasing order of severity.
enum class failure_scope : std::uint8_t {
  statement,    ///< Only the statement failed.
  transaction,  ///< The transaction was rolled back, and may succeed if it runs again.
  connection,   ///< The statement did not execute, and the connection is unusable.
  response,     ///< The connection was lost before the response; the statement may have executed.
};

/// A failure reported by a server or by its client library.
class server_error : public error {
 public:
  server_error(errc code, std::string_view cause, unsigned native_code, failure_scope scope)
      : error{code, cause}, native_code_{native_code}, scope_{scope} {}

  [[nodiscard]] unsigned get_native_code() const noexcept { return native_code_; }
  [[nodiscard]] failure_scope get_scope() const noexcept { return scope_; }

 private:
  unsigned native_code_;
  failure_scope scope_;
};

}  // namespace trestle::sql
