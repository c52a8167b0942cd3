#include <gmock/gmock.h>

#include <map>
#include <stop_token>
#include <string>

#include "ports/backend.hpp"
#include "protocol/requests.hpp"
#include "protocol/table_admin.hpp"
#include "records/admin/table_access.hpp"
#include "support/backends.hpp"
#include "support/fails.hpp"
#include "support/scripted_service.hpp"
#include "trestle/table.hpp"
#include "trestle/untyped_table.hpp"

// Table creation under stale metadata and crashes, with a real backend behind the injected faults.
namespace trestle::testing {
namespace {

using protocol::error_code;

struct note {
  int id = 0;
  std::string author = {};
};
constexpr auto describe(tag<note> /*type*/) {
  return schema{field<&note::id>("id"), field<&note::author>("author"),
                primary("note", partition<&note::id>),
                gsi<1>("byAuthor", partition<&note::author>)};
}

class table_setup : public ::testing::TestWithParam<backend> {
 public:
  ~table_setup() override { items.drop(); }

 protected:
  [[nodiscard]] ports::item_reply forward_request(const ports::item_request& request) const {
    return db.get_backend()->items->call(request);
  }

  /// A database on which `operation`, a string literal, throws `code`.
  [[nodiscard]] database open_failing_database(std::string_view operation, errc code) const {
    return make_scripted_database([=, this](const ports::item_request& request) {
      if (request.operation == operation) throw error{code, "injected"};
      return forward_request(request);
    });
  }

  void crash_before_enabling_ttl() const {
    EXPECT_FAILS(open_failing_database("UpdateTimeToLive", errc::storage)
                     .table<note>(name)
                     .create_if_missing(),
                 storage, "injected");
  }

  [[nodiscard]] std::string get_ttl_attribute() const {
    return items.describe().value_or(table_description{}).schema.ttl_attribute;
  }

  database db = open(get_shared_database(GetParam()).url());
  std::string name = make_unique_name("setup");
  untyped_table items{db, name, item_format::plain_json};
};

TEST_P(table_setup, creation_outlasts_stale_not_found_responses) {
  // More than the refusals that end a change.
  std::map<std::string_view, int> stale_counts{
      {"DescribeTable", 8}, {"DescribeTimeToLive", 1}, {"UpdateTimeToLive", 1}};
  const database lagging = make_scripted_database([&](const ports::item_request& request) {
    const auto found = stale_counts.find(request.operation);
    if (found == stale_counts.end() || found->second-- <= 0) return forward_request(request);
    return protocol::make_error_reply(error_code::resource_not_found, "injected");
  });
  lagging.table<note>(name).create_if_missing();
  EXPECT_EQ(get_ttl_attribute(), "ttlInEpochSec");
}

TEST_P(table_setup, drop_deletes_a_table_that_describe_does_not_show_yet) {
  db.table<note>(name).create_if_missing();
  make_scripted_database([&](const ports::item_request& request) {
    if (request.operation != "DescribeTable") return forward_request(request);
    return protocol::make_error_reply(error_code::resource_not_found, "injected");
  })
      .table<note>(name)
      .drop();
  EXPECT_FALSE(items.describe());
}

TEST_P(table_setup, the_next_call_enables_the_ttl_that_a_crash_left_disabled) {
  crash_before_enabling_ttl();
  const auto notes = db.table<note>(name);
  transaction writes{"token"};
  notes.put(writes, note{1, "ada"});
  ASSERT_TRUE(db.commit(writes));
  ASSERT_EQ(get_ttl_attribute(), "");
  notes.create_if_missing();
  EXPECT_EQ(get_ttl_attribute(), "ttlInEpochSec");
}

TEST_P(table_setup, a_ttl_that_no_type_needs_is_never_enabled_over_expiring_items) {
  crash_before_enabling_ttl();
  items.put(R"({"pk":"a","sk":"kept","ttlInEpochSec":1700000000})");
  int notice_count = 0;
  const auto count_notices = [&](const event& observed) {
    if (observed.message.contains("could delete items")) ++notice_count;
  };
  open(get_shared_database(GetParam()).url(), {.observer = count_notices})
      .table<note>(name)
      .create_if_missing();
  EXPECT_EQ(get_ttl_attribute(), "");
  EXPECT_EQ(notice_count, 1);
}

TEST_P(table_setup, an_existing_table_needs_no_ttl_permission_unless_a_type_expires) {
  db.table<note>(name).create_if_missing();
  EXPECT_NO_THROW(open_failing_database("DescribeTimeToLive", errc::access_denied)
                      .table<note>(name)
                      .create_if_missing());
}

TEST_P(table_setup, a_stop_request_ends_the_wait_for_a_table) {
  const std::stop_source stop;
  const database lagging = make_scripted_database([&](const ports::item_request& request) {
    if (request.operation == "CreateTable") stop.request_stop();
    return protocol::make_error_reply(
        stop.stop_requested() ? error_code::resource_in_use : error_code::resource_not_found, "");
  });
  protocol::table_admin admin{{.stop = stop.get_token()},
                              records::make_table_client(lagging.get_backend(), name)};
  EXPECT_FAILS(admin.create_if_missing({.keys = {{{"id"}}}}), unavailable, name, "stopped");
}

INSTANTIATE_TEST_SUITE_P(backends, table_setup, ::testing::ValuesIn(get_all_backends()),
                         get_backend_suffix);

}  // namespace
}  // namespace trestle::testing
