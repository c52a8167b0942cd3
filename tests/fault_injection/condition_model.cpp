// Waits are started, cancelled and notified at random. The model is a FIFO list of waiters.
#include <algorithm>
#include <array>
#include <list>
#include <trestle/trestle.hpp>

#include "scenario.hpp"
#include "waiter.hpp"

namespace trestle::torture {
namespace {

void apply_random_operation(std::list<waiter>& waiters, const condition& condition_variable,
                            random_generator& random) {
  using enum waiter::wait_status;
  const int choice = random.generate_int(10);
  if (choice < 5) {
    waiters.emplace_back([condition_variable](const std::stop_token& stop) {
      return condition_variable.wait(stop);
    });
  } else if (choice == 5) {
    condition_variable.notify_all();
    for (; !waiters.empty(); waiters.pop_front()) {
      require(waiters.front().wait_for_status(woken), "notify_all left a waiter blocked");
    }
  } else if (choice == 6 && !waiters.empty()) {
    const auto cancelled =
        std::next(waiters.begin(), random.generate_int(static_cast<int>(waiters.size())));
    cancelled->stop();
    require(cancelled->wait_for_status(stopped), "a stop request did not make wait() return false");
    waiters.erase(cancelled);
  } else {
    condition_variable.notify_one();
    if (waiters.empty()) return;
    require(waiters.front().wait_for_status(woken), "notify_one did not wake the oldest waiter");
    waiters.pop_front();
  }
}

}  // namespace

void check_condition_model(scenario_context& context) {
  // Two databases represent two processes.
  const std::string database_url = testing::add_url_parameters(context.url, "poll_interval=30ms");
  const std::array condition_variables{open(database_url).condition(context.name),
                                       open(database_url).condition(context.name)};
  std::list<waiter> waiters;
  for (int step = 0; step < 30; ++step) {
    const auto start = steady_clock::now();
    apply_random_operation(waiters, context.random.pick_element(condition_variables),
                           context.random);
    const auto are_all_waiting = [&] { return std::ranges::all_of(waiters, &waiter::is_waiting); };
    const bool count_matches = testing::wait_until(
        [&] { return !are_all_waiting() || condition_variables[0].waiters() == waiters.size(); });
    // The failure detector correctly removes a waiter that is descheduled for two seconds.
    if (count_matches && steady_clock::now() - start > 1500ms) return;
    require(are_all_waiting(), "a waiter woke out of FIFO order");
    require(count_matches, "waiters() differs from the model");
    context.statistics.record_check("condition calls against the model");
  }
}

}  // namespace trestle::torture
