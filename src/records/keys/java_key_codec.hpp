#pragma once

#include <memory>
#include <string>

#include "codec/typed_value.hpp"
#include "records/keys/key_codec.hpp"

namespace trestle::records {

[[nodiscard]] std::unique_ptr<const key_codec> make_java_key_codec(const key_definition& key);

/// Appends one escaped part and the separator.
void append_java_key_part(std::string& out, codec::typed_value value);

}  // namespace trestle::records
