"""ptspec-oracle as a program, and its module ptspec_oracle."""

import subprocess
import unittest

from conformance.support.testing import BIN, TestCase

# One script, since each start costs an import of torch.
ROUND_TRIP = """
import pathlib, sys, torch, ptspec_oracle

folder = pathlib.Path(sys.argv[1])
base = torch.arange(6.0)
value = {"a": base.view(2, 3).t(), "b": base[2:], "loop": []}
value["loop"].append(value)
torch.save(value, folder / "torch" / "m.pt", pickle_protocol=4)
description = ptspec_oracle.describe(value, profile="protocol=4")
(folder / "m.json").write_text(description)

copy = ptspec_oracle.materialise(description)
assert copy["a"].tolist() == [[0, 3], [1, 4], [2, 5]]
assert copy["b"].data_ptr() == copy["a"].data_ptr() + 8
assert copy["loop"][0] is copy

for call in (lambda: ptspec_oracle.materialise("{"), lambda: ptspec_oracle.describe(1, "beos")):
    try:
        call()
    except ValueError as error:
        print(error)
sys.exit(7)
"""


def oracle(*arguments):
    command = [BIN / "ptspec-oracle", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600)


class WorkerTest(TestCase):
    def test_describes_and_materialises(self):
        (self.scratch / "torch").mkdir()
        script = self.scratch / "scripts" / "round_trip.py"
        script.parent.mkdir()
        script.write_text(ROUND_TRIP)
        result = oracle("run", script, self.scratch)
        self.assertEqual(result.returncode, 7, result.stderr)
        bad_json, bad_profile = result.stdout.splitlines()
        self.assertIn("line 1", bad_json)
        self.assertIn("beos", bad_profile)

        self.succeed("write", self.scratch / "m.json", "-o", self.scratch / "m.pt")
        theirs = (self.scratch / "torch" / "m.pt").read_bytes()
        self.assertEqual((self.scratch / "m.pt").read_bytes(), theirs)

    def test_usage(self):
        self.assertIn("Example:", oracle("--help").stdout)
        self.assertEqual(oracle("run").returncode, 2)
        missing = oracle("run", self.scratch / "absent.py")
        self.assertEqual(missing.returncode, 2)
        self.assertIn("absent.py", missing.stderr)


if __name__ == "__main__":
    unittest.main()
