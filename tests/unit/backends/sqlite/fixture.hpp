#pragma once

#include <gtest/gtest.h>
#include <sqlite3.h>

#include <filesystem>
#include <memory>
#include <string>

#include "support/temporary_directory.hpp"

namespace trestle::testing {

class sqlite_file : public ::testing::Test {
 protected:
  /// A connection like an application's, with SQLite's default settings.
  [[nodiscard]] std::shared_ptr<sqlite3> open_external_handle() const {
    sqlite3* handle = nullptr;
    EXPECT_EQ(sqlite3_open(path.c_str(), &handle), SQLITE_OK);
    return {handle, sqlite3_close};
  }

  temporary_directory directory;
  std::filesystem::path path = directory.path() / "app.db";
  std::string url = "sqlite:" + path.string();
};

/// Returns SQLite's result code.
inline int execute_script(sqlite3* handle, const char* statements) {
  return sqlite3_exec(handle, statements, nullptr, nullptr, nullptr);
}

}  // namespace trestle::testing
