#include "http/request_body.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <memory>
#include <new>
#include <optional>
#include <utility>

namespace trestle::cli {
namespace {

/// Stops once the result is longer than `max_body_size`. Empty if the data is corrupt.
std::optional<std::string> inflate_body(std::string_view compressed) {
  constexpr int gzip_or_zlib = 32;
  constexpr uInt block_size = 64U << 10;
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + gzip_or_zlib) != Z_OK) throw std::bad_alloc{};
  const std::unique_ptr<z_stream, int (*)(z_stream*)> stream_guard{&stream, inflateEnd};
  stream.next_in = reinterpret_cast<const Bytef*>(compressed.data());
  stream.avail_in = static_cast<uInt>(compressed.size());
  std::string text;
  for (int status = Z_OK; status != Z_STREAM_END && text.size() <= max_body_size;) {
    text.resize(stream.total_out + block_size);
    stream.next_out = reinterpret_cast<Bytef*>(text.data() + stream.total_out);
    stream.avail_out = block_size;
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) return std::nullopt;
    text.resize(stream.total_out);
  }
  return text;
}

}  // namespace

http_error make_body_size_error() {
  return {413, fmt::format("Request size exceeded {} bytes", max_body_size)};
}

bool request_body::append_chunk(std::string_view chunk) {
  received_size_ += chunk.size();
  if (received_size_ <= max_body_size) text_ += chunk;
  return received_size_ <= 2 * max_body_size;
}

std::expected<std::string_view, http_error> request_body::decode_body(std::string_view encoding) {
  if (received_size_ > max_body_size) return std::unexpected{make_body_size_error()};
  if (encoding == "identity") return text_;
  if (encoding != "gzip" && encoding != "deflate") {
    return std::unexpected{http_error{415, "The Content-Encoding must be gzip or deflate"}};
  }
  auto inflated = inflate_body(text_);
  if (!inflated) {
    return std::unexpected{http_error{400, "The request body could not be decompressed"}};
  }
  if (inflated->size() > max_body_size) return std::unexpected{make_body_size_error()};
  text_ = std::move(*inflated);
  return text_;
}

}  // namespace trestle::cli
