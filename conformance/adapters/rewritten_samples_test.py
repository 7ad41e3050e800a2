"""torch.load finds the same tensors in other people's files after `rewrite` has upgraded them."""

import csv
import json
import subprocess
import sys
import unittest
from pathlib import Path

import torch

from conformance.support.testing import TestCase, samples, skip_file

if torch.__version__ < (2, 14):
    skip_file("an older torch cannot load all of the samples")

SAMPLES = samples()
ADAPTER = Path(__file__).with_name("torch_load.py")


def files_that_torch_trusts():
    with open(SAMPLES / "MANIFEST.tsv", encoding="utf-8") as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t"))
    return [SAMPLES / row["file"] for row in rows if row["weights_only in torch 2.14"] == "loads"]


def as_torch_loads(files):
    """For each file, the adapter's lines: its tensors, its whole tree, and how the load ended."""
    requests = "".join(json.dumps({"file": str(file)}) + "\n" for file in files)
    printed = subprocess.check_output([sys.executable, "-B", ADAPTER], input=requests, text=True)
    answers = [[]]
    for line in map(json.loads, printed.splitlines()[1:]):
        answers[-1].append(line)
        if "end" in line:
            answers.append([])
    return answers[:-1]


class RewrittenSamples(TestCase):
    def test_an_upgrade_keeps_every_value(self):
        originals = files_that_torch_trusts()
        upgraded = [self.scratch / f"{number}.pt" for number in range(len(originals))]
        for original, new in zip(originals, upgraded):
            self.succeed("rewrite", original, "-o", new, "--profile", "2.14")
        answers = as_torch_loads(originals + upgraded)
        self.assertEqual(len(answers), 2 * len(originals))
        for file, before, after in zip(originals, answers, answers[len(originals) :]):
            with self.subTest(file):
                self.assertEqual(before[-1], {"end": "ok"})
                self.assertTrue(after == before, after[-1])


if __name__ == "__main__":
    unittest.main()
