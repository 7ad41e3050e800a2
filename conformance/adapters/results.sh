#!/usr/bin/env bash
# Runs the corpus against torch.load, torch.save and libtorch, and writes docs/results.md.
# The same as JSON and as one HTML page is left in build/results.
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
  "$ptspec" validate --long-lived --name "$name" --json "$report" "$@" | tail -n 1 || (($? == 1))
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
{
  cat <<'TEXT'
# Results

How torch's own readers and writers fare on the corpus. `conformance/adapters/results.sh` writes this
whole page, and the same with every failing case as `build/results/results.html`. It needs a conda
client. [The guide for implementers](implementers.md#verdicts) explains the verdicts.

| Column | Is |
| --- | --- |
| torch.load 2.14, 2.6, 1.13 | `torch.load(file, map_location="cpu")` of 2.14.1, 2.6.0 and 1.13.1. From 2.6 that means `weights_only=True`. |
| 2.14 unrestricted | The same with `weights_only=False` |
| 2.14 mmap | The same with `weights_only=False, mmap=True` |
| libtorch reader | `torch::jit::pickle_load` of 2.14.1 |
| libtorch writer | `torch::jit::pickle_save` of 2.14.1 on the flat input. A pass needs default `torch.load` to accept the file; "level value" marks the right value in a file that it refuses. |
| torch.save 2.14 | `torch.save` on the flat input. A pass needs a canonical file. |

TEXT
  "$ptspec" report "${reports[@]}"
} >"$out/results.md"
mv "$out/results.md" docs/results.md
say "wrote docs/results.md and $out/results.html"
