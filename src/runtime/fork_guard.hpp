#pragma once

#include <memory>
#include <utility>

namespace trestle {

/// Remembers the process that made it. Connections, locks and threads do not survive `fork`.
class fork_guard {
 public:
  fork_guard();

  /// Whether this is a copy in a child process.
  [[nodiscard]] bool is_inherited() const noexcept;
  /// Throws `error` if it is.
  void check_process() const;

 private:
  unsigned fork_count_;
};

/// Like `make_shared`, but a child process never destroys its copy: that would wait for threads
/// that it does not have, and close what its parent still uses.
template <class T, class... Args>
[[nodiscard]] std::shared_ptr<T> make_process_bound(Args&&... args) {
  return {new T{std::forward<Args>(args)...}, [origin = fork_guard{}](T* object) {
            if (!origin.is_inherited()) delete object;
          }};
}

}  // namespace trestle
