"""Our reader and writer against every case. The expected rows and bytes are torch's."""

import json
import unittest

from conformance.corpus.testing import CASES, CORPUS, answer_of, by_path, file_of
from conformance.support.testing import TestCase, ptspec

READABLE = [case for case in CASES if case["expect"] != "invalid"]


def rows(output):
    return by_path(map(json.loads, output.split("\n")[:-1]))


class Reference(TestCase):
    def assert_holds(self, path, case):
        self.assertEqual(rows(self.succeed("tensors", path)), by_path(answer_of(case)["tensors"]))

    def assert_is_the_case(self, path, case):
        if case["canonical"]:
            self.assertTrue(path.read_bytes() == file_of(case).read_bytes(), "the bytes differ")
        else:
            self.assert_holds(path, case)

    def test_tensors_and_rewrite(self):
        out = self.scratch / "out.pt"
        for case in READABLE:
            with self.subTest(case["id"]):
                if case["expect"] == "either" and ptspec("tensors", file_of(case)).returncode == 1:
                    continue
                self.assert_holds(file_of(case), case)
                if case["id"] in ("valid/file/joined-legacy", "either/s390x/uint16"):
                    # A new file would lose the second checkpoint, or hide the reversed values.
                    self.assertEqual(ptspec("rewrite", file_of(case), "-o", out).returncode, 1)
                    continue
                self.succeed("rewrite", file_of(case), "-o", out)
                self.assert_is_the_case(out, case)

    def test_tensors_inside_objects(self):
        for case in READABLE:
            answer = answer_of(case)
            if "object_tensors" in answer:
                with self.subTest(case["id"]):
                    found = rows(self.succeed("tensors", "--objects", file_of(case)))
                    self.assertEqual(found, by_path(answer["tensors"] + answer["object_tensors"]))

    def test_write(self):
        description, out = self.scratch / "case.json", self.scratch / "out.pt"
        for case in READABLE:
            with self.subTest(case["id"]):
                description.write_text(json.dumps(answer_of(case)["description"]))
                self.succeed("write", description, "-o", out)
                self.assert_is_the_case(out, case)

    def test_write_gives_torchs_zip64_fields(self):
        case = json.loads((CORPUS / "on-demand/skip-data-over-4-gib.json").read_bytes())
        description, out = self.scratch / "case.json", self.scratch / "out.pt"
        description.write_text(json.dumps(case["description"]))
        self.succeed("write", description, "-o", out)
        self.assertEqual(out.stat().st_size, case["size"])
        with out.open("rb") as file:
            for extent in case["extents"]:
                file.seek(extent["offset"])
                self.assertEqual(file.read(len(extent["hex"]) // 2).hex(), extent["hex"])

    def test_each_invalid_case_is_refused_under_its_first_rule(self):
        for case in CASES:
            if case["expect"] == "invalid":
                with self.subTest(case["id"]):
                    result = ptspec("tensors", file_of(case))
                    self.assertEqual((result.returncode, result.stdout), (1, ""), result.stderr)
                    self.assertIn(f"[{case['rules'][0]}]", result.stderr)


if __name__ == "__main__":
    unittest.main()
