#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <expected>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "trestle/detail/queue_base.hpp"
#include "trestle/job.hpp"
#include "trestle/queue_options.hpp"
#include "trestle/serializer.hpp"
#include "trestle/worker.hpp"

namespace trestle {

class database;

/// A durable queue that delivers each job at least once: highest priority first, then in the order
/// of their pushes. Safe to use from any thread. Concurrent calls on one handle, or on copies of
/// it, share requests, so keep a handle rather than asking the database for it again.
template <class T>
class queue : public detail::queue_base {
  static_assert(serializable<T>,
                "trestle: a job's type needs a describe function or a trestle::serializer");

 public:
  using value_type = T;

  queue(std::shared_ptr<const ports::backend> backend, std::string name,
        const queue_options& settings)
      : queue_base{std::move(backend), std::move(name), settings} {}

  /// The job is durable when this returns.
  push_result push(const T& value, const push_options& options = {}) const {
    return push_payload(serializer<T>::encode(value), options);
  }
  /// The job exists if `writes` commits.
  void push(transaction& writes, const T& value, const push_options& options = {}) const {
    push_payload(writes, serializer<T>::encode(value), options);
  }
  /// The job exists if the application's own transaction commits.
  push_result push(sql_transaction& joined, const T& value,
                   const push_options& options = {}) const {
    return push_payload(joined, serializer<T>::encode(value), options);
  }

  /// Pushes a range of values, or of `std::pair<T, push_options>`, in order and in few requests.
  /// Nothing is sent if any of them is refused. On SQL backends all are pushed or none.
  template <class Range = std::initializer_list<T>>
  std::vector<push_result> push_all(Range&& values, const push_options& options = {}) const {
    return push_payloads([&](emitter emit) {
      for (auto&& entry : values) {
        if constexpr (std::convertible_to<decltype(entry), const T&>) {
          emit(serializer<T>::encode(entry), options);
        } else {
          emit(serializer<T>::encode(entry.first), entry.second);
        }
      }
    });
  }

  /// The next job, if one is ready. A job whose payload cannot be decoded is skipped: that
  /// attempt fails, and is reported to the observer.
  [[nodiscard]] std::optional<job<T>> try_take() const { return take_for({}); }

  /// Waits for a job, through any outage of the database. Empty only once `stop` is requested.
  [[nodiscard]] std::optional<job<T>> take(const std::stop_token& stop = {}) const {
    return take_for(std::chrono::milliseconds::max(), stop);
  }

  /// Waits at most `timeout`. Throws `error` if the database is then still unreachable.
  [[nodiscard]] std::optional<job<T>> take_for(std::chrono::milliseconds timeout,
                                               const std::stop_token& stop = {}) const {
    std::optional<job<T>> taken;
    take_payloads(1, timeout, stop, [&](const lease_ptr& lease, std::string_view payload) {
      return decode_payload(payload).transform(
          [&](T&& value) { taken.emplace(lease, std::move(value)); });
    });
    return taken;
  }

  /// Up to `limit` jobs, waiting at most `timeout` for the first. There may be fewer than are
  /// ready.
  [[nodiscard]] std::vector<job<T>> take_batch(std::size_t limit,
                                               std::chrono::milliseconds timeout = {},
                                               const std::stop_token& stop = {}) const {
    std::vector<job<T>> taken;
    take_payloads(limit, timeout, stop, [&](const lease_ptr& lease, std::string_view payload) {
      return decode_payload(payload).transform(
          [&](T&& value) { taken.emplace_back(lease, std::move(value)); });
    });
    return taken;
  }

  /// Acknowledges jobs of this queue in one request. Returns the indexes of those refused.
  std::vector<std::size_t> ack_all(std::span<job<T>> jobs) const {
    std::vector<const job_handle*> handles;
    handles.reserve(jobs.size());
    for (const job<T>& each : jobs) handles.push_back(&each);
    return ack_handles(handles);
  }

  /// Calls `handler` with each job, as a `job<T>&` or a `T`, on several threads at once. It returns
  /// `void` or `std::expected<void, E>`. Success acknowledges the job, and an error or an exception
  /// retries it, unless the handler has given the job an outcome or moved it elsewhere.
  template <class Handler>
  worker work(Handler handler, const worker_options& settings = {}) const {
    return start_worker([shared = std::make_shared<Handler>(std::move(handler))](
                            job_handle& handle) { return handle_job(*shared, handle); },
                        settings);
  }

  /// The job that a take would get now.
  [[nodiscard]] std::optional<stored_job<T>> peek() const {
    auto first = peek(1);
    if (first.empty()) return std::nullopt;
    return std::move(first.front());
  }
  [[nodiscard]] std::vector<stored_job<T>> peek(std::size_t limit) const {
    return decode_records(peek_records(limit));
  }

  /// A job in any state, for as long as it is kept.
  [[nodiscard]] std::optional<stored_job<T>> find(job_id id) const {
    auto record = find_record(id);
    if (!record) return std::nullopt;
    return decode_record(std::move(*record));
  }

  /// By ascending id. For the next page, pass the last id as `after`.
  [[nodiscard]] std::vector<stored_job<T>> dead_letters(std::size_t limit = 100,
                                                        job_id after = 0) const {
    return decode_records(list_dead_records(limit, after));
  }

 private:
  static std::expected<T, std::string> decode_payload(std::string_view payload) {
    try {
      return std::expected<T, std::string>{std::in_place, serializer<T>::decode(payload)};
    } catch (...) {
      return std::expected<T, std::string>{std::unexpect, get_decode_error()};
    }
  }

  template <class Handler>
  static detail::handler_result handle_job(Handler& handler, job_handle& handle) {
    using detail::handler_failure;
    auto value = decode_payload(handle.info().payload);
    if (!value) {
      return std::unexpected{handler_failure{handler_failure::kind::undecodable, value.error()}};
    }
    if constexpr (std::invocable<Handler&, job<T>&>) {
      detail::handler_job<T> borrowed{handle, *std::move(value)};
      return detail::invoke_handler(handler, borrowed.get_job());
    } else if constexpr (std::invocable<Handler&, T>) {
      return detail::invoke_handler(handler, *std::move(value));
    } else {
      static_assert(false, "trestle: a handler takes a job<T>& or the job's value");
      return {};
    }
  }

  static stored_job<T> decode_record(job_record&& record) {
    stored_job<T> found{std::move(record)};
    if (auto value = decode_payload(found.payload)) found.value.emplace(*std::move(value));
    return found;
  }

  static std::vector<stored_job<T>> decode_records(std::vector<job_record> records) {
    std::vector<stored_job<T>> found;
    found.reserve(records.size());
    for (job_record& record : records) found.push_back(decode_record(std::move(record)));
    return found;
  }
};

/// The names of the queues that hold a job in any state, in bytewise order.
[[nodiscard]] std::vector<std::string> list_queues(const database& db);

/// `queue::cleanup` for every queue.
std::int64_t cleanup_queues(const database& db, std::optional<std::chrono::milliseconds> age = {},
                            const batch_observer& progress = {});

/// The statements that create the queues' tables, for those who migrate by hand. Runs none of them.
[[nodiscard]] std::string queue_ddl(const database& db);

}  // namespace trestle
