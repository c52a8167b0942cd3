#pragma once

#include <chrono>
#include <cstddef>
#include <string>

#include "core/url.hpp"

namespace trestle::sqlite {

struct settings {
  /// Consumes its parameters from `location`. Throws `error` for an invalid value.
  settings(url& location, std::string prefix);

  /// A file, or `in_memory`.
  std::string path;
  std::string table_prefix;
  std::chrono::milliseconds busy_timeout;
  /// How many threads can read at once.
  std::size_t pool_size;
};

}  // namespace trestle::sqlite
