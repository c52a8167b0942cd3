#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "records/reading/read_plan.hpp"

namespace trestle::records {

struct stream_position {
  std::size_t stream = 0;
  key_position position = {};
};

/// What is left to read: the rest of each open stream, and every stream from `next_stream` on.
/// In a merged read there is at most one entry, and all streams resume from its position in key
/// order.
struct resume_position {
  std::vector<stream_position> open_streams = {};
  std::size_t next_stream = 0;
};

[[nodiscard]] std::string encode_cursor(const read_plan& plan, const resume_position& resume_point);

/// Also reads the Java library's cursors, in its layout. Throws `error` for a cursor that is
/// malformed or from another query.
[[nodiscard]] resume_position decode_cursor(const read_plan& plan, std::string_view cursor);

}  // namespace trestle::records
