"""docs/command-line.md and --help against the tool itself."""

import os
import re
import subprocess
import unittest

from conformance.support import testing

MANUAL = (testing.ROOT / "docs/command-line.md").read_text(encoding="utf-8")


def examples():
    """Each command of the manual's console blocks, with the output shown for it."""
    for block in re.findall("```console\n(.*?)```", MANUAL, re.DOTALL):
        for example in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            yield example.split("\n", 1)


class Manual(testing.TestCase):
    def helps(self, *command):
        """The help of each command under `command` that has no subcommands."""
        text = self.succeed(*command, "--help")
        listed = "".join(re.split("subcommands:\n", text, flags=re.IGNORECASE)[1:])
        names = re.findall(r"^  (\w+)  ", listed.split("\n\n")[0], re.MULTILINE)
        for name in names:
            yield from self.helps(*command, name)
        if not names:
            yield " ".join(command), text

    def test_each_example_prints_what_the_manual_shows(self):
        environment = {**os.environ, "PATH": f"{testing.BIN}{os.pathsep}{os.environ['PATH']}"}
        self.assertGreater(len(list(examples())), 12)
        for command, shown in examples():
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

    def test_each_command_has_an_example_and_all_its_options_are_in_the_manual(self):
        helps = dict(self.helps())
        self.assertLessEqual({"validate", "trace", "corpus list"}, set(helps))
        for command, text in helps.items():
            options, _, example = text.partition("Example:")
            self.assertRegex(example, f"(ptspec|run) {command}")
            self.assertTrue(f"`{command}" in MANUAL, command)
            missing = [
                name for name in re.findall(r"--[a-z][a-z-]+", options) if name not in MANUAL
            ]
            self.assertEqual(missing, [], command)

    def test_the_version_is_the_one_that_the_manual_installs(self):
        name, version = self.succeed("--version").split()
        self.assertTrue(f"{name}-{version}-linux" in MANUAL, version)


if __name__ == "__main__":
    unittest.main()
