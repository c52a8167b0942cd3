#include "support/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <map>
#include <system_error>
#include <thread>
#include <utility>

namespace trestle::testing {
namespace {

constexpr std::string_view child_program_flag = "--child-program";
/// Separates GoogleTest's own output from the child program's.
constexpr const char* start_marker = "-- child program output --";

void check_system_call(bool succeeded, const char* call) {
  if (!succeeded) throw std::system_error{errno, std::generic_category(), call};
}

auto& get_child_programs() {
  static std::map<std::string, std::function<void(const arguments&)>> programs;
  return programs;
}

/// Runs the child program that the command line names, if any, instead of the tests. It is a
/// listener because GoogleTest defines `main`.
class child_program_dispatcher final : public ::testing::EmptyTestEventListener {
  void OnTestProgramStart(const ::testing::UnitTest& unit_test) override {
    const arguments argv = ::testing::internal::GetArgvs();
    if (argv.size() < 3 || argv[1] != child_program_flag) return;
    print_line(start_marker);
    try {
      get_child_programs().at(argv[2])({argv.begin() + 3, argv.end()});
    } catch (const std::exception& exception) {
      fmt::print(stderr, "{} failed: {}\n", argv[2], exception.what());
      std::exit(1);
    }
    std::exit(unit_test.ad_hoc_test_result().Failed() ? 1 : 0);
  }
};

}  // namespace

process::process(const arguments& command, const std::filesystem::path& log_file) {
  std::vector<char*> argv;
  for (const std::string& argument : command) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);
  std::array<int, 2> pipe_descriptors{-1, -1};
  if (log_file.empty()) {
    check_system_call(pipe2(pipe_descriptors.data(), O_CLOEXEC) == 0, "pipe");
  } else {
    pipe_descriptors[1] = ::open(log_file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    check_system_call(pipe_descriptors[1] >= 0, "open");
  }
  pid_ = fork();
  check_system_call(pid_ >= 0, "fork");
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(pipe_descriptors[1], STDOUT_FILENO);
    if (!log_file.empty()) dup2(pipe_descriptors[1], STDERR_FILENO);
    execvp(argv[0], argv.data());
    _exit(127);
  }
  close(pipe_descriptors[1]);
  output_descriptor_ = pipe_descriptors[0];
}

process::process(process&& other) noexcept
    : pid_{std::exchange(other.pid_, -1)},
      output_descriptor_{std::exchange(other.output_descriptor_, -1)},
      output_buffer_{std::move(other.output_buffer_)},
      status_{other.status_} {}

process::~process() {
  if (pid_ > 0) kill();
  if (output_descriptor_ >= 0) close(output_descriptor_);
}

std::optional<std::string> process::read_line() {
  constexpr int timeout_ms = 120'000;
  while (!output_buffer_.contains('\n')) {
    pollfd descriptor{.fd = output_descriptor_, .events = POLLIN, .revents = 0};
    if (poll(&descriptor, 1, timeout_ms) == 0)
      throw std::runtime_error{
          fmt::format("child process {} printed no line within {} ms", pid_, timeout_ms)};
    std::array<char, 4096> buffer{};
    const ssize_t size = read(output_descriptor_, buffer.data(), buffer.size());
    if (size <= 0) return std::nullopt;
    output_buffer_.append(buffer.data(), static_cast<std::size_t>(size));
  }
  std::string line = output_buffer_.substr(0, output_buffer_.find('\n'));
  output_buffer_.erase(0, line.size() + 1);
  return line;
}

void process::signal(int signal_number) const {
  if (pid_ > 0 && !status_) ::kill(pid_, signal_number);
}

void process::kill() {
  signal(SIGKILL);
  wait();
}

bool process::is_running() {
  reap(WNOHANG);
  return !status_;
}

int process::wait() {
  reap(0);
  return status_.value_or(-1);
}

void process::reap(int flags) {
  int status = 0;
  if (pid_ <= 0 || status_ || waitpid(pid_, &status, flags) != pid_) return;
  status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

child_program::child_program(std::string name, std::function<void(const arguments&)> body)
    : name_{std::move(name)} {
  if (get_child_programs().empty())
    ::testing::UnitTest::GetInstance()->listeners().Append(new child_program_dispatcher);
  get_child_programs().emplace(name_, std::move(body));
}

process child_program::start(const arguments& child_arguments) const {
  arguments command{std::filesystem::read_symlink("/proc/self/exe"),
                    std::string{child_program_flag}, name_};
  command.insert(command.end(), child_arguments.begin(), child_arguments.end());
  process child{command};
  while (child.read_line().value_or(start_marker) != start_marker) {
  }
  return child;
}

void print_line(std::string_view line) {
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

bool wait_until(detail::function_ref<bool()> predicate, std::chrono::seconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (!predicate()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
  }
  return true;
}

}  // namespace trestle::testing
