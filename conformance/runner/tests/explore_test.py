"""explore finds what the corpus does not, and shrinks it."""

import json
import shlex
import subprocess
import unittest

from conformance.runner.tests.harness import PYTHON, RunnerTest, faulty
from conformance.support import testing

OURS = shlex.quote(str(testing.PTSPEC))


class Explore(RunnerTest):
    def discover(self, *arguments):
        """Gives what was printed, and the JSON file of the failure."""
        result = testing.ptspec("explore", *arguments, cwd=self.scratch)
        self.assertEqual(result.returncode, 1, result.stdout + result.stderr)
        (path,) = self.scratch.glob("explore-*.json")
        return result.stdout, json.loads(path.read_bytes())

    def test_a_fault_that_the_corpus_misses_shrinks_to_one_tensor(self):
        self.assertTrue(self.validate("--only=feature:int16", *faulty("rare"))["ok"])
        printed, found = self.discover("--jobs=1", *faulty("rare"))
        (tensor,) = found["tensors"]
        self.assertEqual((tensor["dtype"], sorted(tensor["shape"])[-1] <= 3), ("int16", True))
        self.assertIn("to 1 tensor.", printed)
        self.assertIn("reversing the shape", printed)
        self.assertEqual(self.discover("--jobs=3", *faulty("rare")), (printed, found))

        (rerun,) = [line[10:] for line in printed.splitlines() if line.startswith("    rerun ")]
        again = subprocess.run(rerun, shell=True, cwd=self.scratch, capture_output=True, text=True)
        self.assertEqual(again.stdout, printed)

    def test_it_stays_within_the_declared_features(self):
        options = ["--count=150", "--unsupported=strided,overlapping", *faulty("ignores-strides")]
        self.assertIn("No failure in 150", self.succeed("explore", *options, cwd=self.scratch))
        self.assertEqual(list(self.scratch.iterdir()), [])
        self.assertIn("ignoring strides", self.discover(*faulty("ignores-strides"))[0])

    def test_the_diagnosis_holds_on_the_least_tensor(self):
        self.assertIn("ignoring the neg bit", self.discover(*faulty("ignores-neg"))[0])

    def test_keep_going_finds_each_failure_once(self):
        faults = faulty("ignores-strides skips-int64 lacks-newobj lacks-setitem")
        result = testing.ptspec("explore", "--keep-going", "--count=80", *faults, cwd=self.scratch)
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertRegex(result.stdout, r"4 distinct failures in 80 checkpoints .* \d+ repeats")
        self.assertEqual(len(list(self.scratch.glob("explore-*.pt"))), 4)
        avoided = result.stdout.rpartition("--unsupported ")[2].strip().split(",")
        self.assertLessEqual({"strided", "int64"}, set(avoided))

    def test_our_own_reader_and_writer_pass(self):
        self.succeed("explore", "--count=100", "--reader", f"{OURS} tensors", cwd=self.scratch)
        writer = OURS + " write {} -o {out}"
        self.succeed(
            "explore", "--count=100", "--level=bytes", "--writer", writer, cwd=self.scratch
        )

    def test_bytes_need_no_legacy_storage_keys_but_those_of_the_description(self):
        # With several storages, the keys also decide the order of the data.
        seen = self.scratch / "seen"
        writer = self.script(f"""
            import subprocess, sys
            subprocess.run([{str(testing.PTSPEC)!r}, "write", sys.argv[1], "-o", sys.argv[2]])
            with open({str(seen)!r}, "a") as seen:
                print(open(sys.argv[1]).read().replace("\\n", ""), file=seen)
        """)
        options = ["--count=25", "--jobs=1", "--level=bytes", "--unsupported=zip"]
        self.succeed("explore", *options, "--writer", writer, cwd=self.scratch)
        described = [json.loads(line) for line in seen.read_text().splitlines()]
        self.assertEqual({"legacy" in each["profile"] for each in described}, {True})
        self.assertGreater(max(len(each.get("storages", ())) for each in described), 1)
        storages = [storage for each in described for storage in each.get("storages", {}).values()]
        self.assertEqual({"key" in storage for storage in storages}, {True})

    def test_a_flat_writer(self):
        script = shlex.quote(str(testing.ROOT / "conformance/faulty/writer.py"))
        writer = f"{PYTHON} {script} --fault column-major-strides"
        _, found = self.discover("--flat", "--unsupported=tier:extended", "--writer", writer)
        self.assertEqual([tensor["shape"] for tensor in found["tensors"]], [[2, 2]])

    def test_it_needs_an_adapter(self):
        self.assertIn("--reader", self.usage_error("explore"))


if __name__ == "__main__":
    unittest.main()
