#include "io/interruption.hpp"

#include <semaphore.h>
#include <sys/eventfd.h>

#include <atomic>
#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>

#include "command_error.hpp"
#include "core/deadline.hpp"

namespace trestle::cli {
namespace {

std::atomic<int> caught_signal = 0;
std::atomic<int> interruption_event = -1;
sem_t pending_signals;

void handle_signal(int signal_number) {
  const int saved_errno = errno;
  caught_signal = signal_number;
  sem_post(&pending_signals);
  errno = saved_errno;
}

void wait_for_signal() {
  while (sem_wait(&pending_signals) != 0) {
  }
}

/// Stop callbacks are not async-signal-safe, so a thread requests the stops. It lives as long as
/// the process.
struct signal_dispatcher {
  signal_dispatcher() {
    interruption_event = eventfd(0, EFD_CLOEXEC);
    if (interruption_event < 0) fail_with_errno("create an eventfd");
    sem_init(&pending_signals, 0, 0);
    std::thread{[stop = stop_source, abort = abort_source]() mutable {
      wait_for_signal();
      eventfd_write(interruption_event, 1);
      stop.request_stop();
      wait_for_signal();
      abort.request_stop();
      exit_by_signal();
    }}.detach();
    for (const int signal_number : {SIGINT, SIGTERM, SIGHUP}) {
      // An ignored signal, as under nohup, stays ignored.
      if (std::signal(signal_number, handle_signal) == SIG_IGN) std::signal(signal_number, SIG_IGN);
    }
  }

  std::stop_source stop_source;
  std::stop_source abort_source;
};

const signal_dispatcher& get_dispatcher() {
  static const signal_dispatcher dispatcher;
  return dispatcher;
}

}  // namespace

std::stop_token install_interrupt_handler() { return get_dispatcher().stop_source.get_token(); }

std::stop_token get_abort_token() { return get_dispatcher().abort_source.get_token(); }

void check_interruption() {
  if (caught_signal != 0) throw command_error{exit_code::interrupted, "interrupted"};
}

int get_interruption_descriptor() noexcept { return interruption_event; }

bool sleep_unless_interrupted(std::chrono::milliseconds duration) {
  const std::stop_token stop = install_interrupt_handler();
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any{}.wait_until(lock, stop, make_deadline(duration),
                                           [] { return false; });
  return !stop.stop_requested();
}

void exit_by_signal() noexcept {
  std::signal(caught_signal, SIG_DFL);
  std::raise(caught_signal);
}

}  // namespace trestle::cli
