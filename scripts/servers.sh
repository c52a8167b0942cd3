# shellcheck shell=bash disable=SC2034
# Test servers on loopback, with throwaway data.
#
# Each scripts/servers/NAME.sh is a program that takes an empty directory, starts one server with
# `launch_server`, and prints `export NAME=VALUE` lines once the server answers.

source scripts/packages.sh

servers_dir=$PWD/build/servers

find_free_port() {
  python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# Prints when a process started, which tells it from a later one with the same id.
get_start_time() { ps -o lstart= -p "$1"; }

# launch_server DIRECTORY PORT COMMAND...: runs COMMAND in the background until it listens on PORT.
launch_server() {
  local directory=$1 port=$2 pid attempt
  shift 2
  (cd "$directory" && exec setsid "$@") </dev/null >"$directory/log" 2>&1 &
  pid=$!
  echo "$pid $(get_start_time "$pid")" >"$directory/process"
  for ((attempt = 0; attempt < 1200; attempt++)); do
    (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null && return
    kill -0 "$pid" 2>/dev/null || break
    sleep 0.1
  done
  echo "dev: $1 did not start:" >&2
  tail -n 30 "$directory/log" >&2
  return 1
}

# Succeeds, printing the process id, if the server launched in this directory still runs.
get_server_pid() {
  local pid started
  [[ -f $1/process ]] && read -r pid started <"$1/process" &&
    [[ $(get_start_time "$pid") == "$started" ]] && echo "$pid"
}

# Starts the named servers, or all, unless they run already, and prints their variables.
start_servers() {
  local names=("$@") name directory
  ((${#names[@]} > 0)) || mapfile -t names < <(basename -s .sh scripts/servers/*.sh)
  install_debian_packages python3 procps || return
  for name in "${names[@]}"; do
    directory=$servers_dir/$name
    if ! get_server_pid "$directory" >/dev/null; then
      rm -rf "$directory" && mkdir -p "$directory"
      bash "scripts/servers/$name.sh" "$directory" >"$directory/variables" || return
    fi
    cat "$directory/variables"
  done
}

# Ends the server's own process group, which `launch_server` made for it.
stop_server() {
  local pid
  if pid=$(get_server_pid "$1"); then kill -KILL -- "-$pid"; fi
}

stop_servers() {
  local directory
  for directory in "$servers_dir"/*/; do stop_server "$directory"; done
  rm -rf "$servers_dir"
}

# run_quietly LOG COMMAND...: runs COMMAND, and shows its output only if it fails.
run_quietly() {
  local log=$1
  shift
  "$@" >"$log" 2>&1 || { cat "$log" >&2 && return 1; }
}
