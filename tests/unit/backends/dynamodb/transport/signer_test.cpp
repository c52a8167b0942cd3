#include "backends/dynamodb/transport/signer.hpp"

#include <fmt/format.h>

#include <fstream>
#include <random>

#include "aws_environment.hpp"
#include "core/time_text.hpp"
#include "json/writer.hpp"
#include "support/process.hpp"

namespace trestle::testing {
namespace {

using std::chrono::seconds;

class signatures : public aws_environment {
 protected:
  struct signed_request {
    std::string url;
    std::string region;
    aws_credentials credentials;
    std::string time;
    std::string operation;
    std::string body;
    std::string authorization;
  };

  static std::string encode_request(const signed_request& request) {
    const aws_credentials& keys = request.credentials;
    return json::encode(json::object("url", request.url, "region", request.region, "id",
                                     keys.access_key_id, "secret", keys.secret_access_key, "token",
                                     keys.session_token, "time", request.time, "operation",
                                     request.operation, "body", json::base64{request.body})) +
           '\n';
  }

  void expect_botocore_signatures(const std::vector<signed_request>& requests) const {
    std::string lines;
    for (const signed_request& request : requests) lines += encode_request(request);
    const std::string signatures_path = home.path() / "signatures";
    const std::string command =
        fmt::format("/usr/bin/python3 '{}/sign_with_botocore.py' <'{}' >'{}'", TRESTLE_TEST_DIR,
                    write_file("requests", lines), signatures_path);
    ASSERT_EQ(process({"sh", "-c", command}).wait(), 0);
    std::ifstream file{signatures_path};
    for (const signed_request& request : requests) {
      std::string expected;
      std::getline(file, expected);
      ASSERT_EQ(request.authorization, expected) << request.url;
    }
  }

  std::size_t get_random_index(std::size_t limit) { return generator_() % limit; }

  std::string choose_text(std::initializer_list<const char*> choices) {
    return choices.begin()[get_random_index(choices.size())];
  }

  std::string make_random_text(std::size_t size, unsigned first = '!', unsigned last = '~') {
    std::string text(size, '\0');
    for (char& next : text) next = static_cast<char>(first + get_random_index(last - first + 1));
    return text;
  }

  /// Secrets lie on both sides of the length at which HMAC hashes its key.
  std::shared_ptr<const aws_credentials> make_random_credentials() {
    return std::make_shared<const aws_credentials>(
        aws_credentials{make_random_text(20, 'A', 'Z'),
                        make_random_text(get_random_index(2) == 0 ? 58 + get_random_index(6)
                                                                  : 1 + get_random_index(100)),
                        make_random_text(get_random_index(2) * get_random_index(3000))});
  }

 private:
  std::mt19937 generator_{4};
};

TEST_F(signatures, equal_botocores_on_varied_requests) {
  std::vector<signed_request> requests;
  for (int client = 0; client < 100; ++client) {
    const std::string url =
        choose_text({"https://dynamodb.us-east-1.amazonaws.com", "https://DynamoDB.Example.com:443",
                     "http://localhost:8000", "http://127.0.0.1:80", "https://[::1]:8443",
                     "http://example.com:443"}) +
        choose_text({"", "/", "/db", "/db/", "/a%20b/c+d", "/a//b/", "/a/./b/../c", "/~x/y=z,:@"});
    const std::string region = choose_text({"us-east-1", "cn-north-1", "eusc-de-east-1", "local"});
    dynamodb::signer signer{dynamodb::http_url::parse(url, "the test"), region};
    auto credentials = make_random_credentials();
    // Just before midnight, so that a cached signing key must be replaced by the next day's.
    std::chrono::sys_seconds time =
        std::chrono::sys_days{} + std::chrono::days{get_random_index(40'000)} + seconds{86'397};
    for (int call = 0; call < 6; ++call, time += seconds{get_random_index(3)}) {
      if (get_random_index(4) == 0) credentials = make_random_credentials();
      const std::string operation = choose_text({"GetItem", "Query", "TransactWriteItems", "Scan"});
      const std::string body = make_random_text(
          get_random_index(8) == 0 ? get_random_index(20'000) : get_random_index(130), 0, 255);
      const std::string header = signer.sign_request(operation, body, credentials, time).front();
      std::string stamp;
      append_time(stamp, {.seconds = time}, 0);
      requests.push_back(
          {url, region, *credentials, stamp, operation, body, header.substr(header.find(' ') + 1)});
    }
  }
  expect_botocore_signatures(requests);
}

TEST_F(signatures, hold_for_what_arrives_at_the_server) {
  std::vector<signed_request> requests;
  for (const char* path : {"", "/behind/a/gateway"}) {
    aws_credentials credentials{"ID", make_random_text(40), make_random_text(*path == 0 ? 0 : 900)};
    const auto items =
        open_client_at(server.get_url() + path, "", {.credentials = [&] { return credentials; }});
    ASSERT_EQ(items->call({"PutItem", make_random_text(2000, 0, 255)}).failure, "");
    recorded_request recorded = server.get_requests().back();
    EXPECT_EQ(recorded.headers["content-type"], "application/x-amz-json-1.0");
    const std::string& target = recorded.headers["x-amz-target"];
    std::string time = recorded.headers["x-amz-date"];
    time.insert(13, ":").insert(11, ":").insert(6, "-").insert(4, "-");
    requests.push_back(
        {"http://" + recorded.headers["host"] + recorded.path,
         "eu-west-1",
         {"ID", credentials.secret_access_key, recorded.headers["x-amz-security-token"]},
         time,
         target.substr(target.find('.') + 1),
         recorded.body,
         recorded.headers["authorization"]});
  }
  expect_botocore_signatures(requests);
}

}  // namespace
}  // namespace trestle::testing
