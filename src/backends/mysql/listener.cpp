#include "backends/mysql/listener.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <mysqld_error.h>

#include <utility>

#include "backends/mysql/errors.hpp"
#include "core/backoff.hpp"
#include "core/fail.hpp"
#include "core/random_id.hpp"
#include "sql/cancellation.hpp"

namespace trestle::mysql {
namespace {

using namespace std::chrono_literals;

/// Short enough that no router drops the connection as idle.
constexpr auto max_wait_duration = 60s;
/// How long the server may take to show that a wait has begun, or has been interrupted.
constexpr auto verification_timeout = 5s;
/// A wait that lasted this long was not ended by one of a burst of notifications.
constexpr auto burst_interval = 2ms;
/// An interrupt does not identify its channel, so this many channels are all delivered. For any
/// others, publishers count their notifications in the table, which costs them a commit.
constexpr std::size_t max_uncounted_channels = 4;

bool is_end_of_wait(const sql::server_error& failure) {
  const unsigned code = failure.get_native_code();
  return code == ER_QUERY_INTERRUPTED || code == ER_STATEMENT_TIMEOUT ||
         code == execution_time_exceeded;
}

bool query_boolean(const connection& source, std::string_view statement) {
  bool result = false;
  source.execute(statement, [&](const sql::row& row) { return result = row.integer(0) != 0; });
  return result;
}

}  // namespace

listener::listener(const ports::call_context& context, const settings& server, timer_queue& timers,
                   std::string table)
    : context_{context},
      table_{std::move(table)},
      address_{server.format_address()},
      timeout_{server.timeouts.timeout},
      id_{generate_random_id()},
      waiting_{context, server, timers},
      control_{context, server, timers},
      waiting_deadline_{timers, waiting_.get_socket(), context},
      control_deadline_{timers, control_.get_socket(), context} {}

void listener::start_listening() {
  if (!query_boolean(control_, fmt::format("SELECT GET_LOCK('{}{}', 0)", alive_lock, id_))) {
    fail(errc::unsupported, "{} grants no named locks", address_);
  }
  remove_dead_listeners();
  begin_wait();
  if (!waiting_.has_input()) control_.execute(format_interrupt(id_));
  poll_until([&] { return waiting_.has_input(); }, "KILL QUERY has no effect");
  end_wait();
  begin_wait();
}

std::vector<sql::channel_id> listener::subscribe(const sql::channel_set& channels) {
  std::vector<sql::channel_id> removed;
  for (const auto& [channel, count] : channels_) {
    if (channels.contains(channel)) continue;
    removed.push_back(channel);
    if (!count) --uncounted_channel_count_;
  }
  for (const sql::channel_id channel : removed) channels_.erase(channel);
  if (!removed.empty()) {
    control_.execute(fmt::format("DELETE FROM {} WHERE channel IN ({}) AND listener = {}", table_,
                                 fmt::join(removed, ","), id_));
  }

  std::vector<sql::channel_id> added;
  std::vector<std::string> rows;
  for (const sql::channel_id channel : channels) {
    if (channels_.contains(channel)) continue;
    const bool is_counted = uncounted_channel_count_ == max_uncounted_channels;
    if (!is_counted) ++uncounted_channel_count_;
    channels_.emplace(channel, is_counted ? std::optional<std::int64_t>{0} : std::nullopt);
    added.push_back(channel);
    rows.push_back(fmt::format("({},{},{})", channel, id_, is_counted ? "0" : "NULL"));
  }
  if (!added.empty()) {
    control_.execute(fmt::format("INSERT INTO {} (channel, listener, rings) VALUES {}", table_,
                                 fmt::join(rows, ",")));
  }
  return added;
}

void listener::read_notifications(detail::function_ref<void(sql::channel_id)> deliver) {
  if (!waiting_.has_input()) return;
  const auto deliver_uncounted = [&] {
    for (const auto& [channel, count] : channels_) {
      if (!count) deliver(channel);
    }
  };
  // Outside a burst, the lower latency is worth an extra poll.
  if (steady_clock::now() - wait_start_time_ > burst_interval) deliver_uncounted();
  end_wait();
  begin_wait();
  deliver_uncounted();
  if (channels_.size() == uncounted_channel_count_) return;
  for (const auto& [channel, stored_count] : read_counts()) {
    const auto entry = channels_.find(channel);
    if (entry == channels_.end() || !entry->second) continue;
    if (std::exchange(*entry->second, stored_count) != stored_count) deliver(channel);
  }
}

void listener::check_health() {
  const std::chrono::milliseconds response_timeout = max_wait_duration + timeout_;
  if (!waiting_.has_input() && steady_clock::now() - wait_start_time_ > response_timeout) {
    fail(errc::unavailable, "the notification listener received no response from {} within {} ms",
         address_, response_timeout.count());
  }
  // A publisher that cannot interrupt this listener, or cannot see its locks, deletes its rows.
  if (read_counts().size() < channels_.size()) {
    fail(errc::unsupported,
         "another process could not notify this one: it uses another account or another server");
  }
}

void listener::begin_wait() {
  const std::string marker_lock = fmt::format("trestle-wait-{}-{}", id_, ++wait_count_);
  // One statement and no SLEEP: an interrupt can hang a list of statements, or MariaDB's SLEEP.
  send_statements(
      waiting_.get_handle(),
      fmt::format("SELECT RELEASE_ALL_LOCKS(), GET_LOCK('{0}{2}', 0), GET_LOCK('{3}', 0), "
                  "GET_LOCK('{1}{2}', {4})",
                  waiting_lock, alive_lock, id_, marker_lock, max_wait_duration.count()));
  wait_start_time_ = steady_clock::now();
  const std::string marker_query = fmt::format("SELECT IS_USED_LOCK('{}')", marker_lock);
  poll_until([&] { return query_boolean(control_, marker_query) || waiting_.has_input(); },
             "one connection cannot see another's locks");
}

void listener::end_wait() {
  bool is_granted = false;
  try {
    receive_response(waiting_.get_handle(),
                     [&](const sql::row& row) { return is_granted = row.integer(3) != 0; });
  } catch (const sql::server_error& failure) {
    if (!is_end_of_wait(failure)) throw;
  }
  if (!is_granted) return;
  control_.execute("DO 0");  // Throws if the lock was free because its holder was disconnected.
  fail(errc::unsupported, "two connections were granted one lock, as happens behind a proxy");
}

void listener::poll_until(detail::function_ref<bool()> predicate,
                          std::string_view failure_message) const {
  const time_point deadline = make_deadline(verification_timeout);
  for (int attempt = 0;; ++attempt) {
    const bool is_last_attempt = steady_clock::now() > deadline;
    if (predicate()) return;
    if (is_last_attempt) fail(errc::unsupported, "{}, as happens behind a proxy", failure_message);
    if (attempt > 1 && !sql::sleep_unless_cancelled(context_, get_backoff(attempt, 10us, 20ms))) {
      sql::throw_if_cancelled(context_);
    }
  }
}

void listener::remove_dead_listeners() const {
  listener_set dead_listeners;
  control_.execute(
      fmt::format("SELECT DISTINCT listener FROM {} WHERE IS_FREE_LOCK(CONCAT('{}', listener))",
                  table_, alive_lock),
      [&](const sql::row& row) {
        dead_listeners.insert(row.integer(0));
        return true;
      });
  if (!dead_listeners.empty()) control_.execute(format_listener_removal(table_, dead_listeners));
}

std::map<sql::channel_id, std::int64_t> listener::read_counts() const {
  std::map<sql::channel_id, std::int64_t> counts;
  control_.execute(fmt::format("SELECT channel, rings FROM {} WHERE listener = {}", table_, id_),
                   [&](const sql::row& row) {
                     counts.emplace(row.integer(0), row.integer(1));
                     return true;
                   });
  return counts;
}

}  // namespace trestle::mysql
