#include "queue/child_process.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <string_view>
#include <vector>

#include "command_error.hpp"
#include "core/fail.hpp"

namespace trestle::cli {
namespace {

std::vector<char*> make_pointer_array(std::span<const std::string> strings) {
  std::vector<char*> pointers;
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  return pointers;
}

std::vector<char*> make_environment(std::span<const std::string> variables) {
  std::vector<char*> environment = make_pointer_array(variables);
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view entry = *inherited;
    const std::string_view name = entry.substr(0, entry.find('=') + 1);
    const auto overrides = [&](const std::string& variable) { return variable.starts_with(name); };
    if (std::ranges::none_of(variables, overrides)) environment.push_back(*inherited);
  }
  return environment;
}

}  // namespace

pid_t spawn_session(const std::string& program, std::span<const std::string> argv,
                    std::span<const std::string> variables, int input) {
  std::vector<char*> arguments = make_pointer_array(argv);
  std::vector<char*> environment = make_environment(variables);
  arguments.push_back(nullptr);
  environment.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  sigset_t default_signals;
  sigemptyset(&default_signals);
  sigaddset(&default_signals, SIGPIPE);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &default_signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
  pid_t id = 0;
  const int error_number = posix_spawnp(&id, program.c_str(), &actions, &attributes,
                                        arguments.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error_number == 0) return id;
  const std::string action = "run " + quote_excerpt(program);
  errno = error_number;
  fail_with_errno(
      action, errno == EAGAIN || errno == ENOMEM ? exit_code::failed : exit_code::invalid_input);
}

int reap_child(pid_t id) noexcept {
  int status = -1;
  while (waitpid(id, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

}  // namespace trestle::cli
