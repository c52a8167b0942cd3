#pragma once

#include <gmock/gmock.h>

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "support/backends.hpp"
#include "support/fails.hpp"
#include "support/process.hpp"
#include "trestle/database.hpp"
#include "trestle/queue.hpp"

namespace trestle::testing {

using namespace std::chrono_literals;
using text_queue = trestle::queue<std::string>;
using texts = std::vector<std::string>;

/// A wait that lasts this long has failed.
inline constexpr std::chrono::milliseconds test_timeout = 60s;

/// What an observer has been told.
class event_log {
 public:
  [[nodiscard]] options make_options();
  /// One line for each event: "operation|target|failure|message".
  [[nodiscard]] texts get_lines() const;

 private:
  mutable std::mutex mutex_;
  texts lines_;
};

/// The contract that every backend keeps. Each test has a queue of its own, in a database with a
/// table prefix that is not the default, and with no recheck to hide a missing notification.
class queues : public ::testing::TestWithParam<backend> {
 protected:
  [[nodiscard]] static std::string url();
  /// A handle on this test's queue.
  [[nodiscard]] text_queue open_queue(const queue_options& settings = {}) const {
    return db.queue<std::string>(name, settings);
  }
  /// Takes the next jobs as a consumer that then dies: their short lease is never renewed.
  void claim_and_abandon(std::size_t limit = 1) const;

  event_log events;
  database db = open(url(), events.make_options());
  std::string name = make_unique_name("jobs");
  text_queue jobs = open_queue();
};

/// `default_count`, or the value of TRESTLE_TEST_JOBS for a long run.
[[nodiscard]] std::size_t get_job_count(std::size_t default_count);

/// Takes and acknowledges jobs until none is ready, and returns their payloads.
[[nodiscard]] texts take_all(const text_queue& from);
/// "0", "1" and so on.
[[nodiscard]] texts make_numbered_payloads(std::size_t count);

}  // namespace trestle::testing
