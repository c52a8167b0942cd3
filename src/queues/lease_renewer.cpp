#include "queues/lease_renewer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

namespace trestle::queues {
namespace {

/// A lease is renewed from a quarter of the way through, which leaves time for several attempts.
constexpr int checks_per_lease = 8;

}  // namespace

lease_renewer::lease_renewer(const queue_context& queue)
    : queue_{queue},
      task_{queue.backend->runtime, queue.backend->runtime->get_renewal_executor(),
            [this](const std::stop_token& stop) { return renew_due_terms(stop); }} {}

void lease_renewer::add_term(std::shared_ptr<lease_term> term) {
  const std::scoped_lock lock{mutex_};
  if (terms_.size() >= compaction_size_) remove_finished_terms();
  if (!is_scheduled_) task_.schedule_by(make_deadline(queue_.options.lease / checks_per_lease));
  is_scheduled_ = true;
  terms_.push_back(std::move(term));
}

void lease_renewer::remove_finished_terms() {
  std::erase_if(terms_, [](const auto& term) { return term->has_ended || term->is_lost; });
  compaction_size_ = 2 * terms_.size() + 64;
}

time_point lease_renewer::renew_due_terms(const std::stop_token& stop) {
  const time_point start = steady_clock::now();
  try {
    std::unique_lock lock{mutex_};
    remove_finished_terms();
    is_scheduled_ = !terms_.empty();
    if (!is_scheduled_) return no_deadline;
    const time_point threshold = start + queue_.options.lease * 3 / 4;
    term_list due_terms;
    std::ranges::copy_if(terms_, std::back_inserter(due_terms),
                         [&](const auto& term) { return term->expiry.load() < threshold; });
    lock.unlock();
    if (!due_terms.empty()) renew_terms(due_terms, stop);
  } catch (...) {
    if (!stop.stop_requested()) queue_.report_failure("renew leases");
  }
  return start + queue_.options.lease / checks_per_lease;
}

void lease_renewer::renew_terms(const term_list& terms, const std::stop_token& stop) const {
  std::vector<ports::lease_change> renewals;
  renewals.reserve(terms.size());
  for (const auto& term : terms) {
    renewals.push_back({term->delivery, ports::lease_change::kind::extend, queue_.options.lease});
  }
  const time_point expiry = steady_clock::now() + queue_.options.lease;
  const auto reply =
      queue_.observe_request("queue.renew", {.stop = stop}, [&](const auto& context) {
        return queue_.store.renew_leases(context, queue_.queue, renewals);
      });
  for (const std::size_t index : reply.refused) terms[index]->is_lost = true;
  for (std::size_t index = 0; index < terms.size(); ++index) {
    if (!terms[index]->is_lost && !std::ranges::binary_search(reply.postponed, index)) {
      terms[index]->expiry = expiry;
    }
  }
  if (reply.failure_message.empty()) return;
  queue_.report_notice(fmt::format("could not renew {} of {} leases: {}", reply.postponed.size(),
                                   terms.size(), reply.failure_message));
}

}  // namespace trestle::queues
