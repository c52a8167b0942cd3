#include "queues/worker_pool.hpp"

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

#include "core/backoff.hpp"
#include "core/fail.hpp"
#include "queues/take.hpp"
#include "runtime/exit_guard.hpp"
#include "runtime/thread.hpp"

namespace trestle::queues {
namespace {

using namespace std::chrono_literals;

/// How much handler time is prefetched. It bounds how long an urgent job waits behind fetched ones.
constexpr auto prefetch_duration = 10ms;
/// A fetched job that has not started after this long is released, for other workers.
constexpr auto max_hold_duration = 100ms;
/// How long an outcome waits for those of the other fetched jobs.
constexpr auto max_batching_delay = 10ms;
/// From this attempt on, a job whose consumers keep dying runs with no new job beside it.
constexpr int isolated_attempt = 3;
constexpr int max_thread_count = 10'000;

time_point get_retry_time(int failure_count) {
  return make_deadline(10ms + get_backoff(std::min(failure_count, 30), 50ms, 5s));
}

}  // namespace

/// Lists the calling thread in `own_threads_`. The mutex must be held at both ends of its lifetime.
class worker_pool::thread_registration {
 public:
  explicit thread_registration(worker_pool& pool) : pool_{pool} {
    pool_.own_threads_.push_back(std::this_thread::get_id());
  }
  thread_registration(const thread_registration&) = delete;
  thread_registration& operator=(const thread_registration&) = delete;
  ~thread_registration() { std::erase(pool_.own_threads_, std::this_thread::get_id()); }

 private:
  worker_pool& pool_;
};

std::shared_ptr<worker_pool> worker_pool::start(std::shared_ptr<queue_client> client,
                                                detail::job_handler handler,
                                                const worker_options& settings) {
  client->get_origin().check_process();
  if (settings.threads < 1 || settings.threads > max_thread_count || settings.max_batch < 1) {
    fail(errc::invalid_argument,
         "queue {}: threads is {} and max_batch is {}; threads must be from 1 to {}, and max_batch "
         "at least 1",
         quote_excerpt(client->get_context().queue.name), settings.threads, settings.max_batch,
         max_thread_count);
  }
  auto pool = make_process_bound<worker_pool>(std::move(client), std::move(handler), settings);
  const std::shared_ptr<worker_pool> owner{
      pool.get(), [pool](worker_pool* /*same*/) mutable { std::exchange(pool, {})->close(); }};
  pool->start_threads();
  return owner;
}

worker_pool::worker_pool(std::shared_ptr<queue_client> client, detail::job_handler handler,
                         const worker_options& settings)
    : client_{std::move(client)},
      handler_{std::move(handler)},
      thread_count_{static_cast<std::size_t>(settings.threads)},
      max_batch_size_{std::min(settings.max_batch, client_->get_context().limits.max_claim_count)},
      prefetch_task_{make_task(&worker_pool::prefetch_jobs)},
      outcome_task_{make_task(&worker_pool::flush_due_outcomes)} {}

worker_pool::~worker_pool() { std::ranges::for_each(threads_, join_thread); }

scheduled_task worker_pool::make_task(time_point (worker_pool::*step)(pool_lock&)) {
  const std::shared_ptr<runtime>& owner = client_->get_context().backend->runtime;
  return {owner, owner->get_background_executor(), [this, step](const std::stop_token& /*stop*/) {
            pool_lock lock{mutex_};
            const thread_registration registration{*this};
            return (this->*step)(lock);
          }};
}

void worker_pool::start_threads() {
  const pool_lock lock{mutex_};
  threads_.reserve(thread_count_);
  for (; live_thread_count_ < thread_count_; ++live_thread_count_) {
    threads_.emplace_back(&worker_pool::run_thread, shared_from_this());
  }
}

void worker_pool::run_thread() {
  pool_lock lock{mutex_};
  const thread_registration registration{*this};
  while (!is_stopping()) {
    const time_point fetch_time = get_fetch_time();
    if (!fetched_jobs_.empty()) {
      run_next_job(lock);
    } else if (is_fetching_ || get_fetch_count() == 0) {
      thread_wakeup_.wait(lock);
    } else if (steady_clock::now() < fetch_time) {
      thread_wakeup_.wait_until(lock, fetch_time);
    } else {
      fetch_jobs(lock, std::chrono::duration<double>::max());
    }
  }
  if (--live_thread_count_ > 0) return;
  store_final_outcomes(lock);
  has_finished_ = true;
  progress_.notify_all();
}

void worker_pool::run_next_job(pool_lock& lock) {
  lease_ptr job = std::move(fetched_jobs_.front().job);
  fetched_jobs_.pop_front();
  const bool is_quarantined = job == quarantine_.job.lock();
  ++running_count_;
  if (should_prefetch()) {
    prefetch_task_.schedule_now();
  } else if (fetched_jobs_.empty() && running_count_ < thread_count_ && !is_fetching_) {
    thread_wakeup_.notify_one();  // An idle thread takes over the fetching.
  }
  lock.unlock();
  const time_point start = steady_clock::now();
  std::optional<job_outcome> outcome = call_handler(std::move(job));
  const time_point end = steady_clock::now();
  lock.lock();
  --running_count_;
  handler_duration_ = (7 * handler_duration_.value_or(end - start) + (end - start)) / 8;
  if (outcome) {
    if (outcomes_.empty()) oldest_outcome_time_ = end;
    outcomes_.push_back(*std::move(outcome));
  } else {
    --unfinished_count_;
    if (is_quarantined) quarantine_ = {};
    progress_.notify_all();
  }
  if (outcomes_.size() == 1 || outcomes_.size() == max_batch_size_ || fetched_jobs_.empty()) {
    outcome_task_.schedule_by(get_flush_time());
  }
}

std::optional<job_outcome> worker_pool::call_handler(lease_ptr job) const {
  using failure_kind = detail::handler_failure::kind;
  const exit_guard guard;
  job_handle handle{job};
  detail::handler_result result;
  try {
    result = handler_(handle);
  } catch (const permanent_failure& exception) {
    result = std::unexpected{detail::handler_failure{failure_kind::permanent, exception.what()}};
  } catch (...) {
    result = std::unexpected{detail::handler_failure{.message = get_exception_message()}};
  }
  // A moved job belongs to its new owner. If none is left, the handler's failure is its outcome.
  if (!handle.has_lease(*job) && (result || job.use_count() > 1)) return std::nullopt;
  if (result && !job->awaits_commit()) return job_outcome{std::move(job)};
  if (result) {
    return job_outcome{std::move(job), job_outcome::kind::retry,
                       "the transaction that held its ack did not commit"};
  }
  auto& [type, message] = result.error();
  if (type == failure_kind::undecodable) return report_decode_failure(std::move(job), message);
  const bool is_permanent = type == failure_kind::permanent;
  return job_outcome{std::move(job),
                     is_permanent ? job_outcome::kind::bury : job_outcome::kind::retry,
                     std::move(message)};
}

time_point worker_pool::get_fetch_time() const {
  const lease_ptr quarantined = quarantine_.job.lock();
  if (!quarantined || quarantined->has_ended()) return next_fetch_time_;
  return std::max(next_fetch_time_, quarantine_.end);
}

std::size_t worker_pool::get_fetch_count() const {
  if (unfinished_count_ >= thread_count_ + 3 * max_batch_size_)
    return 0;  // Outcomes are backing up.
  std::size_t prefetch_count = 0;
  if (handler_duration_) {
    const auto job_count = prefetch_duration * thread_count_ / std::max(*handler_duration_, 1ns);
    prefetch_count = std::min(max_batch_size_, static_cast<std::size_t>(job_count));
  }
  const std::size_t idle_count = thread_count_ - running_count_;
  // Waiting until half of the prefetched jobs have started keeps the batches large.
  if (fetched_jobs_.size() >= idle_count + (prefetch_count + 1) / 2) return 0;
  return std::min(
      {max_batch_size_, fetch_limit_, idle_count + prefetch_count - fetched_jobs_.size()});
}

bool worker_pool::should_prefetch() const {
  // An idle thread that has no fetched job to run does the fetching itself.
  const bool has_idle_thread = running_count_ + fetched_jobs_.size() < thread_count_;
  return is_backlogged_ && !is_fetching_ && !has_idle_thread && quarantine_.job.expired() &&
         !is_stopping() && get_fetch_count() > 0;
}

time_point worker_pool::prefetch_jobs(pool_lock& lock) {
  if (should_prefetch()) fetch_jobs(lock, 0s);
  return should_prefetch() ? time_point::min() : no_deadline;
}

void worker_pool::fetch_jobs(pool_lock& lock, std::chrono::duration<double> timeout) {
  const std::size_t requested_count = get_fetch_count();
  is_fetching_ = true;
  lock.unlock();
  std::vector<lease_ptr> jobs;
  bool has_failed = false;
  try {
    jobs = take_jobs(client_, requested_count, {timeout, stop_.get_token()});
  } catch (...) {
    client_->get_context().report_failure("take jobs, and will keep trying");
    has_failed = true;
  }
  lock.lock();
  is_fetching_ = false;
  is_backlogged_ = jobs.size() == requested_count;
  if (has_failed) next_fetch_time_ = get_retry_time(fetch_failure_count_);
  fetch_failure_count_ = has_failed ? fetch_failure_count_ + 1 : 0;
  // One thread for each job, and one to fetch next.
  for (std::size_t index = 0; index < std::min(jobs.size() + 1, thread_count_); ++index) {
    thread_wakeup_.notify_one();
  }
  if (!jobs.empty()) add_fetched_jobs(std::move(jobs));
}

void worker_pool::add_fetched_jobs(std::vector<lease_ptr> jobs) {
  const time_point now = steady_clock::now();
  quarantine_ = {};
  // Such a job may be what killed its last consumer. If it kills this one too, the other jobs that
  // were abandoned with it must not lose an attempt. On an early attempt it is probably harmless.
  if (const lease& first = *jobs.front(); first.was_abandoned()) {
    const int max_attempts = client_->get_context().options.max_attempts;
    const bool is_isolated = first.get_record().attempt >= std::min(isolated_attempt, max_attempts);
    quarantine_ = {jobs.front(), is_isolated ? no_deadline : now + 1s};
  }
  fetch_limit_ = std::max(thread_count_, 4 * jobs.size());
  unfinished_count_ += jobs.size();
  for (lease_ptr& job : jobs) fetched_jobs_.push_back({std::move(job), now});
  if (is_stopping() || fetched_jobs_.size() > thread_count_ - running_count_) {
    outcome_task_.schedule_by(std::min(get_release_time(), get_flush_time()));
  }
}

time_point worker_pool::get_release_time() const {
  if (fetched_jobs_.empty()) return no_deadline;
  return is_stopping() ? time_point::min() : fetched_jobs_.front().fetch_time + max_hold_duration;
}

time_point worker_pool::get_flush_time() const {
  if (outcomes_.empty()) return no_deadline;
  const bool is_complete =
      fetched_jobs_.empty() || outcomes_.size() >= max_batch_size_ || is_stopping();
  return std::max(next_store_time_,
                  is_complete ? time_point::min() : oldest_outcome_time_ + max_batching_delay);
}

void worker_pool::release_fetched_jobs() {
  for (fetched_job& unstarted : std::exchange(fetched_jobs_, {})) {
    outcomes_.push_back({std::move(unstarted.job), job_outcome::kind::release});
  }
  handler_duration_.reset();
}

time_point worker_pool::flush_due_outcomes(pool_lock& lock) {
  if (steady_clock::now() >= get_release_time()) release_fetched_jobs();
  if (steady_clock::now() >= get_flush_time()) store_outcomes(lock);
  return std::min(get_release_time(), get_flush_time());
}

void worker_pool::store_outcomes(pool_lock& lock) {
  const queue_context& queue = client_->get_context();
  std::vector<job_outcome> outcomes = std::exchange(outcomes_, {});
  const std::size_t outcome_count = outcomes.size();
  lock.unlock();
  try {
    // The handler may have stored another outcome itself, which is no refusal to report.
    const auto has_ended = [](const job_outcome& outcome) { return outcome.job->has_ended(); };
    const std::span open{outcomes.begin(),
                         std::ranges::stable_partition(outcomes, std::not_fn(has_ended)).begin()};
    if (const auto refused = lease::complete_jobs({}, *client_, open); !refused.empty()) {
      queue.report_notice(
          fmt::format("{} outcomes were refused, because their leases were lost", refused.size()));
    }
  } catch (...) {
    queue.report_failure("store the outcomes of jobs");
    lock.lock();
    next_store_time_ = get_retry_time(store_failure_count_++);
    outcomes_.append_range(outcomes);
    return;
  }
  outcomes.clear();
  lock.lock();
  store_failure_count_ = 0;
  unfinished_count_ -= outcome_count;
  ++stored_batch_count_;
  if (!is_fetching_) thread_wakeup_.notify_one();
  if (should_prefetch()) prefetch_task_.schedule_now();
  progress_.notify_all();
}

void worker_pool::store_final_outcomes(pool_lock& lock) {
  const exit_guard guard;
  lock.unlock();
  prefetch_task_.cancel();
  outcome_task_.cancel();
  lock.lock();
  release_fetched_jobs();
  if (!outcomes_.empty()) store_outcomes(lock);
  if (store_failure_count_ == 1) store_outcomes(lock);
  for (const job_outcome& outcome : std::exchange(outcomes_, {})) outcome.job->abandon_lease();
}

void worker_pool::request_stop() noexcept {
  if (client_->get_origin().is_inherited()) return;  // A forked child has none of the threads.
  stop_.request_stop();
  const pool_lock lock{mutex_};
  outcome_task_.schedule_by(std::min(get_release_time(), get_flush_time()));
  thread_wakeup_.notify_all();
  progress_.notify_all();
}

bool worker_pool::is_own_thread() {
  const pool_lock lock{mutex_};
  return std::ranges::contains(own_threads_, std::this_thread::get_id());
}

void worker_pool::check_caller() {
  client_->get_origin().check_process();
  if (is_own_thread()) {
    fail(errc::invalid_argument, "a handler cannot wait for its own worker: call request_stop");
  }
}

void worker_pool::close() noexcept {
  if (client_->get_origin().is_inherited()) return;
  request_stop();
  if (!is_own_thread()) join_threads();
}

void worker_pool::join_threads() noexcept {
  pool_lock lock{mutex_};
  progress_.wait(lock, [this] { return has_finished_ || threads_.empty(); });
  auto threads = std::exchange(threads_, {});
  lock.unlock();
  std::ranges::for_each(threads, join_thread);
}

void worker_pool::stop() {
  check_caller();
  close();
}

void worker_pool::drain() {
  check_caller();
  for (pool_lock lock{mutex_};;) {
    progress_.wait(lock, [&] { return is_stopping() || unfinished_count_ == 0; });
    const std::uint64_t seen_batch_count = stored_batch_count_;
    lock.unlock();
    if (is_stopping() || !client_->claim_jobs({}, 0).next_due) break;
    lock.lock();
    // No notification is sent when another worker finishes the last job.
    progress_.wait_for(lock, 50ms, [&] {
      return is_stopping() || (stored_batch_count_ != seen_batch_count && !is_backlogged_);
    });
  }
  close();
}

void worker_pool::run_until(const std::stop_token& token) {
  check_caller();
  const std::stop_callback on_stop{token, [this] { request_stop(); }};
  join_threads();
}

}  // namespace trestle::queues
