#include <fmt/format.h>

#include <fstream>

#include "child_process.hpp"

namespace trestle::torture {

testing::process process_launcher::start(std::string_view role) {
  const std::string number = std::to_string(++child_count_);
  return testing::process{
      {"/proc/self/exe", std::string{child_process_flag}, std::string{role}, context_.url,
       context_.name, number, std::to_string(context_.random.generate_seed())},
      log_directory_.path() / number};
}

std::vector<std::string> process_launcher::read_history() const {
  std::vector<std::string> lines;
  for (const auto& entry : std::filesystem::directory_iterator{log_directory_.path()}) {
    std::ifstream file{entry.path()};
    for (std::string line; std::getline(file, line) && !file.eof();) lines.push_back(line);
  }
  return lines;
}

std::uintmax_t process_launcher::get_history_size() const {
  std::uintmax_t size = 0;
  for (const auto& entry : std::filesystem::directory_iterator{log_directory_.path()}) {
    size += entry.file_size();
  }
  return size;
}

void process_launcher::expect_exit(testing::process& child, int status,
                                   std::string_view failure_message) const {
  if (testing::wait_until([&] { return !child.is_running(); }, 180s) && child.wait() == status)
    return;
  std::string message{failure_message};
  for (const std::string& line : read_history()) {
    if (line.starts_with("exception") || line.contains("Sanitizer")) {
      message += "; " + line;
    }
  }
  require(false, message);
}

}  // namespace trestle::torture
