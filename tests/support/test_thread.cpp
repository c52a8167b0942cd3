#include "support/test_thread.hpp"

#include <gtest/gtest.h>

#include <exception>

namespace trestle::testing {

void report_exceptions(detail::function_ref<void()> function) {
  try {
    function();
  } catch (const std::exception& exception) {
    ADD_FAILURE() << "uncaught exception in a test thread: " << exception.what();
  } catch (...) {
    ADD_FAILURE() << "uncaught exception in a test thread, not derived from std::exception";
  }
}

}  // namespace trestle::testing
