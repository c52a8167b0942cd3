#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

namespace trestle::sqlite {

/// The shared memory of the processes that use one database. All zeros is a valid state, and so is
/// any state that a process leaves when it dies.
struct shared_page {
  using word = std::atomic<std::uint32_t>;

  /// The futex on which listeners wait. Incremented by each notification that has a subscriber.
  word notification_count;
  /// Set by a writer that has waited long for the write lock, so that the next writer yields.
  word is_writer_starving;
  /// Indexed by the hash of a channel. A listener makes its slot odd, and a notification even.
  std::array<word, 1022> channel_slots;
};
static_assert(sizeof(shared_page) == 4096 && shared_page::word::is_always_lock_free);

/// Maps the file `<database_path>-wake`, which its last user removes. Throws `std::system_error`.
[[nodiscard]] std::shared_ptr<shared_page> map_shared_page(const std::string& database_path);

}  // namespace trestle::sqlite
