#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace trestle {

namespace ports {
struct job_operation;
}
namespace records {
struct write_request;
}

/// Why a write was not applied.
enum class refusal : std::uint8_t {
  none,
  missing,           ///< There is no such record.
  already_exists,    ///< An insert found its key taken.
  condition_failed,  ///< The caller's condition is false.
  stale_version,     ///< The record has changed since the caller read it.
  not_unique,        ///< Another record holds the value of a unique field.
  lease_lost,        ///< The job is no longer this consumer's to acknowledge.
};

/// A list of writes that `database::commit` applies together or not at all. Tables and queues add
/// to it; nothing is sent or locked before the commit. One thread at a time may use it.
class transaction {
 public:
  using step = std::variant<std::shared_ptr<const records::write_request>,
                            std::shared_ptr<const ports::job_operation>>;

  transaction() = default;
  /// Of all commits with this token within a day, from any process, only the first is applied.
  /// Reusing it for other operations or keys throws `errc::invalid_argument`.
  explicit transaction(std::string idempotency_token) : token_{std::move(idempotency_token)} {}

  [[nodiscard]] std::size_t size() const noexcept { return steps_.size(); }
  [[nodiscard]] bool empty() const noexcept { return steps_.empty(); }
  [[nodiscard]] const std::string& idempotency_token() const noexcept { return token_; }

  /// For tables and queues.
  void add(step next) { steps_.push_back(std::move(next)); }
  [[nodiscard]] const std::vector<step>& steps() const noexcept { return steps_; }

 private:
  std::vector<step> steps_;
  std::string token_;
};

/// What `database::commit` did. True if the transaction is applied.
struct [[nodiscard]] commit_result {
  /// The positions in the transaction of the writes that were refused, ascending.
  std::vector<std::size_t> refused = {};
  /// The reason for each entry of `refused`.
  std::vector<refusal> reasons = {};
  /// By position, the version that each write gave its record; 0 where there is none.
  std::vector<std::int64_t> versions = {};
  /// An earlier commit with the same token was applied, so this one changed nothing.
  bool replayed = false;

  explicit operator bool() const noexcept { return refused.empty(); }
};

}  // namespace trestle
