#include "trestle/job.hpp"

#include "core/fail.hpp"
#include "queues/lease.hpp"
#include "trestle/transaction.hpp"

namespace trestle {
namespace {

using queues::job_outcome;

bool complete_job(const job_outcome& outcome) {
  return queues::lease::complete_jobs({}, outcome.job->get_client(), {&outcome, 1}).empty();
}

}  // namespace

std::string_view to_string(job_state state) noexcept {
  switch (state) {
    case job_state::ready: return "ready";
    case job_state::delayed: return "delayed";
    case job_state::leased: return "leased";
    case job_state::done: return "done";
    case job_state::cancelled: return "cancelled";
    case job_state::dead: break;
  }
  return "dead";
}

const std::shared_ptr<queues::lease>& job_handle::get_lease() const {
  if (!lease_) fail(errc::invalid_argument, "this job handle has been moved from");
  return lease_;
}

const job_record& job_handle::info() const { return get_lease()->get_record(); }

bool job_handle::ack() const { return complete_job({get_lease()}); }

void job_handle::ack(transaction& writes) const {
  writes.add(queues::lease::make_ack_step(get_lease()));
}

bool job_handle::retry(std::string_view error,
                       std::optional<std::chrono::milliseconds> delay) const {
  return complete_job({get_lease(), job_outcome::kind::retry, std::string{error}, delay});
}

bool job_handle::release() const { return complete_job({get_lease(), job_outcome::kind::release}); }

bool job_handle::bury(std::string_view error) const {
  return complete_job({get_lease(), job_outcome::kind::bury, std::string{error}});
}

bool job_handle::set_status(std::string_view status) const {
  return get_lease()->get_client().get_context().set_status(id(), status);
}

bool job_handle::lease_lost() const { return get_lease()->is_lost(); }

}  // namespace trestle
