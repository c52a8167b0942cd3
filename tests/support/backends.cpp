#include "support/backends.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <map>
#include <stdexcept>

#include "support/sql.hpp"
#include "trestle/database.hpp"
#include "trestle/detail/table_core.hpp"

namespace trestle::testing {
namespace {

constexpr auto backend_names =
    std::to_array<std::string_view>({"sqlite", "mariadb", "mysql", "dynamodb"});

std::vector<backend> select_backends() {
  const char* requested_names = std::getenv("TRESTLE_TEST_BACKENDS");
  std::vector<backend> selected;
  for (const backend kind :
       {backend::sqlite, backend::mariadb, backend::mysql, backend::dynamodb}) {
    if (requested_names != nullptr) {
      if (fmt::format(",{},", requested_names)
              .contains(fmt::format(",{},", get_backend_name(kind)))) {
        selected.push_back(kind);
      }
    } else if (kind == backend::mysql && std::getenv("TRESTLE_MYSQL_URL") == nullptr) {
      fmt::print(stderr, "MySQL is not tested: TRESTLE_MYSQL_URL is not set\n");
    } else {
      selected.push_back(kind);
    }
  }
  if (selected.empty()) throw std::runtime_error{"TRESTLE_TEST_BACKENDS names no backend"};
  return selected;
}

struct shared_databases : ::testing::Environment {
  void TearDown() override { by_backend.clear(); }

  std::map<backend, temporary_database> by_backend;
};

auto* const shared_environment =
    static_cast<shared_databases*>(::testing::AddGlobalTestEnvironment(new shared_databases));

}  // namespace

std::string_view get_backend_name(backend kind) {
  return backend_names.at(static_cast<std::size_t>(kind));
}

std::ostream& operator<<(std::ostream& out, backend kind) { return out << get_backend_name(kind); }

std::string get_backend_suffix(const ::testing::TestParamInfo<backend>& info) {
  return std::string{get_backend_name(info.param)};
}

std::vector<backend> get_all_backends() {
  static const std::vector<backend> selected = select_backends();
  return selected;
}

std::vector<backend> get_sql_backends() {
  auto selected = get_all_backends();
  std::erase(selected, backend::dynamodb);
  return selected;
}

std::vector<backend> get_sql_servers() {
  auto selected = get_sql_backends();
  std::erase(selected, backend::sqlite);
  return selected;
}

std::string add_url_parameters(std::string_view url, std::string_view parameters) {
  if (parameters.empty()) return std::string{url};
  return fmt::format("{}{}{}", url, url.contains('?') ? '&' : '?', parameters);
}

temporary_database::temporary_database(backend kind) {
  if (kind == backend::sqlite) {
    url_ = "sqlite:" + (directory_.emplace().path() / "test.db").string();
  } else if (kind == backend::dynamodb) {
    queue_table_ = make_unique_name("queues");
    url_ = add_url_parameters(get_server_variable("TRESTLE_DYNAMODB_URL"),
                              "queue_table=" + queue_table_);
  } else {
    server_url_ =
        get_server_variable(kind == backend::mariadb ? "TRESTLE_MARIADB_URL" : "TRESTLE_MYSQL_URL");
    schema_ = make_unique_name("test");
    open_sql(server_url_)->write_one({}, "CREATE DATABASE " + schema_, {});
    const std::size_t query_offset = std::min(server_url_.find('?'), server_url_.size());
    url_ = server_url_.substr(0, server_url_.rfind('/', query_offset) + 1) + schema_ +
           server_url_.substr(query_offset);
  }
}

temporary_database::~temporary_database() {
  if (!queue_table_.empty()) {
    EXPECT_NO_THROW(detail::drop_table(
        detail::open_table(open(url_).get_backend(), queue_table_, layout::native, {})));
  }
  if (schema_.empty()) return;
  EXPECT_NO_THROW(open_sql(server_url_)->write_one({}, "DROP DATABASE " + schema_, {}));
}

const temporary_database& get_shared_database(backend kind) {
  return shared_environment->by_backend.try_emplace(kind, kind).first->second;
}

}  // namespace trestle::testing
