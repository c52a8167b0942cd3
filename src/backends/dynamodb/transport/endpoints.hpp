#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "backends/dynamodb/transport/aws_config.hpp"
#include "backends/dynamodb/transport/http_url.hpp"

// Region and endpoint resolution, by AWS's conventions. These functions make no request, and throw
// `error` for a setting that is missing or malformed.
namespace trestle::dynamodb {

/// The region in the environment or the profile.
[[nodiscard]] optional_string find_configured_region(const aws_config& config);

/// `explicit_value`, or else the configured region.
[[nodiscard]] std::string find_region(const aws_config& config,
                                      const optional_string& explicit_value);

/// `explicit_value`, or else the endpoint configured for `service` ("dynamodb", "sts"), or else
/// AWS's own.
[[nodiscard]] http_url find_endpoint(const aws_config& config, std::string_view service,
                                     std::string_view region,
                                     const optional_string& explicit_value = {});

/// The credentials endpoint of an ECS task or EKS pod, if there is one.
[[nodiscard]] std::optional<http_url> find_container_endpoint(const aws_config& config);

/// The EC2 instance metadata service, unless it is disabled.
[[nodiscard]] std::optional<http_url> find_metadata_endpoint(const aws_config& config);

}  // namespace trestle::dynamodb
