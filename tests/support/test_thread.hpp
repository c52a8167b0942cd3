#pragma once

#include <concepts>
#include <functional>
#include <stop_token>
#include <thread>
#include <type_traits>
#include <utility>

#include "trestle/detail/function_ref.hpp"

namespace trestle::testing {

/// Calls `function`. An exception that escapes from it becomes a failure of the current test.
void report_exceptions(detail::function_ref<void()> function);

/// A `std::jthread` whose uncaught exception fails the current test instead of terminating the
/// program. As with `std::jthread`, the function may take a leading `std::stop_token`, and the
/// destructor requests a stop and joins.
class test_thread : public std::jthread {
 public:
  test_thread() = default;

  template <class Function, class... Arguments>
    requires(!std::derived_from<std::decay_t<Function>, std::jthread>)
  explicit test_thread(Function&& function, Arguments&&... arguments)
      : std::jthread{run<std::decay_t<Function>, std::decay_t<Arguments>...>,
                     std::forward<Function>(function), std::forward<Arguments>(arguments)...} {}

 private:
  template <class Function, class... Arguments>
  static void run(const std::stop_token& stop, Function&& function, Arguments&&... arguments) {
    report_exceptions([&] {
      if constexpr (std::invocable<Function, std::stop_token, Arguments...>) {
        (void)std::invoke(std::forward<Function>(function), stop,
                          std::forward<Arguments>(arguments)...);
      } else {
        (void)std::invoke(std::forward<Function>(function), std::forward<Arguments>(arguments)...);
      }
    });
  }
};

}  // namespace trestle::testing
