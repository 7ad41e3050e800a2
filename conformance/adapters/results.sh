#!/usr/bin/env bash
# Runs the corpus against torch.load, torch.save and libtorch, and leaves the report in
# build/results, as JSON, Markdown and one HTML page. docs/results.md quotes its scores.
set -euo pipefail
# shellcheck source=env/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../env/setup.sh"
cd "$root"
out=build/results
reports=()
ptspec=build/bin/ptspec
export PYTHONDONTWRITEBYTECODE=1

# validate NAME ARGUMENT...: failures are the point here, so only exit 2 stops the script.
validate() {
  local name=$1 report=$out/${#reports[@]}.json
  shift
  say "$name"
  "$ptspec" validate --long-lived --name "$name" --json "$report" "$@" >/dev/null || (($? == 1))
  reports+=("$report")
}

# python_adapter RELEASE SCRIPT [ARGUMENT...]: the command, quoted for --reader or --writer.
python_adapter() {
  printf '%q ' "$envs/torch-$1/bin/python" "conformance/adapters/$2" "${@:3}" | sed 's/ $//'
}

./run --version >&2
for release in 2.14.1 2.6.0 1.13.1; do ensure_env "torch-$release"; done
use_toolchain
cmake -S conformance/adapters/libtorch -B "$out" -G Ninja --log-level=WARNING \
  "-DCMAKE_PREFIX_PATH=$envs/torch-2.14.1" >&2
build "$out"

validate "torch.load 2.14" --reader "$(python_adapter 2.14.1 torch_load.py)"
validate "2.14 unrestricted" --reader "$(python_adapter 2.14.1 torch_load.py --unrestricted)"
validate "2.14 mmap" --reader "$(python_adapter 2.14.1 torch_load.py --unrestricted --mmap)"
validate "torch.load 2.6" --reader "$(python_adapter 2.6.0 torch_load.py)"
validate "torch.load 1.13" --reader "$(python_adapter 1.13.1 torch_load.py)"
validate "libtorch reader" --reader "$out/libtorch-adapter"
validate "libtorch writer" --flat --writer "$out/libtorch-adapter"
validate "torch.save 2.14" --flat --level bytes --writer "$(python_adapter 2.14.1 torch_save.py)"

"$ptspec" report "${reports[@]}" --html "$out/results.html"
"$ptspec" report "${reports[@]}" >"$out/results.md"
say "wrote $out/results.html and $out/results.md"
