#pragma once

#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace trestle {

/// What kind of failure an `error` reports. Of a call that works in batches, such as `clear` or
/// `reindex`, it tells of the last: earlier ones stay done, and the call can be repeated.
enum class errc : std::uint8_t {
  invalid_argument,  ///< The call was refused as it stands. Nothing was written.
  invalid_data,      ///< Something stored does not fit its declaration.
  no_such_table,     ///< The table or index has not been created.
  access_denied,     ///< Credentials are missing, wrong, or not allowed to do this.
  unavailable,       ///< Unreachable, throttled or too slow. Nothing was written.
  contention,        ///< Other writers won every attempt. Nothing was written.
  unsupported,       ///< This build, server, layout or stored format cannot do it.
  storage,           ///< The database failed: a full disk, a damaged file, a server error.
  outcome_unknown,   ///< See `trestle::outcome_unknown`.
};

/// Every failure that trestle reports. The message starts with "trestle: " and holds no secret.
class error : public std::runtime_error {
 public:
  error(errc code, std::string_view cause);

  [[nodiscard]] errc code() const noexcept { return code_; }
  /// The message without its prefix.
  [[nodiscard]] std::string_view cause() const noexcept;

 private:
  errc code_;
};

/// A write may or may not have been applied, and repeating it could apply it twice.
class outcome_unknown : public error {
 public:
  explicit outcome_unknown(std::string_view cause) : error{errc::outcome_unknown, cause} {}
};

}  // namespace trestle
