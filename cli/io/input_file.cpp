#include "io/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <new>

#include "command_error.hpp"
#include "core/fail.hpp"

// zlib's gzread would wait to fill its buffer, and ignores trailing data that is not gzip.
namespace trestle::cli {

input_file::input_file(const std::string& path)
    : file_{path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : open(path.c_str(), O_RDONLY | O_CLOEXEC)},
      block_(std::size_t{256} << 10) {
  struct stat status{};
  if (file_.get() < 0 || fstat(file_.get(), &status) != 0) {
    fail_with_errno("open " + quote_excerpt(path), exit_code::invalid_input);
  }
  if (S_ISREG(status.st_mode)) file_size_ = status.st_size;
}

input_file::~input_file() {
  if (gzip_) inflateEnd(gzip_.get());
}

void input_file::check_readable(const std::string& path) {
  if (path == "-") return;
  if (access(path.c_str(), R_OK) != 0)
    fail_with_errno("open " + quote_excerpt(path), exit_code::invalid_input);
  if (!std::filesystem::is_regular_file(path)) return;
  // gzip's checksum comes after the data, so it is verified before any of the data is used.
  input_file file{path};
  std::vector<char> discarded(file.block_.size());
  try {
    while (file.read(discarded) > 0 && file.gzip_) {
    }
  } catch (...) {
    rethrow_with_context("nothing was taken from " + quote_excerpt(path));
  }
}

bool input_file::fill_block() {
  if (!unread_.empty()) return true;
  const bool is_first_block = bytes_read_ == 0;
  unread_ = std::span{block_}.first(read_some(file_.get(), block_));
  if (is_first_block && !unread_.empty()) detect_gzip();
  bytes_read_ += std::ssize(unread_);
  return !unread_.empty();
}

void input_file::detect_gzip() {
  if (unread_[0] != '\x1f') return;
  if (unread_.size() == 1) {
    unread_ = std::span{block_}.first(1 + read_some(file_.get(), std::span{block_}.subspan(1)));
  }
  if (unread_.size() == 1 || unread_[1] != '\x8b') return;
  constexpr int gzip_wrapper = 16;
  gzip_ = std::make_unique<z_stream>();
  if (inflateInit2(gzip_.get(), MAX_WBITS + gzip_wrapper) != Z_OK) throw std::bad_alloc{};
}

std::size_t input_file::read(std::span<char> buffer) {
  if (!gzip_) fill_block();
  if (gzip_) return inflate_into(buffer);
  const std::size_t size = std::min(buffer.size(), unread_.size());
  std::copy_n(unread_.data(), size, buffer.data());
  unread_ = unread_.subspan(size);
  return size;
}

std::size_t input_file::inflate_into(std::span<char> buffer) {
  while (true) {
    if (is_member_complete_) {
      if (!fill_block()) return 0;
      inflateReset(gzip_.get());
    }
    gzip_->next_in = reinterpret_cast<Bytef*>(unread_.data());
    gzip_->avail_in = static_cast<uInt>(unread_.size());
    gzip_->next_out = reinterpret_cast<Bytef*>(buffer.data());
    gzip_->avail_out = static_cast<uInt>(buffer.size());
    const int status = inflate(gzip_.get(), Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      reject_input("the gzip data is damaged ({}), perhaps in earlier lines too",
                   gzip_->msg != nullptr ? gzip_->msg : zError(status));
    }
    unread_ = unread_.last(gzip_->avail_in);
    is_member_complete_ = status == Z_STREAM_END;
    if (gzip_->avail_out < buffer.size()) return buffer.size() - gzip_->avail_out;
    if (!is_member_complete_ && !fill_block()) reject_input("the gzip data is cut short");
  }
}

double input_file::get_fraction_read() const {
  if (file_size_ == 0) return 0;
  return static_cast<double>(bytes_read_ - std::ssize(unread_)) / static_cast<double>(file_size_);
}

}  // namespace trestle::cli
