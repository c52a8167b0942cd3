#include "backends/sqlite/shared_page.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "runtime/fork_guard.hpp"

namespace trestle::sqlite {
namespace {

void throw_errno_unless(bool succeeded) {
  if (!succeeded) throw std::system_error{errno, std::generic_category()};
}

/// A file on which each process holds a shared lock, so that the last to close it can remove it.
class shared_file {
 public:
  explicit shared_file(std::string path) : path_{std::move(path)} {}
  shared_file(const shared_file&) = delete;
  shared_file& operator=(const shared_file&) = delete;
  ~shared_file() {
    if (memory_ != MAP_FAILED) munmap(memory_, sizeof(shared_page));
    if (descriptor_ < 0) return;
    if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0 && get_status().st_nlink > 0)
      unlink(path_.c_str());
    close(descriptor_);
  }

  /// Returns false if another process removed the file concurrently.
  bool open_file(const struct stat& database) {
    const mode_t mode = database.st_mode & 0666U;
    constexpr int flags = O_RDWR | O_APPEND | O_CLOEXEC | O_NOFOLLOW;
    descriptor_ = open(path_.c_str(), flags | O_CREAT | O_EXCL, mode);
    if (descriptor_ >= 0) {
      // Every account that may write the database must be able to notify, whatever the umask.
      std::ignore = fchmod(descriptor_, mode);
      std::ignore = fchown(descriptor_, database.st_uid, database.st_gid);
    } else {
      throw_errno_unless(errno == EEXIST);
      descriptor_ = open(path_.c_str(), flags);
      if (descriptor_ < 0 && errno == ENOENT) return false;
      throw_errno_unless(descriptor_ >= 0);
    }
    while (flock(descriptor_, LOCK_SH) != 0) throw_errno_unless(errno == EINTR);
    return get_status().st_nlink > 0;
  }

  shared_page* map() {
    // Written, not left sparse: on a full disk, accessing a hole would raise SIGBUS.
    static constexpr std::array<char, sizeof(shared_page)> zeros{};
    while (std::cmp_less(get_status().st_size, zeros.size())) {
      throw_errno_unless(write(descriptor_, zeros.data(), zeros.size()) > 0);
    }
    memory_ = mmap(nullptr, zeros.size(), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
    throw_errno_unless(memory_ != MAP_FAILED);
    return static_cast<shared_page*>(memory_);
  }

 private:
  [[nodiscard]] struct stat get_status() const noexcept {
    struct stat status = {};
    fstat(descriptor_, &status);
    return status;
  }

  std::string path_;
  int descriptor_ = -1;
  void* memory_ = MAP_FAILED;
};

}  // namespace

std::shared_ptr<shared_page> map_shared_page(const std::string& database_path) {
  struct stat database = {};
  throw_errno_unless(stat(database_path.c_str(), &database) == 0);
  constexpr int max_attempt_count = 100;
  for (int attempt = 0; attempt < max_attempt_count; ++attempt) {
    const auto file = make_process_bound<shared_file>(database_path + "-wake");
    if (file->open_file(database)) return {file, file->map()};
  }
  throw std::system_error{ENOENT, std::generic_category()};
}

}  // namespace trestle::sqlite
