"""Runs oracle_test as linked for several Pythons, and prints one row of a table for each.

Usage: releases.py EXECUTABLE...
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

HEADINGS = [
    "torch",
    "Python",
    "Graphs",
    "Refused by both",
    "With real objects",
    "Read by torch",
    "Tests",
    "Failed",
]


def row_of(report: dict[str, Any]) -> list[object]:
    tests = {
        f"{suite['name']}.{test['name']}": test
        for suite in report["testsuites"]
        for test in suite["testsuite"]
        if test["result"] != "SKIPPED"
    }

    def total(prefix: str, field: str = "graphs") -> str:
        chosen = (test for name, test in tests.items() if name.startswith(prefix))
        return f"{sum(int(test.get(field, 0)) for test in chosen):,}"

    return [
        report["torch"],
        report["python"],
        total("WholeFiles.EqualTorchsForRandomGraphs"),
        total("WholeFiles.EqualTorchsForRandomGraphs", "refused"),
        total("WholeFiles.EqualTorchsForRealObjects"),
        total("TorchLoad."),
        len(tests),
        report["failures"],
    ]


def run(executable: str) -> tuple[bool, list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        command = [executable, "--gtest_brief=1", f"--gtest_output=json:{report}"]
        result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if result.returncode != 0:
            print(
                f"{executable} failed:\n{result.stdout.decode(errors='replace')}", file=sys.stderr
            )
        if not report.exists():
            return False, [Path(executable).name, *[""] * (len(HEADINGS) - 2), "crashed"]
        return result.returncode == 0, row_of(json.loads(report.read_text(errors="replace")))


def print_row(cells: Any) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main(executables: list[str]) -> int:
    print_row(HEADINGS)
    print("|---|---|" + "--:|" * (len(HEADINGS) - 2), flush=True)
    status = 0
    cores = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or os.cpu_count() or 1)
    with ThreadPoolExecutor(cores) as pool:
        for passed, row in pool.map(run, executables):
            print_row(row)
            status = status if passed else 1
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
