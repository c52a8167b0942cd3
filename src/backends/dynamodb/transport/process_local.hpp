#pragma once

#include <atomic>
#include <memory>

#include "runtime/fork_guard.hpp"

namespace trestle::dynamodb {

/// One default-constructed `T` for each process. A forked child never uses or destroys the `T` that
/// it inherits, whose mutexes may be locked and whose sockets the parent still uses. Thread-safe.
template <class T>
class process_local {
 public:
  process_local() = default;
  process_local(const process_local&) = delete;
  process_local& operator=(const process_local&) = delete;
  ~process_local() {
    const instance* const current = instance_;
    if (!current->origin.is_inherited()) delete current;
  }

  [[nodiscard]] T& get() {
    instance* current = instance_;
    if (current->origin.is_inherited()) [[unlikely]] {
      auto replacement = std::make_unique<instance>();
      if (instance_.compare_exchange_strong(current, replacement.get())) {
        current = replacement.release();
      }
    }
    return current->value;
  }

 private:
  struct instance {
    fork_guard origin;
    T value;
  };

  std::atomic<instance*> instance_ = new instance{};
};

}  // namespace trestle::dynamodb
