"""The benchmarks still run, and both sides still write the same file. No time is judged here."""

import subprocess
import sys
import unittest

import torch

from conformance.support.testing import BIN, TestCase, skip_file

if torch.__version__ < (2, 7):
    skip_file("an older torch writes other records")


class Bench(TestCase):
    def test_a_small_run_gives_its_rows(self):
        options = ["--scale=0.001", f"--folder={self.scratch}", "--only", "array", "tiny"]
        command = [sys.executable, "-B", "-m", "conformance.bench.bench", f"--bin={BIN}", *options]
        result = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(sum("**" in line for line in result.stdout.splitlines()), 10)
        self.assertEqual(list(self.scratch.iterdir()), [])


if __name__ == "__main__":
    unittest.main()
