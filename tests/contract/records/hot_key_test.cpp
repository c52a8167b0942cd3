// Many threads or processes that read, modify and write one record.
#include <atomic>
#include <functional>
#include <latch>
#include <thread>
#include <vector>

#include "contract/records/fixture.hpp"
#include "support/process.hpp"
#include "support/test_thread.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;

struct counter {
  std::string id;
  std::int64_t plain = 0;
  std::int64_t indexed = 0;
  double real = 0;
  std::int64_t revision = 0;

  [[nodiscard]] std::int64_t get_total() const {
    return plain + indexed + static_cast<std::int64_t>(real);
  }
};
constexpr auto describe(tag<counter> /*type*/) {
  return schema{field<&counter::id>("id"),
                field<&counter::plain>("plain"),
                field<&counter::indexed>("indexed"),
                field<&counter::real>("real"),
                field<&counter::revision>("revision"),
                primary("counter", partition<&counter::id>),
                gsi<1>("counterByValue", partition<&counter::id>, range<&counter::indexed>),
                version<&counter::revision>};
}

constexpr int increment_kind_count = 4;

/// Adds one to the total of the counter "hot", by one of the calls that must read it first.
void increment_counter(const database& db, const std::string& table_name, int kind) {
  const auto counters = db.table<counter>(table_name);
  const key<counter> id{"hot"};
  if (kind == 0) {
    EXPECT_TRUE(counters.modify(id, [](counter& record) { ++record.plain; }));
  } else if (kind == 1) {
    EXPECT_TRUE(counters.update(id, returning::nothing, field<&counter::real>.increment(1)));
  } else if (kind == 2) {
    const counter result = counters.update(id, field<&counter::indexed>.increment(1)).value();
    EXPECT_EQ(result.revision, result.get_total() + 1);
  } else {
    transaction tx;
    counters.update(tx, id, field<&counter::plain>.increment(1));
    EXPECT_TRUE(db.commit(tx));
  }
}

void expect_counter_total(const table<counter>& counters, std::int64_t expected) {
  const counter result = counters.get(key<counter>{"hot"}, consistent).value();
  EXPECT_EQ(result.get_total(), expected);
  EXPECT_EQ(result.revision, expected + 1);
  EXPECT_EQ(counters.query<counter>(gsi<1>, "hot", result.indexed).count(), 1);
}

TEST_P(records, threads_on_one_key_queue_and_pass_the_item_on) {
  constexpr int thread_count = 64;
  constexpr int write_count = 2 * thread_count;
  ASSERT_TRUE(open_as<counter>().insert(counter{"hot"}));
  for (int kind = 0; kind < increment_kind_count; ++kind) {
    std::latch start{thread_count};
    const int initial_request_count = *request_count;
    run_on_threads(thread_count, [&](int /*thread*/) {
      start.arrive_and_wait();
      increment_counter(db, shop.name(), kind);
      increment_counter(db, shop.name(), kind);
    });
    // One thread makes a read and a write for each; conflicts would add further writes.
    EXPECT_LT(*request_count - initial_request_count, 2 * write_count) << kind;
  }
  expect_counter_total(open_as<counter>(), std::int64_t{increment_kind_count} * write_count);
}

TEST_P(records, modify_callbacks_may_write_each_others_records) {
  const auto counters = open_as<counter>();
  counters.put_many(std::vector{counter{"0"}, counter{"1"}});
  std::latch both_in_callback{2};
  run_on_threads(2, [&](int thread) {
    bool is_first_run = true;
    EXPECT_TRUE(counters.modify(key<counter>{std::to_string(thread)}, [&](counter& record) {
      ++record.plain;
      if (!std::exchange(is_first_run, false)) return;
      both_in_callback.arrive_and_wait();
      for (const char* id : {"0", "1"}) {
        EXPECT_TRUE(counters.update(key<counter>{id}, field<&counter::real>.increment(1)));
      }
    }));
  });
  EXPECT_EQ(counters.get(key<counter>{"0"}, consistent)->get_total(), 3);
  EXPECT_EQ(counters.get(key<counter>{"1"}, consistent)->get_total(), 3);
}

TEST_P(records, modify_callback_may_wait_for_another_thread_that_writes_its_record) {
  const auto counters = open_as<counter>();
  ASSERT_TRUE(counters.insert(counter{"hot"}));
  EXPECT_TRUE(counters.modify(key<counter>{"hot"}, [&](counter& record) {
    if (record.plain++ == 0) test_thread{[&] { increment_counter(db, shop.name(), 0); }}.join();
  }));
  expect_counter_total(counters, 2);
}

TEST_P(records, transactions_may_name_hot_keys_in_any_order) {
  const auto counters = open_as<counter>();
  counters.put_many(std::vector{counter{"0"}, counter{"1"}});
  run_on_threads(32, [&](int thread) {
    transaction tx;
    for (const int id : {thread % 2, 1 - thread % 2}) {
      counters.update(tx, key<counter>{std::to_string(id)}, field<&counter::real>.increment(1));
    }
    EXPECT_TRUE(db.commit(tx));
  });
  EXPECT_THAT(column(counters.scan<counter>().consistent(), &counter::real), ElementsAre(32, 32));
}

/// The same fixture on the backends that can lock a row.
class locked_records : public records {
 protected:
  locked_records() { EXPECT_TRUE(open_as<counter>().insert(counter{"hot"})); }

  /// A database whose every request is followed by a conflicting write, up to `max_conflict_count`.
  [[nodiscard]] database open_with_conflicts(int max_conflict_count) {
    const auto write_conflict = [this, max_conflict_count](const event& request) {
      const bool is_applied_transaction =
          request.operation == "TransactWriteItems" && request.failure.empty();
      if (is_applied_transaction || conflict_count == max_conflict_count) return;
      ++conflict_count;
      // In total, this adds one.
      EXPECT_TRUE(open_as<counter>().update(
          key<counter>{"hot"}, field<&counter::plain>.increment(-1),
          field<&counter::indexed>.increment(1), field<&counter::real>.increment(1)));
    };
    return open(url, {.observer = write_conflict});
  }

  std::atomic<int> conflict_count = 0;
};

TEST_P(locked_records, write_that_loses_every_race_succeeds_under_the_row_lock) {
  const database losing = open_with_conflicts(1000);
  for (int kind = 0; kind < increment_kind_count; ++kind) {
    increment_counter(losing, shop.name(), kind);
  }
  EXPECT_GE(conflict_count, 3 * increment_kind_count);
  expect_counter_total(open_as<counter>(), increment_kind_count + conflict_count);
}

TEST_P(locked_records, callback_under_the_row_lock_runs_on_its_thread_and_may_write) {
  const database losing = open_with_conflicts(3);
  int run_count = 0;
  const auto edit = [&, caller = std::this_thread::get_id()](counter& record) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    ++record.plain;
    // The third run is under the row lock, for which this write waits.
    if (++run_count == 3) increment_counter(losing, shop.name(), 1);
  };
  EXPECT_TRUE(losing.table<counter>(shop.name()).modify(key<counter>{"hot"}, edit));
  EXPECT_GT(run_count, 3);
  expect_counter_total(open_as<counter>(), 5);
}

TEST_P(locked_records, callback_under_the_row_lock_may_refuse_or_throw) {
  const auto counters = open_with_conflicts(1000).table<counter>(shop.name());
  const key<counter> id{"hot"};
  int run_count = 0;
  EXPECT_EQ(counters.modify(id, [&](counter& /*record*/) { return ++run_count < 3; }).reason,
            refusal::condition_failed);
  const auto throw_on_third_run = [&](counter& /*record*/) {
    if (++run_count == 6) throw std::range_error{"injected"};
  };
  EXPECT_THROW(std::ignore = counters.modify(id, throw_on_third_run), std::range_error);
  expect_counter_total(open_as<counter>(), conflict_count);
}

constexpr int writes_per_thread = 15;

const child_program incrementer{"incrementer", [](const arguments& given) {
                                  const database db = open(given[0]);
                                  run_on_threads(increment_kind_count, [&](int kind) {
                                    for (int write = 0; write < writes_per_thread; ++write) {
                                      increment_counter(db, given[1], kind);
                                    }
                                  });
                                }};

TEST_P(locked_records, processes_on_one_key_see_no_contention) {
  constexpr int process_count = 6;
  std::vector<process> children;
  children.reserve(process_count);
  while (children.size() < process_count) children.push_back(incrementer.start({url, shop.name()}));
  for (process& child : children) EXPECT_EQ(child.wait(), 0);
  expect_counter_total(open_as<counter>(),
                       std::int64_t{process_count} * increment_kind_count * writes_per_thread);
}

INSTANTIATE_TEST_SUITE_P(backends, locked_records, ::testing::ValuesIn(get_sql_backends()),
                         get_backend_suffix);

}  // namespace
}  // namespace trestle::testing
