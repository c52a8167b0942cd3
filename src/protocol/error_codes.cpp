#include "protocol/error_codes.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace trestle::protocol {
namespace {

constexpr auto error_table = [] {
  using enum error_code;
  using enum retry_class;
  constexpr std::string_view validation_namespace = "com.amazon.coral.validate";
  constexpr std::string_view service_namespace = "com.amazon.coral.service";
  return std::to_array<error_traits>({
      {.id = none, .http_status = 200},
      {validation, "ValidationException", errc::invalid_argument, never, 400, validation_namespace},
      {conditional_check_failed, "ConditionalCheckFailedException", errc::invalid_argument, never},
      {transaction_canceled, "TransactionCanceledException", errc::contention, never, 400,
       dynamodb_namespace, "Message"},
      {transaction_conflict, "TransactionConflictException", errc::contention, never},
      {transaction_in_progress, "TransactionInProgressException", errc::contention,
       may_have_applied},
      {idempotent_parameter_mismatch, "IdempotentParameterMismatchException",
       errc::invalid_argument, never, 400, dynamodb_namespace, "Message"},
      {resource_not_found, "ResourceNotFoundException", errc::no_such_table, never},
      {resource_in_use, "ResourceInUseException", errc::invalid_argument, never},
      {item_collection_size_limit_exceeded, "ItemCollectionSizeLimitExceededException",
       errc::storage, never},
      {serialization, "SerializationException", errc::invalid_argument, never, 400,
       service_namespace, "Message"},
      {unknown_operation, "UnknownOperationException", errc::unsupported, never, 400,
       service_namespace, "Message"},
      {provisioned_throughput_exceeded, "ProvisionedThroughputExceededException", errc::unavailable,
       throttled},
      {throttling, "ThrottlingException", errc::unavailable, throttled},
      {request_limit_exceeded, "RequestLimitExceeded", errc::unavailable, throttled},
      {limit_exceeded, "LimitExceededException", errc::invalid_argument, throttled},
      {access_denied, "AccessDeniedException", errc::access_denied, denied, 400, service_namespace,
       "Message"},
      {internal_server_error, "InternalServerError", errc::storage, may_have_applied, 500},
      {service_unavailable, "ServiceUnavailableException", errc::unavailable, may_have_applied, 503,
       "com.amazon.coral.availability"},
      {other},
      {other, "ReplicatedWriteConflictException", errc::unavailable, not_applied},
      {other, "RequestAbortedException", errc::unavailable, may_have_applied},
      {other, "RequestTimeoutException", errc::unavailable, may_have_applied},
      {other, "InvalidSignatureException", errc::access_denied, bad_signature},
      {other, "RequestExpired", errc::access_denied, bad_signature},
      {other, "RequestTimeTooSkewed", errc::access_denied, bad_signature},
      {other, "ExpiredTokenException", errc::access_denied, bad_credentials},
      {other, "ExpiredToken", errc::access_denied, bad_credentials},
      {other, "UnrecognizedClientException", errc::access_denied, bad_credentials},
      {other, "InvalidClientTokenId", errc::access_denied, bad_credentials},
      {other, "NotAuthorized", errc::access_denied, denied},
      {other, "IncompleteSignatureException", errc::access_denied, denied},
      {other, "IncompleteSignature", errc::access_denied, denied},
      {other, "MissingAuthenticationTokenException", errc::access_denied, denied},
      {other, "MissingAuthenticationToken", errc::access_denied, denied},
      {other, "Throttling", errc::unavailable, throttled},
  });
}();

static_assert(std::ranges::is_sorted(error_table, {}, &error_traits::id) &&
              error_table[std::to_underlying(error_code::other)].name.empty());

struct cancellation_entry {
  cancellation_code code;
  std::string_view name;
};

constexpr auto cancellation_table = std::to_array<cancellation_entry>({
    {cancellation_code::none, "None"},
    {cancellation_code::conditional_check_failed, "ConditionalCheckFailed"},
    {cancellation_code::transaction_conflict, "TransactionConflict"},
    {cancellation_code::validation_error, "ValidationError"},
    {cancellation_code::item_collection_size_limit_exceeded, "ItemCollectionSizeLimitExceeded"},
    {cancellation_code::throttled, "ThrottlingError"},
    {cancellation_code::throttled, "ProvisionedThroughputExceeded"},
});

}  // namespace

const error_traits& get_traits(error_code id) noexcept {
  return error_table[std::to_underlying(id)];
}

const error_traits& find_error(std::string_view name) noexcept {
  const auto* const found = std::ranges::find(error_table, name, &error_traits::name);
  return found == error_table.end() ? get_traits(error_code::other) : *found;
}

cancellation_code parse_cancellation_code(std::string_view name) noexcept {
  const auto* const found = std::ranges::find(cancellation_table, name, &cancellation_entry::name);
  return found == cancellation_table.end() ? cancellation_code::other : found->code;
}

std::string_view get_name(cancellation_code code) noexcept {
  const auto* const found = std::ranges::find(cancellation_table, code, &cancellation_entry::code);
  return found == cancellation_table.end() ? std::string_view{} : found->name;
}

}  // namespace trestle::protocol
