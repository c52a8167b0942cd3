#include "io/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <zlib.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <new>

#include "command_error.hpp"
#include "core/fail.hpp"

namespace trestle::cli {

namespace {

/// The shell creates the target of a redirection under the umask alone. A file of another owner
/// cannot be changed, and keeps the mode that its owner chose.
void restrict_redirected_stdout(mode_t max_mode) {
  struct stat status{};
  if (fstat(STDOUT_FILENO, &status) != 0 || !S_ISREG(status.st_mode)) return;
  fchmod(STDOUT_FILENO, status.st_mode & (max_mode | S_IRWXU));
}

}  // namespace

output_file::output_file(const std::string& path, compression format,
                         std::filesystem::perms max_permissions)
    : file_{open_target(path, max_permissions)} {
  if (file_.get() < 0) fail_with_errno("create " + quote_excerpt(path));
  if (format == compression::none) return;
  // The last of the fast levels: twice the speed of the default, for a slightly larger file.
  constexpr int level = 3;
  constexpr int gzip_wrapper = 16;
  gzip_ = std::make_unique<z_stream>();
  if (deflateInit2(gzip_.get(), level, Z_DEFLATED, MAX_WBITS + gzip_wrapper, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc{};
  }
}

output_file::~output_file() {
  if (gzip_) deflateEnd(gzip_.get());
  if (!temporary_path_.empty()) unlink(temporary_path_.c_str());
}

bool output_file::is_stdout(const std::string& path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/fd/1";
}

bool output_file::would_replace(const std::string& path) {
  return !is_stdout(path) && std::filesystem::is_regular_file(path) &&
         !std::filesystem::is_empty(path);
}

int output_file::open_target(const std::string& path, std::filesystem::perms max_permissions) {
  const auto max_mode = static_cast<mode_t>(max_permissions);
  if (is_stdout(path)) {
    restrict_redirected_stdout(max_mode);
    return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  }
  struct stat existing{};
  const bool exists = stat(path.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) return open(path.c_str(), O_WRONLY | O_CLOEXEC);
  const std::filesystem::path target =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  final_path_ = target;
  // Hidden, so that no glob matches the file that a killed process leaves.
  temporary_path_ =
      target.parent_path() / fmt::format(".{}.{}.partial", target.filename().string(), getpid());
  return open(temporary_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
              exists ? existing.st_mode & max_mode : max_mode);
}

void output_file::write(std::string_view data) {
  if (gzip_) {
    write_compressed(data, Z_NO_FLUSH);
  } else {
    write_all(file_.get(), data);
  }
}

void output_file::write_compressed(std::string_view data, int flush_mode) {
  std::array<char, std::size_t{64} << 10> block;
  gzip_->next_in = reinterpret_cast<const Bytef*>(data.data());
  gzip_->avail_in = static_cast<uInt>(data.size());
  do {
    gzip_->next_out = reinterpret_cast<Bytef*>(block.data());
    gzip_->avail_out = block.size();
    deflate(gzip_.get(), flush_mode);
    write_all(file_.get(), {block.data(), block.size() - gzip_->avail_out});
  } while (gzip_->avail_out == 0);
}

void output_file::commit() {
  if (gzip_) write_compressed({}, Z_FINISH);
  sync_file(file_.get());
  if (temporary_path_.empty()) return;
  if (std::rename(temporary_path_.c_str(), final_path_.c_str()) != 0) {
    fail_with_errno("create " + quote_excerpt(final_path_.native()));
  }
  temporary_path_.clear();
  const file_descriptor directory{open(final_path_.parent_path().c_str(), O_RDONLY | O_CLOEXEC)};
  if (directory.get() >= 0) sync_file(directory.get());
}

}  // namespace trestle::cli
