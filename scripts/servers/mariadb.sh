#!/usr/bin/env bash
# The distribution's MariaDB, from the package that adds no system service.
set -euo pipefail
source scripts/servers.sh
source scripts/sql_server.sh

directory=$1
PATH=$PATH:/usr/sbin
install_debian_program mariadbd mariadb-server-core
install_debian_program my_print_defaults mariadb-client-core

password=$(generate_password)
write_template "$directory" "$password" innodb-log-file-size=48M
run_quietly "$directory/install.log" mariadb-install-db --no-defaults "--datadir=$directory/template/data" \
  --innodb-log-file-size=48M --skip-test-db --skip-name-resolve --force
start_from_template MARIADB "$directory" "$password" "$(command -v mariadbd)"
