#include "backends/mysql/transport.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <mysqld_error.h>

#include <algorithm>
#include <expected>
#include <iterator>
#include <tuple>
#include <utility>

#include "backends/mysql/listener.hpp"

namespace trestle::mysql {
namespace {

/// The error is the server's reason for refusing.
std::expected<void, std::string> interrupt_listener(sql::session& session, listener_id listener) {
  try {
    session.execute(format_interrupt(listener));
  } catch (const sql::server_error& failure) {
    if (failure.get_scope() != sql::failure_scope::statement) throw;
    // A listener that is between waits delivers its channels before the next.
    if (failure.get_native_code() != ER_NO_SUCH_THREAD) {
      return std::unexpected{fmt::format("KILL QUERY was refused: {}", failure.cause())};
    }
  }
  return {};
}

}  // namespace

kill_query_transport::kill_query_transport(std::shared_ptr<runtime> owner,
                                           std::shared_ptr<database> schema,
                                           std::string table_prefix)
    : runtime_{std::move(owner)},
      database_{std::move(schema)},
      table_prefix_{std::move(table_prefix)},
      table_{get_listener_table(table_prefix_)} {}

std::unique_ptr<sql::listener_connection> kill_query_transport::connect_listener(
    const ports::call_context& context) {
  auto result = std::make_unique<listener>(context, database_->get_settings(),
                                           runtime_->get_timers(), table_);
  make_listener_migrator(table_prefix_).migrate(context, *database_);
  result->start_listening();
  own_listener_ = result->get_id();
  return result;
}

sql::publish_result kill_query_transport::publish(const ports::call_context& context,
                                                  const sql::channel_set& channels) {
  sql::publish_result result;
  database_->run_once(context,
                      [&](sql::session& session) { result = notify_listeners(session, channels); });
  return result;
}

void kill_query_transport::publish_early(const ports::call_context& context) {
  database_->run_once(context, [&](sql::session& session) {
    for (const listener_id id : last_uncounted_listeners_) {
      std::ignore = interrupt_listener(session, id);
    }
  });
}

sql::publish_result kill_query_transport::notify_listeners(sql::session& session,
                                                           const sql::channel_set& channels) {
  // The last listeners of these channels probably still listen, and need not wait for the lookup.
  listener_set interrupted;
  if (channels == last_channels_) {
    for (const listener_id id : last_uncounted_listeners_) {
      if (interrupt_listener(session, id)) interrupted.insert(id);
    }
  }
  subscriber_set subscribers = read_subscribers(session, channels);
  if (!subscribers.counted.empty()) {
    session.execute(
        fmt::format("UPDATE {} FORCE INDEX (PRIMARY) SET rings = rings + 1 "
                    "WHERE listener IN ({}) AND channel IN ({})",
                    table_, fmt::join(subscribers.counted, ","), fmt::join(channels, ",")));
  }
  listener_set remaining = subscribers.counted;
  std::ranges::set_difference(subscribers.uncounted, interrupted,
                              std::inserter(remaining, remaining.end()));
  std::string failure_message;
  for (const listener_id id : remaining) {
    if (auto outcome = interrupt_listener(session, id); !outcome) {
      subscribers.unreachable.insert(id);
      failure_message = std::move(outcome).error();
    }
  }
  // A live listener detects that its rows are missing, and falls back to polling.
  if (!subscribers.unreachable.empty()) {
    session.execute(format_listener_removal(table_, subscribers.unreachable));
  }
  last_channels_ = channels;
  last_uncounted_listeners_ = std::move(subscribers.uncounted);
  return {std::move(subscribers.channels), std::move(failure_message)};
}

auto kill_query_transport::read_subscribers(sql::session& session,
                                            const sql::channel_set& channels) const
    -> subscriber_set {
  subscriber_set subscribers;
  const auto add_subscriber = [&](const sql::row& row) {
    subscribers.channels.insert(row.integer(0));
    listener_set& live = row.is_null(2) ? subscribers.uncounted : subscribers.counted;
    (row.integer(3) == 0 ? live : subscribers.unreachable).insert(row.integer(1));
    return true;
  };
  try {
    session.query(
        fmt::format("SELECT channel, listener, rings, IS_FREE_LOCK(CONCAT('{}', listener)) "
                    "FROM {} WHERE channel IN ({}) AND listener <> {}",
                    alive_lock, table_, fmt::join(channels, ","), own_listener_.load()),
        {}, add_subscriber);
  } catch (const error& failure) {
    if (failure.code() != errc::no_such_table) throw;  // The first listener creates the table.
  }
  return subscribers;
}

}  // namespace trestle::mysql
