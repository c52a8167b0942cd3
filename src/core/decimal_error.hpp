#pragma once

#include <cstdint>
#include <string_view>

#include "trestle/error.hpp"

namespace trestle {

/// What `decimal` throws for a number outside its limits.
class decimal_range_error : public error {
 public:
  enum class limit : std::uint8_t { precision, overflow, underflow };

  decimal_range_error(limit exceeded, std::string_view cause)
      : error{errc::invalid_argument, cause}, exceeded_{exceeded} {}

  [[nodiscard]] limit get_exceeded_limit() const noexcept { return exceeded_; }

 private:
  limit exceeded_;
};

}  // namespace trestle
