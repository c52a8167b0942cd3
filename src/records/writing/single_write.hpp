#pragma once

#include <optional>

#include "records/snapshot.hpp"
#include "records/writing/write_request.hpp"

namespace trestle::records {

struct write_outcome {
  detail::write_status status = {};
  /// The record that `returning` selects, or the one that caused a refusal.
  std::optional<snapshot> record = {};
  /// A reindex found nothing to write.
  bool is_unchanged = false;
};

/// Executes one write, retrying after conflicts. `stored` is its item, if the caller has read that.
[[nodiscard]] write_outcome execute_write(const call_context& context, const write_request& request,
                                          std::optional<snapshot> stored = {});

}  // namespace trestle::records
