// trestle's side of the rows about queues. A workload's argument is the database's URL.
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <thread>
#include <trestle/condition.hpp>
#include <trestle/database.hpp>
#include <trestle/queue.hpp>
#include <utility>
#include <vector>

#include "queues/workload.hpp"

namespace {

using namespace std::chrono_literals;
using bench::require;
using bench::workload;
using text_queue = trestle::queue<std::string>;

/// Connected, and with its tables created.
text_queue open_queue(const workload& request) {
  trestle::queue_options settings;
  if (!request.keep_finished) settings.keep_finished = 0s;
  auto jobs = trestle::open(request.argument).queue<std::string>("bench", settings);
  require(!jobs.try_take(), "no job is ready at first");
  return jobs;
}

void require_ready_count(const text_queue& jobs, std::size_t count) {
  const trestle::queue_stats stats = jobs.stats();
  require(std::cmp_equal(stats.ready, count) && stats.delayed + stats.leased + stats.dead == 0,
          "the queue has the expected number of ready jobs");
}

void fill_queue(const text_queue& jobs, const workload& request,
                const trestle::push_options& options = {}) {
  const std::size_t size =
      std::min({request.jobs, std::size_t{10'000}, 10'000'000 / request.bytes});
  const std::vector<std::string> batch(size, request.make_payload());
  for (std::size_t done = 0; done < request.jobs; done += size) {
    jobs.push_all(std::span{batch}.first(std::min(size, request.jobs - done)), options);
  }
}

double measure_drain_rate(const text_queue& jobs, const workload& request) {
  std::atomic<std::size_t> bytes = 0;
  const double rate = request.measure_rate([&] {
    jobs.work([&](const std::string& payload) { bytes += payload.size(); },
              {.threads = static_cast<int>(request.threads)})
        .drain();
  });
  require(bytes == request.jobs * request.bytes, "each job was handled once");
  require_ready_count(jobs, 0);
  return rate;
}

void take_one(const text_queue& jobs, const workload& request) {
  const auto job = jobs.take_for(1min);
  require(job && job->value.size() == request.bytes && job->ack(),
          "a job is taken and acknowledged");
}

double bulk_push(const workload& request) {
  const auto jobs = open_queue(request);
  const double rate = request.measure_rate([&] { fill_queue(jobs, request); });
  require_ready_count(jobs, request.jobs);
  return rate;
}

double drain(const workload& request) {
  const auto jobs = open_queue(request);
  fill_queue(jobs, request);
  return measure_drain_rate(jobs, request);
}

double drain_delayed(const workload& request) {
  const auto jobs = open_queue(request);
  fill_queue(jobs, request, {.delay = 1ms});
  return measure_drain_rate(jobs, request);
}

double push(const workload& request) {
  const auto jobs = open_queue(request);
  const std::string payload = request.make_payload();
  const double rate = request.measure_rate(
      [&] { request.distribute_calls(request.jobs, [&](std::size_t) { jobs.push(payload); }); });
  require_ready_count(jobs, request.jobs);
  return rate;
}

double take(const workload& request) {
  const auto jobs = open_queue(request);
  fill_queue(jobs, request);
  const double rate = request.measure_rate([&] {
    request.distribute_calls(request.jobs, [&](std::size_t) { take_one(jobs, request); });
  });
  require_ready_count(jobs, 0);
  return rate;
}

/// On a clock that all processes share.
double get_monotonic_milliseconds() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::milli>{now}.count();
}

/// Runs both functions concurrently, `child_function` in a forked process, and returns its result.
double run_with_child_process(const std::function<double()>& child_function,
                              const std::function<void()>& parent_function) {
  std::array<int, 2> pipe_descriptors{};
  require(pipe(pipe_descriptors.data()) == 0, "a pipe can be made");
  double result = 0;
  const pid_t child = fork();
  if (child == 0) {
    result = child_function();
    _exit(write(pipe_descriptors[1], &result, sizeof result) > 0 ? 0 : 1);
  }
  close(pipe_descriptors[1]);
  parent_function();
  require(read(pipe_descriptors[0], &result, sizeof result) > 0, "the other process finished");
  close(pipe_descriptors[0]);
  waitpid(child, nullptr, 0);
  return result;
}

/// From just before a push until a consumer in another process has the job.
double measure_wakeup_latency(const workload& request) {
  const auto consume = [&] {
    const auto jobs = open_queue(request);
    std::vector<double> delays(request.jobs);
    for (double& delay : delays) {
      const auto job = jobs.take_for(1min);
      const double taken = get_monotonic_milliseconds();
      require(job && job->ack(), "each job arrives");
      delay = taken - std::stod(job->value);
    }
    return bench::compute_median(delays);
  };
  return run_with_child_process(consume, [&] {
    const auto jobs = open_queue(request);
    std::this_thread::sleep_for(300ms);
    for (std::size_t i = 0; i < request.jobs; ++i) {
      std::this_thread::sleep_for(5ms);
      jobs.push(fmt::format("{:<{}}", get_monotonic_milliseconds(), request.bytes));
    }
  });
}

/// From when a delayed job is due until a waiting consumer has it.
double measure_lateness(const workload& request) {
  const auto jobs = open_queue(request);
  std::vector<double> delays(request.jobs);
  for (double& delay : delays) {
    jobs.push(request.make_payload(), {.delay = 10ms});
    const auto job = jobs.take_for(1min);
    const auto taken = std::chrono::system_clock::now();
    require(job && job->ack(), "each job arrives");
    delay = std::chrono::duration<double, std::milli>{taken - job->info().due_at}.count();
  }
  return bench::compute_median(delays);
}

/// From just before a notification until the wait of another database handle has returned.
double measure_notify_latency(const workload& request) {
  const auto waited = trestle::open(request.argument).condition("bench");
  const auto notified = trestle::open(request.argument).condition("bench");
  std::vector<double> delays(request.jobs);
  for (double& delay : delays) {
    auto woken = std::async(std::launch::async, [&] {
      require(waited.wait_for(1min), "each notification arrives");
      return get_monotonic_milliseconds();
    });
    do {
      std::this_thread::sleep_for(5ms);
    } while (notified.waiters() == 0);
    const double start = get_monotonic_milliseconds();
    notified.notify_one();
    delay = woken.get() - start;
  }
  return bench::compute_median(delays);
}

/// Leaves as many delayed jobs as it has drained, with a higher priority than later ones.
double create_backlog(const workload& request) {
  const double rate = drain(request);
  fill_queue(open_queue(request), request, {.delay = 24h, .priority = 1});
  return rate;
}

/// The median seconds of a push, and of a take with its ack.
std::pair<double, double> measure_single_calls(const workload& request) {
  const auto jobs = open_queue(request);
  const std::string payload = request.make_payload();
  std::vector<double> pushes(request.jobs);
  std::vector<double> takes(request.jobs);
  for (double& cost : pushes) cost = bench::measure_seconds([&] { jobs.push(payload); });
  for (double& cost : takes) cost = bench::measure_seconds([&] { take_one(jobs, request); });
  return {bench::compute_median(pushes), bench::compute_median(takes)};
}

}  // namespace

int main() {
  return bench::serve_workloads({
      {"bulk_push", bulk_push},
      {"drain", drain},
      {"drain_delayed", drain_delayed},
      {"push", push},
      {"take", take},
      {"wake", measure_wakeup_latency},
      {"lateness", measure_lateness},
      {"notify", measure_notify_latency},
      {"pile_up", create_backlog},
      {"push_cost", [](const workload& request) { return measure_single_calls(request).first; }},
      {"take_cost", [](const workload& request) { return measure_single_calls(request).second; }},
  });
}
