"""The wheel, installed by pip into a new environment that is never activated."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import torch

from conformance.package import packages
from conformance.package.packages import WHEEL, run
from conformance.support import testing

if not packages.PORTABLE:
    testing.skip_file(packages.NOT_PORTABLE)


def pip(prefix, *arguments):
    run(sys.executable, "-m", "pip", "--isolated", "--python", prefix / "bin/python", *arguments)


def install(prefix, *options):
    run(sys.executable, "-m", "venv", "--without-pip", *options, prefix)
    pip(prefix, "install", "--no-index", WHEEL)
    return prefix


class Wheel(packages.InstalledTool):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="ptspec-wheel-")
        cls.addClassCleanup(folder.cleanup)
        cls.prefix = install(Path(folder.name).resolve() / "my énv")

    def test_validate(self):
        self.check_that_it_validates_against_its_own_corpus()

    def test_shrink(self):
        self.check_that_it_shrinks()

    def test_libraries_and_their_licences(self):
        self.check_that_it_loads_only_the_machines_c_library()
        self.check_the_licences()

    def add_expression(self, prefix, **environment):
        command = [prefix / "bin/ptspec", "corpus", "add", "mine", "--name", "ones"]
        command += ["--expr", "torch.ones(2)"]
        return subprocess.run(
            command, cwd=self.scratch, env=environment, capture_output=True, text=True
        )

    def test_an_expression_runs_in_the_environments_torch_and_pip_removes_all(self):
        prefix = install(self.scratch / "with-torch", "--system-site-packages")
        result = self.add_expression(prefix, PATH=os.devnull)
        self.assertEqual(result.returncode, 0, result.stderr)
        case = (self.scratch / "mine/valid/own/ones.json").read_text()
        self.assertIn(f"torch {torch.__version__.partition('+')[0]}", case)

        pip(prefix, "uninstall", "--yes", "ptspec")
        left = [path for path in prefix.rglob("*") if "ptspec" in str(path.relative_to(prefix))]
        self.assertEqual([path for path in left if path.is_file()], [])

    def test_an_environment_without_torch_borrows_none_from_path(self):
        result = self.add_expression(self.prefix, PATH=str(Path(sys.executable).parent))
        self.assertEqual(result.returncode, 2)
        self.assertIn("No module named 'torch'", result.stderr)
        result = self.add_expression(self.prefix, PTSPEC_PYTHON=sys.executable)
        self.assertEqual(result.returncode, 0, result.stderr)


if __name__ == "__main__":
    unittest.main()
