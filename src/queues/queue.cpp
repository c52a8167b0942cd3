#include "trestle/queue.hpp"

#include <algorithm>
#include <limits>
#include <new>

#include "core/fail.hpp"
#include "ports/transaction_limits.hpp"
#include "queues/take.hpp"
#include "queues/worker_pool.hpp"
#include "trestle/database.hpp"
#include "trestle/sql_transaction.hpp"

namespace trestle {
namespace {

using namespace std::chrono_literals;
using queues::queue_context;

ports::new_job make_job(const queue_context& queue, std::string payload,
                        const push_options& options) {
  queue.check_size("payload", payload, queue.limits.max_payload);
  queue.check_size("key", options.key, queues::max_name_size);
  queue.check_size("status", options.status, ports::max_job_text_size);
  if (options.delay > queues::max_period) {
    fail(errc::invalid_argument, "queue {}: delay is {} ms, and must be at most 100 years",
         quote_excerpt(queue.queue.name), options.delay.count());
  }
  ports::new_job job{.payload = std::move(payload),
                     .priority = options.priority,
                     .delay = std::max(options.delay, 0ms),
                     .key = options.key,
                     .status = options.status};
  if (options.at) job.at = std::chrono::ceil<std::chrono::microseconds>(*options.at);
  return job;
}

/// Every store can take the result as a signed number.
std::size_t clamp_limit(std::size_t limit) {
  return std::min<std::size_t>(limit, std::numeric_limits<std::int32_t>::max());
}

std::vector<ports::queue_id> list_queue_ids(const ports::backend& backend) {
  return observe_call(backend.options, "queue.list", {}, {},
                      [&](const auto& context) { return backend.jobs->list_queues(context); });
}

std::int64_t clean_up_queue(const ports::backend& backend, const ports::queue_id& queue,
                            std::optional<std::chrono::milliseconds> age,
                            const batch_observer& progress) {
  if (age && *age < 0ms) {
    fail(errc::invalid_argument, "cleanup: age is {} ms, and must not be negative", age->count());
  }
  if (age) age = std::min(*age, queues::max_period);
  return observe_call(backend.options, "queue.cleanup", queue.name, {}, [&](const auto& context) {
    return backend.jobs->prune(context, queue, age, std::numeric_limits<std::size_t>::max(),
                               progress);
  });
}

}  // namespace

namespace detail {

queue_base::queue_base(std::shared_ptr<const ports::backend> backend, std::string name,
                       const queue_options& settings)
    : client_{make_process_bound<queues::queue_client>(
          queue_context{std::move(backend), std::move(name), settings})} {}

const std::string& queue_base::name() const noexcept { return client_->get_context().queue.name; }

std::size_t queue_base::max_payload() const noexcept {
  return client_->get_context().limits.max_payload;
}

push_result queue_base::push_payload(std::string payload, const push_options& options) const {
  const queue_context& queue = client_->get_context();
  auto job = make_job(queue, std::move(payload), options);
  return queue.observe_request("queue.push", {}, [&](const auto& context) {
    return client_->push_job(context, std::move(job));
  });
}

void queue_base::push_payload(transaction& writes, std::string payload,
                              const push_options& options) const {
  const queue_context& queue = client_->get_context();
  writes.add(std::make_shared<const ports::job_operation>(
      ports::job_operation{.store = &queue.store,
                           .queue = queue.queue,
                           .change = make_job(queue, std::move(payload), options),
                           .producer = queue.options.identity}));
}

push_result queue_base::push_payload(sql_transaction& joined, std::string payload,
                                     const push_options& options) const {
  const queue_context& queue = client_->get_context();
  const auto job = make_job(queue, std::move(payload), options);
  joined.notifications_.try_emplace({queue.backend.get(), queue.queue.name}, [client = client_] {
    client->get_context().notify_consumers();
  });
  return queue.observe_request("queue.push", {}, [&](const auto& context) {
    return joined.connection_
        ->push(context, queue.store, queue.queue, queue.options.identity, {&job, 1})
        .front();
  });
}

std::vector<push_result> queue_base::push_payloads(function_ref<void(emitter)> source) const {
  const queue_context& queue = client_->get_context();
  std::vector<ports::new_job> jobs;
  source([&](std::string payload, const push_options& options) {
    jobs.push_back(make_job(queue, std::move(payload), options));
  });
  if (jobs.empty()) return {};
  return queue.observe_request(
      "queue.push", {}, [&](const auto& context) { return client_->push_jobs(context, jobs); });
}

void queue_base::take_payloads(std::size_t limit, std::chrono::milliseconds timeout,
                               const std::stop_token& stop, receiver receive) const {
  const wait_limits limits{timeout, stop};
  for (bool is_done = limit == 0; !is_done;) {
    const auto jobs = queues::take_jobs(client_, limit, limits);
    std::vector<queues::job_outcome> undecodable;
    for (const lease_ptr& job : jobs) {
      if (const auto received = receive(job, job->get_record().payload); !received) {
        undecodable.push_back(queues::report_decode_failure(job, received.error()));
      }
    }
    queues::discard_jobs(*client_, undecodable, limits, "retry jobs that cannot be decoded");
    is_done = undecodable.size() < jobs.size() || jobs.empty() ||
              (!limits.is_immediate() && limits.is_expired());
  }
}

std::vector<std::size_t> queue_base::ack_handles(const std::vector<const job_handle*>& jobs) const {
  const queue_context& queue = client_->get_context();
  std::vector<queues::job_outcome> acks;
  acks.reserve(jobs.size());
  for (const job_handle* job : jobs) {
    const queue_context& source = job->get_lease()->get_client().get_context();
    if (source.backend != queue.backend || source.queue.name != queue.queue.name) {
      fail(errc::invalid_argument, "job {} was not taken from queue {} of this database", job->id(),
           quote_excerpt(queue.queue.name));
    }
    acks.push_back({job->get_lease()});
  }
  return queues::lease::complete_jobs({}, *client_, acks);
}

worker queue_base::start_worker(job_handler handler, const worker_options& settings) const {
  return worker{queues::worker_pool::start(client_, std::move(handler), settings)};
}

std::string queue_base::get_decode_error() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (...) {
    return queues::get_exception_message();
  }
}

std::vector<job_record> queue_base::peek_records(std::size_t limit) const {
  return client_->get_context().send_request("queue.peek", &ports::job_store::peek,
                                             clamp_limit(limit));
}

std::vector<job_record> queue_base::list_dead_records(std::size_t limit, job_id after) const {
  return client_->get_context().send_request(
      "queue.dead_letters", &ports::job_store::list_dead_jobs, after, clamp_limit(limit));
}

std::optional<job_record> queue_base::find_record(job_id id) const {
  return client_->get_context().send_request("queue.find", &ports::job_store::find_job, id);
}

std::int64_t queue_base::size() const {
  const queue_stats counts = stats();
  return counts.ready + counts.delayed;
}

queue_stats queue_base::stats() const {
  return client_->get_context().send_request("queue.stats", &ports::job_store::get_stats);
}

std::optional<std::string> queue_base::status(job_id id) const {
  return find_record(id).transform([](job_record&& job) { return std::move(job.status); });
}

bool queue_base::set_status(job_id id, std::string_view status) const {
  return client_->get_context().set_status(id, status);
}

bool queue_base::cancel(job_id id) const {
  const queue_context& queue = client_->get_context();
  return queue.send_request("queue.cancel", &ports::job_store::cancel, id,
                            queue.options.keep_finished);
}

bool queue_base::redrive(job_id id) const { return client_->get_context().redrive_jobs(id) > 0; }

std::int64_t queue_base::redrive_all(const batch_observer& progress) const {
  return client_->get_context().redrive_jobs(std::nullopt, progress);
}

std::int64_t queue_base::clear(const batch_observer& progress) const {
  return client_->get_context().send_request("queue.clear", &ports::job_store::clear, progress);
}

std::int64_t queue_base::cleanup(std::optional<std::chrono::milliseconds> age,
                                 const batch_observer& progress) const {
  const queue_context& queue = client_->get_context();
  return clean_up_queue(*queue.backend, queue.queue, age, progress);
}

}  // namespace detail

sql_transaction::sql_transaction(std::unique_ptr<ports::external_transaction> connection)
    : connection_{std::move(connection)} {}

sql_transaction::~sql_transaction() { wake_consumers(); }

void sql_transaction::wake_consumers() noexcept {
  for (const auto& [queue, notify_consumers] : notifications_) notify_consumers();
  notifications_.clear();
}

std::vector<std::string> list_queues(const database& db) {
  std::vector<std::string> names;
  for (ports::queue_id& queue : list_queue_ids(*db.get_backend())) {
    names.push_back(std::move(queue.name));
  }
  return names;
}

std::int64_t cleanup_queues(const database& db, std::optional<std::chrono::milliseconds> age,
                            const batch_observer& progress) {
  std::int64_t removed_count = 0;
  for (const ports::queue_id& queue : list_queue_ids(*db.get_backend())) {
    removed_count += clean_up_queue(*db.get_backend(), queue, age, progress);
  }
  return removed_count;
}

std::string queue_ddl(const database& db) { return db.get_backend()->jobs->get_ddl(); }

}  // namespace trestle
