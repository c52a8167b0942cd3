#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <vector>

namespace trestle::cli {

/// Fields of /proc/PID/stat.
struct process_status {
  pid_t id = 0;
  char state = '?';
  pid_t parent_id = 0;
  pid_t session_id = 0;
};

/// Empty if the process does not exist.
[[nodiscard]] std::optional<process_status> read_process_status(pid_t id);

[[nodiscard]] std::vector<process_status> list_processes();

/// Sends SIGKILL to every process in `session_ids` and to all of their descendants, including those
/// in another process group or session.
void kill_sessions(const std::set<pid_t>& session_ids);

}  // namespace trestle::cli
