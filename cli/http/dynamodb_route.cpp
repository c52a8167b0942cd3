#include "http/dynamodb_route.hpp"

#include <zlib.h>

#include <string>
#include <utility>

#include "json/text.hpp"
#include "json/writer.hpp"
#include "trestle/error.hpp"
#include "trestle/raw_request.hpp"
#include "trestle/uuid.hpp"

namespace trestle::cli {
namespace {

constexpr const char* dynamodb_content_type = "application/x-amz-json-1.0";

http_response make_dynamodb_response(int status, std::string body) {
  const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
  return {status,
          {{"Content-Type", dynamodb_content_type},
           {"x-amzn-RequestId", uuid::random().to_string()},
           {"x-amz-crc32", std::to_string(checksum)}},
          std::move(body)};
}

std::string_view get_error_type(int status) {
  switch (status) {
    case 403: return "com.amazon.coral.service#AccessDeniedException";
    case 404: return "com.amazon.coral.service#UnknownOperationException";
    case 413: return "com.amazon.coral.service#RequestEntityTooLargeException";
    case 500: return "com.amazonaws.dynamodb.v20120810#InternalServerError";
    case 503: return "com.amazon.coral.availability#ServiceUnavailableException";
    default: return "com.amazon.coral.service#SerializationException";
  }
}

http_response execute_operation(const database& db, const http_request& request) {
  constexpr std::string_view service_prefix = "DynamoDB_20120810.";
  const std::string_view target = request.find_header("X-Amz-Target").value_or("");
  const std::string_view operation =
      target.starts_with(service_prefix) ? target.substr(service_prefix.size()) : "";
  try {
    raw_reply reply = send_raw_request(db, operation, request.body);
    return make_dynamodb_response(reply.error_name.empty() ? 200 : 400, std::move(reply.body));
  } catch (const error& failure) {
    const bool is_transient =
        failure.code() == errc::unavailable || failure.code() == errc::contention;
    return format_dynamodb_error({is_transient ? 503 : 500, std::string{failure.cause()}});
  }
}

}  // namespace

http_route make_dynamodb_route(database db) {
  return {
      "POST",
      "/",
      {dynamodb_content_type, "application/json"},
      [db = std::move(db)](const http_request& request) { return execute_operation(db, request); }};
}

http_route make_health_route() {
  return {"GET", "/", {}, [](const http_request& /*request*/) {
            return make_dynamodb_response(200, json::encode(json::object("healthy", true)));
          }};
}

http_response format_dynamodb_error(const http_error& refusal) {
  const std::string message =
      json::is_utf8(refusal.message) ? refusal.message : "The request failed";
  return make_dynamodb_response(
      refusal.status,
      json::encode(json::object("__type", get_error_type(refusal.status), "message", message)));
}

}  // namespace trestle::cli
