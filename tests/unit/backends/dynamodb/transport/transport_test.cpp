#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <ctime>
#include <latch>
#include <set>
#include <thread>

#include "aws_environment.hpp"
#include "backends/dynamodb/transport/client.hpp"
#include "json/document.hpp"
#include "ports/backend.hpp"
#include "ports/committer.hpp"
#include "ports/condition_store.hpp"
#include "support/process.hpp"
#include "trestle/database.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::Not;

class transport : public aws_environment {
 protected:
  transport() { set_keys(); }

  [[nodiscard]] std::size_t get_request_count() const { return server.get_requests().size(); }

  [[nodiscard]] dynamodb::client_options make_client_options() const {
    return {
        .endpoint = dynamodb::http_url::parse(server.get_url(), "the mock"),
        .region = "eu-west-1",
        .credentials = [](const ports::call_context&) { return aws_credentials{"id", "secret"}; }};
  }

  /// After each of these, the request may or may not have been applied.
  const std::vector<mock_response> ambiguous_responses{
      {.fault = connection_fault::close},
      {.body = R"({"a":1})", .fault = connection_fault::truncate_body},
      {.headers = {{"x-amz-crc32", "1"}}},
      {.body = "<html>Welcome</html>"},
      {.body = ""},
      make_error_response("InternalServerError", "no", 500),
      {.status = 502, .body = "Bad Gateway"},
      {.status = 503, .body = ""},
      make_error_response("RequestAbortedException")};
};

std::size_t count_connections(const mock_server& server) {
  std::set<int> ports;
  for (const recorded_request& request : server.get_requests()) ports.insert(request.client_port);
  return ports.size();
}

TEST_F(transport, sends_the_request_and_returns_a_checked_reply_over_one_connection) {
  // The checksum is zlib's for this body.
  server.set_responses({{.body = "{}", .headers = {{"X-Amz-Crc32", "2745614147"}}}});
  const auto items = open_client();
  for (const auto& request : {read_request, put_request, increment_request}) {
    const auto reply = items->call(request);
    EXPECT_EQ(reply.failure, "");
    EXPECT_EQ(reply.body, "{}");
    EXPECT_GE(reply.body.capacity(), reply.body.size() + json::padding);
    const recorded_request recorded = server.get_requests().back();
    EXPECT_EQ(recorded.body, request.body);
    EXPECT_EQ(recorded.headers.at("x-amz-target"),
              fmt::format("DynamoDB_20120810.{}", request.operation));
  }
  EXPECT_EQ(count_connections(server), 1);
}

TEST_F(transport, runs_thirty_two_calls_concurrently) {
  std::latch all_arrived{32};
  mock_server concurrent_server{{.threads = 32}};
  concurrent_server.set_handler([&](const recorded_request&) {
    all_arrived.arrive_and_wait();
    return mock_response{};
  });
  const auto items =
      open_client_at(concurrent_server.get_url(), "&timeout=2min&connect_timeout=1min");
  EXPECT_EQ(items->get_concurrency(), 32);
  for (std::vector<test_thread> threads; threads.size() < 32;) {
    threads.emplace_back([&] { EXPECT_EQ(items->call(increment_request).failure, ""); });
  }
  EXPECT_EQ(count_connections(concurrent_server), 32);
}

TEST_F(transport, a_refusal_is_a_reply_and_is_not_repeated) {
  server.set_responses(
      {make_error_response("ConditionalCheckFailedException"), {.status = 413, .body = "<h1>"}});
  const auto items = open_client();
  EXPECT_EQ(items->call(put_request).failure, "ConditionalCheckFailedException");
  const auto foreign = items->call(put_request);
  EXPECT_EQ(foreign.failure, "Http413");
  EXPECT_THAT(json::document{foreign.body}.root()["message"].string(), HasSubstr("413"));
  EXPECT_EQ(get_request_count(), 2);
}

TEST_F(transport, repeats_any_request_that_was_certainly_not_applied) {
  const auto items = open_client();
  for (const mock_response& reply :
       {make_error_response("ProvisionedThroughputExceededException"),
        make_error_response("ThrottlingException"), make_error_response("RequestLimitExceeded"),
        make_error_response("LimitExceededException"),
        make_error_response("ReplicatedWriteConflictException"),
        mock_response{.status = 429, .body = ""}}) {
    server.set_responses({reply, {}});
    EXPECT_EQ(count_retries(*items, increment_request), 1) << reply.body;
  }
}

TEST_F(transport, is_unavailable_when_every_attempt_is_throttled_or_cannot_connect) {
  server.set_responses({make_error_response("ThrottlingException", "slow down")});
  EXPECT_FAILS(open_client("&max_attempts=3")->call(increment_request), unavailable, "3 attempts",
               "slow down");
  EXPECT_EQ(get_request_count(), 3);
  const closed_port refusing_port;
  set_variable("AWS_MAX_ATTEMPTS", "2");
  EXPECT_FAILS(open_client_at(refusing_port.get_url())->call(increment_request), unavailable,
               "2 attempts", refusing_port.get_url());
}

mock_response make_cancellation(std::string_view first, std::string_view second) {
  return {.status = 400,
          .body = fmt::format(R"({{"__type":"#TransactionCanceledException","Message":"cancelled",)"
                              R"("CancellationReasons":[{{"Code":"{}"}},{{"Code":"{}"}}]}})",
                              first, second)};
}

TEST_F(transport, a_transaction_that_only_throttling_cancels_is_throttled) {
  const ports::item_request commit{"TransactWriteItems", "{}", true};
  const auto items = open_client("&max_attempts=2");
  for (const char* code : {"ThrottlingError", "ProvisionedThroughputExceeded"}) {
    server.set_responses({make_cancellation("None", code), {}});
    EXPECT_EQ(items->call(commit).failure, "");
    server.set_responses({make_cancellation(code, "TransactionConflict")});
    EXPECT_FAILS(items->call(commit), unavailable, "2 attempts");
    server.set_responses({make_cancellation(code, "ConditionalCheckFailed"), {}});
    EXPECT_EQ(items->call(commit).failure, "TransactionCanceledException");
  }
  server.set_responses({make_cancellation("None", "TransactionConflict"), {}});
  EXPECT_EQ(items->call(commit).failure, "TransactionCanceledException");
}

TEST_F(transport, a_throttled_condition_is_unavailable_and_not_contended) {
  server.set_handler([](const recorded_request& request) {
    if (request.body.contains("TransactItems")) {
      return make_cancellation("ThrottlingError", "None");
    }
    const bool is_format_read = request.body.contains(R"("format")");
    return mock_response{.body = is_format_read ? R"({"Item":{"version":{"N":"1"}}})" : "{}"};
  });
  const auto backend =
      trestle::open("dynamodb://eu-west-1?max_attempts=2&endpoint=" + server.get_url(), {})
          .get_backend();
  EXPECT_FAILS(backend->conditions->add_waiter({}, "ready", 1), unavailable, "2 attempts");
}

TEST_F(transport, a_transaction_in_progress_is_retried_for_five_seconds) {
  const auto completion_time = std::chrono::steady_clock::now() + 5s;
  server.set_handler([&](const recorded_request&) {
    return std::chrono::steady_clock::now() < completion_time
               ? make_error_response("TransactionInProgressException")
               : mock_response{};
  });
  const ports::item_request commit{"TransactWriteItems", "{}", true};
  EXPECT_THROW((void)open_client("&max_attempts=1")->call(commit), outcome_unknown);
  EXPECT_EQ(open_client()->call(commit).failure, "");
}

TEST_F(transport, an_authorization_error_is_access_denied_with_any_status) {
  for (const char* code : {"NotAuthorized", "IncompleteSignature"}) {
    server.set_responses({make_error_response(code)});
    EXPECT_FAILS(open_client()->call(put_request), access_denied, code);
  }
}

TEST_F(transport, never_resends_a_non_idempotent_write_that_may_have_applied) {
  const auto items = open_client();
  for (const mock_response& reply : ambiguous_responses) {
    // The first call leaves a connection to reuse, on which libcurl would resend by itself.
    server.set_responses({{}, reply, {}});
    EXPECT_EQ(items->call(read_request).failure, "");
    EXPECT_THROW((void)items->call(increment_request), outcome_unknown) << reply.body;
    EXPECT_EQ(get_request_count(), 2) << reply.body;
  }
}

TEST_F(transport, resends_idempotent_requests) {
  const auto items = open_client();
  for (const mock_response& reply : ambiguous_responses) {
    for (const auto& request : {read_request, put_request}) {
      server.set_responses({reply, {.body = R"({"b":2})"}});
      const auto result = items->call(request);
      EXPECT_EQ(result.body, R"({"b":2})");
      EXPECT_EQ(result.may_have_applied, request.operation == put_request.operation);
      EXPECT_EQ(get_request_count(), 2);
    }
  }
}

TEST_F(transport, any_failure_after_an_ambiguous_attempt_is_outcome_unknown) {
  const auto items = open_client("&max_attempts=3");
  for (const char* then :
       {"ThrottlingException", "AccessDeniedException", "TransactionConflictException"}) {
    server.set_responses({{.fault = connection_fault::close}, make_error_response(then)});
    EXPECT_FAILS(items->call(put_request), outcome_unknown, "PutItem", then);
  }
  server.set_responses({{.fault = connection_fault::close}});
  EXPECT_FAILS(items->call(read_request), unavailable, "3 attempts");
}

TEST_F(transport, a_commit_is_resent_with_the_same_token) {
  server.set_responses({{.fault = connection_fault::close}, {}});
  const auto backend =
      trestle::open("dynamodb://eu-west-1?endpoint=" + server.get_url(), {}).get_backend();
  const std::vector<std::string> writes{R"({"Put":1})", R"({"Put":2})"};
  EXPECT_EQ(backend->committer->commit({}, writes, {}).items.failure, "");
  const auto recorded = server.get_requests();
  EXPECT_EQ(recorded.at(0).body, recorded.at(1).body);
  const json::document body{recorded[0].body};
  EXPECT_EQ(body.root()["ClientRequestToken"].string().size(), 36);
  EXPECT_EQ(body.root()["TransactItems"].text(), R"([{"Put":1},{"Put":2}])");
}

TEST_F(transport, a_stalled_call_ends_at_its_deadline) {
  server.set_responses({{.fault = connection_fault::stall}});
  EXPECT_FAILS(open_client("&timeout=1s")->call(increment_request), outcome_unknown, "timed out");
  EXPECT_FAILS(open_client("&timeout=300ms")->call(read_request), unavailable, "timed out");
}

TEST_F(transport, a_stalled_first_attempt_leaves_time_for_another) {
  server.set_responses({{.fault = connection_fault::stall}, {}});
  EXPECT_EQ(count_retries(*open_client("&timeout=4s"), read_request), 1);
}

TEST_F(transport, stops_retrying_until_a_response_refills_the_retry_budget) {
  dynamodb::client_options options = make_client_options();
  options.retry_budget = 2;
  const auto items = dynamodb::make_client(runtime::create(), options);
  server.set_responses({{.status = 500}});
  EXPECT_FAILS(items->call(read_request), unavailable, "3 attempts");
  EXPECT_FAILS(items->call(read_request), unavailable, "1 attempt:");
  server.set_responses({{}, {.status = 500}, {}});
  EXPECT_EQ(count_retries(*items, read_request), 0);
  EXPECT_EQ(count_retries(*items, read_request), 1);
}

TEST_F(transport, refuses_a_reply_beyond_the_limit) {
  dynamodb::client_options options = make_client_options();
  options.http.max_response_size = 1000;
  const auto items = dynamodb::make_client(runtime::create(), options);
  for (const connection_fault fault : {connection_fault::none, connection_fault::unbounded_body}) {
    server.set_responses({{.body = '{' + std::string(999, ' ') + '}', .fault = fault}});
    EXPECT_FAILS(items->call(read_request), storage, "larger than 1000 bytes", "1 attempt:");
    EXPECT_FAILS(items->call(put_request), outcome_unknown, "larger than 1000 bytes");
  }
  server.set_responses({{.body = '{' + std::string(998, ' ') + '}'}});
  EXPECT_EQ(items->call(read_request).body.size(), 1000);
}

TEST_F(transport, follows_no_redirect) {
  const mock_server redirect_target;
  server.set_responses({{.status = 307, .headers = {{"Location", redirect_target.get_url()}}}});
  EXPECT_FAILS(open_client()->call(put_request), unavailable, "307");
  EXPECT_TRUE(redirect_target.get_requests().empty());
}

std::string format_utc_time(std::time_t time, const char* format) {
  std::tm fields{};
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, gmtime_r(&time, &fields))};
}

TEST_F(transport, corrects_clock_skew_for_all_later_requests) {
  for (const int skew : {-86'400, 1200}) {
    server.set_handler([skew](const recorded_request& request) {
      const std::time_t now = std::time(nullptr) + skew;
      const std::string& stamp = request.headers.at("x-amz-date");
      if (stamp > format_utc_time(now - 300, "%Y%m%dT%H%M%SZ") &&
          stamp < format_utc_time(now + 300, "%Y%m%dT%H%M%SZ")) {
        return mock_response{};
      }
      mock_response reply = make_error_response("InvalidSignatureException", "Signature expired");
      reply.headers["Date"] = format_utc_time(now, "%a, %d %b %Y %H:%M:%S GMT");
      return reply;
    });
    const auto items = open_client("&max_attempts=1");
    EXPECT_EQ(count_retries(*items, increment_request), 1);
    EXPECT_EQ(count_retries(*items, increment_request), 0);
  }
}

TEST_F(transport, estimates_the_service_time_from_date_headers) {
  const auto items = open_client("&max_attempts=1");
  const auto measure_clock_offset = [&](int status, const std::string& date) {
    server.set_responses({{.status = status, .headers = {{"Date", date}}}});
    std::ignore =
        check_failure([&] { std::ignore = items->call(read_request); }, errc::unavailable);
    return std::chrono::round<std::chrono::hours>(items->get_time() -
                                                  std::chrono::system_clock::now());
  };
  const auto format_date = [](int hours) {
    return format_utc_time(std::time(nullptr) + std::time_t{3600} * hours,
                           "%a, %d %b %Y %H:%M:%S GMT");
  };
  EXPECT_EQ(measure_clock_offset(502, format_date(5)), 0h);  // Perhaps a proxy's.
  EXPECT_EQ(measure_clock_offset(200, format_date(5)), 5h);
  EXPECT_EQ(measure_clock_offset(200, "never"), 5h);
  EXPECT_EQ(measure_clock_offset(200, "Fri, 31 Dec 9999 00:00:00 GMT"), 5h);
  EXPECT_EQ(measure_clock_offset(200, format_date(-5)), -5h);
  EXPECT_EQ(measure_clock_offset(200, format_date(0)), 0h);
}

TEST_F(transport, denial_throws_at_once) {
  const auto items = open_client();
  for (const char* code : {"AccessDeniedException", "UnrecognizedClientException",
                           "InvalidSignatureException", "ExpiredTokenException"}) {
    mock_response reply = make_error_response(code, "not for you");
    reply.headers["Date"] = format_utc_time(std::time(nullptr), "%a, %d %b %Y %H:%M:%S GMT");
    server.set_responses({reply});
    EXPECT_FAILS(items->call(increment_request), access_denied, code, "not for you");
    EXPECT_EQ(get_request_count(), 1);
  }
  server.set_responses({{.status = 403, .body = "Forbidden"}});
  EXPECT_FAILS(items->call(read_request), access_denied, "403");
}

TEST_F(transport, error_messages_omit_secrets_and_escape_sequences) {
  set_variable("AWS_SESSION_TOKEN", "private-session-token");
  for (const char* words :
       {"bad\n\nx-amz-security-token:private-session-token", "bad token private-session-token",
        "bad header Signature=private", "bad \x1b[2J private-secret-key"}) {
    server.set_responses({make_error_response("InvalidSignatureException", words)});
    EXPECT_THAT(get_error_message([&] { (void)open_client()->call(read_request); }),
                AllOf(HasSubstr("bad"), Not(HasSubstr("private")), Not(HasSubstr("\x1b"))));
  }
}

TEST_F(transport, an_operation_cannot_add_a_header) {
  EXPECT_FAILS(open_client()->call({"GetItem\r\nX-Other: 1", "{}"}), invalid_argument, "operation");
  EXPECT_EQ(get_request_count(), 0);
}

TEST_F(transport, uses_the_configured_proxy_except_for_loopback) {
  const mock_server proxy;
  set_variable("http_proxy", proxy.get_url());
  EXPECT_EQ(open_client()->call(read_request).failure, "");
  EXPECT_TRUE(proxy.get_requests().empty());
  // libcurl resolves any name under localhost to loopback by itself.
  EXPECT_EQ(open_client_at(server.get_url("far.localhost"))->call(read_request).failure, "");
  EXPECT_EQ(proxy.get_requests().size(), 1);
}

class tls : public transport {
 protected:
  /// A new key and a certificate for 127.0.0.1, in one file.
  [[nodiscard]] std::string create_certificate() const {
    const std::string path = home.path() / make_unique_name("identity");
    const std::string command = fmt::format(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj "
        "/CN=mock "
        "-addext subjectAltName=IP:127.0.0.1 -keyout - >'{}' 2>/dev/null",
        path);
    EXPECT_EQ(process({"sh", "-c", command}).wait(), 0);
    return path;
  }

  std::string certificate_file = create_certificate();
};

TEST_F(tls, verifies_the_certificate_and_the_host_name) {
  const mock_server tls_server{{.certificate_file = certificate_file}};
  EXPECT_FAILS(open_client_at(tls_server.get_url())->call(put_request), unavailable, "certificate",
               "1 attempt:");
  set_variable("AWS_CA_BUNDLE", create_certificate());
  EXPECT_FAILS(open_client_at(tls_server.get_url())->call(put_request), unavailable, "certificate");
  set_variable("AWS_CA_BUNDLE", home.path() / "missing.pem");
  EXPECT_FAILS(open_client_at(tls_server.get_url())->call(put_request), unavailable, "missing.pem",
               "1 attempt:");
  set_variable("AWS_CA_BUNDLE", certificate_file);
  EXPECT_FAILS(open_client_at(tls_server.get_url("localhost"))->call(put_request), unavailable,
               "host name");
  EXPECT_TRUE(tls_server.get_requests().empty());
  EXPECT_EQ(open_client_at(tls_server.get_url())->call(put_request).failure, "");
}

TEST_F(transport, a_stalled_handshake_times_out_as_not_applied) {
  const closed_port unresponsive_port;
  unresponsive_port.start_listening();
  const auto items =
      open_client_at(unresponsive_port.get_url("https"), "&connect_timeout=100ms&max_attempts=2");
  EXPECT_FAILS(items->call(increment_request), unavailable, "2 attempts");
}

TEST_F(tls, a_connection_closed_while_idle_is_replaced_without_a_retry) {
  set_variable("AWS_CA_BUNDLE", certificate_file);
  for (const std::string& certificate : {certificate_file, std::string{}}) {
    const mock_server tls_server{{.certificate_file = certificate, .idle_seconds = 1}};
    const auto items = open_client_at(tls_server.get_url());
    EXPECT_EQ(items->call(read_request).failure, "");
    tls_server.wait_for_idle_close();
    EXPECT_EQ(count_retries(*items, increment_request), 0);
    EXPECT_EQ(count_connections(tls_server), 2);
  }
}

TEST_F(tls, a_forked_child_connects_again_and_leaves_the_inherited_connection_open) {
  set_variable("AWS_CA_BUNDLE", certificate_file);
  const mock_server tls_server{{.certificate_file = certificate_file}};
  auto items = open_client_at(tls_server.get_url());
  EXPECT_EQ(items->call(read_request).failure, "");
  // The server's threads must be out of OpenSSL's locks.
  std::this_thread::sleep_for(100ms);
  const pid_t child = fork();
  if (child == 0) {
    [&]() noexcept {
      const bool has_succeeded = items->call(increment_request).failure.empty();
      items.reset();
      _exit(has_succeeded ? 0 : 1);
    }();
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(count_retries(*items, increment_request), 0);
  const auto recorded = tls_server.get_requests();
  ASSERT_EQ(recorded.size(), 3);
  EXPECT_NE(recorded[1].client_port, recorded[0].client_port);
  EXPECT_EQ(recorded[2].client_port, recorded[0].client_port);
}

}  // namespace
}  // namespace trestle::testing
