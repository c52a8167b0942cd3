#pragma once

#include <string>
#include <string_view>

namespace trestle {

class database;

/// A reply in DynamoDB's JSON protocol.
struct raw_reply {
  /// Empty on success. Otherwise the error's name, such as "ConditionalCheckFailedException".
  std::string error_name = {};
  /// The JSON of the result or of the error.
  std::string body = {};
};

/// Like `database::request`, but a request that the database refuses is returned, with the error's
/// JSON, instead of thrown. Throws `error` only if no reply could be obtained. Thread-safe.
[[nodiscard]] raw_reply send_raw_request(const database& db, std::string_view operation,
                                         std::string_view json);

}  // namespace trestle
