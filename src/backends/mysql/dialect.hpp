#pragma once

#include "sql/dialect.hpp"

namespace trestle::mysql {

/// The syntax that MySQL and MariaDB share.
[[nodiscard]] const sql::dialect& get_dialect() noexcept;

}  // namespace trestle::mysql
