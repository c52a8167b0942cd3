#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string_view>

#include "trestle/detail/function_ref.hpp"
#include "trestle/error.hpp"

namespace trestle::testing {

/// Succeeds if `call` throws an `error` with `expected_code` whose cause contains all `substrings`.
[[nodiscard]] ::testing::AssertionResult check_failure(
    detail::function_ref<void()> call, errc expected_code,
    std::initializer_list<std::string_view> substrings = {});

}  // namespace trestle::testing

/// EXPECT_FAILS(table.put(item), invalid_argument, "order", "price", "nan");
#define EXPECT_FAILS(call, expected_code, ...)                         \
  EXPECT_TRUE(::trestle::testing::check_failure([&] { (void)(call); }, \
                                                ::trestle::errc::expected_code, {__VA_ARGS__}))
