#!/usr/bin/env bash
# Amazon's DynamoDB Local, from Amazon's npm package.
set -euo pipefail
source scripts/servers.sh

# For tests it starts quickly and keeps nothing. As a benchmark's peer it gets the whole JIT.
jvm=(-XX:+UseSerialGC -XX:TieredStopAtLevel=1)
storage=(-inMemory)
if [[ $1 == --on-disk ]]; then
  jvm=()
  storage=(-dbPath .)
  shift
fi

directory=$1
package=amplify-dynamodb-simulator
version=2.9.30
checksum=3503ffac19f183407909fecdacf4db51ab1fdad1da7b2f177016670b2d80e4b9

# Only the JAR files are needed, so the package's dependencies are not installed.
download_emulator() (
  require_node && mkdir "$1" && cd "$1" &&
    npm pack --loglevel=error "$package@$version" >/dev/null &&
    sha256sum --check --quiet <<<"$checksum  $package-$version.tgz" &&
    tar -xzf "$package-$version.tgz" --strip-components=2 package/emulator &&
    rm "$package-$version.tgz"
)

install_debian_program java default-jre-headless
prefix=$(install_once "$package-$version" download_emulator)

export AWS_EC2_METADATA_DISABLED=true AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test
port=$(find_free_port)
launch_server "$directory" "$port" java "${jvm[@]}" \
  "-Djava.library.path=$prefix/DynamoDBLocal_lib" -cp "$prefix/DynamoDBLocal.jar" \
  "$PWD/scripts/servers/LoopbackDynamoDb.java" \
  "${storage[@]}" -sharedDb -disableTelemetry -port "$port"

cat <<TEXT
export TRESTLE_DYNAMODB_URL='dynamodb://us-east-1?endpoint=http://127.0.0.1:$port'
export AWS_ENDPOINT_URL=http://127.0.0.1:$port
export AWS_REGION=us-east-1
export AWS_ACCESS_KEY_ID=test
export AWS_SECRET_ACCESS_KEY=test
export AWS_EC2_METADATA_DISABLED=true
TEXT
