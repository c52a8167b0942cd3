#pragma once

#include "http/route.hpp"
#include "trestle/database.hpp"

namespace trestle::cli {

/// `POST /` in DynamoDB's JSON protocol, executed on `db`.
[[nodiscard]] http_route make_dynamodb_route(database db);

/// `GET /`, which succeeds without a database request.
[[nodiscard]] http_route make_health_route();

/// `refusal` in the format that DynamoDB's clients parse.
[[nodiscard]] http_response format_dynamodb_error(const http_error& refusal);

}  // namespace trestle::cli
