#include "queue/process_tree.hpp"

#include <fmt/format.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace trestle::cli {

std::optional<process_status> read_process_status(pid_t id) {
  std::ifstream file{fmt::format("/proc/{}/stat", id)};
  std::string text;
  std::getline(file, text, '\0');
  // The fields follow the process name, which is in parentheses and may hold any character.
  std::istringstream fields{text.substr(text.rfind(')') + 1)};
  process_status status{.id = id};
  pid_t group_id = 0;
  if (fields >> status.state >> status.parent_id >> group_id >> status.session_id) return status;
  return std::nullopt;
}

std::vector<process_status> list_processes() {
  std::vector<process_status> processes;
  for (const auto& entry : std::filesystem::directory_iterator{"/proc"}) {
    const auto id = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    if (id <= 0) continue;
    if (const auto status = read_process_status(id)) processes.push_back(*status);
  }
  return processes;
}

void kill_sessions(const std::set<pid_t>& session_ids) {
  // A stopped process can neither fork nor orphan its children, so repeated scans find them all.
  for (const pid_t id : session_ids) kill(-id, SIGSTOP);
  std::set<pid_t> stopped_ids;
  for (bool found_more = !session_ids.empty(); found_more;) {
    found_more = false;
    for (const process_status& process : list_processes()) {
      const bool is_member =
          session_ids.contains(process.session_id) || stopped_ids.contains(process.parent_id);
      if (is_member && !stopped_ids.contains(process.id) && kill(process.id, SIGSTOP) == 0) {
        stopped_ids.insert(process.id);
        found_more = true;
      }
    }
  }
  for (const pid_t id : stopped_ids) kill(id, SIGKILL);
}

}  // namespace trestle::cli
