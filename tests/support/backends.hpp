#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "support/temporary_directory.hpp"

// INSTANTIATE_TEST_SUITE_P(backends, suite, ::testing::ValuesIn(get_sql_backends()),
// get_backend_suffix);
namespace trestle::testing {

enum class backend : std::uint8_t { sqlite, mariadb, mysql, dynamodb };

[[nodiscard]] std::string_view get_backend_name(backend kind);
std::ostream& operator<<(std::ostream& out, backend kind);
/// The suffix of a parameterised test's name.
[[nodiscard]] std::string get_backend_suffix(const ::testing::TestParamInfo<backend>& info);

/// The backends under test. MySQL is skipped, with a message, if TRESTLE_MYSQL_URL is not set; any
/// other missing server fails its tests. TRESTLE_TEST_BACKENDS=sqlite,mariadb restricts the list.
[[nodiscard]] std::vector<backend> get_all_backends();
/// The subsets that store data in SQL, and that are SQL servers.
[[nodiscard]] std::vector<backend> get_sql_backends();
[[nodiscard]] std::vector<backend> get_sql_servers();

/// `url` with more parameters, given as "name=value&name=value".
[[nodiscard]] std::string add_url_parameters(std::string_view url, std::string_view parameters);

/// A database that no other test sees, removed afterwards: a file, or a schema on a SQL server.
/// On DynamoDB only its queues and conditions are: name tables with `make_unique_name`, and drop
/// them.
class temporary_database {
 public:
  explicit temporary_database(backend kind);
  temporary_database(const temporary_database&) = delete;
  temporary_database& operator=(const temporary_database&) = delete;
  ~temporary_database();

  [[nodiscard]] std::string url(std::string_view parameters = {}) const {
    return add_url_parameters(url_, parameters);
  }

 private:
  std::optional<temporary_directory> directory_;
  std::string server_url_;
  std::string schema_;
  std::string queue_table_;
  std::string url_;
};

/// A database shared by all tests of this program, since a server takes longer to create tables
/// than most tests take to run.
[[nodiscard]] const temporary_database& get_shared_database(backend kind);

}  // namespace trestle::testing
