"""validate --growth. Memory is the same on a busy machine, so no test is about the times."""

import json
import shlex
import unittest

import jsonschema

from conformance.runner.tests.harness import MARKUP, RunnerTest, faulty
from conformance.support import testing

MB = 10**6
CARRIER = ("--only=valid/plain/carrier", "--growth")
SCHEMA = json.loads((testing.ROOT / "docs/schemas/report.schema.json").read_text())
OURS = [str(testing.PTSPEC), "tensors"]


def by_name(report):
    return {series["name"]: series for series in report["growth"]["series"]}


class Growth(RunnerTest):
    def after_ours(self, source):
        """Our reader, in a script that first runs `source` with the file's `name` and `size`."""
        return self.script(f"""
import os, subprocess, sys
name, size = os.path.basename(sys.argv[1]), os.path.getsize(sys.argv[1])
{source}
sys.exit(subprocess.call({OURS!r} + sys.argv[1:]))""")

    def test_memory_that_grows_with_the_square_of_the_tensors(self):
        reader = self.after_ours(
            "kept = b'x' * (int(name[8:-3]) ** 2 // 2) if name.startswith('tensors') else None"
        )
        report = self.validate(*CARRIER, "--reader", reader)
        jsonschema.validate(report, SCHEMA)
        self.assertEqual((report["ok"], len(report["cases"])), (True, 1))
        series = by_name(report)
        self.assertEqual(list(series), ["tensors", "memo-entries", "elements"])
        self.assertIn(series["tensors"]["memory"]["order"], ("quadratic", "superlinear"))
        self.assertAlmostEqual(series["tensors"]["memory"]["large"], 200 * MB, delta=20 * MB)
        # The runner has held a storage of 64 MB by then, and none of that is the reader's.
        self.assertLess(series["elements"]["memory"]["large"], 32 * MB)
        self.assertIn("2000 to 20000 tensors", self.printed)

    def test_a_narrow_long_lived_reader_that_holds_its_file(self):
        narrow = faulty("floats-only", "contiguous-only", "flat-root-dict")
        series = by_name(self.validate(*CARRIER, *narrow))
        self.assertEqual([name for name in series if "time" not in series[name]], [])
        self.assertEqual(series["elements"]["memory"]["order"], "linear")
        self.assertGreater(series["elements"]["memory"]["large"], 64 * MB)

    def test_a_failure_is_told_in_every_format_and_is_no_verdict(self):
        reader = self.after_ours(f"""
if name.startswith('memo'):
    os.kill(os.getpid(), 11)
if size > 10000:
    sys.exit({MARKUP!r})""")
        pages = {option: self.scratch / option[2:] for option in ("--html", "--markdown")}
        written = [f"{option}={path}" for option, path in pages.items()]
        report = self.validate(*CARRIER, "--reader", reader, *written)
        jsonschema.validate(report, SCHEMA)
        self.assertTrue(report["ok"])
        self.assertIn("signal 11", by_name(report)["memo-entries"]["small"]["trouble"])
        first = [path.read_text() for path in pages.values()]
        for text in (self.printed, *first):
            self.assertIn("not measured: refused", text)
            self.assertNotIn("\x1b", text)
        self.assertNotIn("<script>", "".join(first))
        again = ("report", self.scratch / "report.json")
        self.succeed(*again, "--html", self.scratch / "again.html")
        for text in (self.succeed(*again), (self.scratch / "again.html").read_text()):
            self.assertIn("2000 to 20000 tensors", text)

    def test_a_reader_of_nothing_is_not_measured(self):
        self.assertEqual(self.validate(*CARRIER, "--reader=false")["growth"]["series"], [])
        self.assertIn("Not measured", self.printed)

    def test_it_is_only_on_demand_and_for_readers(self):
        self.assertNotIn("growth", self.validate(CARRIER[0]))
        writer = shlex.join([OURS[0], "write"])
        self.assertIn("for a reader", self.usage_error("validate", "--growth", "--writer", writer))


if __name__ == "__main__":
    unittest.main()
