#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace trestle::sqlite {

inline constexpr std::string_view in_memory = ":memory:";

/// Returns `path` as an absolute path without symbolic links, or `in_memory`, and records that the
/// file is open for the lifetime of the result.
///
/// Throws `errc::unsupported` if it was open when this process was forked. The child inherits
/// SQLite's record of the file's locks without the locks, so even a new connection could corrupt
/// it.
[[nodiscard]] std::shared_ptr<const std::string> register_open_file(const std::string& path);

/// Gives the existing -wal, -shm and -wake files the permissions of the database at `path`, where
/// this user may. They have those that it had when they were created.
void update_side_file_permissions(const std::string& path);

}  // namespace trestle::sqlite
