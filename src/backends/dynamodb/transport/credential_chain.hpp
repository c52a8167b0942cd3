#pragma once

#include <functional>
#include <string>

#include "backends/dynamodb/transport/aws_config.hpp"
#include "backends/dynamodb/transport/credential_cache.hpp"
#include "backends/dynamodb/transport/http.hpp"

namespace trestle::dynamodb {

/// Uses the first configured source, in AWS's order. If that one fails, no other is tried, because
/// another would be a different identity. Nothing is read or thrown until the result is called.
[[nodiscard]] credential_source make_credential_chain(aws_config config, std::string region,
                                                      http_options http);

/// Adapts `options::credentials`, and nests its exceptions in an `error`.
[[nodiscard]] credential_source wrap_credential_provider(std::function<aws_credentials()> provider);

}  // namespace trestle::dynamodb
