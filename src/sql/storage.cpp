#include "sql/storage.hpp"

#include <fmt/format.h>

#include <chrono>

#include "sql/scalar.hpp"

namespace trestle::sql {

std::optional<std::int64_t> storage::get_local_time() const noexcept {
  if (!dialect.current_time.empty()) return std::nullopt;
  return floor<std::chrono::microseconds>(runtime->get_time()).time_since_epoch().count();
}

std::int64_t storage::read_time(session& reader) const {
  if (const auto time = get_local_time()) return *time;
  return query_integer(reader, fmt::format("SELECT {}", dialect.current_time)).value();
}

}  // namespace trestle::sql
