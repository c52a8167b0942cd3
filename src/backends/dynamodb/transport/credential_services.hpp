#pragma once

#include <string>

#include "backends/dynamodb/transport/aws_config.hpp"
#include "backends/dynamodb/transport/http.hpp"
#include "backends/dynamodb/transport/http_url.hpp"
#include "ports/call_context.hpp"
#include "trestle/options.hpp"

// Credentials that come over HTTP. Token files are read at each fetch, because they are rotated.
namespace trestle::dynamodb {

struct web_identity {
  http_url sts_endpoint = {};
  std::string token_file = {};
  std::string role_arn = {};
  std::string session_name = {};
};

[[nodiscard]] aws_credentials fetch_web_identity_credentials(const ports::call_context& context,
                                                             const web_identity& identity,
                                                             const http_options& http);

[[nodiscard]] aws_credentials fetch_container_credentials(const ports::call_context& context,
                                                          const http_url& endpoint,
                                                          const aws_config& config,
                                                          const http_options& http);

/// Uses IMDSv2 only.
[[nodiscard]] aws_credentials fetch_instance_credentials(const ports::call_context& context,
                                                         const http_url& endpoint,
                                                         const aws_config& config,
                                                         const http_options& http);

}  // namespace trestle::dynamodb
