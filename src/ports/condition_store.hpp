#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ports/call_context.hpp"

namespace trestle::ports {

/// The numeric values are stored.
enum class waiter_state : std::uint8_t {
  /// No signal has been sent since the waiter registered.
  waiting = 0,
  /// A signal went to an older waiter, and passes to this one if that one withdraws.
  pending = 1,
  signalled = 2,
};

/// One entry in the waiter list of a condition.
struct waiter_entry {
  /// Increases in registration order, and is never reused for the same condition.
  std::int64_t number = 0;
  /// Shared by the waiters of one process.
  std::int64_t owner = 0;
  /// Changes with each heartbeat of the owner.
  std::int64_t heartbeat = 0;
  waiter_state state = waiter_state::waiting;
};

/// Stores the waiter list of each condition, under a name that is opaque bytes. It neither notifies
/// nor detects failures. Each call is atomic and sees all earlier calls. Thread-safe.
class condition_store {
 public:
  virtual ~condition_store() = default;

  /// Appends a `waiting` entry, and returns its number.
  [[nodiscard]] virtual std::int64_t add_waiter(const call_context& context, std::string_view name,
                                                std::int64_t owner) = 0;

  /// All entries, oldest first.
  [[nodiscard]] virtual std::vector<waiter_entry> list_waiters(const call_context& context,
                                                               std::string_view name) = 0;

  /// Signals the oldest entry that is not signalled, and makes the later ones `pending`.
  virtual void signal_one(const call_context& context, std::string_view name) = 0;
  virtual void signal_all(const call_context& context, std::string_view name) = 0;

  /// Removes the entry of a waiter that has received its signal.
  virtual void consume_signal(const call_context& context, std::string_view name,
                              std::int64_t number) = 0;

  /// Removes the entries in `numbers` that exist, and passes the signal of each to the oldest
  /// remaining `pending` entry. Returns whether any removed entry was signalled.
  virtual bool withdraw_waiters(const call_context& context, std::string_view name,
                                std::span<const std::int64_t> numbers) = 0;

  /// Changes `heartbeat` in all entries of `owner`.
  virtual void record_heartbeat(const call_context& context, std::string_view name,
                                std::int64_t owner) = 0;

  /// The definition of the tables that waiting needs, for applying by hand.
  [[nodiscard]] virtual std::string get_ddl() = 0;
};

}  // namespace trestle::ports
