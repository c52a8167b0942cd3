// A name server that does not answer. This program's getaddrinfo stands in for the system's.
#include <dlfcn.h>
#include <netdb.h>

#include <atomic>
#include <filesystem>
#include <string_view>

#include "aws_environment.hpp"
#include "support/process.hpp"

namespace {

constexpr std::string_view stalled_host = "unanswered.invalid";
std::atomic<bool> is_lookup_released = false;
std::atomic<pid_t> lookup_thread = 0;

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
int getaddrinfo(const char* name, const char* service, const addrinfo* hints, addrinfo** found) {
  if (name == nullptr || name != stalled_host) {
    static auto* const real =
        reinterpret_cast<decltype(&getaddrinfo)>(dlsym(RTLD_NEXT, "getaddrinfo"));
    return real(name, service, hints, found);
  }
  lookup_thread = gettid();
  is_lookup_released.wait(false);
  return EAI_FAIL;
}

namespace trestle::testing {
namespace {

TEST_F(aws_environment, a_stalled_name_lookup_blocks_no_call_and_leaks_no_thread) {
  set_keys();
  EXPECT_FAILS(
      open_client_at("http://" + std::string{stalled_host}, "&connect_timeout=50ms&max_attempts=1")
          ->call(read_request),
      unavailable, "timed out");
  ASSERT_TRUE(wait_until([] { return lookup_thread != 0; }));
  const std::string thread = "/proc/self/task/" + std::to_string(lookup_thread);
  EXPECT_TRUE(std::filesystem::exists(thread));
  is_lookup_released = true;
  is_lookup_released.notify_all();
  EXPECT_TRUE(wait_until([&] { return !std::filesystem::exists(thread); }));
}

}  // namespace
}  // namespace trestle::testing
