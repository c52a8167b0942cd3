#include <gmock/gmock.h>

#include <atomic>
#include <latch>
#include <ranges>
#include <thread>

#include "contract/throttling/throttled_server.hpp"
#include "protocol/batch_scheduler.hpp"
#include "support/fails.hpp"
#include "trestle/table.hpp"
#include "trestle/untyped_table.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;
using protocol::attempt_result;

struct ticket {
  int id = 0;
  int seat = 0;
  std::int64_t revision = 0;
};
constexpr auto describe(tag<ticket> /*type*/) {
  return schema{field<&ticket::id>("id"), field<&ticket::seat>("seat"),
                field<&ticket::revision>("revision"), primary("ticket", partition<&ticket::id>)};
}

/// It is written by PutItem with a condition.
struct versioned_ticket : ticket {};
constexpr auto describe(tag<versioned_ticket> /*type*/) {
  return schema{field<&ticket::id>("id"), field<&ticket::seat>("seat"),
                field<&ticket::revision>("revision"), primary("ticket", partition<&ticket::id>),
                version<&ticket::revision>};
}

/// It is written by TransactWriteItems.
struct unique_ticket : ticket {};
constexpr auto describe(tag<unique_ticket> /*type*/) {
  return schema{field<&ticket::id>("id"), field<&ticket::seat>("seat"),
                field<&ticket::revision>("revision"), primary("ticket", partition<&ticket::id>),
                unique<&ticket::seat>};
}

template <class Ticket = ticket>
std::vector<Ticket> make_tickets(int count) {
  std::vector<Ticket> tickets(static_cast<std::size_t>(count));
  for (int id = 0; ticket& each : tickets) each.id = each.seat = id++;
  return tickets;
}

std::vector<key<ticket>> make_ticket_keys(int count) {
  std::vector<key<ticket>> keys;
  for (const int id : std::views::iota(0, count)) keys.emplace_back(id);
  return keys;
}

class throttling : public ::testing::Test {
 protected:
  throttling() { stored.create_if_missing(); }

  [[nodiscard]] std::size_t count_tickets() const { return stored.scan<ticket>().count(); }

  database storage = open("sqlite::memory:");
  table<ticket> stored = storage.table<ticket>("tickets");
  throttled_server server{storage};
  database db = server.open_client();
};

TEST_F(throttling, put_many_finishes_at_25_writes_per_second) {
  server.limit_capacity(25);
  db.table<ticket>("tickets").put_many(make_tickets(60));
  EXPECT_EQ(count_tickets(), 60);
}

TEST_F(throttling, batches_with_more_requests_than_senders_finish) {
  const auto tickets = db.table<ticket>("tickets");
  server.limit_capacity(500);
  tickets.put_many(make_tickets(900));
  EXPECT_EQ(count_tickets(), 900);

  server.limit_capacity(500);
  int next_id = 0;
  tickets.get_many(make_ticket_keys(910), [&](const std::optional<ticket>& found) {
    EXPECT_EQ(found ? found->id : -1, next_id < 900 ? next_id : -1);
    ++next_id;
  });
  EXPECT_EQ(next_id, 910);

  server.limit_capacity(500);
  tickets.erase_many(make_ticket_keys(890));
  EXPECT_EQ(count_tickets(), 10);
}

TEST_F(throttling, conditional_writes_are_applied_exactly_once) {
  server.limit_capacity(100);
  db.table<versioned_ticket>("tickets").put_many(make_tickets<versioned_ticket>(100));
  EXPECT_EQ(stored.scan<ticket>().where(field<&ticket::revision> == 1).count(), 100);
}

TEST_F(throttling, transactional_writes_finish) {
  server.limit_capacity(100);
  db.table<unique_ticket>("tickets").put_many(make_tickets<unique_ticket>(50));
  EXPECT_EQ(count_tickets(), 50);
  EXPECT_FALSE(storage.table<unique_ticket>("tickets").insert(unique_ticket{{50, 49}}));
}

TEST_F(throttling, reindex_counts_each_record_once) {
  stored.put_many(make_tickets(50));
  stored.put(ticket{50, 49});
  server.limit_capacity(100);
  const auto progress = db.table<unique_ticket>("tickets").reindex<unique_ticket>();
  EXPECT_EQ(progress.examined, 51);
  EXPECT_EQ(progress.written, 50);
  EXPECT_EQ(progress.not_unique, 1);
}

TEST_F(throttling, typed_and_untyped_copies_finish) {
  stored.put_many(make_tickets(100));
  for (const char* name : {"typed", "untyped"}) storage.table<ticket>(name).create_if_missing();
  server.limit_capacity(100);
  EXPECT_EQ(db.table<ticket>("tickets").copy_to(db.table<ticket>("typed")).written, 100);
  server.limit_capacity(100);
  EXPECT_EQ(untyped_table(db, "typed").copy_to({db, "untyped"}), 100);
  EXPECT_EQ(storage.table<ticket>("untyped").scan<ticket>().count(), 100);
}

TEST_F(throttling, a_stalled_write_reports_exactly_the_unwritten_inputs) {
  const auto tickets = server.open_client({.batch_stall_timeout = 2s}).table<ticket>("tickets");
  server.limit_capacity(1000, 37);
  try {
    tickets.put_many(make_tickets(200));
    FAIL() << "put_many did not throw";
  } catch (const batch_error& exception) {
    EXPECT_EQ(exception.code(), errc::unavailable);
    EXPECT_THAT(exception.what(), ::testing::HasSubstr("processed no item for 2 s"));
    EXPECT_EQ(exception.consumed(), 200);
    EXPECT_EQ(exception.failures().size(), 200 - count_tickets());
    EXPECT_GT(count_tickets(), 0);
    for (const batch_failure& failure : exception.failures()) {
      EXPECT_FALSE(stored.get(key<ticket>{static_cast<int>(failure.position)}));
    }
  }
}

TEST_F(throttling, a_stalled_read_never_reports_a_key_as_absent) {
  stored.put_many(make_tickets(3));
  const auto tickets = server.open_client({.batch_stall_timeout = 200ms}).table<ticket>("tickets");
  server.limit_capacity(1000, 1);
  int result_count = 0;
  EXPECT_FAILS(
      tickets.get_many(make_ticket_keys(3), [&](const auto& /*found*/) { ++result_count; }),
      unavailable, "input 0", "batch_stall_timeout");
  EXPECT_EQ(result_count, 0);
}

TEST_F(throttling, a_stop_request_ends_the_retries_of_a_writer) {
  const std::stop_source stop;
  item_writer writer =
      untyped_table{db, "tickets", item_format::plain_json}.make_writer(stop.get_token());
  writer.put(R"({"pk":"a","sk":"b"})");
  stop.request_stop();
  EXPECT_FAILS(writer.flush(), unavailable, "stopped");
  EXPECT_EQ(writer.get_written_count(), 0);
}

TEST(batch_scheduler, throttling_lowers_the_concurrency_and_success_restores_it) {
  constexpr int max_concurrency = 8;
  runtime threads{{}};
  protocol::batch_scheduler scheduler{threads, {}, "table", {.max_concurrency = max_concurrency}};
  std::latch first_attempts{max_concurrency};
  std::atomic<int> attempt_count = 0;
  std::atomic<int> active_count = 0;
  scheduler.run(max_concurrency, [&](const auto& /*context*/, std::size_t /*task_index*/) {
    const int attempt_index = attempt_count++;
    if (attempt_index >= 2 * max_concurrency) return attempt_result::complete;
    if (attempt_index < max_concurrency) {
      first_attempts.arrive_and_wait();
    } else {
      EXPECT_LE(++active_count, max_concurrency / 2);
      std::this_thread::sleep_for(50ms);  // Lets excess attempts overlap, if any start.
      --active_count;
    }
    return attempt_result::partial;
  });

  scheduler.run(100, [](const auto& /*context*/, std::size_t /*task_index*/) {
    return attempt_result::complete;
  });
  std::latch last_attempts{max_concurrency};
  scheduler.run(max_concurrency, [&](const auto& /*context*/, std::size_t /*task_index*/) {
    last_attempts.arrive_and_wait();
    return attempt_result::complete;
  });
}

}  // namespace
}  // namespace trestle::testing
