#pragma once

#include <cstdint>
#include <memory>
#include <string>

struct sqlite3;

namespace trestle::sqlite {

struct handle_closer {
  void operator()(sqlite3* handle) const noexcept;
};
using unique_handle = std::unique_ptr<sqlite3, handle_closer>;

enum class access_mode : std::uint8_t { read, write };

/// Opens a handle for one thread at a time. Only `access_mode::write` creates a missing file.
[[nodiscard]] unique_handle open_handle(const std::string& path, access_mode mode);

}  // namespace trestle::sqlite
