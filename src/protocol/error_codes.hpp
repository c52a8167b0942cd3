#pragma once

#include <cstdint>
#include <string_view>

#include "ports/item_service.hpp"
#include "trestle/error.hpp"

namespace trestle::protocol {

/// The DynamoDB errors that trestle tests for or that it returns.
enum class error_code : std::uint8_t {
  /// The request succeeded.
  none,
  validation,
  conditional_check_failed,
  transaction_canceled,
  transaction_conflict,
  transaction_in_progress,
  idempotent_parameter_mismatch,
  resource_not_found,
  resource_in_use,
  item_collection_size_limit_exceeded,
  serialization,
  unknown_operation,
  provisioned_throughput_exceeded,
  throttling,
  request_limit_exceeded,
  limit_exceeded,
  access_denied,
  internal_server_error,
  service_unavailable,
  /// Any other name. Its traits may still be known.
  other,
};

/// What an error implies for sending the same request again.
enum class retry_class : std::uint8_t {
  never,             ///< It was refused. Only the caller can decide what follows.
  throttled,         ///< Nothing was applied; retry after backoff.
  not_applied,       ///< A transient fault before anything was applied.
  may_have_applied,  ///< Retry only if the request is idempotent.
  bad_signature,     ///< Retry after correcting clock skew.
  bad_credentials,   ///< Retry after refreshing the credentials.
  denied,            ///< The credentials lack permission.
};

inline constexpr std::string_view dynamodb_namespace = "com.amazonaws.dynamodb.v20120810";

struct error_traits {
  error_code id = error_code::other;
  /// The part of `__type` after '#', as in `item_reply::failure`.
  std::string_view name = {};
  /// The code of the `error` that reports it.
  errc category = errc::invalid_argument;
  retry_class retry = retry_class::never;
  int http_status = 400;
  /// The part of `__type` before '#'.
  std::string_view type_namespace = dynamodb_namespace;
  /// The member that holds the message, which DynamoDB capitalises for some errors.
  std::string_view message_member = "message";
};

[[nodiscard]] const error_traits& get_traits(error_code id) noexcept;

/// An empty `name` gives `error_code::none`, and an unknown one the default traits.
[[nodiscard]] const error_traits& find_error(std::string_view name) noexcept;

[[nodiscard]] inline error_code get_error_code(const ports::item_reply& reply) noexcept {
  return reply.failure.empty() ? error_code::none : find_error(reply.failure).id;
}

/// The Code of one of the CancellationReasons of `error_code::transaction_canceled`.
enum class cancellation_code : std::uint8_t {
  none,
  conditional_check_failed,
  transaction_conflict,
  validation_error,
  item_collection_size_limit_exceeded,
  throttled,
  other,
};

[[nodiscard]] cancellation_code parse_cancellation_code(std::string_view name) noexcept;
/// Empty for `cancellation_code::other`.
[[nodiscard]] std::string_view get_name(cancellation_code code) noexcept;

}  // namespace trestle::protocol
