#pragma once

#include <string>

#include "codec/typed_value.hpp"

namespace trestle::codec {

/// `value` as plain JSON: the output of `to_json`, or that of Gson in the Java dialect.
[[nodiscard]] std::string encode_plain_json(typed_value value, format_dialect dialect);

}  // namespace trestle::codec
