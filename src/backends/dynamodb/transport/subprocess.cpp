#include "backends/dynamodb/transport/subprocess.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <utility>

#include "core/fail.hpp"

namespace trestle::dynamodb {
namespace {

bool has_terminal() {
  const int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
  if (terminal >= 0) close(terminal);
  return terminal >= 0;
}

std::vector<char*> make_pointer_array(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

void append_inherited_variables(std::vector<std::string>& variables) {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view prefix = text.substr(0, text.find('=') + 1);
    const auto has_same_name = [&](const std::string& other) { return other.starts_with(prefix); };
    if (std::ranges::none_of(variables, has_same_name)) variables.emplace_back(text);
  }
}

/// A child process and the pipe from its standard output. The destructor kills it if it still runs.
class child_process {
 public:
  child_process() = default;
  child_process(const child_process&) = delete;
  child_process& operator=(const child_process&) = delete;

  ~child_process() {
    if (output_descriptor_ >= 0) close(output_descriptor_);
    if (has_exited()) return;
    kill(has_own_group_ ? -id_ : id_, SIGKILL);
    while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  /// Returns 0 or an `errno` value.
  int start(char* const* arguments, char* const* variables) {
    std::array<int, 2> pipe_ends{};
    if (pipe2(pipe_ends.data(), O_CLOEXEC) != 0) return errno;
    output_descriptor_ = pipe_ends[0];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, pipe_ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    if (has_own_group_) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const int code = posix_spawnp(&id_, arguments[0], &actions, &attributes, arguments, variables);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(pipe_ends[1]);
    is_running_ = code == 0;
    return code;
  }

  /// Appends the output that arrives within `timeout_ms`. Returns false if there was none.
  bool read_output(std::string& output, int timeout_ms) {
    pollfd descriptor{.fd = is_at_eof_ ? -1 : output_descriptor_, .events = POLLIN, .revents = 0};
    if (poll(&descriptor, 1, is_at_eof_ ? std::min(timeout_ms, 1) : timeout_ms) <= 0) return false;
    std::array<char, 4096> buffer{};
    const ssize_t size = read(output_descriptor_, buffer.data(), buffer.size());
    is_at_eof_ = size == 0;
    if (size > 0) output.append(buffer.data(), static_cast<std::size_t>(size));
    return size > 0;
  }

  /// If the host program reaps its children itself, the status is lost and reads as success.
  bool has_exited() {
    is_running_ = is_running_ && waitpid(id_, &status_, WNOHANG) == 0;
    return !is_running_;
  }

  [[nodiscard]] int get_exit_status() const {
    return WIFSIGNALED(status_) ? 128 + WTERMSIG(status_) : WEXITSTATUS(status_);
  }

 private:
  /// A process group can be killed with its descendants, but cannot prompt on a terminal.
  bool has_own_group_ = !has_terminal();
  pid_t id_ = 0;
  int output_descriptor_ = -1;
  int status_ = 0;
  bool is_at_eof_ = false;
  bool is_running_ = false;
};

}  // namespace

std::expected<subprocess_result, std::error_code> run_subprocess(
    const ports::call_context& context, std::string_view name, std::vector<std::string> arguments,
    std::vector<std::string> variables) {
  constexpr std::size_t max_output_size = std::size_t{1} << 20;
  constexpr int poll_interval_ms = 20;
  append_inherited_variables(variables);
  child_process child;
  if (const int code =
          child.start(make_pointer_array(arguments).data(), make_pointer_array(variables).data())) {
    return std::unexpected{std::error_code{code, std::generic_category()}};
  }
  std::string output;
  // Waits for the exit and not for end of file: a daemon that it starts may keep the pipe open.
  for (bool expects_output = true; expects_output;) {
    const bool has_exited = child.has_exited();
    expects_output = child.read_output(output, has_exited ? 0 : poll_interval_ms) || !has_exited;
    if (output.size() > max_output_size) {
      fail(errc::access_denied, "{} printed more than 1 MiB", name);
    }
    if (!has_exited && context.is_cancelled()) {
      fail(errc::unavailable, "{} timed out, and was killed", name);
    }
  }
  return subprocess_result{child.get_exit_status(), std::move(output)};
}

}  // namespace trestle::dynamodb
