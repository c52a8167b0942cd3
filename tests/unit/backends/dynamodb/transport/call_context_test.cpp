// How the transport applies a call's deadline, stop token and throttling flag.
#include <fmt/chrono.h>

#include <future>

#include "aws_environment.hpp"
#include "support/process.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;

class transport_context : public aws_environment {
 protected:
  transport_context() { set_keys(); }

  ports::item_reply send_request(ports::item_request request, const ports::call_context& context) {
    request.context = context;
    return client->call(request);
  }

  /// Requests a stop once the server has received the request.
  ports::item_reply send_and_stop(const ports::item_request& request) {
    const test_thread stopper{[&] {
      EXPECT_TRUE(wait_until([&] { return !server.get_requests().empty(); }));
      stop.request_stop();
    }};
    return send_request(request, {.stop = stop.get_token()});
  }

  void SetUp() override { client = open_client("&timeout=10min&max_attempts=100"); }

  std::shared_ptr<ports::item_service> client;
  std::stop_source stop;
};

TEST_F(transport_context, a_cancelled_call_sends_nothing) {
  EXPECT_EQ(send_request(read_request, {}).failure, "");
  stop.request_stop();
  EXPECT_FAILS(send_request(put_request, {.stop = stop.get_token()}), unavailable, "stopped");
  EXPECT_FAILS(send_request(put_request, {.deadline = make_deadline(0s)}), unavailable,
               "timed out");
  EXPECT_EQ(server.get_requests().size(), 1);
}

TEST_F(transport_context, the_deadline_ends_a_transfer) {
  server.set_responses({{}, {.fault = connection_fault::stall}});
  EXPECT_EQ(send_request(read_request, {}).failure, "");
  EXPECT_FAILS(send_request(put_request, {.deadline = make_deadline(1s)}), outcome_unknown,
               "timed out");
  EXPECT_FAILS(send_request(read_request, {.deadline = make_deadline(100ms)}), unavailable,
               "timed out");
}

TEST_F(transport_context, a_stop_ends_a_stalled_write_with_an_unknown_outcome) {
  server.set_responses({{.fault = connection_fault::stall}});
  EXPECT_FAILS(send_and_stop(put_request), outcome_unknown, "stop was requested");
  EXPECT_EQ(server.get_requests().size(), 1);
}

TEST_F(transport_context, a_response_within_the_grace_period_is_returned) {
  server.set_handler([&](const recorded_request&) {
    EXPECT_TRUE(wait_until([&] { return stop.stop_requested(); }));
    return mock_response{};
  });
  EXPECT_EQ(send_and_stop(increment_request).failure, "");
}

TEST_F(transport_context, a_stop_ends_the_retries) {
  server.set_responses({make_error_response("ThrottlingException")});
  EXPECT_FAILS(send_and_stop(put_request), unavailable);
  EXPECT_LT(server.get_requests().size(), 50);
}

TEST_F(transport_context, a_stop_ends_a_stalled_handshake) {
  const closed_port unresponsive_port;
  unresponsive_port.start_listening();
  client =
      open_client_at(unresponsive_port.get_url("https"), "&timeout=10min&connect_timeout=9min");
  auto call = std::async(std::launch::async,
                         [&] { return send_request(put_request, {.stop = stop.get_token()}); });
  EXPECT_EQ(call.wait_for(200ms), std::future_status::timeout);
  stop.request_stop();
  EXPECT_FAILS(call.get(), unavailable, "stop");
}

TEST_F(transport_context, throttling_is_reported_at_once_unless_a_write_may_have_applied) {
  const mock_response throttling = make_error_response("ThrottlingException");
  server.set_responses({throttling, {}});
  EXPECT_THROW(send_request(put_request, {.fail_if_throttled = true}), ports::throttled_error);
  server.set_responses({{.fault = connection_fault::close}, throttling, {}});
  EXPECT_TRUE(send_request(put_request, {.fail_if_throttled = true}).may_have_applied);
}

TEST_F(transport_context, the_clock_is_synchronized_by_one_request_even_if_it_is_denied) {
  mock_response denial = make_error_response("AccessDeniedException");
  denial.headers["Date"] =
      fmt::format("{:%a, %d %b %Y %H:%M:%S} GMT", fmt::gmtime(std::time(nullptr) - 7200));
  server.set_responses({denial});
  client->synchronize_clock({});
  client->synchronize_clock({});
  EXPECT_EQ(server.get_requests().size(), 1);
  const auto offset = client->get_time() - std::chrono::system_clock::now();
  EXPECT_EQ(std::chrono::round<std::chrono::hours>(offset), -2h);
}

}  // namespace
}  // namespace trestle::testing
