#pragma once

#include <cstdint>

namespace trestle {

/// How a table turns fields into keys and attributes. Every program that opens a table must name
/// the same one.
enum class layout : std::uint8_t {
  native,  ///< Keys sort as their values do.
  java,    ///< That of the Java single-table 2.4 library, for tables shared with it.
  /// The same, with the table named by that library's `tablePrefix` option.
  java_prefixed,
};

}  // namespace trestle
