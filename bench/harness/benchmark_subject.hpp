#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <vector>

// The C++ side of the protocol in harness/__init__.py.
namespace bench {

/// By name, functions that each take one sample.
using samplers = std::map<std::string, std::function<double()>, std::less<>>;

/// Prints one sample for each name on standard input, until end of file.
inline void serve_samples(const samplers& by_name) {
  for (std::string name; std::getline(std::cin, name);) {
    fmt::print("{}\n", by_name.at(name)());
    std::fflush(stdout);
  }
}

template <class Work>
double measure_seconds(Work&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The CPU time of every thread in the process.
template <class Work>
double measure_cpu_seconds(Work&& work) {
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

inline double compute_median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

}  // namespace bench
