#include "trestle/untyped_table.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <sstream>
#include <string>
#include <vector>

#include "support/backends.hpp"
#include "support/fails.hpp"
#include "support/scripted_service.hpp"

namespace trestle::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;
using ::testing::UnorderedElementsAre;
using ::testing::UnorderedElementsAreArray;

const table_schema reading_schema{
    .keys = {{{"sensor"}}, {{"time", scalar_type::number}}},
    .indexes = {{.name = "by_label", .is_global = false, .keys = {{{"sensor"}}, {{"label"}}}},
                {.name = "by_site",
                 .keys = {{{"site"}}},
                 .projection = projection_type::keys_only}},
    .ttl_attribute = "until"};

std::string make_reading(std::string_view sensor, int time, std::string_view members = {}) {
  return fmt::format(R"({{"sensor":"{}","time":{}{}}})", sensor, time, members);
}

std::string canonicalize(const std::optional<std::string>& json) {
  return canonicalize_json(json.value_or("null"));
}

std::vector<std::string> scan_items(const untyped_table& table, const scan_options& settings = {}) {
  std::vector<std::string> all_items;
  table.scan(
      [&](std::span<const std::string> items) {
        for (const std::string& item : items) all_items.push_back(canonicalize(item));
        return true;
      },
      settings);
  return all_items;
}

class untyped_tables : public ::testing::TestWithParam<backend> {
 public:
  untyped_tables() { readings.create_if_missing(reading_schema); }
  ~untyped_tables() override {
    readings.drop();
    other.drop();
  }

 protected:
  /// The attribute `time` of each selected item.
  [[nodiscard]] std::vector<int> query_times(const item_query& selection) const {
    std::vector<int> times;
    readings.query(selection, [&](std::span<const std::string> items) {
      for (const std::string& item : items) {
        times.push_back(std::stoi(item.substr(item.find(R"("time":)") + 7)));
      }
      return true;
    });
    return times;
  }

  database db = open(get_shared_database(GetParam()).url());
  untyped_table readings{db, make_unique_name("readings"), item_format::plain_json};
  /// Not created.
  untyped_table other{db, make_unique_name("other"), item_format::plain_json};
};

TEST_P(untyped_tables, describe_returns_the_created_schema_until_the_table_is_dropped) {
  const table_description description = readings.describe().value_or(table_description{});
  EXPECT_TRUE(description.is_usable());
  EXPECT_EQ(description.schema, reading_schema);
  EXPECT_THAT(list_tables(db), Contains(readings.get_name()));
  readings.drop();
  EXPECT_FALSE(readings.describe());
  EXPECT_THAT(list_tables(db), Not(Contains(readings.get_name())));
  EXPECT_FAILS(readings.put(make_reading("a", 1)), no_such_table);
  EXPECT_FAILS(readings.make_writer(), no_such_table, readings.get_name());
}

TEST_P(untyped_tables, create_if_missing_adds_indexes_and_ttl_and_refuses_contradictions) {
  table_schema schema{.keys = reading_schema.keys, .provisioned = {5, 6}};
  other.create_if_missing(schema);
  EXPECT_FAILS(other.create_if_missing(reading_schema), unsupported, "local index", "by_label");
  EXPECT_FAILS(other.create_if_missing({.keys = {{{"id"}}}}), unsupported, "not id (S)");

  schema.indexes = {reading_schema.indexes.back()};
  schema.ttl_attribute = "until";
  other.create_if_missing(schema);
  table_schema expected = schema;
  expected.indexes.front().provisioned = schema.provisioned;
  EXPECT_EQ(other.describe().value_or(table_description{}).schema, expected);

  schema.ttl_attribute = "expiry";
  EXPECT_FAILS(other.create_if_missing(schema), unsupported, "until", "expiry");
  schema.indexes.front().projection = projection_type::all;
  EXPECT_FAILS(other.create_if_missing(schema), unsupported, "by_site", "KEYS_ONLY");
  other.drop_index("by_site");
  EXPECT_THAT(other.describe().value_or(table_description{reading_schema}).schema.indexes,
              IsEmpty());
}

TEST_P(untyped_tables, each_format_reads_what_another_wrote) {
  const untyped_table exact{db, readings.get_name()};
  const untyped_table exported{db, readings.get_name(), item_format::dynamodb_export};
  const std::string key = R"({"sensor":{"S":"a"},"time":{"N":"1"}})";
  readings.put(make_reading("a", 1, R"(,"v":[null,true,{"é\n":""}])"));
  const std::string stored = R"({"sensor":{"S":"a"},"time":{"N":"1"},
    "v":{"L":[{"NULL":true},{"BOOL":true},{"M":{"é\n":{"S":""}}}]}})";
  EXPECT_EQ(canonicalize(exact.get(key, consistent)), canonicalize(stored));
  EXPECT_EQ(canonicalize(exported.get(key, consistent)),
            canonicalize(R"({"Item":)" + stored + '}'));
  EXPECT_EQ(canonicalize(readings.get(make_reading("a", 1), consistent)),
            canonicalize(make_reading("a", 1, R"(,"v":[null,true,{"é\n":""}])")));

  exported.put(R"({"Item":{"sensor":{"S":"a"},"time":{"N":"1"},
    "b":{"B":"AP8="},"ns":{"NS":["1.5"]},"ss":{"SS":["x"]}}})");
  EXPECT_EQ(canonicalize(readings.get(make_reading("a", 1), consistent)),
            canonicalize(make_reading("a", 1, R"(,"b":"AP8=","ns":[1.5],"ss":["x"])")));

  const std::string digits = R"(,"n":1234567890123456789012345678.9012345678)";
  readings.put(make_reading("a", 1, digits));
  EXPECT_THAT(readings.get(make_reading("a", 1), consistent).value_or(""),
              ::testing::HasSubstr(digits.substr(1)));

  exact.erase(key);
  exact.erase(key);
  EXPECT_FALSE(exact.get(key, consistent));
  EXPECT_FAILS(readings.put("[1]"), invalid_data, "JSON object");
  EXPECT_FAILS(readings.put(R"({"sensor":"a"})"), invalid_argument);
}

TEST_P(untyped_tables, query_selects_by_key_and_index) {
  for (const int time : {10, 2, 1}) {
    readings.put(make_reading("a", time, fmt::format(R"(,"label":"x{}")", time)));
  }
  readings.put(make_reading("b", 7, R"(,"site":"oslo")"));
  EXPECT_THAT(query_times({.partition = {"a"}}), ElementsAre(1, 2, 10));
  EXPECT_THAT(query_times({.partition = {"a"}, .from = "2"}), ElementsAre(2, 10));
  EXPECT_THAT(query_times({.partition = {"a"}, .to = "2"}), ElementsAre(1, 2));
  EXPECT_THAT(query_times({.partition = {"a"}, .descending = true, .limit = 2}),
              ElementsAre(10, 2));
  EXPECT_THAT(query_times({.index = "by_label", .partition = {"a"}, .prefix = "x1"}),
              ElementsAre(1, 10));
  EXPECT_THAT(query_times({.index = "by_site", .partition = {"oslo"}}), ElementsAre(7));
  EXPECT_THAT(query_times({.from = "2", .to = "9"}), UnorderedElementsAre(2, 7));
  EXPECT_THAT(query_times({.from = "2", .limit = 2}), SizeIs(2));
  EXPECT_THAT(query_times({.limit = 0}), IsEmpty());

  EXPECT_FAILS(query_times({.index = "absent"}), no_such_table, "by_label, by_site");
  EXPECT_FAILS(query_times({.partition = {"a", "b"}}), invalid_argument, "2 values");
  EXPECT_FAILS(query_times({.index = "by_site", .from = "a"}), invalid_argument, "sort key");
  EXPECT_FAILS(query_times({.prefix = "1", .to = "2"}), invalid_argument, "prefix");
  EXPECT_FAILS(query_times({.descending = true}), invalid_argument, "partition");
}

TEST_P(untyped_tables, a_writer_applies_the_last_write_of_each_key_and_survives_invalid_input) {
  item_writer writer = readings.make_writer();
  writer.put(R"({"sensor":"a","time":1.0,"v":"old"})");
  writer.put(make_reading("a", 1, R"(,"v":"new")"));
  writer.put(make_reading("a", 2));
  writer.erase(make_reading("a", 2));
  EXPECT_FAILS(writer.put(R"({"sensor":"a","time":"3"})"), invalid_data, "time", "type N");
  EXPECT_FAILS(writer.put(make_reading("a", 3, R"(,"site":"")")), invalid_data, "site");
  EXPECT_FAILS(writer.erase(make_reading("a", 1, R"(,"v":1)")), invalid_data, "3 attributes");
  EXPECT_TRUE(readings.is_empty());
  writer.flush();
  EXPECT_EQ(writer.get_written_count(), 4);
  EXPECT_FALSE(readings.is_empty());
  EXPECT_THAT(scan_items(readings),
              ElementsAre(canonicalize(make_reading("a", 1, R"(,"v":"new")"))));
}

TEST_P(untyped_tables, scan_and_copy_cover_every_page) {
  const std::string padding = fmt::format(R"(,"padding":"{}")", std::string(12'000, 'x'));
  std::vector<std::string> keys;
  item_writer writer = readings.make_writer();
  for (int time = 0; time < 130; ++time) {
    const std::string sensor = time < 100 ? "a" : std::to_string(time);
    writer.put(make_reading(sensor, time, padding));
    keys.push_back(canonicalize(make_reading(sensor, time)));
  }
  writer.flush();
  EXPECT_THAT(query_times({.partition = {"a"}}), SizeIs(100));

  other.create_if_missing({.keys = reading_schema.keys});
  std::size_t reported_count = 0;
  EXPECT_EQ(readings.copy_to(other, {.on_progress = [&](auto count) { reported_count = count; }}),
            130);
  EXPECT_EQ(reported_count, 130);
  EXPECT_THAT(scan_items(other, {.attributes = {"time", "sensor"}}),
              UnorderedElementsAreArray(keys));
  EXPECT_EQ(canonicalize(other.get(make_reading("a", 5), consistent)),
            canonicalize(make_reading("a", 5, padding)));

  int page_count = 0;
  readings.scan([&](auto /*items*/) { return ++page_count < 1; });
  EXPECT_EQ(page_count, 1);
}

TEST_P(untyped_tables, copy_refuses_a_target_that_would_merge_items) {
  other.create_if_missing({.keys = {{{"sensor"}}}});
  EXPECT_FAILS(readings.copy_to(other), unsupported, "sensor (S), not sensor (S), time (N)");
  EXPECT_FAILS(readings.copy_to(readings), invalid_argument, "itself");
}

INSTANTIATE_TEST_SUITE_P(backends, untyped_tables, ::testing::ValuesIn(get_all_backends()),
                         get_backend_suffix);

TEST(untyped_table_docs, the_example_prints_the_latest_reading) {
  const trestle::database db = trestle::open("sqlite::memory:");
  std::ostringstream out;

  const trestle::untyped_table readings{db, "readings", trestle::item_format::plain_json};
  readings.create_if_missing(
      {.keys = {.partition = {{"sensor"}}, .sort = {{"time", trestle::scalar_type::number}}}});

  trestle::item_writer writer = readings.make_writer();
  writer.put(R"({"sensor":"attic","time":1,"celsius":18.5})");
  writer.put(R"({"sensor":"attic","time":2,"celsius":19.25})");
  writer.flush();

  readings.query({.partition = {"attic"}, .descending = true, .limit = 1},
                 [&](std::span<const std::string> items) {
                   for (const std::string& item : items) out << item << '\n';
                   return true;
                 });

  EXPECT_EQ(canonicalize(out.str()), canonicalize(make_reading("attic", 2, R"(,"celsius":19.25)")));
}

}  // namespace
}  // namespace trestle::testing
