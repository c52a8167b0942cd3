#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "ports/backend.hpp"
#include "ports/job_store.hpp"
#include "runtime/observation.hpp"
#include "trestle/queue_options.hpp"

namespace trestle::queues {

/// Longer periods are refused or clamped, so that no sum of stored times overflows.
inline constexpr std::chrono::milliseconds max_period = std::chrono::years{100};

/// The maximum size in bytes of a queue's name, and of a job's key.
inline constexpr std::size_t max_name_size = 255;

/// The message of the current exception. Call it in a catch block.
[[nodiscard]] std::string get_exception_message();

/// The queue that a handle refers to, its checked options, and its reporting. Immutable.
struct queue_context {
  /// Throws `error` for an invalid name or option.
  queue_context(std::shared_ptr<const ports::backend> database, std::string name,
                queue_options settings);

  /// Throws `error` if `text`, the value of `parameter`, has more than `max_size` bytes.
  void check_size(std::string_view parameter, std::string_view text, std::size_t max_size) const;

  /// Returns `request(context)`, and reports it to the observer as `operation`.
  template <class Request>
  auto observe_request(std::string_view operation, const ports::call_context& context,
                       const Request& request) const {
    return observe_call(backend->options, operation, queue.name, context, request);
  }

  /// Calls a member function of the store on this queue, observed and without a deadline.
  template <class Function, class... Arguments>
  auto send_request(std::string_view operation, Function function,
                    const Arguments&... arguments) const {
    return observe_request(operation, {}, [&](const ports::call_context& context) {
      return (store.*function)(context, queue, arguments...);
    });
  }

  [[nodiscard]] bool set_status(job_id id, std::string_view status) const;
  [[nodiscard]] std::int64_t redrive_jobs(std::optional<job_id> id,
                                          const batch_observer& progress = {}) const;

  /// Sends the observer a notice that starts with the queue's name.
  void report_notice(std::string_view message) const noexcept;
  /// Reports that `action` failed with the current exception. Call it in a catch block.
  void report_failure(std::string_view action) const noexcept;

  void notify_consumers() const noexcept;

  std::shared_ptr<const ports::backend> backend;
  ports::job_store& store;
  ports::job_store::properties limits;
  ports::queue_id queue;
  std::string channel;
  queue_options options;
};

}  // namespace trestle::queues
