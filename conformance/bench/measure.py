"""Runs each side's work in a process of its own, and gives what it cost."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    mib: float


def output_of(*command: object) -> str:
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{result.stderr}")
    return result.stdout


class Meter:
    def __init__(self, programs: Path) -> None:
        self.programs = programs
        self.torch_version = ""

    def torch(self, *arguments: object) -> Cost:
        """The call alone, and the growth of peak memory during it."""
        script = Path(__file__).with_name("torch_side.py")
        answer = json.loads(output_of(sys.executable, "-B", script, *arguments))
        self.torch_version = answer["torch"]
        return Cost(answer["seconds"], answer["kib"] / 1024)

    def library(self, *arguments: object) -> Cost:
        """Measured as torch is."""
        text = output_of(self.programs / "ptspec-bench", *arguments, "--benchmark_format=json")
        answer = json.loads(text)["benchmarks"][0]
        return Cost(answer["real_time"], answer["growth_kib"] / 1024)

    def command(self, *arguments: object) -> Cost:
        """The whole process, start-up included, and all its memory."""
        command = [str(self.programs / "ptspec"), *map(str, arguments)]
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"{' '.join(command)} failed")
        return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)
