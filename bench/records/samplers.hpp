#pragma once

#include <cstdint>
#include <string>

#include "harness/benchmark_subject.hpp"

namespace bench {

/// The client's own costs, against canned_server.py.
[[nodiscard]] samplers make_client_samplers(const std::string& url);

/// Work on a real database, whose table is first filled with `size` records.
[[nodiscard]] samplers make_stored_samplers(const std::string& url, std::int64_t size);

/// Records of unusual shapes, and the Java layout.
[[nodiscard]] samplers make_shape_samplers(const std::string& url);

/// Calls `work` with 0, 1, 2... for about half a second, and returns the calls per second.
template <class Work>
double measure_rate(Work&& work) {
  std::int64_t calls = 0;
  double seconds = 0;
  for (std::int64_t run = 1; seconds < 0.5; run = std::min<std::int64_t>(run * 2, 256)) {
    seconds += measure_seconds([&] {
      for (std::int64_t remaining_count = run; remaining_count > 0; --remaining_count)
        work(calls++);
    });
  }
  return static_cast<double>(calls) / seconds;
}

/// The CPU seconds of one call, over `calls` of them.
template <class Work>
double measure_cpu_per_call(int calls, Work&& work) {
  return measure_cpu_seconds([&] {
           for (int call = 0; call < calls; ++call) work(call);
         }) /
         calls;
}

}  // namespace bench
