#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "trestle/database.hpp"

namespace trestle::cli {

/// The options that every command accepts.
struct global_options {
  std::string url = {};
  bool json = false;
  bool assume_yes = false;

  /// Throws `command_error` if `url` is empty.
  [[nodiscard]] const std::string& get_url() const;
  /// The SQLite file that `url` names; empty for a server or an in-memory database.
  [[nodiscard]] std::filesystem::path get_database_file() const;
  /// The widest permissions for a file that holds the database's data: 0666 if every local user
  /// can read the SQLite file, and otherwise 0600.
  [[nodiscard]] std::filesystem::perms get_export_permissions() const;

  [[nodiscard]] database open_database() const;
  /// Throws `command_error` for a SQLite file that does not exist, instead of creating it.
  [[nodiscard]] database open_existing_database() const;
  /// Also prints the library's notices on stderr. For commands that wait or run jobs.
  [[nodiscard]] database open_database_with_notices() const;

  /// Throws `command_error` unless the user confirms `action`, with --yes or at a prompt.
  void confirm_action(std::string_view action) const;
};

}  // namespace trestle::cli
