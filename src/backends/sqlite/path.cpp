#include "backends/sqlite/path.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <mutex>
#include <system_error>
#include <tuple>
#include <vector>

#include "backends/sqlite/errors.hpp"
#include "core/fail.hpp"
#include "runtime/fork_guard.hpp"

namespace trestle::sqlite {
namespace {

namespace fs = std::filesystem;

std::string resolve_path(const std::string& path) {
  std::error_code failure;
  std::error_code ignored;
  fs::path file = fs::absolute(path, failure);
  if (!failure) file = fs::weakly_canonical(file, failure);
  // `weakly_canonical` keeps a link whose target is missing, but SQLite creates that target.
  for (int link_count = 0; !failure && fs::is_symlink(file, ignored); ++link_count) {
    constexpr int max_link_count = 40;
    const fs::path target = file.parent_path() / fs::read_symlink(file, failure);
    if (!failure) file = fs::weakly_canonical(target, failure);
    if (link_count == max_link_count)
      failure = make_error_code(std::errc::too_many_symbolic_link_levels);
  }
  if (failure) fail(errc::access_denied, "cannot open {}: {}", quote_path(path), failure.message());
  if (!fs::is_directory(file.parent_path(), ignored)) {
    fail(errc::invalid_argument, "cannot open {}: the directory {} does not exist",
         quote_path(path), quote_path(file.parent_path().native()));
  }
  if (fs::is_directory(file, ignored)) {
    fail(errc::invalid_argument, "cannot open {}: it is a directory", quote_path(path));
  }
  return file;
}

}  // namespace

std::shared_ptr<const std::string> register_open_file(const std::string& path) {
  if (path == in_memory) return std::make_shared<const std::string>(path);
  struct open_file {
    std::weak_ptr<const std::string> path;
    fork_guard origin;
  };
  // Never destroyed, since other threads may open a file during `exit`.
  static auto& mutex = *new std::mutex;
  static auto& files = *new std::vector<open_file>;

  auto resolved = std::make_shared<const std::string>(resolve_path(path));
  const std::scoped_lock lock{mutex};
  std::erase_if(files, [](const open_file& file) { return file.path.expired(); });
  for (const open_file& file : files) {
    if (file.origin.is_inherited() && *file.path.lock() == *resolved) {
      fail(errc::unsupported,
           "{} was open during fork, so the child process cannot use it: fork first, then open it",
           quote_path(path));
    }
  }
  files.push_back({resolved, {}});
  return resolved;
}

void update_side_file_permissions(const std::string& path) {
  constexpr mode_t permission_mask = 0666;
  struct stat database = {};
  if (stat(path.c_str(), &database) != 0) return;
  const mode_t mode = database.st_mode & permission_mask;
  // By name, because closing a descriptor of one would release SQLite's POSIX locks on it.
  for (const char* const suffix : {"-wal", "-shm", "-wake"}) {
    const std::string side_path = path + suffix;
    struct stat side = {};
    if (lstat(side_path.c_str(), &side) != 0 || !S_ISREG(side.st_mode) || side.st_nlink != 1)
      continue;
    if (side.st_gid != database.st_gid) {
      std::ignore = fchownat(AT_FDCWD, side_path.c_str(), static_cast<uid_t>(-1), database.st_gid,
                             AT_SYMLINK_NOFOLLOW);
    }
    if ((side.st_mode & permission_mask) != mode) {
      fchmodat(AT_FDCWD, side_path.c_str(), mode, AT_SYMLINK_NOFOLLOW);
    }
  }
}

}  // namespace trestle::sqlite
