"""Measures ptspec beside real torch in one run, and prints the ratios as Markdown."""

from __future__ import annotations

import argparse
import os
import platform
import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, Dict, Iterator, Sequence, Tuple

from conformance.bench.measure import Cost, Meter
from conformance.bench.trial import Subject, Trial

Costs = Dict[str, Cost]
Row = Tuple[str, str, str, bool]  # The work, the target, what was measured, and whether it is met.

MIB = 1 << 20
MOST_MIB = 64
MOST_GROWTH = 12
MOST_OVER_DATA = 3
MOST_VALIDATE_SECONDS = 5
MOST_OVER_PLAIN_WRITE = 1.15
READING = ("check", "tensors", "rewrite")
TORCHS_WORK = {"check": "load", "inspect": "load"}


def shown(cost: Cost) -> str:
    return f"{cost.seconds:.{2 if cost.seconds >= 0.1 else 3}f} s, {cost.mib:,.0f} MiB"


def compared(costs: Costs, work: str, side: str) -> tuple[float, float, str]:
    """How many times as fast we are, our share of the other side's memory, and both in words."""
    ours, theirs = costs[work], costs[f"{side} {TORCHS_WORK.get(work, work)}"]
    speed, memory = theirs.seconds / ours.seconds, ours.mib / max(theirs.mib, 1)
    figures = f"({shown(ours)} against {shown(theirs)})"
    return speed, memory, f"**{speed:.1f}** times as fast, **{memory:.2f}** of the memory {figures}"


def against_python(subject: Subject, costs: Costs) -> Iterator[Row]:
    for work in READING:
        speed, memory, measured = compared(costs, work, "python")
        yield f"`{work}`", "a Python process", measured, speed >= 1 and memory <= 1
    for work, command in (("dump", "dump --data"), ("write", "write")):
        if work in costs:
            ratio = costs[work].mib * MIB / subject.size
            measured = f"**{ratio:.2f}** times the data ({shown(costs[work])})"
            target = f"{MOST_OVER_DATA} times the data in memory"
            yield f"`{command}`", target, measured, ratio <= MOST_OVER_DATA


def of_tiny_tensors(_subject: Subject, costs: Costs) -> Iterator[Row]:
    for work, times in (("save", 10), ("check", 15), ("rewrite", 15)):
        speed, memory, measured = compared(costs, work, "torch")
        target = f"{times} times torch's calls, in less memory"
        yield f"`{work}`", target, measured, speed >= times and memory < 1


def of_large_tensor(_subject: Subject, costs: Costs) -> Iterator[Row]:
    plain = costs["plain write"].seconds
    ours, theirs = costs["save"].seconds / plain, costs["torch save"].seconds / plain
    measured = f"**{ours:.2f}** times the time ({shown(costs['save'])}); torch {theirs:.2f} times"
    target = f"{MOST_OVER_PLAIN_WRITE} times a plain write"
    yield "`save`", target, measured, ours <= MOST_OVER_PLAIN_WRITE
    for work in ("check", "rewrite"):
        speed, _, measured = compared(costs, work, "torch")
        target = f"1.5 times torch's calls, in {MOST_MIB} MiB"
        yield f"`{work}`", target, measured, speed >= 1.5 and costs[work].mib < MOST_MIB


def of_model(_subject: Subject, costs: Costs) -> Iterator[Row]:
    speed, _, measured = compared(costs, "inspect", "torch")
    yield "`inspect`", "50 times torch's call", measured, speed > 50


def growth(works: Sequence[str], tenth: Costs, whole: Costs) -> Row:
    seconds = max(whole[work].seconds / tenth[work].seconds for work in works)
    # A small save fits in memory that building its value has freed, and so seems to take none.
    memory = max(whole[work].mib / tenth[work].mib for work in works if work != "save")
    measured = f"at most **{seconds:.1f}** times the time and **{memory:.1f}** times the memory"
    met = max(seconds, memory) <= MOST_GROWTH
    return "from a tenth", f"{MOST_GROWTH} times either", measured, met


@dataclass(frozen=True)
class Benchmark:
    subject: Subject
    works: Sequence[str] = READING
    judge: Callable[[Subject, Costs], Iterator[Row]] = against_python


def benchmarks(tensors: int = 100_000, mib: int = 1024) -> list[Benchmark]:
    described, saved = (*READING, "dump", "write"), ("save", "check", "rewrite")
    array = Subject("array", "A numpy array of {mib}, at protocol 2", 1024 * MIB, in_objects=True)
    tiny = Subject("tiny", "{count} tiny tensors in a state dict", tensors, how="default")
    large = Subject("large", "One tensor of {mib}", mib * MIB, how="default")
    model = Subject("model", "1,000 tensors, of {mib} in all", 4096 * MIB, how="default")
    return [
        Benchmark(Subject("tokens", "{count} token ids in lists", 20_000_000)),
        Benchmark(Subject("rows", "{count} rows of one tensor, as a list", 700_000)),
        Benchmark(Subject("tensors", "{count} small tensors", 1_000_000)),
        Benchmark(Subject("chain", "A chain of {count} objects", 1_100, in_objects=True)),
        Benchmark(Subject("views", "A mask and `unfold` windows that expand to {mib}", 2048 * MIB)),
        Benchmark(Subject("columns", "The 128 columns of a matrix of {mib}", 200 * MIB)),
        Benchmark(Subject("transposed", "A transposed matrix of {mib}", 1024 * MIB)),
        Benchmark(array, described),
        Benchmark(Subject("bytes", "{mib} of bytes, at protocol 4", 1024 * MIB, 4), described),
        Benchmark(Subject("text", "A string of {mib}", 256 * MIB), described),
        Benchmark(tiny, saved, of_tiny_tensors),
        Benchmark(large, saved, of_large_tensor),
        Benchmark(model, ("inspect",), of_model),
    ]


def print_rows(title: object, rows: list[Row]) -> None:
    for place, (work, target, measured, met) in enumerate(rows):
        cells = [title if place == 0 else "", work, target, measured, "yes" if met else "**no**"]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def measure(meter: Meter, folder: Path, benchmark: Benchmark, options: argparse.Namespace) -> None:
    def costs_of(subject: Subject, with_torch: bool) -> Costs:
        trial = Trial(meter, folder, subject)
        for _ in range(options.rounds):
            trial.run(benchmark.works, with_torch)
        return trial.costs

    subject = replace(
        benchmark.subject, size=max(round(benchmark.subject.size * options.scale), 10)
    )
    whole = costs_of(subject, with_torch=True)
    tenth = costs_of(replace(subject, size=subject.size // 10), with_torch=False)
    print_rows(subject, [*benchmark.judge(subject, whole), growth(benchmark.works, tenth, whole)])


def measure_validate(meter: Meter, rounds: int) -> None:
    seconds = min(meter.command("validate") for _ in range(rounds)).seconds
    target, met = f"{MOST_VALIDATE_SECONDS} s", seconds < MOST_VALIDATE_SECONDS
    print_rows("The whole corpus", [("`validate`", target, f"**{seconds:.1f}** s", met)])


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{os.cpu_count()} cores of {model[1] if model else platform.machine()}"


def parse_options() -> argparse.Namespace:
    memory = Path("/dev/shm")
    names = [*(benchmark.subject.name for benchmark in benchmarks()), "corpus"]
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument(
        "--only", nargs="+", choices=names, default=names, metavar="NAME", help=", ".join(names)
    )
    parser.add_argument("--scale", type=float, default=1, help="multiply every size by this")
    parser.add_argument("--rounds", type=int, default=1, help="keep the best of so many runs")
    parser.add_argument("--tensors", type=int, default=100_000, help="how many tiny tensors")
    parser.add_argument("--mib", type=int, default=1024, help="the size of the large tensor")
    parser.add_argument(
        "--folder",
        type=Path,
        default=memory if memory.is_dir() else None,
        help="where to write, with room for 5 GiB; by default in memory",
    )
    options = parser.parse_args()
    if options.rounds < 1 or not options.scale >= 0.001:
        parser.error("--rounds must be at least 1, and --scale at least 0.001")
    return options


def main() -> None:
    options = parse_options()
    print("| Saved object | Work | Target | Measured | Met |\n|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory(prefix="ptspec-bench-", dir=options.folder) as folder:
        meter = Meter(options.bin, Path(folder))
        for benchmark in benchmarks(options.tensors, options.mib):
            if benchmark.subject.name in options.only:
                measure(meter, Path(folder), benchmark, options)
        if "corpus" in options.only:
            measure_validate(meter, options.rounds)
    torch = f"torch {meter.torch_version}, " if meter.torch_version else ""
    print(f"\n{torch}{machine()}, best of {options.rounds}, load {os.getloadavg()[2]:.1f}.")


if __name__ == "__main__":
    main()
