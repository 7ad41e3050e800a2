"""What the end-to-end tests share: the built programs, scratch folders and the samples."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any, NoReturn

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("PTSPEC_BIN", ROOT / "build" / "bin"))
PTSPEC = BIN / "ptspec"
SKIPPED = 77


def ptspec(*arguments: object, **options: Any) -> subprocess.CompletedProcess[str]:
    """Runs the tool and captures what it prints."""
    options.setdefault("timeout", 600)
    command = [str(PTSPEC), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)


def skip_file(reason: str) -> NoReturn:
    """Skips all the tests of the calling file, before it imports what they need."""
    print(f"skipped: {reason}")
    sys.exit(SKIPPED)


def samples() -> Path:
    """The folder in $PTSPEC_SAMPLES. Without one, the calling test file is skipped."""
    if not os.environ.get("PTSPEC_SAMPLES"):
        skip_file("PTSPEC_SAMPLES names no folder of sample files")
    return Path(os.environ["PTSPEC_SAMPLES"])


class TestCase(unittest.TestCase):
    """Gives each test an empty folder, `self.scratch`."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="ptspec-test-")
        self.addCleanup(folder.cleanup)
        self.scratch = Path(folder.name)

    def succeed(self, *arguments: object, **options: Any) -> str:
        """Runs the tool, expects exit 0, and gives its standard output."""
        result = ptspec(*arguments, **options)
        self.assertEqual(result.returncode, 0, f"{arguments}\n{result.stdout}{result.stderr}")
        return result.stdout

    def run_examples(self, page: str) -> int:
        """Runs and counts the commands of a page's console blocks, and expects the output shown."""
        environment = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
        blocks = "".join(re.findall("```console\n(.*?)```", page, re.DOTALL))
        examples = re.split(r"^\$ ", blocks, flags=re.MULTILINE)[1:]
        for command, _, shown in (example.partition("\n") for example in examples):
            result = subprocess.run(
                command,
                shell=True,
                cwd=self.scratch,
                env=environment,
                capture_output=True,
                text=True,
            )
            self.assertEqual(result.returncode, 0, f"{command}\n{result.stdout}{result.stderr}")
            pattern = ".*".join(map(re.escape, re.split(r"\.\.\.\n?", shown)))
            self.assertRegex(result.stdout, rf"(?s)\A{pattern}\Z", command)
        return len(examples)
