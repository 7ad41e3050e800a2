"""The Python that explore prints rebuilds the failure with real torch."""

import os
import unittest

import torch

from conformance.runner.tests.harness import RunnerTest, faulty
from conformance.support import testing

if torch.__version__ < (2, 14):
    testing.skip_file("explore writes the files of torch 2.14")


class Reproducer(RunnerTest):
    def test_the_printed_python_saves_the_very_file(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.scratch)
        for fault in ("rare", "ignores-neg", "view-cached-by-key"):
            with self.subTest(fault):
                result = testing.ptspec("explore", "--out", fault, *faulty(fault))
                self.assertEqual(result.returncode, 1, result.stderr)
                (ours,) = (self.scratch / fault).glob("*.pt")
                python = result.stdout.partition("with torch:\n\n")[2]
                self.assertEqual(python, ours.with_suffix(".py").read_text())
                exec(python, {})
                self.assertEqual((self.scratch / ours.name).read_bytes(), ours.read_bytes())


if __name__ == "__main__":
    unittest.main()
