"""check on files that other people saved, against what their manifest says of each."""

import csv
import json
import unittest

from conformance.support.testing import ptspec, samples

SAMPLES = samples()


class Samples(unittest.TestCase):
    def test_verdicts(self):
        with open(SAMPLES / "MANIFEST.tsv", encoding="utf-8") as manifest:
            rows = list(csv.DictReader(manifest, delimiter="\t"))
        lines = ptspec("check", "--json", *(SAMPLES / row["file"] for row in rows)).stdout
        verdicts = [json.loads(line) for line in lines.splitlines()]
        self.assertEqual(len(verdicts), len(rows))
        for row, verdict in zip(rows, verdicts):
            with self.subTest(row["file"]):
                self.assertEqual(verdict["valid"], row["rewrite gives"].startswith("same"))
                self.assertEqual(verdict["canonical"], row["rewrite gives"] == "same bytes")
                self.assertEqual(
                    verdict["weights_only"], row["weights_only in torch 2.14"] == "loads"
                )


if __name__ == "__main__":
    unittest.main()
