#pragma once

#include <string>

#include "trestle/decimal.hpp"

// Numbers as Java prints them, which the Java layout's keys are made of.
namespace trestle::codec {

/// Double.toString and Float.toString, given the shortest digits of the magnitude.
void append_java_float(std::string& out, bool negative, const decimal& magnitude);

/// BigDecimal.toString.
[[nodiscard]] std::string format_java_decimal(const decimal& value);

}  // namespace trestle::codec
