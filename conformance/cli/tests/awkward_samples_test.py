"""The sample folder's awkward forms give what its EXPECTED.tsv says, under any name."""

import csv
import json
import re
import shutil
import unittest

from conformance.support.testing import TestCase, ptspec, samples

FOLDER = samples() / "awkward"


class Samples(TestCase):
    def test_each_form(self):
        clean = json.loads((FOLDER / "clean.tensors.json").read_text())
        with open(FOLDER / "EXPECTED.tsv", encoding="utf-8") as table:
            forms = list(csv.DictReader(table, delimiter="\t"))
        self.assertTrue(forms)
        for form in forms:
            with self.subTest(form["file"]):
                shutil.copyfile(FOLDER / form["file"], self.scratch / "x")
                listed, checked = (ptspec(c, "x", cwd=self.scratch) for c in ("tensors", "check"))
                if form["expected"] == "same":
                    self.assertEqual((listed.returncode, checked.returncode), (0, 0))
                    self.assertEqual(list(map(json.loads, listed.stdout.splitlines())), clean)
                    continue
                for result in (listed, checked):
                    self.assertEqual(result.returncode, 1)
                    # A rule's name must not be what matches.
                    message = re.sub(r"\[[a-z]+\.[a-z-]+\]", "", result.stdout + result.stderr)
                    self.assertRegex(message, re.compile(form["expected"], re.IGNORECASE))


if __name__ == "__main__":
    unittest.main()
