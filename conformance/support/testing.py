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

    def run_examples(self, page: str, folder: Path | None = None) -> int:
        """Runs the commands of a page's console blocks in one shell, and counts them.

        Each must print what the page shows, where "..." matches anything, and must exit with 0 or
        with the code in a comment "# exits with N".
        """
        blocks = "".join(re.findall("```console\n(.*?)```", page, re.DOTALL))
        examples = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", blocks, re.MULTILINE)
        script = "".join(f"{command}\nprintf '\\0%d\\0' $?\n" for command, _ in examples)
        path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
        printed = subprocess.run(
            ["bash", "-c", script],
            cwd=folder or self.scratch,
            env={**os.environ, "PATH": path, "TMPDIR": str(self.scratch)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        ).stdout.split("\0")
        self.assertEqual(len(printed), 2 * len(examples) + 1, printed[-1])
        for index, (command, shown) in enumerate(examples):
            output, code = printed[2 * index : 2 * index + 2]
            stated = re.search(r"# exits with (\d)", command)
            self.assertEqual(code, stated[1] if stated else "0", f"{command}\n{output}")
            pattern = ".*".join(map(re.escape, re.split(r"\.\.\.\n?", shown)))
            self.assertRegex(output, rf"(?s)\A{pattern}\Z", command)
        return len(examples)
