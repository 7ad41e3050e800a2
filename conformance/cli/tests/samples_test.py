"""Files that other people saved with torch come back byte for byte, and show the same tensors."""

import csv
import json
import unittest

from conformance.support.testing import TestCase, samples

SAMPLES = samples()
with open(SAMPLES / "MANIFEST.tsv", encoding="utf-8") as manifest:
    ROWS = list(csv.DictReader(manifest, delimiter="\t"))


def files(outcome):
    found = [SAMPLES / row["file"] for row in ROWS if row["rewrite gives"].startswith(outcome)]
    assert found, outcome
    return found


def in_any_order(rows):
    return sorted(json.dumps(row, sort_keys=True) for row in rows)


class Samples(TestCase):
    def tensors(self, file):
        return in_any_order(map(json.loads, self.succeed("tensors", file).split("\n")[:-1]))

    def test_rewrite_gives_the_same_bytes(self):
        for file in files("same bytes"):
            with self.subTest(file):
                self.succeed("rewrite", file, "-o", self.scratch / "out.pt")
                self.assertTrue((self.scratch / "out.pt").read_bytes() == file.read_bytes())

    def test_python_2_files_keep_their_values(self):
        for file in files("same values"):
            with self.subTest(file):
                self.succeed("rewrite", file, "-o", self.scratch / "out.pt")
                self.assertEqual(self.tensors(self.scratch / "out.pt"), self.tensors(file))

    def test_tensors_are_those_that_torch_sees(self):
        listings = {file: file.with_name(file.name + ".tensors.json") for file in files("same")}
        listings = {file: listing for file, listing in listings.items() if listing.exists()}
        self.assertTrue(listings)
        for file, listing in listings.items():
            with self.subTest(file):
                self.assertEqual(self.tensors(file), in_any_order(json.loads(listing.read_text())))

    def test_the_newest_profile_keeps_the_tensors_and_is_stable(self):
        first, second = self.scratch / "first.pt", self.scratch / "second.pt"
        for file in files("same"):
            with self.subTest(file):
                self.succeed("rewrite", file, "-o", first, "--profile", "2.14")
                self.succeed("rewrite", first, "-o", second)
                self.assertEqual(self.tensors(first), self.tensors(file))
                self.assertTrue(first.read_bytes() == second.read_bytes())


if __name__ == "__main__":
    unittest.main()
