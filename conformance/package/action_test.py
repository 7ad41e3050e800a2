"""The script of action.yml, in the surroundings that a GitHub runner gives it."""

import os
import re
import shutil
import subprocess
import unittest

from conformance.package.packages import ARCHIVE, CORPUS_ARCHIVE, FAULTY_READER
from conformance.support import testing

ACTION = (testing.ROOT / "action.yml").read_text()
SCRIPT = "conformance/package/action"
FEW = "--only 'valid/dtype/int*'\n--experiments 0"


class Action(testing.TestCase):
    def setUp(self):
        super().setUp()
        self.runner, self.project = self.scratch / "runner temp", self.scratch / "project"
        self.runner.mkdir()
        self.project.mkdir()

    def step(self, name, source=testing.ROOT, **inputs):
        """Runs a step with the variables that action.yml gives it."""
        (text,) = (step for step in ACTION.split("\n    - ") if f'/{SCRIPT}" {name}' in step)
        variables = re.findall(r"(INPUT_\w+): \$\{\{ inputs\.(\w+) }}", text)
        self.assertLessEqual(set(inputs), {key for _, key in variables})
        environment = {variable: str(inputs.get(key, "")) for variable, key in variables}
        for file in ("GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"):
            environment[file] = self.runner / file
            environment[file].write_text("")
        environment.update(PATH=os.defpath, RUNNER_TEMP=self.runner, GITHUB_ACTION_PATH=source)
        command = ["bash", "-eo", "pipefail", "-c", re.search("run: '(.*)'", text)[1]]
        return subprocess.run(
            command, cwd=self.project, env=environment, capture_output=True, text=True
        )

    def expect(self, code, name, **inputs):
        result = self.step(name, **inputs)
        self.assertEqual(result.returncode, code, result.stdout + result.stderr)
        return result.stdout + result.stderr

    def written(self, file):
        return (self.runner / file).read_text()

    def test_no_input_is_pasted_into_a_command(self):
        commands = re.findall(r"\brun: (.*)", ACTION)
        self.assertEqual(len(commands), 3)
        for command in commands:
            self.assertRegex(command, rf"""^'"\$GITHUB_ACTION_PATH/{SCRIPT}" \w+'$""")

    def test_a_job_goes_red_on_a_fault_and_green_with_its_baseline(self):
        self.expect(0, "install", archive=ARCHIVE)
        self.expect(0, "validate", reader="ptspec tensors", options=FEW)
        self.assertIn("pass", self.written("GITHUB_STEP_SUMMARY"))
        self.assertEqual(self.written("GITHUB_PATH"), f"{self.runner}/ptspec/bin\n")
        self.expect(0, "validate", writer="ptspec write {} -o {out}", options=FEW)

        (self.project / "adapter").write_text(FAULTY_READER)
        self.expect(1, "validate", reader="sh adapter", options=FEW)
        self.assertIn("valid/dtype/int64", self.written("GITHUB_STEP_SUMMARY"))
        (self.project / "known failures").write_text("version 1\nvalid/dtype/int64 wrong\n")
        one = "--only valid/dtype/int64"
        self.expect(0, "validate", reader="sh adapter", baseline="known failures", options=one)
        self.expect(1, "validate", reader="false", options=one)
        self.expect(0, "validate", reader="false", unsupported="int64", options=one)

        name = "$(touch ran) `touch ran`; * $HOME"
        self.expect(0, "validate", reader="ptspec tensors", options=f'{one} --json "{name}"')
        self.assertEqual(set(os.listdir(self.project)), {"adapter", "known failures", name})

    def test_wrong_inputs_are_named(self):
        self.assertIn("names no file", self.expect(2, "install", archive="absent.tar.gz"))
        self.assertIn("not the tool's", self.expect(2, "install", archive=CORPUS_ARCHIVE))
        self.assertIn("either", self.expect(2, "validate"))
        self.assertIn("either", self.expect(2, "validate", reader="a", writer="b"))
        self.assertIn("not closed", self.expect(2, "validate", reader="a", options="--name 'x"))

    def test_without_an_archive_it_builds_and_the_key_follows_the_source(self):
        source = self.scratch / "source"
        for folder in ("cmake", "conformance/package", "corpus", "env", "reference"):
            (source / folder).mkdir(parents=True)
        for file in ("CMakeLists.txt", "SPEC.md", "env/setup.sh", SCRIPT):
            shutil.copy(testing.ROOT / file, source / file)
        (source / "run").write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
        (source / "run").chmod(0o755)
        self.assertEqual(
            self.expect(0, "install", source=source), f"install\n{self.runner}/ptspec\n"
        )

        def key():
            self.expect(0, "key", source=source)
            return self.written("GITHUB_OUTPUT")

        first = key()
        self.assertRegex(first, r"\Akey=ptspec-[-.\w]+\n\Z")
        source = source.rename(self.scratch / "moved")
        self.assertEqual(key(), first)
        (source / "corpus/new.pt").write_text("")
        self.assertNotEqual(key(), first)


if __name__ == "__main__":
    unittest.main()
