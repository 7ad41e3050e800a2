# shellcheck shell=bash
# Set-up shared by ./run and the other scripts. Source it; it prints to standard error only.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
envs=${PTSPEC_ENVS:-$root/.envs}
default_torch=torch-2.14.1

say() { printf 'ptspec: %s\n' "$*" >&2; }
die() { say "$*"; exit 2; }

conda_client() { command -v micromamba || command -v mamba || command -v conda; }

# ensure_env NAME: makes $envs/NAME hold what env/NAME.yml lists. A copy of that file marks a
# finished install, so an interrupted or outdated one is made again.
ensure_env() {
  local file=$root/env/$1.yml prefix=$envs/$1 client
  [[ -f $file ]] || die "there is no environment file $file"
  cmp -s "$file" "$prefix/ptspec.yml" && return
  client=$(conda_client) || die "the $1 environment needs micromamba, mamba or conda on PATH"
  mkdir -p "$envs"
  (
    lock "$envs/.$1.lock"
    cmp -s "$file" "$prefix/ptspec.yml" && exit
    say "installing the $1 environment into $prefix"
    rm -rf "${prefix:?}"
    "$client" env create --quiet --yes --prefix "$prefix" --file "$file" >&2 </dev/null &&
      cp "$file" "$prefix/ptspec.yml"
  ) || die "could not install the $1 environment"
}

# lock FILE: waits until this subshell alone holds FILE.
lock() {
  exec 9>"$1"
  if command -v flock >/dev/null; then flock 9; fi
}

# ensure_packages NAME: installs the Debian packages in env/NAME.apt that are missing.
ensure_packages() {
  local package answer missing=() sudo=()
  command -v dpkg-query >/dev/null || return 0 # Elsewhere, CMake names what it cannot find.
  while read -r package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done < <(grep -v '^#' "$root/env/$1.apt")
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  say "running: ${sudo[*]:+sudo }apt-get install --no-install-recommends ${missing[*]}"
  if [[ -t 0 ]]; then
    read -r -p "Go ahead? [y/N] " answer
    [[ $answer == [yY]* ]] || die "nothing was installed"
  fi
  { "${sudo[@]}" apt-get update -qq &&
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -qq -y --no-install-recommends "${missing[@]}"; } >&2 </dev/null ||
    die "could not install: ${missing[*]}"
}

# use_toolchain: puts the compiler, CMake and the libraries in reach.
use_toolchain() {
  if conda_client >/dev/null; then
    ensure_env build
    export PATH=$envs/build/bin:$PATH CMAKE_PREFIX_PATH=$envs/build CXX=$envs/build/bin/c++
  else
    ensure_packages build
  fi
}

# use_clang: as use_toolchain, with clang as the compiler and the linters on PATH.
use_clang() {
  use_toolchain
  ensure_env lint
  export PATH=$envs/lint/bin:$PATH CXX=$envs/lint/bin/clang++
}

# python_of NAME: prints the path of that environment's Python, after installing it if need be.
python_of() {
  ensure_env "$1"
  echo "$envs/$1/bin/python"
}

# torch_python: the same for the Python of the default oracle.
torch_python() {
  if [[ -n ${PTSPEC_PYTHON:-} ]]; then
    command -v "$PTSPEC_PYTHON" || die "PTSPEC_PYTHON names no program: $PTSPEC_PYTHON"
  elif conda_client >/dev/null; then
    python_of "$default_torch"
  else
    ensure_packages torch
    echo /usr/bin/python3
  fi
}

# configure PRESET FOLDER [CMAKE_ARGUMENT...]: runs CMake unless FOLDER already has these settings.
configure() {
  local preset=$1 folder=$2 setting fresh=()
  shift 2
  local toolchain="$root ${CXX:-system}"
  if [[ -f $folder/build.ninja && $(cat "$folder/toolchain" 2>/dev/null) == "$toolchain" ]]; then
    for setting in "$@" ""; do
      [[ -n $setting ]] || return 0
      setting=${setting#-D}
      [[ $(sed -n "s/^${setting%%=*}:[A-Z]*=//p" "$folder/CMakeCache.txt") == "${setting#*=}" ]] ||
        break
    done
  else
    fresh=(--fresh)
  fi
  say "configuring $folder"
  cmake -S "$root" -B "$folder" --preset "$preset" --log-level=WARNING "${fresh[@]}" "$@" >&2 ||
    die "CMake could not configure the project"
  echo "$toolchain" >"$folder/toolchain"
}

# build FOLDER [TARGET...]: silent when there is nothing to do. Ninja's own default starts two
# jobs more than there are cores, which only costs memory here.
build() {
  local folder=$1
  shift
  (
    lock "$folder/.lock"
    ninja -C "$folder" -j "${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}" "$@" \
      </dev/null | { grep --line-buffered -vE '^ninja: (Entering|no work)|Re-checking glob' || :; }
    exit "${PIPESTATUS[0]}"
  ) >&2 || die "the build failed"
}
