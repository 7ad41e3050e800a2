"""One bug has one cause, two have two, and what is said of each is what was shown."""

import random
import shlex
import unittest

from conformance.faulty.reading.faults import FAULTS
from conformance.runner.tests.harness import FEW, RunnerTest, faulty, only

BUDGET = "--experiments=2000"  # In runs alone, so that a slow machine finds the same causes.


def causes_of(report):
    return {case["cause"] for case in report["cases"] if "symptom" in case}


class Causes(RunnerTest):
    def test_two_planted_faults_give_two_causes(self):
        seeded = random.Random(1)
        pairs = [tuple(seeded.sample(sorted(FAULTS), 2)) for _ in range(10)]
        found = {pair: causes_of(self.validate(BUDGET, *faulty(*pair))) for pair in pairs}
        others = {pair: causes for pair, causes in found.items() if len(causes) != 2}
        self.assertLessEqual(len(others), 1, others)

    def test_a_low_level_bug_is_one_cause_wherever_it_shows(self):
        report = self.validate(BUDGET, *faulty("tuple2-reversed", "storage-by-position"))
        self.assertEqual(len(causes_of(report)), 2, causes_of(report))

    def test_a_lack_is_one_cause_with_its_smallest_pair(self):
        report = self.validate(
            BUDGET, *only("valid/view", "valid/plain"), *faulty("contiguous-only")
        )
        (cause,) = report["causes"]
        self.assertRegex(
            cause["cause"],
            "refuses every tested file with (strides|a tensor that is not contiguous)",
        )
        self.assertEqual((cause["passes"], cause["fails"]), ("{'w': t}", "{'w': t.t()}"))

    def test_one_symptom_of_two_bugs_is_two_causes_even_in_two_files(self):
        cases = only("valid/tensor/parameter", "valid/structure/integer-keys")
        report = self.validate(BUDGET, *cases, *faulty("skips-parameters", "skips-integer-keys"))
        self.assertEqual(
            {cause["fails"] for cause in report["causes"]},
            {"{0: t}", "{'w': torch.nn.Parameter(t)}"},
        )

    def test_the_summary_ends_with_what_to_do_and_its_declaration_works(self):
        options = [
            *only("valid/plain/*int*", "valid/view"),
            *faulty("floats-only", "ignores-offset"),
        ]
        self.validate(BUDGET, *options)
        self.assertNotIn("catches", self.printed.split("\nrefused: ", 1)[1])
        steps = self.printed.split("What to do")[1]
        self.assertLess(steps.index("ignoring the storage offset"), steps.index("dtype"))
        report = self.validate("--experiments=0", *options, *shlex.split(steps.splitlines()[-1]))
        self.assertEqual(report["counts"]["refused"], 0)

    def test_the_budget_is_kept(self):
        runs = self.scratch / "runs"
        reader = ["--reader", shlex.join(["sh", "-c", 'echo >> "$0"; exit 1', str(runs)])]
        for budget in (0, 4):
            runs.write_text("")
            report = self.validate(f"--experiments={budget}", *only(*FEW), *reader)
            self.assertEqual(len(runs.read_text()), len(FEW) + budget)
            self.assertEqual(report["experiments"]["runs"], budget)

    def test_a_refusal_is_an_empty_pass_unless_the_control_is_read(self):
        cases = only("invalid/legacy/wrong-magic", "invalid/tensor/size-past-storage")
        for reader, empty in ((["--reader=false"], 2), (faulty("no-legacy"), 1), (faulty(), 0)):
            report = self.validate(*cases, *reader)
            self.assertEqual((report["ok"], report["counts"]["pass"]), (True, 2))
            self.assertEqual(report["empty_passes"], empty)
            self.assertEqual("empty" in self.printed, empty > 0)


if __name__ == "__main__":
    unittest.main()
