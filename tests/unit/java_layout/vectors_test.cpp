#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

#include "records/reading/cursor.hpp"
#include "support/fails.hpp"
#include "support/scripted_service.hpp"
#include "trestle/json.hpp"
#include "trestle/table.hpp"
#include "unit/java_layout/entities.hpp"

namespace trestle::testing::java {
namespace {

std::vector<std::string> read_lines(const std::string& name) {
  const char* directory = std::getenv("TRESTLE_JAVA_VECTORS");
  const std::string path =
      (directory != nullptr ? directory : TRESTLE_TEST_DIR "/vectors") + ('/' + name);
  std::ifstream file{path};
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) {
    if (line.contains('{')) lines.push_back(line);
  }
  if (lines.empty()) throw std::runtime_error{"no vectors in " + path};
  return lines;
}

template <class T>
struct with_value {
  T value;
};
template <class T>
constexpr auto describe(tag<with_value<T>> /*type*/) {
  return schema{field<&with_value<T>::value>("value")};
}

/// Calls `visit` with the value in a line of items.jsonl or readback.jsonl.
template <class Visitor>
void visit_value(const std::string& line, Visitor visit) {
  const json::document parsed{line};
  const auto as = [&]<class T>(std::string_view name, tag<T> /*type*/) {
    if (parsed.root()["entity"].string() != name) return false;
    visit(from_json<with_value<T>>(line).value);
    return true;
  };
  ASSERT_TRUE(as("Account", tag<account>{}) || as("Cat", tag<cat>{}) ||
              as("CatGsi", tag<cat_gsi>{}) || as("Order", tag<order>{}) ||
              as("Reading", tag<reading>{}) || as("Event", tag<activity>{}) ||
              as("Text", tag<text>{}) || as("Bag", tag<bag>{}) || as("Scalars", tag<scalars>{}) ||
              as("Doc", tag<doc>{}));
}

template <class T>
detail::table_ptr open_erased_table() {
  return detail::open_table(make_scripted_database({}).get_backend(), "project", layout::java,
                            detail::entities_of<T>());
}

TEST(java_layout, every_value_encodes_to_the_item_that_java_sent) {
  std::string sent;
  const database db = make_scripted_database([&](const ports::item_request& request) {
    sent = json::document{request.body}.root()["Item"].text();
    return ports::item_reply{.body = "{}"};
  });
  for (const std::string& line : read_lines("items.jsonl")) {
    SCOPED_TRACE(line);
    visit_value(line,
                [&]<class T>(const T& value) { db.table<T>("project", layout::java).put(value); });
    EXPECT_EQ(canonicalize_json(sent),
              canonicalize_json(json::document{line}.root()["item"].text()));
  }
}

TEST(java_layout, every_item_decodes_to_the_value_that_java_read) {
  for (const std::string& line : read_lines("readback.jsonl")) {
    SCOPED_TRACE(line);
    visit_value(line, [&]<class T>(const T& expected) {
      // Not through get(), to which an item whose TTL has passed is absent.
      T decoded;
      open_erased_table<T>()->entities.front().decode_into(json::document{line}.root()["item"],
                                                           &decoded);
      EXPECT_TRUE(decoded == expected) << to_json(decoded);
    });
  }
}

detail::index_id parse_index_name(std::string_view name) {
  if (name == "primary") return {};
  return {name.starts_with("gsi") ? detail::index_kind::global : detail::index_kind::local,
          name.back() - '0'};
}

/// The query for the partition that `record` is in.
records::read_plan make_partition_query(const detail::table_ptr& table, detail::index_id index,
                                        const void* record) {
  const records::entity& type = table->entities.front();
  detail::selection criteria{.entities = {0}, .index = index, .any_order = true};
  for (const std::size_t field : type.get_key(index).partition_source.partition) {
    const codec::typed_value part = codec::get_field_value(type.get_field(field), record);
    criteria.key.push_back({&part.type, {table, part.data}});
  }
  return {{}, table, criteria, records::read_plan::purpose::rows};
}

void expect_resumes(const records::read_plan& plan, json::value vector) {
  const auto shard = vector.find("shard");
  const auto stream = static_cast<std::size_t>(shard ? shard->integer() : 0);
  const records::resume_position resume_point =
      records::decode_cursor(plan, vector["cursor"].string());
  const json::value key = vector["lastEvaluatedKey"];
  if (key.type() == json::value::kind::null) {
    EXPECT_TRUE(resume_point.open_streams.empty());
    EXPECT_EQ(resume_point.next_stream, stream);
  } else if (const std::string sort = plan.get_position(key).front();
             sort < plan.get_range().low || sort > plan.get_range().high) {
    // Java stopped at a record of another type.
    EXPECT_TRUE(resume_point.open_streams.empty());
    EXPECT_EQ(resume_point.next_stream, stream + (sort < plan.get_range().low ? 0 : 1));
  } else {
    ASSERT_EQ(resume_point.open_streams.size(), 1);
    const json::document request{plan.make_request(resume_point.open_streams[0].stream,
                                                   resume_point.open_streams[0].position, {})
                                     .end_object()
                                     .get_text()};
    EXPECT_EQ(canonicalize_json(request.root()["ExclusiveStartKey"].text()),
              canonicalize_json(key.text()));
    EXPECT_EQ(resume_point.next_stream, stream + 1);
  }
}

TEST(java_layout, every_cursor_resumes_where_java_would) {
  const std::vector<std::string> items = read_lines("items.jsonl");
  for (const std::string& line : read_lines("cursors.jsonl")) {
    SCOPED_TRACE(line);
    const json::document parsed{line};
    const json::value vector = parsed.root();
    const detail::index_id index = parse_index_name(vector["index"].string());
    const std::string attribute =
        records::table_layout{layout::java, "project"}.get_partition_attribute(index);
    const json::value key = vector["lastEvaluatedKey"];
    const auto in_its_partition = [&](const std::string& item_line) {
      const json::document item{item_line};
      return item.root()["entity"].string() == vector["entity"].string() &&
             (key.type() == json::value::kind::null ||
              item.root()["item"][attribute].text() == key[attribute].text());
    };
    const auto found = std::ranges::find_if(items, in_its_partition);
    ASSERT_NE(found, items.end());
    visit_value(*found, [&]<class T>(const T& value) {
      expect_resumes(make_partition_query(open_erased_table<T>(), index, &value), vector);
    });
  }
}

TEST(java_layout, a_java_cursor_from_another_partition_is_refused) {
  const auto accounts = make_scripted_database({}).table<account>("project", layout::java);
  EXPECT_FAILS(accounts.query<account>("1").page(1, R"({"sk":"account","pk":"\"2\""})"),
               invalid_argument, "another query or partition");
  EXPECT_FAILS(accounts.query<account>("1").page(1, R"({"sk":)"), invalid_argument, "malformed");
}

TEST(java_layout, the_table_is_created_as_java_creates_it) {
  const database real = open("sqlite::memory:");
  std::map<std::string, std::string, std::less<>> sent;
  const database db = make_scripted_database([&](const ports::item_request& request) {
    sent[std::string{request.operation}] = canonicalize_json(request.body);
    return real.get_backend()->items->call(request);
  });
  db.table<order>("project", layout::java).create_if_missing();
  EXPECT_EQ(sent["CreateTable"], canonicalize_json(read_lines("create_table.json").front()));
  EXPECT_EQ(sent["UpdateTimeToLive"], canonicalize_json(read_lines("update_ttl.json").front()));

  db.table<order>("old", layout::java_prefixed).create_if_missing();
  EXPECT_NE(sent["CreateTable"].find(R"(TableName:"oldprimary")"), std::string::npos);
  EXPECT_NE(sent["CreateTable"].find(R"(IndexName:"oldgsi1")"), std::string::npos);
}

}  // namespace
}  // namespace trestle::testing::java
