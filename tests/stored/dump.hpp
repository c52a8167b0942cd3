#pragma once

#include <filesystem>
#include <string>

#include "support/backends.hpp"

namespace trestle::testing::stored {

/// A temporary database that is saved to and loaded from a file in the backend's format: a SQLite
/// file, SQL statements or DynamoDB requests. None of trestle's formats is interpreted.
class database_snapshot {
 public:
  explicit database_snapshot(backend kind);
  database_snapshot(const database_snapshot&) = delete;
  database_snapshot& operator=(const database_snapshot&) = delete;
  ~database_snapshot();

  [[nodiscard]] std::string url() const { return database_.url(); }
  /// The prefix of the names of the record tables.
  [[nodiscard]] const std::string& prefix() const { return prefix_; }

  /// The database must not be open.
  void save(const std::filesystem::path& directory) const;
  void load(const std::filesystem::path& directory) const;

 private:
  [[nodiscard]] std::filesystem::path get_dump_path(const std::filesystem::path& directory) const;

  backend kind_;
  temporary_database database_;
  std::string prefix_;
};

}  // namespace trestle::testing::stored
