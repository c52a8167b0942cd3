#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "global_options.hpp"
#include "trestle/timestamp.hpp"

// Results, formatted as text or as one JSON object a line.
namespace trestle::cli {

/// A named value, as text and as encoded JSON.
struct cell {
  cell(std::string name, std::string text, std::string json);
  /// In JSON, bytes that are not UTF-8 are Base64, under `name`_base64.
  cell(std::string_view name, std::string_view bytes);
  cell(std::string_view name, std::int64_t number);
  /// In JSON, under `name`_ms.
  cell(std::string_view name, std::chrono::milliseconds duration);
  cell(std::string_view name, std::optional<timestamp> time);

  std::string name;
  std::string text;
  std::string json_name = name;
  std::string json;
  bool is_number = false;
};

using row = std::vector<cell>;

[[nodiscard]] std::string format_json_object(const row& cells);
[[nodiscard]] std::string format_json_array(std::span<const row> rows);

/// Columns under headings. On a terminal, the last is truncated to fit.
[[nodiscard]] std::string format_table(std::span<const row> rows);
/// A line for each cell that has a value.
[[nodiscard]] std::string format_fields(const row& cells);

void print_rows(const global_options& options, std::span<const row> rows);
void print_row(const global_options& options, const row& cells);

/// Prints a command's result: `sentence`, or with --json `fields`.
void print_summary(const global_options& options, std::string_view sentence, const row& fields);

}  // namespace trestle::cli
