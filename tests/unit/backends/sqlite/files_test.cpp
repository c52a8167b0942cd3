#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <tuple>

#include "fixture.hpp"
#include "ports/backend.hpp"
#include "ports/notifier.hpp"
#include "support/fails.hpp"
#include "support/process.hpp"
#include "support/sql.hpp"
#include "support/test_thread.hpp"
#include "trestle/database.hpp"

namespace trestle::testing {
namespace {

namespace fs = std::filesystem;

const child_program unprivileged_writer{
    "unprivileged_writer", [](const arguments& input) {
      // Permissions do not apply to root.
      constexpr uid_t nobody = 65534;
      ASSERT_TRUE(geteuid() != 0 || setuid(nobody) == 0);
      EXPECT_FAILS(execute_sql(*open_sql(input[0]), "CREATE TABLE u (n)"), access_denied,
                   "read-only");
    }};

std::string read_file(const fs::path& path) {
  std::ifstream file{path};
  return {std::istreambuf_iterator<char>{file}, {}};
}

TEST_F(sqlite_file, a_new_file_is_marked_and_durable_and_leaves_no_side_file) {
  std::ignore = open(url);
  EXPECT_EQ(query_text(*open_sql(url), "PRAGMA application_id"), "1414681420");
  EXPECT_EQ(query_text(*open_sql(url), "PRAGMA journal_mode"), "wal");
  open_sql(url)->write(
      {}, [](sql::session& writer) { EXPECT_EQ(query_text(writer, "PRAGMA synchronous"), "2"); });
  EXPECT_EQ(std::distance(fs::directory_iterator{directory.path()}, {}), 1);
}

TEST_F(sqlite_file, an_applications_file_is_unchanged_until_the_first_write) {
  execute_script(open_external_handle().get(), "CREATE TABLE t (n); PRAGMA user_version = 7");
  const std::string original = read_file(path);
  const auto db = open_sql(url);
  EXPECT_EQ(query_text(*db, "SELECT count(*) FROM t"), "0");
  EXPECT_TRUE(read_file(path) == original);

  execute_sql(*db, "INSERT INTO t VALUES (1)");
  EXPECT_EQ(
      query_text(*db, "SELECT version FROM trestle_versions WHERE name = CAST('file' AS BLOB)"),
      "1");
  EXPECT_EQ(query_text(*db, "PRAGMA journal_mode"), "wal");
  EXPECT_EQ(query_text(*db, "PRAGMA application_id"), "0");
  EXPECT_EQ(query_text(*db, "PRAGMA user_version"), "7");
}

TEST_F(sqlite_file, a_newer_format_is_refused) {
  execute_sql(*open_sql(url), "UPDATE trestle_versions SET version = 2");
  EXPECT_FAILS(open(url), unsupported, "version 2", "upgrade");
}

TEST_F(sqlite_file, an_invalid_path_or_file_is_reported) {
  EXPECT_FAILS(open(url + "/nested/app.db"), invalid_argument, "nested", "does not exist");
  EXPECT_FAILS(open("sqlite:" + directory.path().string()), invalid_argument, "is a directory");
  EXPECT_FAILS(open("sqlite:"), invalid_argument, "sqlite:PATH");
  EXPECT_FAILS(open("sqlite://app.db"), invalid_argument, "no host");
  EXPECT_FAILS(open(url + "?colour=red"), invalid_argument, "colour");
  EXPECT_FALSE(fs::exists(path));
  std::ofstream{path} << "plain text";
  EXPECT_FAILS(open(url), storage, "app.db", "not a SQLite database", "SQLite error 26");
  EXPECT_EQ(read_file(path), "plain text");
}

TEST_F(sqlite_file, a_read_only_file_or_directory_is_reported) {
  std::ignore = open(url);
  fs::permissions(path, fs::perms{0444});
  fs::permissions(directory.path(), fs::perms{0555});
  EXPECT_EQ(unprivileged_writer.start({url}).wait(), 0);
  EXPECT_EQ(unprivileged_writer.start({url + "2"}).wait(), 0);
  fs::permissions(directory.path(), fs::perms{0777});
  EXPECT_EQ(unprivileged_writer.start({url}).wait(), 0);
}

TEST_F(sqlite_file, side_files_take_the_permissions_of_the_database) {
  const auto first = open_sql(url);
  for (const fs::perms mode : {fs::perms{0600}, fs::perms{0660}}) {
    fs::permissions(path, mode);
    const auto second = open_sql(url);
    for (const char* suffix : {"-wal", "-shm", "-wake"}) {
      EXPECT_EQ(fs::status(path.string() + suffix).permissions(), mode) << suffix;
    }
  }
}

TEST_F(sqlite_file, a_file_created_through_dangling_links_has_one_wake_file) {
  fs::create_symlink("app.db", directory.path() / "inner");
  fs::create_symlink("inner", directory.path() / "outer");
  const std::string link_url =
      fmt::format("sqlite:{}/outer?recheck=never", directory.path().native());
  const database creator = open(link_url);
  EXPECT_TRUE(fs::exists(path.string() + "-wake"));
  std::atomic<bool> is_notified = false;
  const auto subscription =
      creator.get_backend()->notifier->subscribe("channel", [&] { is_notified = true; });
  open(link_url).get_backend()->notifier->publish("channel");
  EXPECT_TRUE(wait_until([&] { return is_notified.load(); }));
}

TEST_F(sqlite_file, the_documented_backup_is_consistent_and_private_during_writes) {
  const std::string manual = read_file(TRESTLE_TEST_DIR "/../../../../docs/sqlite.md");
  const std::size_t start = manual.find("(umask");
  ASSERT_NE(start, std::string::npos);
  const std::string command = manual.substr(start, manual.find('\n', start) - start);

  const auto db = open_sql(url);
  execute_sql(*db, "CREATE TABLE padding AS SELECT randomblob(20e6) AS body");
  execute_sql(*db, "CREATE TABLE t (n)");
  std::atomic<int> commit_count = 0;
  const test_thread writer{[&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++commit_count)
      execute_sql(*db, "INSERT INTO t VALUES (1), (-1)");
  }};
  ASSERT_TRUE(wait_until([&] { return commit_count > 0; }));
  const int min_row_count = 2 * commit_count;
  ASSERT_EQ(process({"sh", "-c", "cd \"$0\" && " + command, directory.path()}).wait(), 0);

  const fs::path copy_path = directory.path() / "copy.db";
  EXPECT_EQ(fs::status(copy_path).permissions(), fs::perms{0600});
  const auto copy = open_sql("sqlite:" + copy_path.string());
  EXPECT_GE(std::stoi(query_text(*copy, "SELECT count(*) FROM t")), min_row_count);
  EXPECT_EQ(query_text(*copy, "SELECT sum(n) FROM t"), "0");
  EXPECT_EQ(query_text(*copy, "PRAGMA integrity_check"), "ok");
}

}  // namespace
}  // namespace trestle::testing
