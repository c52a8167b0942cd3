#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "io/file_descriptor.hpp"

struct z_stream_s;

namespace trestle::cli {

enum class compression : std::uint8_t { none, gzip };

/// A regular file that `commit` creates or replaces atomically; or a device, a pipe, or stdout.
class output_file {
 public:
  /// Before any data is written, a regular file is restricted to `max_permissions`, also if stdout
  /// is redirected to it. The umask and the mode of a replaced file restrict it further.
  output_file(const std::string& path, compression format, std::filesystem::perms max_permissions);
  output_file(const output_file&) = delete;
  output_file& operator=(const output_file&) = delete;
  /// Without `commit`, removes the temporary file, or leaves a gzip stream without its trailer.
  ~output_file();

  /// Whether `path` is "-" or another name of stdout.
  [[nodiscard]] static bool is_stdout(const std::string& path);
  /// Whether `path` holds data that `commit` would replace.
  [[nodiscard]] static bool would_replace(const std::string& path);

  void write(std::string_view data);
  /// Flushes and syncs the data, and renames the temporary file to `path`.
  void commit();

 private:
  [[nodiscard]] int open_target(const std::string& path, std::filesystem::perms max_permissions);
  void write_compressed(std::string_view data, int flush_mode);

  /// Both are empty unless a regular file is being created.
  std::filesystem::path final_path_;
  std::filesystem::path temporary_path_;
  file_descriptor file_;
  std::unique_ptr<z_stream_s> gzip_;
};

}  // namespace trestle::cli
