#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "codec/typed_value.hpp"
#include "records/keys/key_codec.hpp"

namespace trestle::records {

inline constexpr char native_key_separator = '#';

[[nodiscard]] std::unique_ptr<const key_codec> make_native_key_codec(const key_definition& key);

// These append one escaped part and the separator.
void append_native_key_part(std::string& out, codec::typed_value value);
void append_native_key_part(std::string& out, std::string_view text);

}  // namespace trestle::records
