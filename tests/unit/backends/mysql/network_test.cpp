#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <stop_token>
#include <string>
#include <thread>

#include "core/url.hpp"
#include "ports/backend.hpp"
#include "ports/notifier.hpp"
#include "support/backends.hpp"
#include "support/fails.hpp"
#include "support/process.hpp"
#include "support/sql.hpp"
#include "support/tcp_relay.hpp"
#include "support/test_thread.hpp"
#include "trestle/database.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;

/// Connects through a relay that can drop the server's responses, or reset connections.
class mysql_network : public ::testing::TestWithParam<backend> {
 protected:
  mysql_network() { execute_sql(*admin, "CREATE TABLE counter AS SELECT 0 AS n"); }

  /// The timeouts are so long that only cancellation can end a call.
  [[nodiscard]] std::string get_relayed_url() const {
    return relay.reroute(storage.url()) + "?timeout=1h&connect_timeout=1h";
  }
  [[nodiscard]] std::string read_counter() const {
    return query_text(*admin, "SELECT n FROM counter");
  }
  static constexpr auto increment = [](sql::session& writer) {
    writer.execute("UPDATE counter SET n = n + 1");
  };

  temporary_database storage{GetParam()};
  std::shared_ptr<sql::database> admin = open_sql(storage.url());
  std::atomic<bool> drops_responses = false;
  std::atomic<bool> resets_connections = false;
  std::atomic<int> dropped_count = 0;
  std::atomic<int> request_count = 0;
  tcp_relay relay{*url{storage.url()}.port, [this](sender source, std::string& chunk) {
                    if (source == sender::client) ++request_count;
                    if (source == sender::server && (drops_responses || resets_connections)) {
                      chunk.clear();
                      ++dropped_count;
                    }
                    return !resets_connections;
                  }};
};

TEST_P(mysql_network, a_context_that_does_not_expire_adds_no_request) {
  const auto db = open_sql(get_relayed_url());
  const auto count_requests = [&](const ports::call_context& context) {
    const int initial_count = request_count;
    db->write(context, increment);
    db->write_one(context, "UPDATE counter SET n = n + 1", {});
    db->write_autocommit(context, increment);
    return request_count - initial_count;
  };
  count_requests({});
  const std::stop_source source;
  EXPECT_EQ(count_requests({}), 4);
  EXPECT_EQ(count_requests({.deadline = make_deadline(1h), .stop = source.get_token()}), 4);
}

TEST_P(mysql_network, cancellation_ends_a_handshake_without_a_response) {
  drops_responses = true;
  const auto db = open_sql(get_relayed_url());
  std::stop_source source;
  const test_thread stopper{[&] {
    EXPECT_TRUE(wait_until([&] { return dropped_count > 0; }));
    source.request_stop();
  }};
  EXPECT_FAILS(db->write({.stop = source.get_token()}, increment), unavailable, "cannot connect",
               "stop");
  EXPECT_FAILS(db->write({.deadline = make_deadline(200ms)}, increment), unavailable,
               "cannot connect", "deadline");
}

TEST_P(mysql_network, connect_timeout_ends_a_handshake_without_a_response) {
  drops_responses = true;
  const auto db = open_sql(relay.reroute(storage.url()) + "?timeout=1h&connect_timeout=100ms");
  EXPECT_FAILS(db->write({}, increment), unavailable, "cannot connect");
}

TEST_P(mysql_network, a_deadline_ends_reconnection_and_retries_are_counted) {
  resets_connections = true;
  ports::usage_meter meter;
  EXPECT_FAILS(open_sql(get_relayed_url())
                   ->write({.deadline = make_deadline(1s), .meter = &meter}, increment),
               unavailable, "cannot connect");
  EXPECT_GT(meter.retry_count, 0);
}

TEST_P(mysql_network, an_abandoned_request_has_an_unknown_outcome_only_if_it_commits) {
  const auto db = open_sql(get_relayed_url());
  const auto lose_response = [&](bool commits) {
    drops_responses = false;
    dropped_count = 0;
    std::stop_source source;
    const test_thread stopper{[&] {
      EXPECT_TRUE(wait_until([&] { return dropped_count > 0; }));
      source.request_stop();
    }};
    db->write({.stop = source.get_token()}, [&](sql::session& writer) {
      increment(writer);
      drops_responses = true;
      if (!commits) increment(writer);
    });
  };
  EXPECT_FAILS(lose_response(false), unavailable, "stop");
  EXPECT_FAILS(lose_response(true), outcome_unknown, "stop");
  EXPECT_EQ(read_counter(), "1");
}

TEST_P(mysql_network, the_server_releases_the_locks_of_a_silent_transaction) {
  const auto db = open_sql(storage.url("timeout=2s"));
  // The setting differs between the first transactions of a connection and those of a busy one.
  for (const int preceding_count : {0, 20}) {
    for (int count = 0; count < preceding_count; ++count) db->write({}, increment);
    const auto hold_lock = [&](sql::session& writer) {
      increment(writer);
      EXPECT_NO_THROW(admin->write({}, increment));
    };
    EXPECT_FAILS(db->write({}, hold_lock), unavailable);
  }
  EXPECT_EQ(read_counter(), "22");
}

TEST_P(mysql_network, a_lightly_used_connection_keeps_its_long_idle_timeout) {
  const auto db = open_sql(storage.url("timeout=2s"));
  db->write({}, increment);
  EXPECT_EQ(query_text(*db, "SELECT @@wait_timeout"), "300");
}

TEST_P(mysql_network, an_unresponsive_server_blocks_neither_subscribe_nor_close) {
  drops_responses = true;
  const database db = open(get_relayed_url());
  const auto subscription = db.get_backend()->notifier->subscribe("channel", [] {});
  EXPECT_TRUE(wait_until([&] { return dropped_count > 0; }));
}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(mysql_network);
INSTANTIATE_TEST_SUITE_P(servers, mysql_network, ::testing::ValuesIn(get_sql_servers()),
                         get_backend_suffix);

/// Makes KILL QUERY succeed and do nothing.
bool neutralize_kill_query(sender /*source*/, std::string& chunk) {
  if (const auto index = chunk.find("KILL QUERY"); index != std::string::npos) {
    chunk.replace(index, 10, "DO        ");
  }
  return true;
}

TEST(mysql_proxy, a_listener_that_cannot_be_interrupted_polls_and_reports_it_once) {
  const temporary_database storage{backend::mariadb};
  const tcp_relay proxy{*url{storage.url()}.port, neutralize_kill_query};
  std::atomic<int> notice_count = 0;
  const auto observer = [&](const event& notice) {
    EXPECT_TRUE(notice.message.contains("KILL QUERY has no effect")) << notice.message;
    ++notice_count;
  };
  const auto db =
      open(proxy.reroute(storage.url()) + "?poll_interval=70ms", {.observer = observer});
  ports::notifier& notifier = *db.get_backend()->notifier;
  std::atomic<bool> is_called = false;
  const auto subscription = notifier.subscribe("channel", [&] { is_called = true; });
  ASSERT_TRUE(wait_until([&] { return is_called.load(); }));
  EXPECT_EQ(notifier.get_recheck_interval(), 70ms);
  EXPECT_EQ(notice_count, 1);
}

}  // namespace
}  // namespace trestle::testing
