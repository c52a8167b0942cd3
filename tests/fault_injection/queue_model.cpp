// Random calls on a queue and on a list of jobs, which must return the same results.
#include <fmt/format.h>

#include <algorithm>
#include <trestle/trestle.hpp>

#include "scenario.hpp"

namespace trestle::torture {
namespace {

/// No lease or delay ends during the scenario, so the model needs no clock.
class queue_model {
  using enum job_state;

 public:
  explicit queue_model(scenario_context& context)
      : random_{context.random},
        db_{open(context.url)},
        queue_{db_.queue<std::string>(context.name,
                                      {.lease = 1h, .max_attempts = max_attempt_count})} {}

  void run_step() {
    switch (random_.generate_int(jobs_.empty() ? 1 : 8)) {
      case 0:
      case 1: return push();
      case 2:
      case 3: return take();
      case 4:
      case 5: return leased_jobs_.empty() ? take() : complete_job();
      case 6: return modify_job(random_.pick_element(jobs_));
      default:
        return random_.is_one_in(2) ? compare_job(random_.pick_element(jobs_)) : compare_totals();
    }
  }

  void compare_all_and_clear() {
    for (const job_record& expected : jobs_) compare_job(expected);
    compare_totals();
    require(queue_.clear() == std::ssize(jobs_), "clear returned the wrong count");
    for (const auto& cleared : leased_jobs_)
      require(!cleared.ack(), "a cleared job was acknowledged");
  }

 private:
  static constexpr int max_attempt_count = 2;

  job_record& get_model_job(job_id id) { return *std::ranges::find(jobs_, id, &job_record::id); }

  [[nodiscard]] std::vector<job_id> get_ids_in_state(job_state state) const {
    std::vector<job_id> ids;
    for (const job_record& job : jobs_) {
      if (job.state == state) ids.push_back(job.id);
    }
    return ids;
  }

  std::vector<job_id> get_ready_ids() {
    auto ids = get_ids_in_state(ready);
    // Ids increase with each push.
    std::ranges::sort(ids, {},
                      [&](job_id id) { return std::pair{-get_model_job(id).priority, id}; });
    return ids;
  }

  /// The ready, delayed or leased job with `key`, or `jobs_.end()`. An empty key has no owner.
  std::vector<job_record>::iterator find_key_owner(std::string_view key) {
    return std::ranges::find_if(jobs_, [&](const job_record& job) {
      return !key.empty() && job.key == key &&
             (job.state == ready || job.state == delayed || job.state == leased);
    });
  }

  void push() {
    std::vector<std::pair<std::string, push_options>> batch;
    for (int remaining_count = random_.is_one_in(4) ? 3 : 1; remaining_count > 0;
         --remaining_count) {
      batch.emplace_back(
          std::to_string(random_.generate_seed()),
          push_options{.delay = random_.is_one_in(8) ? 1h : 0h,
                       .priority = random_.generate_int(3) - 1,
                       .key = random_.is_one_in(3) ? std::to_string(random_.generate_int(4)) : ""});
    }
    const auto results = batch.size() > 1
                             ? queue_.push_all(batch)
                             : std::vector{queue_.push(batch[0].first, batch[0].second)};
    for (std::size_t index = 0; index < batch.size(); ++index) {
      const auto& [payload, options] = batch[index];
      const auto [id, duplicate] = results.at(index);
      const auto key_owner = find_key_owner(options.key);
      if (key_owner != jobs_.end()) {
        require(duplicate && id == key_owner->id, "a push ignored the live job with the same key");
        continue;
      }
      require(!duplicate, "a push was refused for a key that is free");
      require(jobs_.empty() || id > jobs_.back().id, "an id did not increase");
      jobs_.push_back({{.id = id,
                        .state = options.delay > 0s ? delayed : ready,
                        .priority = options.priority,
                        .key = options.key},
                       payload});
    }
  }

  void take() {
    const auto ready_ids = get_ready_ids();
    auto taken = queue_.take_batch(random_.is_one_in(3) ? 3 : 1);
    require(taken.empty() == ready_ids.empty() && taken.size() <= ready_ids.size(),
            fmt::format("took {} of {} ready jobs", taken.size(), ready_ids.size()));
    for (std::size_t index = 0; index < taken.size(); ++index) {
      job_record& expected = get_model_job(ready_ids[index]);
      require(taken[index].id() == expected.id && taken[index].value == expected.payload,
              fmt::format("took job {}, expected {}", taken[index].id(), expected.id));
      require(taken[index].attempt() == ++expected.attempt, "a delivery has the wrong attempt");
      require(taken[index].fence() > expected.fence, "a fence did not increase");
      expected.fence = taken[index].fence();
      expected.state = leased;
      leased_jobs_.push_back(std::move(taken[index]));
    }
  }

  void complete_job() {
    std::swap(random_.pick_element(leased_jobs_), leased_jobs_.back());
    const job<std::string> taken = std::move(leased_jobs_.back());
    leased_jobs_.pop_back();
    job_record& expected = get_model_job(taken.id());
    require(apply_outcome(taken, expected), "the outcome of a current delivery was refused");
    require(expected.state == done || !taken.ack(), "a delivery had two outcomes");
  }

  bool apply_outcome(const job<std::string>& taken, job_record& expected) {
    switch (random_.generate_int(6)) {
      case 0: expected.state = done; return taken.ack();
      case 1: {
        expected.state = done;
        transaction writes;
        taken.ack(writes);
        return static_cast<bool>(db_.commit(writes));
      }
      case 2: expected.state = dead; return taken.bury("buried");
      case 3:
        expected.state = ready;
        --expected.attempt;
        return taken.release();
      default:
        expected.state = random_.is_one_in(4) ? delayed : ready;
        const auto delay = expected.state == delayed ? 1h : 0h;
        if (expected.attempt >= max_attempt_count) expected.state = dead;
        return taken.retry("failed", delay);
    }
  }

  void modify_job(job_record& job) {
    if (random_.is_one_in(3)) {
      const bool is_cancellable = job.state == ready || job.state == delayed || job.state == dead;
      require(queue_.cancel(job.id) == is_cancellable, "cancel returned the wrong result");
      if (is_cancellable) job.state = cancelled;
    } else if (job.state == dead || random_.is_one_in(2)) {
      const bool can_redrive = job.state == dead && find_key_owner(job.key) == jobs_.end();
      require(queue_.redrive(job.id) == can_redrive, "redrive returned the wrong result");
      if (!can_redrive) return;
      job.state = ready;
      job.attempt = 0;
    } else {
      job.status = std::to_string(random_.generate_seed());
      require(queue_.set_status(job.id, job.status), "a status was refused");
    }
  }

  void compare_job(const job_record& expected) const {
    const auto found = queue_.find(expected.id);
    // The attempt of a job that was taken in a batch is stored only with its outcome.
    require(found && found->payload == expected.payload && found->state == expected.state &&
                found->status == expected.status &&
                (found->attempt == expected.attempt ||
                 (found->state == leased && found->attempt == expected.attempt - 1)),
            fmt::format("job {} should be {} at attempt {}", expected.id, to_string(expected.state),
                        expected.attempt));
  }

  void compare_totals() {
    const auto count = [&](job_state state) { return std::ssize(get_ids_in_state(state)); };
    const queue_stats totals = queue_.stats();
    require(totals.ready == count(ready) && totals.delayed == count(delayed) &&
                totals.leased == count(leased) && totals.dead == count(dead),
            "stats differs from the model");
    require(std::ranges::equal(queue_.peek(1000), get_ready_ids(), {}, &job_record::id),
            "peek differs from the model");
    require(
        std::ranges::equal(queue_.dead_letters(1000), get_ids_in_state(dead), {}, &job_record::id),
        "dead_letters differs from the model");
  }

  random_generator& random_;
  database db_;
  queue<std::string> queue_;
  /// In the order of their pushes.
  std::vector<job_record> jobs_;
  std::vector<job<std::string>> leased_jobs_;
};

}  // namespace

void check_queue_model(scenario_context& context) {
  constexpr int steps = 150;
  queue_model jobs{context};
  for (int step = 0; step < steps; ++step) jobs.run_step();
  jobs.compare_all_and_clear();
  context.statistics.record_check("queue calls against the model", steps);
}

}  // namespace trestle::torture
