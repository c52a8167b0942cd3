#pragma once

#include "trestle/error.hpp"

namespace trestle {

/// Whether a call that is safe to repeat might succeed later.
[[nodiscard]] inline bool is_transient(const error& failure) noexcept {
  return failure.code() == errc::unavailable || failure.code() == errc::contention ||
         failure.code() == errc::outcome_unknown;
}

}  // namespace trestle
