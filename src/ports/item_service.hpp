#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

#include "ports/call_context.hpp"

namespace trestle::ports {

/// One call in DynamoDB's JSON protocol.
struct item_request {
  /// As in X-Amz-Target: "GetItem".
  std::string_view operation;
  std::string_view body;
  /// If set, it may be resent after an attempt that may have been applied.
  bool is_idempotent = false;
  /// The table name, if the request has exactly one. Used only in observer events.
  std::string_view table = {};
  call_context context = {};
};

struct item_reply {
  /// Empty on success. Otherwise the code after '#' in `__type`, and `body` is the error's JSON.
  std::string failure = {};
  /// With `json::padding` bytes of spare capacity, it is parsed without a copy.
  std::string body = {};
  /// Whether an earlier attempt, whose reply was lost, may have been applied.
  bool may_have_applied = false;
};

/// Executes DynamoDB requests. Thread-safe.
class item_service {
 public:
  virtual ~item_service() = default;

  /// An error response is a reply. Throws `error` when no response was received, and
  /// `outcome_unknown` when a request that is not idempotent may have been applied.
  [[nodiscard]] virtual item_reply call(const item_request& request) = 0;

  /// The database's time, which decides what has expired. Does not block or make a request. It is
  /// the local time until a call or `synchronize_clock` has completed.
  [[nodiscard]] virtual std::chrono::system_clock::time_point get_time() const {
    return std::chrono::system_clock::now();
  }

  /// Ensures that `get_time` is the database's time. Makes a request only if no earlier one has
  /// reported that time.
  virtual void synchronize_clock(const call_context& /*context*/) {}

  /// The number of concurrent calls that raises throughput; 1 where calls use only the local CPU.
  [[nodiscard]] virtual std::size_t get_concurrency() const noexcept = 0;

  /// Resumes an index backfill or a deletion of `table` that another process abandoned. Reads never
  /// do, so call it while waiting for the table in order to change it. Does not block.
  virtual void resume_maintenance(std::string_view /*table*/) {}
};

}  // namespace trestle::ports
