#pragma once

#include <thread>

namespace trestle {

/// Joins `thread` if it is joinable, or detaches it if it is the calling thread.
inline void join_thread(std::thread& thread) noexcept {
  if (thread.get_id() == std::this_thread::get_id()) {
    thread.detach();
  } else if (thread.joinable()) {
    thread.join();
  }
}

}  // namespace trestle
