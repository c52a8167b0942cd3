#include "unit/queues/fault_injector.hpp"

#include <utility>

#include "ports/backend.hpp"
#include "ports/committer.hpp"
#include "ports/condition_store.hpp"
#include "ports/job_store.hpp"
#include "trestle/error.hpp"

namespace trestle::testing {
namespace {

template <class Write>
auto run_write(fault_injector& faults, const ports::call_context& context, bool has_changes,
               const Write& write) {
  if (faults.before_write) faults.before_write(context, has_changes);
  if (faults.has_outage) throw error{errc::unavailable, "the database is unreachable"};
  if (faults.responses_to_drop == 0) return write();
  write();
  --faults.responses_to_drop;
  faults.has_outage = faults.outage_follows_loss.load();
  throw outcome_unknown{"the response was lost"};
}

template <class Port>
class faulty_port : public Port {
 public:
  faulty_port(std::shared_ptr<Port> real, std::shared_ptr<fault_injector> faults)
      : real_{std::move(real)}, faults_{std::move(faults)} {}

 protected:
  std::shared_ptr<Port> real_;
  std::shared_ptr<fault_injector> faults_;
};

class faulty_job_store final : public faulty_port<ports::job_store> {
 public:
  using faulty_port::faulty_port;

  [[nodiscard]] properties get_properties() const noexcept override {
    return real_->get_properties();
  }
  std::vector<push_result> push(const ports::call_context& context, const ports::queue_id& queue,
                                std::string_view producer,
                                std::span<const ports::new_job> jobs) override {
    return run_write(*faults_, context, false,
                     [&] { return real_->push(context, queue, producer, jobs); });
  }
  ports::claim_reply complete_and_claim(const ports::call_context& context,
                                        const ports::queue_id& queue,
                                        std::span<const ports::lease_change> changes,
                                        const std::optional<ports::claim_request>& claim) override {
    return run_write(*faults_, context, !changes.empty(),
                     [&] { return real_->complete_and_claim(context, queue, changes, claim); });
  }
  ports::renewal_reply renew_leases(const ports::call_context& context,
                                    const ports::queue_id& queue,
                                    std::span<const ports::lease_change> renewals) override {
    return run_write(*faults_, context, false,
                     [&] { return real_->renew_leases(context, queue, renewals); });
  }
  std::vector<job_record> peek(const ports::call_context& context, const ports::queue_id& queue,
                               std::size_t limit) override {
    return real_->peek(context, queue, limit);
  }
  std::vector<job_record> list_dead_jobs(const ports::call_context& context,
                                         const ports::queue_id& queue, job_id after,
                                         std::size_t limit) override {
    return real_->list_dead_jobs(context, queue, after, limit);
  }
  std::optional<job_record> find_job(const ports::call_context& context,
                                     const ports::queue_id& queue, job_id id) override {
    return real_->find_job(context, queue, id);
  }
  queue_stats get_stats(const ports::call_context& context, const ports::queue_id& queue) override {
    return real_->get_stats(context, queue);
  }
  bool set_status(const ports::call_context& context, const ports::queue_id& queue, job_id id,
                  std::string_view status) override {
    return run_write(*faults_, context, false,
                     [&] { return real_->set_status(context, queue, id, status); });
  }
  bool cancel(const ports::call_context& context, const ports::queue_id& queue, job_id id,
              std::chrono::microseconds retention) override {
    return run_write(*faults_, context, false,
                     [&] { return real_->cancel(context, queue, id, retention); });
  }
  std::int64_t redrive(const ports::call_context& context, const ports::queue_id& queue,
                       std::optional<job_id> id, const batch_observer& progress) override {
    return run_write(*faults_, context, false,
                     [&] { return real_->redrive(context, queue, id, progress); });
  }
  std::int64_t clear(const ports::call_context& context, const ports::queue_id& queue,
                     const batch_observer& progress) override {
    return run_write(*faults_, context, false,
                     [&] { return real_->clear(context, queue, progress); });
  }
  std::int64_t prune(const ports::call_context& context, const ports::queue_id& queue,
                     std::optional<std::chrono::microseconds> age, std::size_t limit,
                     const batch_observer& progress) override {
    return run_write(*faults_, context, false,
                     [&] { return real_->prune(context, queue, age, limit, progress); });
  }
  std::vector<ports::queue_id> list_queues(const ports::call_context& context) override {
    return real_->list_queues(context);
  }
  std::string get_ddl() override { return real_->get_ddl(); }
};

class faulty_condition_store final : public faulty_port<ports::condition_store> {
 public:
  using faulty_port::faulty_port;

  std::int64_t add_waiter(const ports::call_context& context, std::string_view name,
                          std::int64_t owner) override {
    return run_write(*faults_, context, false,
                     [&] { return real_->add_waiter(context, name, owner); });
  }
  std::vector<ports::waiter_entry> list_waiters(const ports::call_context& context,
                                                std::string_view name) override {
    return real_->list_waiters(context, name);
  }
  void signal_one(const ports::call_context& context, std::string_view name) override {
    run_write(*faults_, context, false, [&] { return real_->signal_one(context, name); });
  }
  void signal_all(const ports::call_context& context, std::string_view name) override {
    run_write(*faults_, context, false, [&] { return real_->signal_all(context, name); });
  }
  void consume_signal(const ports::call_context& context, std::string_view name,
                      std::int64_t number) override {
    run_write(*faults_, context, false,
              [&] { return real_->consume_signal(context, name, number); });
  }
  bool withdraw_waiters(const ports::call_context& context, std::string_view name,
                        std::span<const std::int64_t> numbers) override {
    return run_write(*faults_, context, false,
                     [&] { return real_->withdraw_waiters(context, name, numbers); });
  }
  void record_heartbeat(const ports::call_context& context, std::string_view name,
                        std::int64_t owner) override {
    run_write(*faults_, context, false,
              [&] { return real_->record_heartbeat(context, name, owner); });
  }
  std::string get_ddl() override { return real_->get_ddl(); }
};

class faulty_committer final : public faulty_port<ports::committer> {
 public:
  using faulty_port::faulty_port;

  /// With a dropped response, the steps learn only that the outcome is unknown.
  ports::commit_reply commit(
      const ports::call_context& context, std::span<const std::string> item_writes,
      std::span<const std::shared_ptr<const ports::job_operation>> jobs) override {
    std::vector<std::shared_ptr<const ports::job_operation>> steps;
    for (const auto& job : jobs) {
      ports::job_operation step = *job;
      if (faults_->responses_to_drop > 0) step.on_commit = step.on_outcome_unknown;
      steps.push_back(std::make_shared<const ports::job_operation>(std::move(step)));
    }
    return run_write(*faults_, context, true,
                     [&] { return real_->commit(context, item_writes, steps); });
  }
};

}  // namespace

database inject_faults(const std::shared_ptr<fault_injector>& faults, options settings) {
  ports::backend backend = *open("sqlite::memory:", std::move(settings)).get_backend();
  backend.jobs = std::make_shared<faulty_job_store>(backend.jobs, faults);
  backend.conditions = std::make_shared<faulty_condition_store>(backend.conditions, faults);
  backend.committer = std::make_shared<faulty_committer>(backend.committer, faults);
  return database{std::make_shared<const ports::backend>(std::move(backend))};
}

}  // namespace trestle::testing
