#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "queues/queue_client.hpp"

namespace trestle::queues {

class lease;
using lease_ptr = std::shared_ptr<lease>;

/// The outcome that a consumer gives one delivery.
struct job_outcome {
  using kind = ports::lease_change::kind;

  lease_ptr job;
  kind action = kind::ack;
  std::string error = {};
  /// For a retry, in place of the backoff.
  std::optional<std::chrono::milliseconds> delay = {};
};

/// The outcome of a job whose payload could not be decoded because of `cause`: a failed attempt, so
/// that another release of the application can take the job. Also reports it to the observer.
[[nodiscard]] job_outcome report_decode_failure(lease_ptr job, std::string_view cause);

/// One delivery, from its claim to its one outcome. Destroying it without an outcome is a retry.
class lease {
 public:
  /// `claim_time` is a time before the claim was sent.
  lease(std::shared_ptr<queue_client> client, ports::claimed_job job, time_point claim_time);
  lease(const lease&) = delete;
  lease& operator=(const lease&) = delete;
  ~lease();

  [[nodiscard]] queue_client& get_client() const noexcept { return *client_; }
  [[nodiscard]] const job_record& get_record() const noexcept { return record_; }
  /// The lease of the job's previous delivery expired.
  [[nodiscard]] bool was_abandoned() const noexcept { return was_abandoned_; }
  [[nodiscard]] bool has_ended() const noexcept { return phase_ == phase::ended; }
  /// Its ack is a step of a transaction that has not committed.
  [[nodiscard]] bool awaits_commit() const noexcept { return in_transaction_ && !has_ended(); }
  [[nodiscard]] bool is_lost() const noexcept;

  /// Stops renewing, so that the job is delivered again when its lease expires.
  void abandon_lease() noexcept { end_lease(no_outcome); }

  /// Stores `outcomes`, all for jobs of the queue of `client`, and returns the indexes of those
  /// refused. If it throws, the leases that have not ended stay open.
  static std::vector<std::size_t> complete_jobs(const ports::call_context& context,
                                                queue_client& client,
                                                std::span<const job_outcome> outcomes);

  /// The transaction step that acknowledges `job`.
  [[nodiscard]] static std::shared_ptr<const ports::job_operation> make_ack_step(
      const lease_ptr& job);

 private:
  enum class phase : std::uint8_t { open, completing, ended };
  using kind = job_outcome::kind;
  static constexpr kind no_outcome = kind::extend;

  static void store_outcomes(const ports::call_context& context, queue_client& client,
                             std::span<const job_outcome* const> outcomes);
  [[nodiscard]] ports::lease_change make_change(const job_outcome& outcome) const;
  /// After a refusal: the earlier outcome that was stored although its response was lost, if any.
  [[nodiscard]] kind find_stored_outcome(const ports::call_context& context);
  void end_lease(kind accepted) noexcept;

  std::shared_ptr<queue_client> client_;
  job_record record_;
  bool was_abandoned_;
  std::shared_ptr<lease_term> term_;
  std::atomic<phase> phase_ = phase::open;
  std::atomic<bool> in_transaction_ = false;
  /// The outcome that the store accepted.
  std::atomic<kind> accepted_outcome_ = no_outcome;
  /// An outcome that may have been stored.
  std::atomic<kind> unconfirmed_outcome_ = no_outcome;
};

}  // namespace trestle::queues
