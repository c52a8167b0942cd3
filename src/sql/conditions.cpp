#include "sql/conditions.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

namespace trestle::sql {
namespace {

using ports::call_context;
using ports::waiter_state;

parameter encode_state(waiter_state state) { return std::int64_t{std::to_underlying(state)}; }

// Every write locks the waiters of a condition oldest first, which keeps deadlocks rare.
class sql_condition_store final : public ports::condition_store {
 public:
  sql_condition_store(const storage& source, std::string notifier_ddl)
      : database_{source.database},
        table_{source.table_prefix + "waiters"},
        statements_{source.dialect.make_waiter_statements(table_)},
        migrator_{
            source.dialect, source.table_prefix, {"waiters:" + table_, statements_.migrations}},
        notifier_ddl_{std::move(notifier_ddl)} {}

  std::int64_t add_waiter(const call_context& context, std::string_view name,
                          std::int64_t owner) override {
    const std::string insert = fmt::format("INSERT INTO {} (name, owner) VALUES (?, ?)", table_);
    return write_one(context, insert, name, owner).insert_id;
  }

  std::vector<ports::waiter_entry> list_waiters(const call_context& context,
                                                std::string_view name) override {
    std::vector<ports::waiter_entry> waiters;
    if (!migrator_.has_tables(context, *database_)) return waiters;
    const std::string select =
        fmt::format("SELECT id, owner, pulse, state FROM {} WHERE name = ? ORDER BY id", table_);
    database_->read_latest(context, [&](session& reader) {
      waiters.clear();
      reader.query(select, std::array<parameter, 1>{name}, [&](const row& result) {
        waiters.push_back({.number = result.integer(0),
                           .owner = result.integer(1),
                           .heartbeat = result.integer(2),
                           .state = static_cast<waiter_state>(result.integer(3))});
        return true;
      });
    });
    return waiters;
  }

  void signal_one(const call_context& context, std::string_view name) override {
    write(context, [&](session& writer) {
      signal_oldest(writer, name, waiter_state::waiting, 1);
      raise_states(writer, name, waiter_state::pending);
    });
  }

  void signal_all(const call_context& context, std::string_view name) override {
    write(context, [&](session& writer) { raise_states(writer, name, waiter_state::signalled); });
  }

  void consume_signal(const call_context& context, std::string_view name,
                      std::int64_t number) override {
    write_one(context, fmt::format("DELETE FROM {} WHERE name = ? AND id = ?", table_), name,
              number);
  }

  bool withdraw_waiters(const call_context& context, std::string_view name,
                        std::span<const std::int64_t> numbers) override {
    const std::string statement =
        fmt::format("DELETE FROM {} WHERE name = ? AND id = ? AND state <= ?", table_);
    std::int64_t signal_count = 0;
    write(context, [&](session& writer) {
      signal_count = 0;
      const auto delete_waiter = [&](std::int64_t number, waiter_state max_state) {
        const std::array<parameter, 3> values{name, number, encode_state(max_state)};
        return writer.execute(statement, values).rows > 0;
      };
      for (const std::int64_t number : numbers) {
        if (!delete_waiter(number, waiter_state::pending) &&
            delete_waiter(number, waiter_state::signalled)) {
          ++signal_count;
        }
      }
      if (signal_count > 0) signal_oldest(writer, name, waiter_state::pending, signal_count);
    });
    return signal_count > 0;
  }

  void record_heartbeat(const call_context& context, std::string_view name,
                        std::int64_t owner) override {
    write_one(context,
              fmt::format("UPDATE {} SET pulse = pulse + 1 WHERE name = ? AND owner = ?", table_),
              name, owner);
  }

  std::string get_ddl() override { return migrator_.get_script() + notifier_ddl_; }

 private:
  void write(const call_context& context, database::work body) {
    migrator_.migrate(context, *database_);
    database_->write(context, body);
  }

  effect write_one(const call_context& context, std::string_view statement, std::string_view name,
                   std::int64_t number) {
    migrator_.migrate(context, *database_);
    return database_->write_one(context, statement, std::array<parameter, 2>{name, number});
  }

  /// Signals the `count` oldest waiters that have reached `min_state` and are not signalled.
  void signal_oldest(session& writer, std::string_view name, waiter_state min_state,
                     std::int64_t count) const {
    const parameter signalled = encode_state(waiter_state::signalled);
    writer.defer(
        statements_.update_oldest,
        std::array<parameter, 5>{signalled, name, encode_state(min_state), signalled, count});
  }

  void raise_states(session& writer, std::string_view name, waiter_state state) const {
    writer.defer(fmt::format("UPDATE {} SET state = ? WHERE name = ? AND state < ?", table_),
                 std::array<parameter, 3>{encode_state(state), name, encode_state(state)});
  }

  std::shared_ptr<database> database_;
  std::string table_;
  waiter_statements statements_;
  migrator migrator_;
  std::string notifier_ddl_;
};

}  // namespace

std::shared_ptr<ports::condition_store> make_condition_store(const storage& source,
                                                             std::string notifier_ddl) {
  return std::make_shared<sql_condition_store>(source, std::move(notifier_ddl));
}

}  // namespace trestle::sql
