"""Progress on long files: on a terminal, and nowhere else."""

import contextlib
import json
import os
import pty
import subprocess
import unittest

from conformance.support import testing

LONG = 40 << 20


def on_terminal(*arguments, stdout=subprocess.DEVNULL, term="xterm"):
    """What the terminal receives from standard error, and from standard output if that is None."""
    ours, theirs = pty.openpty()
    command = [str(testing.PTSPEC), *map(str, arguments)]
    options = {"stdout": stdout or theirs, "stderr": theirs, "env": {**os.environ, "TERM": term}}
    shown = b""
    with subprocess.Popen(command, **options), contextlib.suppress(OSError):
        os.close(theirs)
        while chunk := os.read(ours, 1 << 16):
            shown += chunk
    os.close(ours)
    return shown.decode()


class Progress(testing.TestCase):
    def zeros(self, size):
        tensor = {"tensor": "uint8", "shape": [size], "storage": "s"}
        description = {
            "profile": "skip_data=on",
            "storages": {"s": {"size": size}},
            "value": tensor,
        }
        (self.scratch / "in.json").write_text(json.dumps(description))
        self.succeed("write", self.scratch / "in.json", "-o", self.scratch / "holes.pt")
        path = self.scratch / "zeros.pt"
        self.succeed("rewrite", self.scratch / "holes.pt", "--profile", "2.14", "-o", path)
        return path

    def test_each_command_that_streams_shows_it_and_then_erases_it(self):
        file, out = self.zeros(LONG), self.scratch / "out.pt"
        text = self.scratch / "zeros.json"
        text.write_text(
            json.dumps({"value": {"tensor": "uint8", "shape": [LONG // 2], "hex": "0" * LONG}})
        )
        for command in (
            ["tensors", file],
            ["dump", "--data", file],
            ["trace", file],
            ["rewrite", file, "-o", out],
            ["write", text, "-o", out],
        ):
            with self.subTest(command[0]):
                shown = on_terminal(*command)
                self.assertRegex(shown, r"reading 'zeros\.\w+': \d+% of 40 MiB")
                self.assertTrue(shown.endswith("\r\x1b[K"), repr(shown))

    def test_output_on_the_same_terminal_starts_on_a_clean_line(self):
        self.assertIn('\r\x1b[K{"path"', on_terminal("tensors", self.zeros(LONG), stdout=None))

    def test_there_is_none_in_a_log_or_for_a_short_file(self):
        file = self.zeros(LONG)
        self.assertEqual(testing.ptspec("tensors", file).stderr, "")
        self.assertEqual(on_terminal("tensors", file, term="dumb"), "")
        self.assertEqual(on_terminal("tensors", self.zeros(1 << 20)), "")


if __name__ == "__main__":
    unittest.main()
