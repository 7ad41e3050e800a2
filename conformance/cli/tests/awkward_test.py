"""Each awkward form reads like the clean file, or gets a message that names its cause."""

import json
import os
import subprocess
import unittest

from conformance.support import awkward
from conformance.support.forge import checkpoint, zipped
from conformance.support.testing import PTSPEC, TestCase, ptspec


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
        self.assertRegex(result.stdout + result.stderr, "(?s)" + pattern)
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


class NothingIsLost(Reading):
    def rewrite_in_place(self, data):
        path = self.put(data)
        return ptspec("rewrite", path, "-o", path), path.read_bytes()

    def test_rewrite_refuses_to_choose_between_two_checkpoints(self):
        for data, pattern in (
            (awkward.LEGACY * 2, f"a second checkpoint.*head -c {len(awkward.LEGACY)}"),
            (awkward.LEGACY + awkward.CLEAN, "a second checkpoint"),
            (zipped([*awkward.MEMBERS, ("best.pt", awkward.CLEAN)]), "both .* and 'best.pt'"),
        ):
            with self.subTest(pattern):
                result, after = self.rewrite_in_place(data)
                self.assertEqual((result.returncode, after), (1, data))
                self.assertRegex(result.stderr, pattern)

    def test_the_first_of_two_legacy_checkpoints_is_read_as_torch_reads_it(self):
        path = self.put(awkward.LEGACY * 2)
        self.assert_clean_rows(self.succeed("tensors", path))
        self.assertIn("a second checkpoint", self.succeed("check", path))

    def test_rewrite_says_what_it_leaves_out(self):
        for data, message in (
            (awkward.LEGACY + b"notes", "5 trailing bytes"),
            (awkward.changed({"notes": b"hi", "data/7": b"?"}), "'notes' and 1 more are no part"),
        ):
            self.assertIn(message, self.rewrite_in_place(data)[0].stderr)

    def test_tensors_says_what_it_does_not_list(self):
        inside_an_object = b"cm\nModule\n)\x81" + awkward.body() + b"b"
        result = ptspec("tensors", self.put(checkpoint(inside_an_object, awkward.DATA)))
        self.assertEqual((result.returncode, result.stdout), (0, ""))
        self.assertIn("not listed: 2 more", result.stderr)
        self.assertEqual(ptspec("tensors", self.put(awkward.CLEAN)).stderr, "")

    def test_a_page_does_not_replace_a_checkpoint(self):
        other = self.put(awkward.LEGACY, "other.pt")
        result = ptspec("trace", "--html", other, self.put(awkward.CLEAN))
        self.assertEqual((result.returncode, other.read_bytes()), (2, awkward.LEGACY))

    def test_a_checkpoint_does_not_replace_its_description(self):
        path = self.put(b'{"value": 1}')
        result = ptspec("write", path, "-o", path)
        self.assertEqual((result.returncode, path.read_bytes()), (2, b'{"value": 1}'))

    def test_a_prefix_that_torch_could_not_read_is_refused(self):
        path = self.put(awkward.CLEAN)
        result = ptspec("rewrite", path, "-o", path, "--profile", "prefix=runs/best")
        self.assertEqual((result.returncode, path.read_bytes()), (2, awkward.CLEAN))
        self.assertIn("the name of one folder", result.stderr)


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
            self.assert_refused("unzipped checkpoint.*ptspec rewrite", "diff", folder, folder)
            self.assert_rewritten(folder)

    def test_another_folder(self):
        self.assert_refused("is a folder", "tensors", self.scratch, code=2)
        self.put(awkward.RECORDS["data.pkl"], "data.pkl")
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
