"""What release 0.1.0 wrote still works, and a newer corpus does not turn its baseline red."""

import json
import shlex
import shutil
import unittest
from pathlib import Path

from conformance.runner.tests.harness import FEW, RunnerTest, faulty, only
from conformance.support import testing

OLD = Path(__file__).with_name("made_by_0.1.0")
NEWER = "valid/plain/offset"


class Upgrade(RunnerTest):
    def setUp(self):
        super().setUp()
        self.baseline = Path(shutil.copy(OLD / "baseline.txt", self.scratch))
        self.corpus = self.scratch / "corpus"
        self.succeed("corpus", "export", self.corpus, *only(*FEW, NEWER))

    def run_with(self, fault, *arguments):
        options = ["--corpus", self.corpus, "--baseline", self.baseline, "--experiments=0"]
        return self.validate(*options, *faulty(fault), *arguments)

    def test_its_corpus_and_baseline(self):
        self.corpus = OLD / "corpus"
        report = self.run_with("ignores-offset")
        old = json.loads((OLD / "report.json").read_bytes())
        self.assertTrue(report["ok"])
        self.assertEqual(report["counts"], old["counts"])
        self.assertLessEqual(set(old), set(report))
        for before, now in zip(old["cases"], report["cases"], strict=True):
            self.assertLessEqual(set(before), set(now))
        self.succeed("corpus", "verify", self.corpus)

    def test_its_report(self):
        markdown = self.succeed("report", OLD / "report.json")
        self.assertIn(
            "| wrong | this is what ignoring the storage offset gives | 1 (1 known) |", markdown
        )
        self.assertIn("| core | 1 of 2 pass |", markdown)

    def test_a_newer_case_is_shown_and_fails_only_when_asked(self):
        self.assertTrue(self.run_with("ignores-offset")["ok"])
        self.assertIn(f"{NEWER} (newer than the baseline)", self.printed)
        self.assertFalse(self.run_with("ignores-offset", "--strict")["ok"])
        self.baseline.write_text("release 0.2.0\nvalid/view/offset wrong\n")
        self.assertFalse(self.run_with("ignores-offset")["ok"])

    def test_an_update_records_the_release_and_the_newer_failures(self):
        self.run_with("ignores-offset", "--update-baseline")
        lines = self.baseline.read_text().splitlines()
        release = self.succeed("--version").split()[1]
        self.assertLessEqual({f"release {release}", f"{NEWER} wrong"}, set(lines))

    def test_an_old_case_still_counts(self):
        report = self.run_with("ignores-strides")
        self.assertFalse(report["ok"])
        self.assertEqual(report["stale"], [{"id": FEW[1], "reason": "its verdict is now pass"}])

    def test_an_entry_that_a_correction_made_stale(self):
        case = "valid/zip/skip-data"
        self.baseline.write_text(f"{case} wrong\n")
        writes_the_data = 'sed -i s/,skip_data=on// "$1" && "$0" write "$1" -o "$2"'
        writer = shlex.join(["sh", "-c", writes_the_data, str(testing.PTSPEC)])
        options = ["--only", case, "--baseline", self.baseline, "--writer", writer]
        self.assertTrue(self.validate(*options)["ok"])
        self.assertIn(f"the baseline lists {case}", self.printed)
        self.assertFalse(self.validate(*options, "--strict")["ok"])

    def test_a_refusal_that_a_newly_found_feature_excuses(self):
        self.baseline.write_text("valid/value/date refused\n")
        options = ["--only=valid/value/date", "--baseline", self.baseline, "--unsupported=bytes"]
        report = self.validate(*options, "--reader=false")
        self.assertEqual((report["ok"], len(report["stale"])), (True, 1))

    def test_a_job_without_a_baseline_can_pin_the_cases(self):
        self.assertEqual(self.validate("--release=0.1.0")["counts"]["pass"], 596)
        self.assertIn("--release", self.usage_error("validate", "--release=9.0.0"))


if __name__ == "__main__":
    unittest.main()
