#include "backends/dynamodb/transport/signer.hpp"

// The EVP interface takes milliseconds to start, and allocates for each hash that it resumes.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <fmt/format.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "core/time_text.hpp"

namespace trestle::dynamodb {
namespace {

using digest = std::array<char, SHA256_DIGEST_LENGTH>;

template <std::size_t Size>
std::string_view to_view(const std::array<char, Size>& bytes) {
  return {bytes.data(), Size};
}

std::array<char, 2 * sizeof(digest)> encode_hex(const digest& bytes) {
  // Without a table, so that the compiler vectorises the loop.
  const auto digit = [](unsigned char value) {
    return static_cast<char>(value + (value < 10 ? '0' : 'a' - 10));
  };
  std::array<char, 2 * sizeof(digest)> text;
  const digest input = bytes;
  for (std::size_t index = 0; index < input.size(); ++index) {
    text[2 * index] = digit(static_cast<unsigned char>(input[index]) >> 4);
    text[2 * index + 1] = digit(input[index] & 0xf);
  }
  return text;
}

/// An incremental hash. A copy resumes from the same point.
class sha256 {
 public:
  sha256() { SHA256_Init(&context_); }

  sha256& update(std::string_view text) {
    SHA256_Update(&context_, text.data(), text.size());
    return *this;
  }

  digest finish() {
    digest result;
    SHA256_Final(reinterpret_cast<unsigned char*>(result.data()), &context_);
    return result;
  }

 private:
  SHA256_CTX context_;
};

/// RFC 2104, resumable in the same way.
class hmac {
 public:
  explicit hmac(std::string_view key = {}) {
    std::array<char, SHA256_CBLOCK> block{};
    if (key.size() > block.size()) {
      std::ranges::copy(sha256{}.update(key).finish(), block.begin());
    } else {
      std::ranges::copy(key, block.begin());
    }
    for (char& character : block) character ^= 0x36;
    inner_.update(to_view(block));
    for (char& character : block) character ^= 0x36 ^ 0x5c;
    outer_.update(to_view(block));
  }

  hmac& update(std::string_view text) {
    inner_.update(text);
    return *this;
  }

  digest finish() { return outer_.update(to_view(inner_.finish())).finish(); }

 private:
  sha256 inner_;
  sha256 outer_;
};

constexpr std::string_view algorithm = "AWS4-HMAC-SHA256";
constexpr std::string_view content_type = "application/x-amz-json-1.0";
constexpr std::string_view target_prefix = "DynamoDB_20120810.";

/// 20240229T120000Z.
std::string format_basic_time(std::chrono::sys_seconds time) {
  std::string text;
  append_time(text, {.seconds = time}, 0);
  std::erase_if(text, [](char character) { return character == '-' || character == ':'; });
  return text;
}

/// Without empty segments, and encoded a second time. `http_url` has resolved the dot segments.
std::string make_canonical_path(std::string path) {
  const auto both_slashes = [](char left, char right) { return left == '/' && right == '/'; };
  path.erase(std::unique(path.begin(), path.end(), both_slashes), path.end());
  return percent_encode(path, "/");
}

}  // namespace

struct signer::state {
  std::string host;
  std::string path;
  std::string region;

  // The cache key of the members below.
  std::shared_ptr<const aws_credentials> credentials;
  std::chrono::sys_seconds time;

  /// The canonical request up to the operation's name, and from there to the body's hash.
  sha256 request_head;
  std::string request_tail;
  /// Keyed, and fed the string to sign up to the canonical request's hash.
  hmac signature_head;
  /// Authorization and X-Amz-Target come first, and end in what differs between requests.
  std::vector<std::string> headers;
  std::size_t authorization_size = 0;
  std::size_t target_size = 0;

  void prepare_prefixes() {
    const std::string time_text = format_basic_time(time);
    const std::string_view date = std::string_view{time_text}.substr(0, 8);
    const std::string& token = credentials->session_token;
    const std::string scope = fmt::format("{}/{}/dynamodb/aws4_request", date, region);
    const std::string signed_headers = fmt::format("content-type;host;x-amz-date;{}x-amz-target",
                                                   token.empty() ? "" : "x-amz-security-token;");

    request_head = {};
    request_head.update(fmt::format("POST\n{}\n\ncontent-type:{}\nhost:{}\nx-amz-date:{}\n", path,
                                    content_type, host, time_text));
    if (!token.empty()) request_head.update("x-amz-security-token:").update(token).update("\n");
    request_head.update("x-amz-target:").update(target_prefix);
    request_tail = fmt::format("\n\n{}\n", signed_headers);

    signature_head = hmac{"AWS4" + credentials->secret_access_key};
    for (const auto part :
         std::array<std::string_view, 4>{date, region, "dynamodb", "aws4_request"}) {
      signature_head = hmac{to_view(signature_head.update(part).finish())};
    }
    signature_head.update(fmt::format("{}\n{}\n{}\n", algorithm, time_text, scope));

    headers = {
        fmt::format("Authorization: {} Credential={}/{}, SignedHeaders={}, Signature=", algorithm,
                    credentials->access_key_id, scope, signed_headers),
        fmt::format("X-Amz-Target: {}", target_prefix),
        fmt::format("Content-Type: {}", content_type), "Host: " + host, "X-Amz-Date: " + time_text};
    if (!token.empty()) headers.push_back("X-Amz-Security-Token: " + token);
    authorization_size = headers[0].size();
    target_size = headers[1].size();
  }
};

signer::signer(const http_url& endpoint, std::string_view region)
    : state_{std::make_unique<state>()} {
  state_->host = endpoint.authority;
  state_->path = make_canonical_path(endpoint.path);
  state_->region = region;
}

signer::~signer() = default;

std::span<const std::string> signer::sign_request(
    std::string_view operation, std::string_view body,
    const std::shared_ptr<const aws_credentials>& credentials, std::chrono::sys_seconds time) {
  state& cache = *state_;
  if (credentials != cache.credentials || time != cache.time) {
    cache.credentials = credentials;
    cache.time = time;
    cache.prepare_prefixes();
  }
  const auto body_hash = encode_hex(sha256{}.update(body).finish());
  const auto request_hash = encode_hex(sha256{cache.request_head}
                                           .update(operation)
                                           .update(cache.request_tail)
                                           .update(to_view(body_hash))
                                           .finish());
  const auto signature =
      encode_hex(hmac{cache.signature_head}.update(to_view(request_hash)).finish());
  cache.headers[0].erase(cache.authorization_size).append(to_view(signature));
  cache.headers[1].erase(cache.target_size).append(operation);
  return cache.headers;
}

}  // namespace trestle::dynamodb
