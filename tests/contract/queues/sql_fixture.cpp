#include "contract/queues/sql_fixture.hpp"

#include <fmt/format.h>
#include <mysql.h>
#include <sqlite3.h>

#include <utility>

#include "core/url.hpp"
#include "support/sql.hpp"
#include "support/test_thread.hpp"
#include "trestle/mysql.hpp"
#include "trestle/sqlite.hpp"

namespace trestle::testing {

INSTANTIATE_TEST_SUITE_P(backends, sql_queues, ::testing::ValuesIn(get_sql_backends()),
                         get_backend_suffix);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(sql_queues);
INSTANTIATE_TEST_SUITE_P(backends, server_queues, ::testing::ValuesIn(get_sql_servers()),
                         get_backend_suffix);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(server_queues);

application_connection::application_connection(const std::string& location) {
  const url parsed{location};
  if (parsed.scheme == "sqlite") {
    sqlite3* handle = nullptr;
    EXPECT_EQ(sqlite3_open(parsed.path.c_str(), &handle), SQLITE_OK);
    file_.reset(handle, sqlite3_close);
    sqlite3_busy_timeout(handle, static_cast<int>(test_timeout.count()));
    return;
  }
  server_.reset(mysql_init(nullptr), mysql_close);
  EXPECT_TRUE(mysql_real_connect(server_.get(), parsed.host.c_str(), parsed.user.c_str(),
                                 parsed.password.c_str(), parsed.path.substr(1).c_str(),
                                 parsed.port.value(), nullptr, CLIENT_MULTI_STATEMENTS))
      << mysql_error(server_.get());
}

void application_connection::run_script(const std::string& script) const {
  if (file_) {
    ASSERT_EQ(sqlite3_exec(file_.get(), script.c_str(), nullptr, nullptr, nullptr), SQLITE_OK)
        << sqlite3_errmsg(file_.get());
    return;
  }
  int status = mysql_query(server_.get(), script.c_str());
  for (; status == 0; status = mysql_next_result(server_.get())) {
    mysql_free_result(mysql_store_result(server_.get()));
  }
  ASSERT_EQ(status, -1) << mysql_error(server_.get());
}

sql_transaction application_connection::join_transaction() const {
  return file_ ? join(file_.get()) : join(server_.get());
}

std::string sql_queues::query_value(const std::string& statement) const {
  return query_text(*open_sql(temporary.url()), statement);
}

restricted_account::restricted_account(std::string owner_url, std::string_view privileges)
    : owner_url_{std::move(owner_url)}, user_{make_unique_name("user")} {
  application_connection{owner_url_}.run_script(
      fmt::format("CREATE USER {0} IDENTIFIED BY 'secret'; GRANT {1} ON {2}.* TO {0}", user_,
                  privileges, url{owner_url_}.path.substr(1)));
}

restricted_account::~restricted_account() {
  report_exceptions(
      [this] { application_connection{owner_url_}.run_script("DROP USER " + user_); });
}

std::string restricted_account::get_url() const {
  return fmt::format("mysql://{}:secret{}", user_, owner_url_.substr(owner_url_.find('@')));
}

}  // namespace trestle::testing
