#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <expected>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "trestle/detail/function_ref.hpp"
#include "trestle/detail/job_handler.hpp"
#include "trestle/job.hpp"
#include "trestle/queue_options.hpp"
#include "trestle/worker.hpp"

namespace trestle {
namespace ports {
struct backend;
}
namespace queues {
class queue_client;
}
class sql_transaction;
}  // namespace trestle

namespace trestle::detail {

/// The part of `queue<T>` that does not depend on `T`.
class queue_base {
 public:
  queue_base(std::shared_ptr<const ports::backend> backend, std::string name,
             const queue_options& settings);

  [[nodiscard]] const std::string& name() const noexcept;
  /// The largest payload, in bytes, that this backend takes.
  [[nodiscard]] std::size_t max_payload() const noexcept;

  /// How many jobs are ready or delayed. Like `stats`, it counts them one by one.
  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] queue_stats stats() const;

  /// Absent if there is no such job, or no longer.
  [[nodiscard]] std::optional<std::string> status(job_id id) const;
  /// Sets free text on a job in any state, with no effect on delivery. False if there is no such
  /// job.
  bool set_status(job_id id, std::string_view status) const;

  /// Withdraws a ready, delayed or dead job. False if it is running, finished or unknown.
  bool cancel(job_id id) const;
  /// Makes a dead letter ready again, with all its attempts. False if it is not one, or if another
  /// job now holds its key.
  bool redrive(job_id id) const;
  /// `redrive` for every dead letter. Returns how many became ready.
  std::int64_t redrive_all(const batch_observer& progress = {}) const;

  /// Removes every job, running, dead and finished ones too, and returns how many.
  std::int64_t clear(const batch_observer& progress = {}) const;
  /// Removes the finished jobs that have been kept long enough or, if `age` is given, that finished
  /// at least so long ago. Returns how many. Consumers do the former by themselves.
  std::int64_t cleanup(std::optional<std::chrono::milliseconds> age = {},
                       const batch_observer& progress = {}) const;

 protected:
  using lease_ptr = std::shared_ptr<queues::lease>;
  using emitter = function_ref<void(std::string payload, const push_options&)>;
  /// Decodes a payload and keeps the job, or returns why the payload cannot be decoded.
  using receiver =
      function_ref<std::expected<void, std::string>(const lease_ptr&, std::string_view payload)>;

  [[nodiscard]] push_result push_payload(std::string payload, const push_options& options) const;
  void push_payload(transaction& writes, std::string payload, const push_options& options) const;
  [[nodiscard]] push_result push_payload(sql_transaction& joined, std::string payload,
                                         const push_options& options) const;
  [[nodiscard]] std::vector<push_result> push_payloads(function_ref<void(emitter)> source) const;

  /// Returns once `receive` has accepted at least one job, or the wait is over.
  void take_payloads(std::size_t limit, std::chrono::milliseconds timeout,
                     const std::stop_token& stop, receiver receive) const;
  [[nodiscard]] std::vector<std::size_t> ack_handles(
      const std::vector<const job_handle*>& jobs) const;
  [[nodiscard]] worker start_worker(job_handler handler, const worker_options& settings) const;

  [[nodiscard]] std::vector<job_record> peek_records(std::size_t limit) const;
  [[nodiscard]] std::vector<job_record> list_dead_records(std::size_t limit, job_id after) const;
  [[nodiscard]] std::optional<job_record> find_record(job_id id) const;

  /// The message of the current exception, from a serializer. Rethrows `std::bad_alloc`, which the
  /// payload did not cause.
  [[nodiscard]] static std::string get_decode_error();

 private:
  std::shared_ptr<queues::queue_client> client_;
};

}  // namespace trestle::detail
