#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/file_descriptor.hpp"

struct z_stream_s;

namespace trestle::cli {

/// A file, or stdin for "-". It is decompressed if it starts with the gzip signature.
class input_file {
 public:
  explicit input_file(const std::string& path);
  input_file(const input_file&) = delete;
  input_file& operator=(const input_file&) = delete;
  ~input_file();

  /// Throws as the constructor would, or if it is a regular file of corrupt gzip data.
  static void check_readable(const std::string& path);

  /// Blocks only for the first byte. Returns zero at the end; throws if gzip data is truncated.
  [[nodiscard]] std::size_t read(std::span<char> buffer);

  /// Zero if the size is not known.
  [[nodiscard]] double get_fraction_read() const;

 private:
  void detect_gzip();
  /// Returns false at the end of the input.
  bool fill_block();
  std::size_t inflate_into(std::span<char> buffer);

  file_descriptor file_;
  std::int64_t file_size_ = 0;
  std::int64_t bytes_read_ = 0;
  std::vector<char> block_;
  std::span<char> unread_;
  std::unique_ptr<z_stream_s> gzip_;
  bool is_member_complete_ = false;
};

}  // namespace trestle::cli
