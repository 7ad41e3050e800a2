"""docs/command-line.md and --help against the tool itself."""

import re
import unittest

from conformance.support import testing

MANUAL = (testing.ROOT / "docs/command-line.md").read_text(encoding="utf-8")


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
        self.assertGreater(self.run_examples(MANUAL), 12)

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
