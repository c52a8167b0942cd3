# shellcheck shell=bash disable=SC2034
# The Debian, conda-forge and npm packages that ./dev needs, and their installation.
source scripts/toolchain.sh

embedded_packages=(ninja-build pkg-config libfmt-dev libsimdjson-dev libsqlite3-dev libssl-dev
  libxxhash-dev libmurmurhash-dev)
library_packages=("${embedded_packages[@]}" libcurl4-openssl-dev libdeflate-dev
  libmariadb-dev libcli11-dev libmicrohttpd-dev zlib1g-dev)
test_packages=("${library_packages[@]}" ccache libgtest-dev libgmock-dev librapidcheck-dev
  libcpp-httplib-dev openssl python3 python3-botocore python3-boto3 git make dpkg-dev file procps
  mariadb-client-core sqlite3 awscli)
lint_packages=(clang-format-22 clang-tidy-22 shellcheck)
fuzz_packages=(clang-22 libclang-rt-22-dev llvm-22)

downloads_dir=${XDG_CACHE_HOME:-$HOME/.cache}/trestle

# Installs those of the named packages that are missing. Writes only to stderr.
install_debian_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "dev: this needs your system's equivalents of these Debian packages: $*" >&2
    return
  fi
  local package missing=() sudo=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || sudo=(sudo)
  if ((EUID != 0)) && ! command -v sudo >/dev/null; then
    echo "dev: as root, run: apt-get install --no-install-recommends ${missing[*]}" >&2
    return 1
  fi
  echo "dev: installing ${missing[*]}${sudo:+ (through sudo)}" >&2
  "${sudo[@]}" apt-get update -qq >&2 &&
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Installs a package unless the program that it provides is already on PATH.
install_debian_program() {
  local program=$1 package=$2
  command -v "$program" >/dev/null || install_debian_packages "$package"
}

# install_once NAME COMMAND...: prints the directory $downloads_dir/NAME. Unless an earlier call
# completed, it first runs COMMAND with that directory as the last argument. Safe to run concurrently.
install_once() (
  directory=$downloads_dir/$1
  shift
  mkdir -p "$downloads_dir"
  exec {lock}>"$directory.lock"
  flock "$lock"
  if [[ ! -f $directory/installed ]]; then
    echo "dev: downloading into $directory" >&2
    rm -rf "$directory"
    "$@" "$directory" >&2 || exit
    touch "$directory/installed"
  fi
  echo "$directory"
)

# Prints a directory name for package specifications such as fmt=12.2.0 and constructs@10.8.1.
get_download_name() { tr ' =@' '_\-\-' <<<"$*"; }

# install_conda_packages NAME=VERSION...: prints the prefix that has them.
install_conda_packages() {
  install_once "$(get_download_name "$@")" \
    micromamba create --yes --quiet --override-channels --channel conda-forge "$@" --prefix
}

# install_npm_packages NAME@VERSION...: prints the directory whose node_modules has them.
install_npm_packages() {
  require_node && install_once "$(get_download_name "$@")" \
    npm install --loglevel=error --ignore-scripts --no-audit --no-fund "$@" --prefix
}

# check_micromamba WHAT: succeeds if micromamba is installed. Otherwise it reports that WHAT is
# skipped and fails, or in CI, where nothing may be skipped, exits.
check_micromamba() {
  command -v micromamba >/dev/null && return
  echo "dev: skipping $1: micromamba (https://mamba.readthedocs.io/) is not installed" >&2
  [[ ${CI:-} != true ]] || exit 1
  return 1
}
