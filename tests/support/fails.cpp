#include "support/fails.hpp"

namespace trestle::testing {

::testing::AssertionResult check_failure(detail::function_ref<void()> call, errc expected_code,
                                         std::initializer_list<std::string_view> substrings) {
  try {
    call();
  } catch (const error& exception) {
    if (exception.code() != expected_code) {
      return ::testing::AssertionFailure()
             << "expected error code " << static_cast<int>(expected_code) << ", but got "
             << static_cast<int>(exception.code()) << ": " << exception.what();
    }
    for (const std::string_view substring : substrings) {
      if (!exception.cause().contains(substring)) {
        return ::testing::AssertionFailure()
               << "expected \"" << substring << "\" in the message: " << exception.what();
      }
    }
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "expected an error, but no exception was thrown";
}

}  // namespace trestle::testing
