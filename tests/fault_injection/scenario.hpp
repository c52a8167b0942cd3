#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>

#include "support/backends.hpp"
#include "support/private_server.hpp"

namespace trestle::torture {

using namespace std::chrono_literals;
using std::chrono::steady_clock;
using testing::backend;

/// Counts the injected faults, checks and violations of a run. Thread-safe.
class run_statistics {
 public:
  void record_fault(std::string_view kind);
  /// The summary lists these counts, which shows that the run was not idle.
  void record_check(std::string_view description, std::int64_t count = 1);
  /// Prints `text` immediately.
  void report_violation(std::string_view text);
  /// Prints the counts, and returns true if there was no violation.
  bool print_summary();

 private:
  /// Guards the counts.
  std::mutex mutex_;
  std::map<std::string, std::int64_t> fault_counts_;
  std::map<std::string, std::int64_t> check_counts_;
  std::int64_t violation_count_ = 0;
};

class random_generator {
 public:
  explicit random_generator(std::uint64_t seed) : engine_{seed} {}

  [[nodiscard]] std::uint64_t generate_seed() { return engine_(); }
  [[nodiscard]] int generate_int(int limit) { return static_cast<int>(generate_index(limit)); }
  [[nodiscard]] bool is_one_in(int denominator) { return generate_int(denominator) == 0; }
  [[nodiscard]] std::chrono::microseconds generate_duration(
      std::chrono::microseconds max_duration) {
    return std::chrono::microseconds{generate_index(max_duration.count())};
  }
  template <class Choices>
  [[nodiscard]] auto& pick_element(Choices& choices) {
    return choices[generate_index(std::size(choices))];
  }

 private:
  std::size_t generate_index(auto limit) { return engine_() % static_cast<std::uint64_t>(limit); }

  std::mt19937_64 engine_;
};

/// The inputs of one scenario on one backend. The seed fixes its choices, but not thread timing.
struct scenario_context {
  backend kind;
  std::string url;
  /// The name of its table, queues and conditions.
  std::string name;
  /// The SQL server behind `url`, if it is one.
  testing::private_server* server;
  /// How far a call may overrun its deadline, to allow for a loaded machine.
  std::chrono::seconds deadline_tolerance;
  random_generator random;
  run_statistics& statistics;
};

/// Ends the scenario with a violation unless `condition_holds`.
inline void require(bool condition_holds, std::string_view failure_message) {
  if (!condition_holds) throw std::runtime_error{std::string{failure_message}};
}

// The scenarios. Each throws at its first violation.

void check_record_model(scenario_context& context);
void check_queue_model(scenario_context& context);
void check_condition_model(scenario_context& context);
void check_network_faults(scenario_context& context);
void check_crash_recovery(scenario_context& context);
void check_notification_recovery(scenario_context& context);

}  // namespace trestle::torture
