#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "trestle/error.hpp"
#include "trestle/transaction.hpp"

// Options and results of a table's calls.
namespace trestle {

/// On DynamoDB an eventual read may miss the latest writes, and costs half. Elsewhere both are
/// consistent.
enum class consistency : std::uint8_t { eventual, strong };
inline constexpr consistency consistent = consistency::strong;

/// Which record a write returns.
enum class returning : std::uint8_t { nothing, previous, current };

/// True if the write was applied.
template <class T>
struct write_result {
  refusal reason = refusal::none;
  /// The record that `returning` selects, if any. After a refusal, the stored record.
  std::optional<T> record = {};
  /// The new version, where `T` declares one.
  std::int64_t version = 0;

  explicit operator bool() const noexcept { return reason == refusal::none; }
};

template <class Row>
struct page {
  std::vector<Row> items = {};
  /// An opaque, URL-safe cursor, unless it is known that nothing follows.
  std::optional<std::string> next = {};
};

struct batch_failure {
  /// Its index in the input, from 0.
  std::size_t position = 0;
  errc code = errc::unavailable;
  /// Set if the write was refused rather than failed.
  refusal reason = refusal::none;
  std::string message = {};
};

/// Part of a batch was not done. Of the first `consumed()` inputs, all but `failures()` were; any
/// later ones were not read. Its code is `outcome_unknown` if any failure's is, or else the
/// first's.
class batch_error : public error {
 public:
  batch_error(std::vector<batch_failure> failures, std::size_t consumed);

  /// In input order, and never empty.
  [[nodiscard]] const std::vector<batch_failure>& failures() const noexcept { return failures_; }
  [[nodiscard]] std::size_t consumed() const noexcept { return consumed_; }

 private:
  std::vector<batch_failure> failures_;
  std::size_t consumed_;
};

}  // namespace trestle
