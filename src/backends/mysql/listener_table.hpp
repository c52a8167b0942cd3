#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "sql/migrations.hpp"

// How publishers find listeners. Each listening process has a random id, a row for each of its
// channels, and two named locks. No connection id is stored, because a restarted server reuses
// them.
namespace trestle::mysql {

using listener_id = std::int64_t;
using listener_set = std::set<listener_id>;

/// Followed by the listener's id. Held by the connection that a publisher may interrupt.
inline constexpr std::string_view waiting_lock = "trestle-waiting-";
/// Followed by the listener's id. Held for the lifetime of the listener.
inline constexpr std::string_view alive_lock = "trestle-alive-";

[[nodiscard]] std::string get_listener_table(std::string_view table_prefix);
[[nodiscard]] sql::migrator make_listener_migrator(std::string_view table_prefix);

/// The statement that ends a listener's wait. It fails with ER_NO_SUCH_THREAD between waits.
[[nodiscard]] std::string format_interrupt(listener_id listener);

/// The statement that deletes the rows of `listeners`, which must not be empty.
[[nodiscard]] std::string format_listener_removal(std::string_view table,
                                                  const listener_set& listeners);

}  // namespace trestle::mysql
