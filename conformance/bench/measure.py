"""Runs each side's work in a process of its own, and gives what it cost."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float  # Of the processor, in the program and in the system.
    mib: float


def run(command: list[object], output: Path) -> Cost:
    """The whole process, start-up included, and all its memory."""
    words = list(map(str, command))
    with output.open("wb") as out, tempfile.TemporaryFile() as errors:
        with subprocess.Popen(words, stdout=out, stderr=errors) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            errors.seek(0)
            sys.exit(f"{' '.join(words)} failed:\n{errors.read().decode(errors='replace')}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


class Meter:
    def __init__(self, programs: Path, folder: Path) -> None:
        self.programs = programs
        self.output = folder / "output"  # What the last process printed.
        self.torch_version = ""

    def torch(self, *arguments: object) -> tuple[Cost, Cost]:
        """The whole process; and its calls alone, with the growth of peak memory during them."""
        side = [sys.executable, "-B", "-m", "conformance.bench.torch_side"]
        whole = run([*side, *arguments], self.output)
        answer = json.loads(self.output.read_text())
        self.torch_version = answer["torch"]
        return whole, Cost(answer["seconds"], answer["kib"] / 1024)

    def library(self, *arguments: object) -> Cost:
        """Measured as torch's calls are."""
        run([self.programs / "ptspec-bench", *arguments, "--benchmark_format=json"], self.output)
        answer = json.loads(self.output.read_text())["benchmarks"][0]
        return Cost(answer["cpu_time"], answer["growth_kib"] / 1024)

    def command(self, *arguments: object) -> Cost:
        return run([self.programs / "ptspec", *arguments], self.output)
