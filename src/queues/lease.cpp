#include "queues/lease.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/backoff.hpp"
#include "core/fail.hpp"
#include "ports/transaction_limits.hpp"

namespace trestle::queues {
namespace {

using namespace std::chrono_literals;

/// Truncates `text` to the stored size, at a character boundary if it is UTF-8.
std::string truncate_error(std::string_view text) {
  constexpr std::size_t max_size = ports::max_job_text_size;
  std::size_t size = std::min(text.size(), max_size);
  const auto splits_character = [&] {
    return (static_cast<unsigned char>(text[size]) & 0xc0U) == 0x80;
  };
  while (size < text.size() && size > max_size - 3 && splits_character()) --size;
  return std::string{text.substr(0, size)};
}

std::chrono::microseconds get_retry_delay(const queue_options& options, int attempt) {
  const double doubled =
      std::ldexp(static_cast<double>(options.retry_delay.count()), std::clamp(attempt - 1, 0, 64));
  const std::chrono::microseconds max_delay = std::chrono::milliseconds{
      std::llround(std::min(doubled, static_cast<double>(options.max_retry_delay.count())))};
  return max_delay - get_backoff(0, max_delay / 2, max_delay / 2);
}

std::string_view get_operation_name(job_outcome::kind action) {
  switch (action) {
    case job_outcome::kind::retry: return "queue.retry";
    case job_outcome::kind::release: return "queue.release";
    case job_outcome::kind::bury: return "queue.bury";
    default: return "queue.ack";
  }
}

}  // namespace

job_outcome report_decode_failure(lease_ptr job, std::string_view cause) {
  const queue_context& queue = job->get_client().get_context();
  std::string message = fmt::format("the payload cannot be decoded: {}", cause);
  queue.report_notice(fmt::format("job {}, attempt {} of {}: {}", job->get_record().id,
                                  job->get_record().attempt, queue.options.max_attempts, message));
  return {std::move(job), job_outcome::kind::retry, std::move(message)};
}

lease::lease(std::shared_ptr<queue_client> client, ports::claimed_job job, time_point claim_time)
    : client_{std::move(client)},
      record_{std::move(job.record)},
      was_abandoned_{job.abandoned},
      term_{std::make_shared<lease_term>()} {
  term_->delivery = {.id = record_.id,
                     .fence = record_.fence,
                     .priority = record_.priority,
                     .attempt = record_.attempt,
                     .key = record_.key,
                     .payload_size = record_.payload.size(),
                     .locator = std::move(job.locator)};
  term_->expiry = claim_time + client_->get_context().options.lease;
  client_->get_renewer().add_term(term_);
}

lease::~lease() {
  if (!has_ended() && !client_->get_origin().is_inherited() &&
      steady_clock::now() >= client_->drop_backoff_end.load()) {
    try {
      const job_outcome dropped{.job = lease_ptr{lease_ptr{}, this},
                                .action = kind::retry,
                                .error = "the job was dropped without an outcome"};
      complete_jobs({}, *client_, {&dropped, 1});
    } catch (...) {
      client_->get_context().report_failure(
          "retry a dropped job, which is delivered again when its lease expires");
      // In an outage, dropping a batch must not cost one timeout for each of its jobs.
      client_->drop_backoff_end = make_deadline(100ms);
    }
  }
  term_->has_ended = true;
}

bool lease::is_lost() const noexcept {
  if (has_ended()) return accepted_outcome_ == no_outcome;
  return term_->is_lost || steady_clock::now() > term_->expiry.load();
}

void lease::end_lease(kind accepted) noexcept {
  if (accepted != no_outcome) accepted_outcome_ = accepted;
  phase_ = phase::ended;
  term_->has_ended = true;
}

ports::lease_change lease::make_change(const job_outcome& outcome) const {
  const queue_options& options = client_->get_context().options;
  ports::lease_change change{term_->delivery, outcome.action, {}, truncate_error(outcome.error)};
  if (outcome.action == kind::ack) {
    change.period = options.keep_finished;
  } else if (outcome.action == kind::retry && record_.attempt >= options.max_attempts) {
    change.action = kind::bury;
  } else if (outcome.action == kind::retry) {
    change.period = outcome.delay ? std::clamp(*outcome.delay, 0ms, max_period)
                                  : get_retry_delay(options, record_.attempt);
  }
  return change;
}

job_outcome::kind lease::find_stored_outcome(const ports::call_context& context) {
  const kind unconfirmed = unconfirmed_outcome_;
  if (unconfirmed == no_outcome) return no_outcome;
  const queue_context& queue = client_->get_context();
  if (const auto stored = queue.store.find_job(context, queue.queue, record_.id)) {
    const bool is_own_outcome = stored->fence == record_.fence &&
                                (stored->state == job_state::done) == (unconfirmed == kind::ack);
    return is_own_outcome ? unconfirmed : no_outcome;
  }
  if (unconfirmed != kind::ack) return no_outcome;
  // No other consumer can have claimed the job before the lease expired.
  if (steady_clock::now() < term_->expiry.load()) return unconfirmed;
  abandon_lease();
  throw outcome_unknown{fmt::format("queue {}: job {} is finished, perhaps by another consumer",
                                    quote_excerpt(queue.queue.name), record_.id)};
}

void lease::store_outcomes(const ports::call_context& context, queue_client& client,
                           std::span<const job_outcome* const> outcomes) {
  std::vector<ports::lease_change> changes;
  changes.reserve(outcomes.size());
  for (const job_outcome* outcome : outcomes)
    changes.push_back(outcome->job->make_change(*outcome));
  const bool requeues_jobs = std::ranges::any_of(changes, [](const ports::lease_change& change) {
    return change.action == kind::retry || change.action == kind::release;
  });
  std::vector<std::size_t> refused;
  try {
    refused = client.apply_changes(context, changes);
  } catch (const outcome_unknown&) {
    for (const job_outcome* outcome : outcomes)
      outcome->job->unconfirmed_outcome_ = outcome->action;
    throw;
  }
  if (requeues_jobs) client.get_context().notify_consumers();
  for (std::size_t index = 0; index < outcomes.size(); ++index) {
    if (std::ranges::binary_search(refused, index)) continue;
    outcomes[index]->job->end_lease(outcomes[index]->action);
  }
  for (const std::size_t index : refused) {
    lease& job = *outcomes[index]->job;
    job.end_lease(job.find_stored_outcome(context));
  }
}

std::vector<std::size_t> lease::complete_jobs(const ports::call_context& context,
                                              queue_client& client,
                                              std::span<const job_outcome> outcomes) {
  const auto change_phase = [](const job_outcome* outcome, phase expected, phase next) {
    return outcome->job->phase_.compare_exchange_strong(expected, next);
  };
  std::vector<const job_outcome*> acquired;
  acquired.reserve(outcomes.size());
  for (const job_outcome& outcome : outcomes) {
    if (change_phase(&outcome, phase::open, phase::completing)) acquired.push_back(&outcome);
  }
  const auto store_acquired = [&](const ports::call_context& observed) {
    try {
      store_outcomes(observed, client, acquired);
    } catch (const outcome_unknown&) {
      const auto is_completing = [](const job_outcome* outcome) {
        return outcome->job->phase_ == phase::completing;
      };
      if (!std::ranges::all_of(acquired, is_completing)) throw;
      // The fence makes repeating safe, and the response shows whether the first attempt applied.
      store_outcomes(observed, client, acquired);
    }
    return true;
  };
  try {
    if (!acquired.empty()) {
      client.get_context().observe_request(get_operation_name(acquired.front()->action), context,
                                           store_acquired);
    }
  } catch (...) {
    const bool may_have_applied = std::ranges::any_of(acquired, [](const job_outcome* outcome) {
      return outcome->job->unconfirmed_outcome_ != no_outcome;
    });
    for (const job_outcome* outcome : acquired)
      change_phase(outcome, phase::completing, phase::open);
    if (may_have_applied) throw outcome_unknown{get_exception_message()};
    throw;
  }
  std::vector<std::size_t> refused;
  for (std::size_t index = 0; index < outcomes.size(); ++index) {
    if (outcomes[index].job->accepted_outcome_ != outcomes[index].action) refused.push_back(index);
  }
  return refused;
}

std::shared_ptr<const ports::job_operation> lease::make_ack_step(const lease_ptr& job) {
  job->in_transaction_ = true;
  const queue_context& queue = job->client_->get_context();
  return std::make_shared<const ports::job_operation>(
      ports::job_operation{.store = &queue.store,
                           .queue = queue.queue,
                           .change = job->make_change({job}),
                           .on_commit = [job] { job->end_lease(kind::ack); },
                           .on_outcome_unknown = [job] { job->unconfirmed_outcome_ = kind::ack; },
                           .on_replay = [job] { job->in_transaction_ = false; }});
}

}  // namespace trestle::queues
