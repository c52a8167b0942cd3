#include "stored/dump.hpp"

#include <fmt/format.h>

#include <fstream>
#include <tuple>
#include <vector>

#include "core/url.hpp"
#include "json/document.hpp"
#include "stored/contents.hpp"
#include "support/process.hpp"
#include "support/sql.hpp"

namespace trestle::testing::stored {
namespace {

using string_list = std::vector<std::string>;

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (auto index = text.find(from); index != std::string::npos;
       index = text.find(from, index + to.size()))
    text.replace(index, from.size(), to);
  return text;
}

string_list read_column(sql::database& server, const std::string& statement, int column = 0) {
  string_list values;
  server.read_latest({}, [&](sql::session& session) {
    session.query(statement, {}, [&](const sql::row& row) {
      values.emplace_back(row.bytes(column));
      return true;
    });
  });
  return values;
}

string_list dump_sql(sql::database& server) {
  string_list statements;
  for (const std::string& table : read_column(server, "SHOW TABLES")) {
    statements.push_back(
        replace_all(read_column(server, "SHOW CREATE TABLE " + table, 1).at(0), "\n", ""));
    const std::string columns = fmt::format(
        " FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = '{}'"
        " AND extra NOT LIKE '%GENERATED' ORDER BY ordinal_position",
        table);
    const string_list names = read_column(server, "SELECT CONCAT('`', column_name, '`')" + columns);
    const string_list types = read_column(server, "SELECT data_type" + columns);
    string_list literals;
    for (std::size_t index = 0; index < names.size(); ++index) {
      literals.push_back(fmt::format("IFNULL({}, 'NULL')",
                                     types[index].ends_with("int")
                                         ? names[index]
                                         : "CONCAT('x''', HEX(" + names[index] + "), '''')"));
    }
    const std::string select =
        fmt::format("SELECT CONCAT_WS(', ', {}) FROM {}", fmt::join(literals, ", "), table);
    for (const std::string& row : read_column(server, select)) {
      statements.push_back(
          fmt::format("INSERT INTO {} ({}) VALUES ({})", table, fmt::join(names, ", "), row));
    }
  }
  for (std::string& statement : statements) statement += ';';
  return statements;
}

std::string make_create_request(json::value table) {
  std::string request = fmt::format(
      R"({{"TableName":{},"BillingMode":"PAY_PER_REQUEST","KeySchema":{},"AttributeDefinitions":{})",
      table["TableName"].text(), table["KeySchema"].text(), table["AttributeDefinitions"].text());
  for (const char* group : {"LocalSecondaryIndexes", "GlobalSecondaryIndexes"}) {
    const auto described = table.find(group);
    if (!described) continue;
    string_list indexes;
    for (const json::value index : described->elements()) {
      indexes.push_back(fmt::format(R"({{"IndexName":{},"KeySchema":{},"Projection":{}}})",
                                    index["IndexName"].text(), index["KeySchema"].text(),
                                    index["Projection"].text()));
    }
    request += fmt::format(R"(,"{}":[{}])", group, fmt::join(indexes, ","));
  }
  return request + "}";
}

/// `table` must fit one page.
void dump_items(const database& db, const std::string& table, string_list& requests) {
  const std::string request_prefix = fmt::format(R"({{"TableName":"{}")", table);
  const json::document described{db.request("DescribeTable", request_prefix + "}")};
  requests.push_back("CreateTable " + make_create_request(described.root()["Table"]));
  const json::document page{db.request("Scan", request_prefix + R"(,"ConsistentRead":true})")};
  for (const json::value item : page.root()["Items"].elements())
    requests.push_back(fmt::format(R"(PutItem {},"Item":{}}})", request_prefix, item.text()));
}

void send_item_request(const database& db, std::string_view line) {
  const std::string_view operation = line.substr(0, line.find(' '));
  const std::string_view body = line.substr(operation.size());
  std::ignore = db.request(operation, body);
  if (operation != "CreateTable") return;
  const std::string request_prefix =
      R"({"TableName":)" + json::document{body}.root()["TableName"].text() + "}";
  EXPECT_TRUE(wait_until([&] {
    return json::document{db.request("DescribeTable", request_prefix)}
               .root()["Table"]["TableStatus"]
               .string() == "ACTIVE";
  }));
}

std::string get_queue_table(const std::string& location) {
  return url{location}.take_parameter("queue_table").value();
}

}  // namespace

database_snapshot::database_snapshot(backend kind)
    : kind_{kind},
      database_{kind},
      prefix_{kind == backend::dynamodb ? make_unique_name("club") : "club_"} {}

database_snapshot::~database_snapshot() {
  if (kind_ != backend::dynamodb) return;
  for (const char* name : {"native", "java"})
    EXPECT_NO_THROW(open(url()).table<sale>(prefix_ + name).drop());
}

std::filesystem::path database_snapshot::get_dump_path(
    const std::filesystem::path& directory) const {
  if (kind_ == backend::sqlite) return directory / "embedded.sqlite";
  return directory /
         fmt::format("{}.{}", get_backend_name(kind_), kind_ == backend::dynamodb ? "txt" : "sql");
}

void database_snapshot::save(const std::filesystem::path& directory) const {
  if (kind_ == backend::sqlite) {
    std::filesystem::copy_file(trestle::url{url()}.path, get_dump_path(directory),
                               std::filesystem::copy_options::overwrite_existing);
    return;
  }
  string_list dump_lines;
  if (kind_ == backend::dynamodb) {
    const std::string queues = get_queue_table(url());
    for (const std::string& table : {prefix_ + "native", prefix_ + "java", queues})
      dump_items(open(url()), table, dump_lines);
    for (std::string& line : dump_lines)
      line = replace_all(replace_all(line, prefix_, "{prefix}"), queues, "{queues}");
  } else {
    dump_lines = dump_sql(*open_sql(url()));
  }
  std::ofstream{get_dump_path(directory)} << fmt::format("{}\n", fmt::join(dump_lines, "\n"));
}

void database_snapshot::load(const std::filesystem::path& directory) const {
  if (kind_ == backend::sqlite) {
    std::filesystem::copy_file(get_dump_path(directory), trestle::url{url()}.path);
    return;
  }
  std::ifstream file{get_dump_path(directory)};
  ASSERT_TRUE(file) << get_dump_path(directory);
  if (kind_ == backend::dynamodb) {
    const database db = open(url());
    for (std::string line; std::getline(file, line);) {
      send_item_request(db, replace_all(replace_all(line, "{prefix}", prefix_), "{queues}",
                                        get_queue_table(url())));
    }
  } else {
    const auto server = open_sql(url());
    for (std::string line; std::getline(file, line);)
      server->write_one({}, line.substr(0, line.rfind(';')), {});
  }
}

}  // namespace trestle::testing::stored
