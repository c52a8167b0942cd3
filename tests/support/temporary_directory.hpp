#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace trestle::testing {

/// A new empty directory, which the destructor removes recursively.
class temporary_directory {
 public:
  temporary_directory();
  temporary_directory(const temporary_directory&) = delete;
  temporary_directory& operator=(const temporary_directory&) = delete;
  ~temporary_directory();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// `prefix` and a random suffix: a table or queue name that no other test uses.
[[nodiscard]] std::string make_unique_name(std::string_view prefix);

/// The value of a variable that `./dev up` prints. Throws if it is not set: no test is skipped.
[[nodiscard]] std::string get_server_variable(const char* name);

}  // namespace trestle::testing
