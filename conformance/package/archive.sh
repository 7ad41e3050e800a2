# shellcheck shell=bash
# What pack and aarch64 share. Source it.

# shellcheck source=env/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../env/setup.sh"

# setting BUILD NAME: prints a variable of CMake's cache.
setting() { sed -n "s/^$2:[A-Z]*=//p" "$1/CMakeCache.txt"; }

# stage BUILD PREFIX COMPONENT...: installs those components, stripped.
stage() {
  local build=$1 prefix=$2 component strip
  shift 2
  for component; do
    "$(setting "$build" CMAKE_COMMAND)" --install "$build" --prefix "$prefix" --strip \
      --component "$component" >/dev/null
  done
  # CMake strips programs alone.
  strip=$(setting "$build" CMAKE_STRIP)
  find "$prefix" -type f \( -name '*.a' -o -name '*.so.*' \) -exec "$strip" --strip-unneeded {} +
}

# add_licence PREFIX NAME ORIGIN FILE...: ORIGIN says which build it is, and so where its source is.
add_licence() {
  local folder=$1/share/ptspec/licenses name=$2 origin=$3
  shift 3
  mkdir -p "$folder/$name"
  install -m 644 -t "$folder/$name" "$@"
  [[ -e $folder/README ]] ||
    printf '%s\n\n' "ptspec links these libraries, unchanged. Each folder holds the licence of one." \
      "The source of each is with the package that is named." >"$folder/README"
  printf '%-23s %s\n' "$name" "$origin" >>"$folder/README"
}

# add_debian_licences PREFIX SYSTEM PACKAGE...: of packages that are installed or unpacked in SYSTEM.
add_debian_licences() {
  local prefix=$1 system=$2 package notice texts
  shift 2
  for package; do
    notice=$system/usr/share/doc/$package/copyright
    [[ -f $notice ]] || die "found no licence at $notice"
    # A notice only refers to the text of a common licence.
    mapfile -t texts < <(grep -oE '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "$notice" |
      sort -u | grep -xFf <(printf '%s\n' /usr/share/common-licenses/*))
    add_licence "$prefix" "$package" "the distribution's package $package" "$notice" "${texts[@]}"
  done
}

# libdeflate's higher levels save a twentieth.
compress() {
  local better=$envs/build/bin/libdeflate-gzip
  if [[ -x $better ]]; then "$better" -10 -c; else gzip -9 --no-name; fi
}

# archive FOLDER ARCHIVE: like files go together, which makes the corpus an eighth smaller.
archive() (
  cd "$(dirname "$1")" || exit
  local top=${1##*/}
  {
    find "$top" -type d | LC_ALL=C sort
    find "$top" ! -type d | awk -F. '{ print $NF "\t" $0 }' | LC_ALL=C sort | cut -f2
  } | tar --create --no-recursion --files-from=- --owner=0 --group=0 --numeric-owner \
    --mode=u+w,go-w,a+rX | compress >"$2"
)

# start_work BUILD: sets $packages, $version, and $work, a folder that is removed on exit. A package
# is made in $work and then moved, so that $packages never holds half of one.
start_work() {
  packages=$1/packages
  # shellcheck disable=SC2034 # The callers read it.
  version=$(setting "$1" CMAKE_PROJECT_VERSION)
  mkdir -p "$packages"
  work=$(mktemp -d "$1/packing.XXXXXX")
  trap 'rm -rf "$work"' EXIT
}

# publish FILE...: moves them to $packages, and prints their new paths.
publish() {
  local file
  for file; do
    mv "$file" "$packages/"
    echo "$packages/${file##*/}"
  done
}
