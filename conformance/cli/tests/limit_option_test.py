"""A refusal names the option that lifts its limit, and the command succeeds with that option."""

import re
import unittest
from zipfile import ZIP_DEFLATED

from conformance.support import awkward, forge
from conformance.support.testing import TestCase, ptspec

ONE_VALUE = forge.storage("0", 1)
SCALAR = forge.tensor(ONE_VALUE, [], [])


def holding(body):
    return forge.checkpoint(body, bytes(4))


class LimitOption(TestCase):
    def run_on(self, data, command, *options):
        (self.scratch / "in.pt").write_bytes(data)
        output = ["-o", "out.pt"] if command == "rewrite" else []
        return ptspec(command, "in.pt", *output, *options, cwd=self.scratch)

    def assert_lifted(self, name, data, commands, *lowered):
        for command in commands.split():
            with self.subTest(command):
                refused = self.run_on(data, command, *lowered)
                self.assertNotEqual(refused.returncode, 0)
                text = " ".join((refused.stderr + refused.stdout).split())
                (option,) = set(re.findall(r"--limit \S+=none", text))
                self.assertEqual(option, f"--limit {name}=none")
                lifted = self.run_on(data, command, *lowered, *option.split())
                self.assertEqual(lifted.returncode, 0, lifted.stderr + lifted.stdout[:500])

    def test_nesting(self):
        data = holding(b"]" * 100_000 + SCALAR + b"a" * 100_000)
        self.assert_lifted("nesting", data, "check tensors dump rewrite")

    def test_rank(self):
        data = holding(forge.tensor(ONE_VALUE, [1] * 2000, [1] * 2000))
        self.assert_lifted("rank", data, "check tensors inspect dump rewrite validate")

    def test_digits(self):
        self.assert_lifted("digits", forge.checkpoint(b"L" + b"7" * 5000 + b"L\n"), "dump rewrite")

    def test_wrappers(self):
        data = awkward.CLEAN
        for _ in range(6):
            data = forge.gzipped(data)
        self.assert_lifted("wrappers", data, "rewrite")

    def test_lowered_limits(self):
        text = forge.text("k" * (2 << 20))
        body = b"](" + text + SCALAR + b"2" * 100 + b"e"
        data = forge.checkpoint(body, bytes(4), method=ZIP_DEFLATED)
        for name in ("values", "pickle-bytes", "records", "inflated-bytes"):
            self.assert_lifted(name, data, "check tensors rewrite", "--limit", f"{name}=2")
        for name in ("paths", "expanded-bytes"):
            self.assert_lifted(name, data, "tensors validate", "--limit", f"{name}=2")

    def test_bad_settings(self):
        for setting, cause in [
            ("depth=9", "no limit named 'depth'.*nesting"),
            ("values", "digits or 'none'"),
            ("values=1e9", "not '1e9'"),
            ("values=-1", "not '-1'"),
        ]:
            result = self.run_on(awkward.CLEAN, "check", "--limit", setting)
            self.assertEqual(result.returncode, 2)
            self.assertRegex(result.stderr, cause)


if __name__ == "__main__":
    unittest.main()
