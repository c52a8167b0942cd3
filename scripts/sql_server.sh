# shellcheck shell=bash
# What the MariaDB and MySQL test servers have in common.
#
# DIRECTORY/template holds server.cnf and a data directory that no server has run on. Tests copy it to
# start servers of their own.

# write_template DIRECTORY PASSWORD [SETTING...]: writes all of the template but its data.
write_template() {
  local template=$1/template password=$2
  shift 2
  mkdir -m 700 "$template"
  cat >"$template/accounts.sql" <<TEXT
CREATE DATABASE IF NOT EXISTS trestle;
CREATE USER IF NOT EXISTS trestle IDENTIFIED BY '$password';
GRANT ALL ON *.* TO trestle WITH GRANT OPTION;
DROP USER IF EXISTS root@localhost, root@'127.0.0.1', root@'::1';
TEXT
  printf '%s\n' '[mysqld]' "user=$(id -un)" bind-address=127.0.0.1 skip-name-resolve \
    pid-file=server.pid "init-file=$template/accounts.sql" max-connections=500 \
    performance-schema=OFF innodb-buffer-pool-size=256M "$@" >"$template/server.cnf"
}

generate_password() { python3 -c 'import secrets; print(secrets.token_hex(12))'; }

# start_from_template NAME DIRECTORY PASSWORD PROGRAM: starts a server and prints TRESTLE_NAME_*.
start_from_template() {
  local name=$1 directory=$2 password=$3 program=$4 port
  port=$(find_free_port)
  cp -r "$directory/template/data" "$directory/data"
  # The socket's path is relative to the data, because a full one could be too long.
  launch_server "$directory" "$port" "$program" "--defaults-file=$directory/template/server.cnf" \
    "--datadir=$directory/data" "--tmpdir=$directory" "--port=$port" --socket=socket
  printf "export TRESTLE_${name}_%s=%q\n" \
    URL "mysql://trestle:$password@127.0.0.1:$port/trestle" \
    PROGRAM "$program" TEMPLATE "$directory/template"
}
