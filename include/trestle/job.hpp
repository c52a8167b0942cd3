#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "trestle/job_info.hpp"

namespace trestle {

namespace queues {
class lease;
}
class transaction;

/// One delivery of a job. Its lease renews itself while the handle lives, and destroying the handle
/// without an outcome counts as a failed attempt. Safe to use from any thread.
///
/// Each of `ack`, `retry`, `release` and `bury` gives the delivery its one outcome. It returns
/// false, having changed nothing, if the job has gone to another consumer, or has been cancelled or
/// cleared, or already has another outcome. If it throws, it may safely be called again.
class job_handle {
 public:
  explicit job_handle(std::shared_ptr<queues::lease> lease) noexcept : lease_{std::move(lease)} {}
  job_handle(const job_handle&) = delete;
  job_handle& operator=(const job_handle&) = delete;
  job_handle(job_handle&&) noexcept = default;
  job_handle& operator=(job_handle&&) noexcept = default;
  ~job_handle() = default;

  /// As it was when the job was taken.
  [[nodiscard]] const job_record& info() const;
  [[nodiscard]] job_id id() const { return info().id; }
  [[nodiscard]] int attempt() const { return info().attempt; }
  [[nodiscard]] std::int64_t fence() const { return info().fence; }

  /// The job is done.
  bool ack() const;
  /// The job is done if `writes` commits, which it does only if this delivery is still current.
  /// The lease lasts until then, or until both this handle and `writes` are destroyed.
  void ack(transaction& writes) const;
  /// This attempt failed. The job comes back after `delay`, or else after the queue's backoff, or
  /// becomes a dead letter if this was its last attempt.
  bool retry(std::string_view error, std::optional<std::chrono::milliseconds> delay = {}) const;
  /// Makes the job ready again at its original position. This attempt does not count.
  bool release() const;
  /// Makes the job a dead letter now.
  bool bury(std::string_view error) const;

  /// Like `queue::set_status` for this job.
  bool set_status(std::string_view status) const;

  /// True once the job may be with another consumer, because its lease could not be renewed in
  /// time. Makes no request, so long work can check it often.
  [[nodiscard]] bool lease_lost() const;

  /// For the library's own use. Throws `error` if the handle has been moved from.
  [[nodiscard]] const std::shared_ptr<queues::lease>& get_lease() const;
  /// For the library's own use.
  [[nodiscard]] bool has_lease(const queues::lease& lease) const noexcept {
    return lease_.get() == &lease;
  }

 private:
  std::shared_ptr<queues::lease> lease_;
};

template <class T>
class job : public job_handle {
 public:
  job(std::shared_ptr<queues::lease> lease, T decoded)
      : job_handle{std::move(lease)}, value(std::move(decoded)) {}

  T value;
};

/// A job that has been read without being taken.
template <class T>
struct stored_job : job_record {
  /// Absent if `payload` cannot be decoded.
  std::optional<T> value = {};
};

/// Thrown by a worker's handler to make its job a dead letter without further attempts.
class permanent_failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace trestle
