#pragma once

#include <string_view>

namespace trestle {

/// Whether `host` is "localhost" or a literal loopback address. An IPv6 address may be in brackets.
/// Makes no DNS query.
[[nodiscard]] bool is_loopback_host(std::string_view host);

}  // namespace trestle
