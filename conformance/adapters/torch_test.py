"""Real torch through its adapters: it passes where it should, and its known faults show."""

import json
import shlex
import subprocess
import sys
import unittest
from pathlib import Path

import jsonschema
import torch

from conformance.runner.tests.harness import CORPUS, RunnerTest, only
from conformance.support import testing

HERE = Path(__file__).parent
# Debian's torch is older than the one that wrote the corpus, and cannot load all of it.
IS_CURRENT = torch.__version__.startswith(
    json.loads((CORPUS / "manifest.json").read_bytes())["torch"]
)


def adapter(script, *arguments):
    return shlex.join([sys.executable, "-B", str(HERE / script), *arguments])


class Torch(RunnerTest):
    def load(self, flags, *arguments):
        reader = adapter("torch_load.py", *flags.split())
        return self.validate("--jobs=1", "--long-lived", "--reader", reader, *arguments)

    def test_torch_load_passes_with_its_tree_and_parts(self):
        cases = [] if IS_CURRENT else only("valid/view/[a-n]*", "valid/structure")
        self.assertTrue(
            self.load("--unrestricted", "--tree", "--parts", *cases)["ok"], self.printed
        )

    @unittest.skipUnless(IS_CURRENT, "weights_only and mmap came later")
    def test_the_default_refuses_classes_and_mmap_misreads_deflated_records(self):
        cases = only("valid/checkpoint/linear", "valid/value/namespace", "valid/zip/deflated")
        state_dict, namespace, deflated = self.load("--mmap", *cases)["cases"]
        self.assertEqual(state_dict["verdict"], "pass")
        self.assertEqual(namespace["verdict"], "refused")
        self.assertIn("argparse.Namespace", namespace["symptom"])
        self.assertEqual((deflated["verdict"], deflated["mistake"]), ("wrong", "maps-deflated"))

    @unittest.skipUnless(IS_CURRENT, "the objects are those of the current release")
    def test_torch_load_finds_the_tensors_inside_objects(self):
        report = self.load("--unrestricted --objects", "--objects", "--only=valid/inside")
        self.assertTrue(report["ok"], self.printed)

    def test_one_process_for_a_case(self):
        verdicts = self.verdicts(
            *only("invalid/file/empty", "valid/view/transposed"),
            *("--timeout=300", "--reader", adapter("torch_load.py")),
        )
        self.assertEqual(verdicts, ["pass", "pass"])

    def test_torch_save_reaches_the_last_level_on_the_flat_input(self):
        options = ["--jobs=1", "--long-lived", "--flat", "--level=bytes"]
        cases = [] if IS_CURRENT else only("valid/dtype/int*")
        report = self.validate(*options, *cases, "--writer", adapter("torch_save.py"))
        self.assertTrue(report["ok"], self.printed)

    def test_every_kind_of_line_follows_the_schema(self):
        schema = json.loads((testing.ROOT / "docs/schemas/protocol.schema.json").read_bytes())
        cases = (
            "special/coo special/qint8 value/set value/bytes value/float checkpoint/adam nothing"
        )
        requests = [{"file": str(CORPUS / f"valid/{case}.pt")} for case in cases.split()]
        printed = subprocess.check_output(
            shlex.split(adapter("torch_load.py", "--unrestricted")),
            input="".join(json.dumps(request) + "\n" for request in requests),
            text=True,
        )
        lines = list(map(json.loads, printed.splitlines()))
        self.assertLessEqual({"ready", "part", "tree", "message"}, set().union(*lines))
        validator = jsonschema.Draft202012Validator(schema)
        for line in lines:
            validator.validate(line)
        self.assertFalse(validator.is_valid({"path": [], "dtype": "int8", "shape": []}))


if __name__ == "__main__":
    unittest.main()
