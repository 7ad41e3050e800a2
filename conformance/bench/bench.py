"""Measures ptspec beside real torch in one run, and prints the ratios as Markdown."""

from __future__ import annotations

import argparse
import filecmp
import os
import platform
import re
import sys
import tempfile
from pathlib import Path
from typing import Dict, Tuple

from conformance.bench.measure import Cost, Meter

Costs = Dict[str, Cost]
Row = Tuple[str, str, str, bool]  # The work, the target, what was measured, and whether it is met.

TINY_BYTES = 16
MOST_MIB = 64
MOST_GROWTH = 12
MOST_VALIDATE_SECONDS = 5
MOST_OVER_PLAIN_WRITE = 1.15


def measure_once(meter: Meter, folder: Path, shape: tuple[int, int], with_torch: bool) -> Costs:
    """Each output is removed outside the timing, since freeing a large file takes time too."""
    file, other = folder / "bench.pt", folder / "other" / "bench.pt"
    other.parent.mkdir(exist_ok=True)

    def same_file(cost: Cost) -> Cost:
        if not filecmp.cmp(file, other, shallow=False):
            sys.exit("the two sides wrote different files, so they did not do the same work")
        other.unlink()
        return cost

    costs = {"save": meter.library("save", file, *shape), "check": meter.command("check", file)}
    costs["rewrite"] = same_file(meter.command("rewrite", file, "-o", other))
    if with_torch:
        costs["torch save"] = same_file(meter.torch("save", other, *shape))
        costs["torch check"] = meter.torch("load", file)
        costs["torch rewrite"] = meter.torch("rewrite", file, other)
        other.unlink()
    file.unlink()
    costs["write"] = meter.library("write", file, *shape)
    file.unlink()
    return costs


def best_of(rounds: list[Costs]) -> Costs:
    return {work: min(costs[work] for costs in rounds) for work in rounds[0]}


def shown(cost: Cost) -> str:
    return f"{cost.seconds:.2f} s, {cost.mib:.0f} MiB"


def against_torch(what: str, costs: Costs, work: str, times: float, small: bool = False) -> Row:
    ours, theirs = costs[work], costs[f"torch {work}"]
    speed = theirs.seconds / ours.seconds
    target = f"{times:g} times as fast as torch" + (f", in under {MOST_MIB} MiB" if small else "")
    memory = f"{ours.mib / max(theirs.mib, 1):.2f} of its memory"
    measured = f"**{speed:.1f}** times, {memory} ({shown(ours)} against {shown(theirs)})"
    return what, target, measured, speed >= times and (not small or ours.mib < MOST_MIB)


def against_plain_write(what: str, costs: Costs) -> Row:
    plain = costs["write"].seconds
    ours, theirs = costs["save"].seconds / plain, costs["torch save"].seconds / plain
    measured = f"**{ours:.2f}** times ({shown(costs['save'])}); torch {theirs:.2f} times"
    target = f"within {MOST_OVER_PLAIN_WRITE} times a plain write"
    return what, target, measured, ours <= MOST_OVER_PLAIN_WRITE


def growth(what: str, tenth: Costs, whole: Costs) -> Row:
    ratios = {w: whole[w].seconds / tenth[w].seconds for w in ("save", "check", "rewrite")}
    measured = ", ".join(f"{work} **{ratio:.1f}**" for work, ratio in ratios.items())
    target = f"at most {MOST_GROWTH} times the time"
    return what, target, measured, max(ratios.values()) <= MOST_GROWTH


def table(meter: Meter, folder: Path, options: argparse.Namespace) -> list[Row]:
    def measure(tensors: int, bytes_each: int, with_torch: bool = False) -> Costs:
        print(f"measuring {tensors:,} x {bytes_each:,} bytes", file=sys.stderr)
        shape = (tensors, bytes_each // 4 * 4)
        rounds = range(options.rounds)
        return best_of([measure_once(meter, folder, shape, with_torch) for _ in rounds])

    count, size = options.tensors, options.mib << 20
    many, large = measure(count, TINY_BYTES, True), measure(1, size, True)
    validate = min(meter.command("validate") for _ in range(options.rounds)).seconds
    return [
        against_torch(f"save {count:,} tiny tensors", many, "save", 10),
        against_torch("`check` that file", many, "check", 10),
        against_torch("`rewrite` it", many, "rewrite", 10),
        against_plain_write(f"save {options.mib:,} MiB, with CRCs", large),
        against_torch("`check` that file", large, "check", 1.5, small=True),
        against_torch("`rewrite` it", large, "rewrite", 1.5, small=True),
        growth("ten times the tensors", measure(count // 10, TINY_BYTES), many),
        growth("ten times the bytes", measure(1, size // 10), large),
        (
            "`validate`, the whole corpus",
            f"under {MOST_VALIDATE_SECONDS} s",
            f"**{validate:.1f}** s",
            validate < MOST_VALIDATE_SECONDS,
        ),
    ]


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{os.cpu_count()} cores of {model[1] if model else platform.machine()}"


def parse_options() -> argparse.Namespace:
    memory = Path("/dev/shm")
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=3, help="keep the best of so many runs")
    parser.add_argument("--tensors", type=int, default=100_000, help="how many tiny tensors")
    parser.add_argument("--mib", type=int, default=1024, help="the size of the large tensor")
    parser.add_argument(
        "--folder",
        type=Path,
        default=memory if memory.is_dir() else None,
        help="where to write, with room for twice the large tensor; by default in memory",
    )
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    meter = Meter(options.bin)
    with tempfile.TemporaryDirectory(prefix="ptspec-bench-", dir=options.folder) as folder:
        rows = table(meter, Path(folder), options)
    print(f"torch {meter.torch_version}, {machine()}, best of {options.rounds}.\n")
    print("| Work | Target | Measured | Met |\n|---|---|---|---|")
    for what, target, measured, met in rows:
        print(f"| {what} | {target} | {measured} | {'yes' if met else 'no'} |")


if __name__ == "__main__":
    main()
