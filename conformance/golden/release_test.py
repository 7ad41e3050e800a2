"""A set that a user's torch makes. CI runs this with older releases too."""

import importlib.metadata
import os
import sys
import unittest

from conformance.golden.testing import FAULTY, SHIPPED, TestCase
from conformance.support.testing import ptspec

SCRIPT = """\
import collections
import torch

class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = torch.nn.Linear(2, 3)

base = torch.arange(1., 13.).reshape(3, 4)
cases = {
    "Transposed view": {"w": base.t(), "row": base[1]},
    "state": Net().state_dict(),
    "module": Net(),
    "labels": {"names": {"cat", "dog", "hen"}, "ids": torch.randint(9, (4,))},
}
for dtype in (torch.float16, torch.bfloat16, torch.bool):
    cases[str(dtype)] = {"w": base.to(dtype)[:, ::2]}
"""


class Release(TestCase):
    def test_a_set_verifies_passes_and_exposes_a_fault(self):
        (self.scratch / "cases.py").write_text(SCRIPT)
        if not importlib.metadata.version("torch").startswith("1.6."):  # That needs numpy itself.
            (self.scratch / "numpy.py").write_text("raise ModuleNotFoundError('numpy')")
        python = ("--python", sys.executable)
        bare = {"env": {**os.environ, "PYTHONPATH": str(self.scratch)}}
        for options in (
            ("--expr-file", self.scratch / "cases.py"),
            ("--name", "old", "--expr", "[torch.rand(3), nn.ReLU()]", "--container", "legacy"),
            (SHIPPED / "valid/era/torch-1.6.pt", SHIPPED / "valid/legacy/state-dict.pt"),
        ):
            result = ptspec("corpus", "add", self.folder, *options, *python, **bare)
            self.assertEqual((result.returncode, result.stderr), (0, ""))

        cases = self.cases()
        self.assertEqual(len(cases), 10)
        self.assertTrue(all(case["canonical"] for case in cases.values()))
        row = cases["valid/own/transposed-view"]["tensors"][0]
        self.assertEqual((row["shape"], row["hex"][:16]), ([4, 3], "0000803f0000a040"))  # 1, 5
        paths = [row["path"] for row in cases["valid/own/module"]["object_tensors"]]
        self.assertEqual(paths, [["fc", "weight"], ["fc", "bias"]])
        self.assertRegex(cases["valid/own/state-dict"]["provenance"], r"torch .* (\d+) of its \1 ")

        self.assert_sound()
        self.changes_nothing(0, "10 unchanged", "regenerate", *python, **bare)
        run = ("validate", "--corpus", self.folder, "--only", "own/transposed-view", "--reader")
        self.succeed(*run, FAULTY)
        result = ptspec(*run, f"{FAULTY} --fault ignores-strides")
        self.assertEqual(result.returncode, 1)
        self.assertIn("1 wrong", result.stdout)


if __name__ == "__main__":
    unittest.main()
