#include "queue/command_watchdog.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>
#include <filesystem>
#include <set>
#include <utility>

#include "core/deadline.hpp"
#include "queue/child_process.hpp"
#include "queue/process_tree.hpp"

namespace trestle::cli {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

/// One datagram from the worker to the watchdog.
struct watchdog_message {
  enum class type : std::uint8_t {
    set_lease,  ///< `value` is the lease in milliseconds.
    spawning,   ///< A `spawned` message follows, unless the worker dies first.
    spawned,    ///< `value` is the session id, or zero on failure.
    exited,     ///< `value` is the session id.
    terminate,
  };

  type kind = type::set_lease;
  std::int64_t value = 0;
};

bool send_message(int socket, watchdog_message::type kind, std::int64_t value = 0) noexcept {
  const watchdog_message message{kind, value};
  return TEMP_FAILURE_RETRY(send(socket, &message, sizeof message, MSG_NOSIGNAL)) > 0;
}

/// The name of the memfd that is a command's stdin.
std::string get_payload_name(pid_t watchdog_id) { return fmt::format("payload-{}", watchdog_id); }

/// The state of the watchdog process.
class session_monitor {
 public:
  void monitor_worker() {
    while (true) {
      const bool is_idle = session_ids_.empty() && spawning_count_ == 0;
      const time_point next_check = is_idle ? no_deadline : make_deadline(lease_ / 8);
      if (wait_for_events(STDIN_FILENO, POLLIN, next_check) == 0) {
        kill_if_worker_is_suspended();
        continue;
      }
      watchdog_message message;
      if (TEMP_FAILURE_RETRY(recv(STDIN_FILENO, &message, sizeof message, 0)) <= 0) break;
      handle_message(message);
    }
    if (spawning_count_ > 0) add_unreported_sessions();
    if (is_terminating_) wait_for_grace_period();
    kill_sessions(session_ids_);
  }

 private:
  void handle_message(const watchdog_message& message) {
    const auto id = static_cast<pid_t>(message.value);
    suspended_check_count_ = 0;
    switch (message.kind) {
      using enum watchdog_message::type;
      case set_lease: lease_ = milliseconds{message.value}; break;
      case spawning: ++spawning_count_; break;
      case spawned:
        --spawning_count_;
        if (id > 0 && session_ids_.insert(id).second && is_terminating_) kill(-id, SIGTERM);
        break;
      case exited: session_ids_.erase(id); break;
      case terminate:
        is_terminating_ = true;
        if (spawning_count_ > 0) add_unreported_sessions();
        for (const pid_t session_id : session_ids_) kill(-session_id, SIGTERM);
        break;
    }
  }

  /// A suspended worker renews no lease. A renewed one has more than half of its duration left,
  /// and three checks take three eighths.
  void kill_if_worker_is_suspended() {
    const auto worker = read_process_status(worker_id_);
    const bool is_suspended = worker && (worker->state == 'T' || worker->state == 't');
    suspended_check_count_ = is_suspended ? suspended_check_count_ + 1 : 0;
    if (suspended_check_count_ < 3) return;
    if (spawning_count_ > 0) add_unreported_sessions();
    kill_sessions(std::exchange(session_ids_, {}));
  }

  /// Finds, by its stdin, a command whose worker died or was suspended before it could report the
  /// session id.
  void add_unreported_sessions() {
    const std::string payload = fmt::format("/memfd:{} (deleted)", get_payload_name(getpid()));
    for (const process_status& process : list_processes()) {
      std::error_code access_error;
      const auto input =
          std::filesystem::read_symlink(fmt::format("/proc/{}/fd/0", process.id), access_error);
      if (process.id == process.session_id && input == payload) session_ids_.insert(process.id);
    }
  }

  void wait_for_grace_period() const {
    const time_point deadline = make_deadline(std::min<milliseconds>(lease_ / 4, 10s));
    const auto is_running = [](pid_t id) { return kill(-id, 0) == 0; };
    while (steady_clock::now() < deadline && std::ranges::any_of(session_ids_, is_running)) {
      wait_for_events(-1, 0, make_deadline(10ms));
    }
  }

  pid_t worker_id_ = getppid();
  milliseconds lease_ = {};
  std::set<pid_t> session_ids_;
  int spawning_count_ = 0;
  int suspended_check_count_ = 0;
  bool is_terminating_ = false;
};

/// Returns false if the lease is lost first. Leaves the child unreaped, which reserves its id.
bool wait_for_exit(pid_t id, milliseconds check_interval,
                   const std::function<bool()>& is_lease_lost) {
  // Without pidfd_open, which some sandboxes deny, poll ignores the descriptor and only sleeps.
  const file_descriptor process{static_cast<int>(syscall(SYS_pidfd_open, id, 0))};
  if (process.get() < 0) check_interval = 1ms;
  while (true) {
    pollfd watched{process.get(), POLLIN, 0};
    poll(&watched, 1, static_cast<int>(check_interval.count()));
    siginfo_t exit_info{};
    waitid(P_PID, static_cast<id_t>(id), &exit_info, WEXITED | WNOHANG | WNOWAIT);
    if (exit_info.si_pid == id) {
      if (exit_info.si_code != CLD_EXITED || exit_info.si_status != 0) kill(-id, SIGKILL);
      return true;
    }
    if (is_lease_lost()) return false;
  }
}

}  // namespace

command_watchdog::command_watchdog(milliseconds lease) : lease_{lease}, socket_{start_process()} {
  send_message(socket_.get(), watchdog_message::type::set_lease, lease_.count());
}

command_watchdog::~command_watchdog() {
  shutdown(socket_.get(), SHUT_WR);
  reap_child(process_id_);
}

int command_watchdog::start_process() {
  std::array<int, 2> sockets{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets.data()) != 0) {
    fail_with_errno("create the watchdog's socket");
  }
  const file_descriptor watchdog_end{sockets[1]};
  const std::array argv{std::string{program_name}};
  process_id_ = spawn_session("/proc/self/exe", argv, {}, watchdog_end.get());
  return sockets[0];
}

std::optional<int> command_watchdog::run_command(std::span<const std::string> argv,
                                                 std::span<const std::string> variables,
                                                 std::string_view input,
                                                 const std::function<bool()>& is_lease_lost) const {
  using enum watchdog_message::type;
  // Unlike a pipe, a file holds all of the input whether or not the command reads it.
  const file_descriptor payload{memfd_create(get_payload_name(process_id_).c_str(), MFD_CLOEXEC)};
  if (payload.get() < 0) fail_with_errno("create the payload's file");
  write_all(payload.get(), input);
  lseek(payload.get(), 0, SEEK_SET);

  if (!send_message(socket_.get(), spawning)) fail_with_errno("reach the job-watchdog process");
  pid_t id = 0;
  try {
    id = spawn_session(argv.front(), argv, variables, payload.get());
  } catch (...) {
    send_message(socket_.get(), spawned, 0);
    throw;
  }
  send_message(socket_.get(), spawned, id);
  const bool has_exited =
      wait_for_exit(id, std::clamp<milliseconds>(lease_ / 100, 1ms, 50ms), is_lease_lost);
  if (!has_exited) kill_sessions({id});
  send_message(socket_.get(), exited, id);
  const int status = reap_child(id);
  return has_exited ? std::optional{status} : std::nullopt;
}

void command_watchdog::terminate_commands() const noexcept {
  send_message(socket_.get(), watchdog_message::type::terminate);
}

exit_code command_watchdog::run_process() {
  prctl(PR_SET_NAME, std::string{program_name}.c_str());
  // A service manager signals every process of the worker, which may then still finish its jobs.
  for (const int signal_number : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal_number, SIG_IGN);
  session_monitor{}.monitor_worker();
  return exit_code::success;
}

}  // namespace trestle::cli
