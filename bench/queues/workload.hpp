#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdio>
#include <exception>
#include <functional>
#include <future>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "harness/benchmark_subject.hpp"

namespace bench {

/// One line of a queue benchmark's input, after the workload's name. See `Order` in contenders.py.
struct workload {
  std::size_t jobs = 0;
  std::size_t threads = 0;
  std::size_t bytes = 0;
  bool keep_finished = false;
  /// The rest of the line.
  std::string argument = {};

  [[nodiscard]] std::string make_payload() const { return std::string(bytes, 'x'); }

  template <class Work>
  [[nodiscard]] double measure_rate(Work work) const {
    return static_cast<double>(jobs) / measure_seconds(work);
  }

  /// Makes `call_count` calls in total on `threads` threads, passing each its thread index.
  void distribute_calls(std::size_t call_count,
                        const std::function<void(std::size_t)>& call) const {
    std::vector<std::future<void>> futures(threads);
    for (std::size_t thread = 0; thread < threads; ++thread) {
      futures[thread] = std::async(std::launch::async, [&, thread] {
        for (std::size_t i = thread; i < call_count; i += threads) call(thread);
      });
    }
    for (auto& future : futures) future.get();
  }
};

inline void require(bool condition, const char* expectation) {
  if (!condition) throw std::runtime_error{fmt::format("expectation failed: {}", expectation)};
}

/// Prints one sample for each workload on standard input. Returns the exit status.
inline int serve_workloads(const std::map<std::string, double (*)(const workload&)>& by_name) try {
  std::string name;
  for (workload next; std::cin >> name >> next.jobs >> next.threads >> next.bytes >>
                          next.keep_finished >> std::ws &&
                      std::getline(std::cin, next.argument);) {
    fmt::print("{}\n", by_name.at(name)(next));
    std::fflush(stdout);
  }
  return 0;
} catch (const std::exception& exception) {
  std::fprintf(stderr, "%s\n", exception.what());
  return 1;
}

}  // namespace bench
