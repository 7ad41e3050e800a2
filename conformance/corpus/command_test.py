"""ptspec corpus list, export and verify."""

import json
import os
import struct
import unittest

from conformance.corpus.testing import CASES, MANIFEST
from conformance.support.testing import TestCase, ptspec


def ids(condition):
    return [case["id"] for case in CASES if condition(case)]


def using(folder):
    return {"env": {**os.environ, "PTSPEC_CORPUS": str(folder)}}


class CorpusTestCase(TestCase):
    def listed(self, *arguments, **options):
        lines = self.succeed("corpus", "list", *arguments, **options).splitlines()
        return [line.split()[0] for line in lines]

    def exported(self, *arguments):
        folder = self.scratch / "new" / "corpus"
        self.succeed("corpus", "export", folder, *arguments)
        return folder

    def assert_fails(self, code, message, *arguments, **options):
        result = ptspec("corpus", *arguments, **options)
        self.assertEqual(result.returncode, code, result.stderr)
        self.assertIn(message, result.stdout + result.stderr)


class List(CorpusTestCase):
    def test_everything(self):
        self.assertEqual(self.listed(), ids(lambda case: True))
        self.assertEqual(len(self.listed("--large")), len(CASES) + len(MANIFEST["on_demand"]))
        self.assertEqual(self.listed("--features"), [tag["name"] for tag in MANIFEST["features"]])

    def test_a_repeated_option_widens_and_another_narrows(self):
        self.assertEqual(
            self.listed("--tier", "core", "--tier", "exotic", "--feature", "strided"),
            ids(lambda case: case["tier"] != "extended" and "strided" in case["features"]),
        )

    def test_patterns(self):
        for pattern, condition in {
            "rule:zip.crc": lambda case: "zip.crc" in case["rules"],
            "feature:legacy": lambda case: "legacy" in case["features"],
            "memo": lambda case: "/memo/" in case["id"],
            "invalid/*/cut-*": lambda case: "/cut-" in case["id"],
        }.items():
            self.assertEqual(self.listed("--only", pattern), ids(condition))
        self.assertEqual(
            self.listed("--feature", "large"),
            [case["id"] for case in MANIFEST["on_demand"] if "series" not in case],
        )

    def test_no_match_is_an_error(self):
        self.assert_fails(2, "core, extended and exotic", "list", "--tier", "basic")
        self.assert_fails(2, "strided", "list", "--feature", "strides")
        self.assert_fails(2, "together", "list", "--tier", "core", "--feature", "legacy")


class Export(CorpusTestCase):
    def test_an_export_is_a_corpus(self):
        folder = self.exported("--tier", "core")
        self.succeed("corpus", "verify", folder)
        self.assertEqual(self.listed(**using(folder)), ids(lambda case: case["tier"] == "core"))
        self.assertLessEqual({"README.md", "LICENSE", "case.schema.json"}, set(os.listdir(folder)))
        self.succeed("validate", "--only", "view", **using(folder))

    def test_an_export_can_be_exported_into_the_working_folder(self):
        again = self.scratch / "again"
        again.mkdir()
        self.succeed("corpus", "export", ".", cwd=again, **using(self.exported()))
        self.succeed("corpus", "verify", again)
        self.assertEqual(json.loads((again / "manifest.json").read_bytes()), MANIFEST)

    def test_it_overwrites_nothing(self):
        (self.scratch / "mine.txt").write_text("mine")
        self.assert_fails(2, "new or empty", "export", self.scratch)
        self.assert_fails(2, "new or empty", "export", self.scratch / "mine.txt")
        self.assert_fails(2, "cannot export", "export", self.scratch / "mine.txt" / "inside")
        self.assertEqual(os.listdir(self.scratch), ["mine.txt"])

    def test_a_damaged_corpus_leaves_no_export(self):
        source = self.exported("--only", "view")
        (source / "valid/view/tail.pt").write_bytes(b"changed")
        self.assert_fails(2, "tail.pt", "export", self.scratch / "again", **using(source))
        self.assertEqual(os.listdir(self.scratch), ["new"])

    def test_large_files_are_made_on_demand(self):
        folder = self.exported("--only", "large/record-over-4-gib", "--large")
        file = folder / "valid/large/record-over-4-gib.pt"
        self.assertGreater(file.stat().st_size, 2**32)
        # The checksum is that of the file that torch wrote.
        self.succeed("corpus", "verify", folder)
        self.succeed("validate", **using(folder))

    def test_a_series_is_made_with_the_bytes_that_torch_wrote_and_with_its_rows(self):
        folder = self.exported("--only", "growth/tensors-2000", "--large")
        self.succeed("corpus", "verify", folder)
        rows = json.loads((folder / "valid/growth/tensors-2000.json").read_bytes())["tensors"]
        last = struct.pack("<4f", 2000, 2001, 2002, 2003).hex()
        self.assertEqual((len(rows), rows[-1]["path"], rows[-1]["hex"]), (2000, ["w1999"], last))


class Verify(CorpusTestCase):
    def test_the_committed_corpus(self):
        self.assertIn(f"{len(CASES)} cases", self.succeed("corpus", "verify"))

    def test_it_names_each_changed_missing_and_unlisted_file(self):
        folder = self.exported("--only", "view")
        with (folder / "valid/view/head.pt").open("r+b") as file:
            file.write(b"Q")
        (folder / "valid/view/tail.json").write_text("{}")
        (folder / "valid/view/step.pt").unlink()
        (folder / "valid/view/stray.pt").touch()
        result = ptspec("corpus", "verify", folder)
        self.assertEqual((result.returncode, len(result.stdout.splitlines())), (1, 5))
        for name in ("head.pt", "tail.json", "step.pt", "stray.pt"):
            self.assertIn(name, result.stdout)

    def test_a_manifest_that_cannot_be_used(self):
        self.assert_fails(2, "manifest.json", "verify", self.scratch)
        escaping = {**MANIFEST, "cases": [{**CASES[0], "id": "../outside"}]}
        for text, message in {
            "{": "parse error",
            '{"version": 2}': "newer",
            json.dumps(escaping): "not a case id",
        }.items():
            (self.scratch / "manifest.json").write_text(text)
            self.assert_fails(2, message, "verify", self.scratch)


if __name__ == "__main__":
    unittest.main()
