#include "queues/claim_batcher.hpp"

#include <algorithm>
#include <forward_list>
#include <stop_token>
#include <utility>

#include "trestle/error.hpp"

namespace trestle::queues {
namespace {

/// A context that is cancelled as soon as any of several others is.
class merged_context {
 public:
  explicit merged_context(ports::usage_meter* meter) : context_{.meter = meter} {}

  void add_context(const ports::call_context& other) {
    context_.deadline = std::min(context_.deadline, other.deadline);
    if (!other.stop.stop_possible() || other.stop == context_.stop) return;
    if (!context_.stop.stop_possible()) {
      context_.stop = other.stop;
      return;
    }
    if (!source_.stop_possible()) {
      source_ = std::stop_source{};
      links_.emplace_front(std::exchange(context_.stop, source_.get_token()), stop_link{source_});
    }
    links_.emplace_front(other.stop, stop_link{source_});
  }

  [[nodiscard]] const ports::call_context& get_context() const noexcept { return context_; }

 private:
  struct stop_link {
    std::stop_source target;
    void operator()() const { target.request_stop(); }
  };

  ports::call_context context_;
  std::stop_source source_{std::nostopstate};  // Only allocated for two different tokens.
  std::forward_list<std::stop_callback<stop_link>> links_;
};

}  // namespace

ports::claim_request make_claim_request(const queue_context& queue, std::size_t limit,
                                        time_point soft_deadline) {
  return {.limit = std::min(limit, queue.limits.max_claim_count),
          .lease = queue.options.lease,
          .consumer = queue.options.identity,
          .soft_deadline = soft_deadline};
}

std::vector<std::size_t> claim_batcher::apply_changes(
    const ports::call_context& context, std::span<const ports::lease_change> changes) {
  call own{.context = context, .changes = changes};
  submit_call(own);
  return std::move(own.reply.refused);
}

ports::claim_reply claim_batcher::claim_job(const ports::call_context& context,
                                            time_point soft_deadline) {
  call own{.context = context, .soft_deadline = soft_deadline};
  do {
    submit_call(own);
  } while (own.must_repeat);
  return std::move(own.reply);
}

void claim_batcher::submit_call(call& own) {
  own.is_shared = false;
  try {
    batcher_.submit(own.context, own, [&](auto calls) { execute_batch(own.context, calls); });
  } catch (const error& failure) {
    // The lease must learn that its change may have been applied, and then repeats it itself.
    const bool may_have_applied = failure.code() == errc::outcome_unknown && !own.changes.empty();
    if (!own.is_shared || may_have_applied || own.context.is_cancelled()) throw;
    call* const alone = &own;
    execute_batch(own.context, {&alone, 1});
  }
}

void claim_batcher::execute_batch(const ports::call_context& leader,
                                  std::span<call* const> calls) const {
  std::vector<call*> claims;
  std::vector<std::pair<call*, std::size_t>> change_sources;
  for (call* member : calls) {
    member->is_shared = calls.size() > 1;
    if (member->changes.empty()) claims.push_back(member);
    for (std::size_t index = 0; index < member->changes.size(); ++index) {
      change_sources.emplace_back(member, index);
    }
  }
  // A thread that acknowledges usually claims next. Deferring the claims by one request puts all
  // threads in phase, so that each request needs an update or a claim instead of both.
  if (!change_sources.empty() && std::ranges::none_of(claims, &call::has_yielded)) {
    for (call* claim : claims) claim->must_repeat = claim->has_yielded = true;
    claims.clear();
  }

  merged_context merged{leader.meter};
  std::span<const ports::lease_change> changes = calls.front()->changes;
  std::vector<ports::lease_change> merged_changes;
  time_point soft_deadline = no_deadline;
  for (const call* member : calls) {
    merged.add_context(member->context);
    soft_deadline = std::min(soft_deadline, member->soft_deadline);
    if (calls.size() > 1) merged_changes.append_range(member->changes);
  }
  if (calls.size() > 1) changes = merged_changes;
  std::optional<ports::claim_request> request;
  if (!claims.empty()) request = make_claim_request(queue_, claims.size(), soft_deadline);

  auto reply =
      queue_.store.complete_and_claim(merged.get_context(), queue_.queue, changes, request);
  for (const std::size_t index : reply.refused) {
    change_sources[index].first->reply.refused.push_back(change_sources[index].second);
  }
  for (std::size_t index = 0; index < claims.size(); ++index) {
    call& claim = *claims[index];
    const bool has_job = index < reply.jobs.size();
    claim.must_repeat = !has_job && !reply.jobs.empty();
    claim.reply.next_due = reply.next_due;
    if (has_job) claim.reply.jobs.push_back(std::move(reply.jobs[index]));
  }
}

}  // namespace trestle::queues
