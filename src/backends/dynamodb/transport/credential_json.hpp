#pragma once

#include <initializer_list>
#include <string_view>

#include "trestle/options.hpp"

namespace trestle::dynamodb {

/// Parses credentials in the JSON that STS, container agents, instance metadata and
/// `credential_process` all return, from the object that `path` leads to. Errors name the
/// `source_name` and never quote the text.
[[nodiscard]] aws_credentials parse_credentials(std::string_view text, std::string_view source_name,
                                                std::initializer_list<std::string_view> path = {});

}  // namespace trestle::dynamodb
