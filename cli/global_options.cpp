#include "global_options.hpp"

#include <sys/xattr.h>
#include <unistd.h>

#include <system_error>

#include "command_error.hpp"
#include "core/fail.hpp"
#include "core/url.hpp"
#include "io/console.hpp"

namespace trestle::cli {
namespace {

using std::filesystem::perms;

/// An access control list can deny what the mode grants, so a file that has one does not qualify.
bool has_permissions(const std::filesystem::path& path, perms required) {
  return (std::filesystem::status(path).permissions() & required) == required &&
         getxattr(path.c_str(), "system.posix_acl_access", nullptr, 0) < 0;
}

bool is_world_readable(const std::filesystem::path& file) {
  std::error_code not_found;
  auto path = std::filesystem::canonical(file, not_found);
  if (not_found || !has_permissions(path, perms::group_read | perms::others_read)) return false;
  while (path.has_relative_path()) {
    path = path.parent_path();
    if (!has_permissions(path, perms::group_exec | perms::others_exec)) return false;
  }
  return true;
}

}  // namespace

const std::string& global_options::get_url() const {
  if (url.empty()) reject_input("name a database with --url or TRESTLE_URL, such as sqlite:app.db");
  return url;
}

std::filesystem::path global_options::get_database_file() const {
  const trestle::url parsed{get_url()};
  const bool is_file =
      parsed.scheme == "sqlite" && parsed.host.empty() && parsed.path != ":memory:";
  return is_file ? parsed.path : "";
}

perms global_options::get_export_permissions() const {
  return static_cast<perms>(is_world_readable(get_database_file()) ? 0666 : 0600);
}

database global_options::open_database() const { return trestle::open(get_url()); }

database global_options::open_existing_database() const {
  if (const auto file = get_database_file(); !file.empty() && !std::filesystem::exists(file)) {
    reject_input("there is no database file {}", quote_excerpt(file.native()));
  }
  return open_database();
}

database global_options::open_database_with_notices() const {
  const auto print_notice = [](const event& observed) {
    if (observed.operation == "notice") print_message(observed.message);
  };
  return trestle::open(get_url(), {.observer = print_notice});
}

void global_options::confirm_action(std::string_view action) const {
  if (assume_yes) return;
  if (isatty(STDIN_FILENO) == 0 || isatty(STDERR_FILENO) == 0) {
    reject_input("this would {}; add --yes to confirm", action);
  }
  if (!ask_yes_no(fmt::format("This will {}. Continue?", action))) {
    throw command_error{exit_code::no_result, "nothing was changed"};
  }
}

}  // namespace trestle::cli
