#pragma once

namespace trestle {

/// Marks work on one of trestle's own threads, which may use the static objects of libraries such
/// as simdjson. During `exit`, after the program's static objects are destroyed and before those
/// are, guarded work gets up to a second to finish, and a thread that starts more blocks for good.
/// Guards may nest.
class exit_guard {
 public:
  exit_guard() noexcept;
  exit_guard(const exit_guard&) = delete;
  exit_guard& operator=(const exit_guard&) = delete;
  ~exit_guard();
};

}  // namespace trestle
