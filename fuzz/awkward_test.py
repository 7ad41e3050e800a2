"""Each awkward form reads like the clean file, or gets a message that names its cause."""

import json
import os
import subprocess
import unittest

from conformance.support.testing import PTSPEC, TestCase, ptspec
from fuzz import awkward


class Reading(TestCase):
    def put(self, data, name="input"):
        path = self.scratch / name
        path.write_bytes(data)
        return path

    def assert_clean_rows(self, output):
        rows = [json.loads(line) for line in output.splitlines()]
        self.assertEqual([{key: row[key] for key in awkward.ROWS[0]} for row in rows], awkward.ROWS)

    def assert_refused(self, pattern, *arguments, code=1):
        result = ptspec(*arguments)
        self.assertEqual(result.returncode, code, result.stderr)
        self.assertRegex(result.stdout + result.stderr, pattern)
        self.assertIn(str(arguments[1]), result.stdout + result.stderr)

    def assert_rewritten(self, path):
        out = self.scratch / "out.pt"
        self.succeed("rewrite", path, "-o", out)
        self.assert_clean_rows(self.succeed("tensors", out))
        self.assertTrue(json.loads(self.succeed("check", "--json", out))["canonical"])


class Forms(Reading):
    def test_readable(self):
        for name, data in awkward.READABLE.items():
            with self.subTest(name):
                path = self.put(data)
                self.assert_clean_rows(self.succeed("tensors", path))
                self.succeed("check", path)
                self.assert_rewritten(path)

    def test_repairable(self):
        for name, (data, pattern) in awkward.REPAIRABLE.items():
            with self.subTest(name):
                path = self.put(data)
                self.assert_refused(pattern + ".*ptspec rewrite", "tensors", path)
                self.assert_refused(pattern, "check", path)
                self.assert_rewritten(path)

    def test_refused(self):
        for name, (data, pattern) in awkward.REFUSED.items():
            with self.subTest(name):
                path = self.put(data)
                self.assert_refused(pattern, "tensors", path)
                self.assert_refused(pattern, "check", path)
                self.assert_refused(pattern, "dump", path, "--data")
                self.assert_refused(pattern, "rewrite", path, "-o", self.scratch / "out.pt")
                self.assertEqual(os.listdir(self.scratch), ["input"])


class Paths(Reading):
    def test_the_name_does_not_matter(self):
        for name in ("Modèle final (1).PTH", "模型.pth.tar", "a.safetensors", "a.gz", " x\n.zip"):
            with self.subTest(name):
                self.assert_clean_rows(self.succeed("tensors", self.put(awkward.CLEAN, name)))

    def test_a_name_that_is_not_utf8(self):
        path = self.put(awkward.CLEAN, os.fsdecode(b"mod\xe8le.pt"))
        self.assertTrue(json.loads(self.succeed("check", "--json", path))["valid"])

    def test_a_pipe(self):
        large = awkward.changed({"notes": bytes(9_000_000)})
        for data in (awkward.CLEAN, awkward.LEGACY, large):
            command = [PTSPEC, "tensors", "/dev/stdin"]
            self.assert_clean_rows(subprocess.check_output(command, input=data))
            subprocess.check_output([PTSPEC, "check", "/dev/stdin"], input=data)

    def test_an_unzipped_folder(self):
        for name, data in awkward.MEMBERS:
            (self.scratch / "unzipped" / name).parent.mkdir(parents=True, exist_ok=True)
            self.put(data, "unzipped/" + name)
        for folder in (self.scratch / "unzipped", f"{self.scratch}/unzipped/model/"):
            self.assert_refused("unzipped checkpoint.*ptspec rewrite", "tensors", folder)
            self.assert_rewritten(folder)

    def test_another_folder(self):
        self.assert_refused("is a folder", "tensors", self.scratch, code=2)

    def test_a_missing_file(self):
        for command in ("check", "tensors", "dump", "trace"):
            self.assert_refused("No such file", command, self.scratch / "missing.pt", code=2)

    def test_an_unreadable_file(self):
        # No permission stops root, but nobody can open a link to itself.
        path = self.scratch / "loop.pt"
        path.symlink_to(path)
        self.assert_refused("cannot open", "tensors", path, code=2)
        if os.geteuid() != 0:
            self.put(awkward.CLEAN).chmod(0)
            self.assert_refused("Permission denied", "tensors", self.scratch / "input", code=2)


if __name__ == "__main__":
    unittest.main()
