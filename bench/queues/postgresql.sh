#!/usr/bin/env bash
# The distribution's PostgreSQL, for graphile-worker:  postgresql.sh DATA DIRECTORY
#
# It is like the programs in scripts/servers/. DATA is a second empty directory, which the account
# "nobody" can reach, because PostgreSQL does not run as root.
set -euo pipefail
source scripts/servers.sh
source scripts/sql_server.sh

data=$1 directory=$2

find_newest_initdb() { { compgen -G '/usr/lib/postgresql/*/bin/initdb' || true; } | sort -V | tail -n 1; }

if [[ -z $(find_newest_initdb) ]]; then
  # The package would otherwise create a cluster, and run it as a system service.
  sudo=()
  ((EUID == 0)) || sudo=(sudo)
  setting=/etc/postgresql-common/createcluster.d/trestle.conf
  trap '"${sudo[@]}" rm -f "$setting"' EXIT
  echo 'create_main_cluster = false' | "${sudo[@]}" install -D -m 644 /dev/stdin "$setting"
  install_debian_packages postgresql
fi
programs=$(dirname "$(find_newest_initdb)")

password=$(generate_password)
echo "$password" >"$data/password"
unprivileged=()
if ((EUID == 0)); then
  chown -R nobody "$data"
  unprivileged=(setpriv --reuid=nobody "--regid=$(id -g nobody)" --clear-groups)
fi

run_quietly "$directory/install.log" env -C "$data" "${unprivileged[@]}" "$programs/initdb" -D cluster \
  --username=bench --pwfile=password --auth=scram-sha-256 --encoding=UTF8 --locale=C --no-sync
port=$(find_free_port)
# As much cache as the other servers have. Compiling such short statements would only slow them.
launch_server "$directory" "$port" env -C "$data" "${unprivileged[@]}" "$programs/postgres" -D cluster \
  -h 127.0.0.1 -p "$port" -k '' -c shared_buffers=256MB -c jit=off
"$programs/pg_isready" --quiet -h 127.0.0.1 -p "$port" || sleep 2
echo "export POSTGRESQL_URL=postgres://bench:$password@127.0.0.1:$port/postgres"
