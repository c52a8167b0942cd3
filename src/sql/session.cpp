#include "sql/session.hpp"

#include "core/fail.hpp"

namespace trestle::sql {

void require_parameter_count(std::size_t placeholder_count, parameters values) {
  if (placeholder_count == values.size()) return;
  fail(errc::invalid_argument, "a statement with {} parameters was given {} values",
       placeholder_count, values.size());
}

}  // namespace trestle::sql
