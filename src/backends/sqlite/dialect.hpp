#pragma once

#include "sql/dialect.hpp"

namespace trestle::sqlite {

[[nodiscard]] const sql::dialect& get_dialect() noexcept;

}  // namespace trestle::sqlite
