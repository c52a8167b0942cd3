#!/usr/bin/env bash
# dynalite, a second opinion on DynamoDB's answers, whose error messages are closer to AWS's.
set -euo pipefail
source scripts/servers.sh

directory=$1
prefix=$(install_npm_packages dynalite@4.0.0)

# A few requests make it throw. That should end the request, and not the server.
program='const [, prefix, port] = process.argv
const server = require(prefix)({createTableMs: 0, deleteTableMs: 0, updateTableMs: 0})
process.on("uncaughtException", () => server.closeAllConnections())
server.listen(port, "127.0.0.1")'
port=$(find_free_port)
launch_server "$directory" "$port" node --eval "$program" "$prefix/node_modules/dynalite" "$port"
echo "export TRESTLE_DYNALITE_URL='dynamodb://us-east-1?endpoint=http://127.0.0.1:$port'"
