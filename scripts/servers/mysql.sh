#!/usr/bin/env bash
# Oracle's MySQL, as built by conda-forge.
set -euo pipefail
source scripts/servers.sh
source scripts/sql_server.sh

directory=$1
check_micromamba "the tests on MySQL" || exit 0
prefix=$(install_conda_packages "mysql-server=${TRESTLE_MYSQL_VERSION:-9.6.0}")
program=$prefix/bin/mysqld

password=$(generate_password)
write_template "$directory" "$password" innodb-redo-log-capacity=32M mysqlx=OFF
run_quietly "$directory/install.log" "$program" --no-defaults --initialize-insecure \
  "--datadir=$directory/template/data" --innodb-redo-log-capacity=32M
start_from_template MYSQL "$directory" "$password" "$program"
