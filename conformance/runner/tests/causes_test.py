"""One bug has one cause, two have two, and what is said of each is what was shown."""

import random
import shlex
import unittest

from conformance.faulty.reading.faults import FAULTS
from conformance.runner.tests.harness import FEW, RunnerTest, faulty, only
from conformance.support.testing import ROOT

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

    def test_a_bug_in_the_unpickler_is_named_by_what_sets_it_off(self):
        for fault, words in (
            ("lacks-append", "refuses every tested file with the opcode APPEND"),
            ("long-big-endian", "some files with a LONG1 or LONG4"),
            ("appends-replaces", "a list of tensors or storage keys that is filled in several"),
            ("setitems-replaces", "a dict of tensors that is filled in several batches"),
            ("memo-copies", "a list or a dict of tensors that occurs twice"),
        ):
            (cause,) = causes_of(self.validate(BUDGET, *faulty(fault)))
            self.assertIn(words, cause)

    def test_one_message_is_one_cause_unless_the_reader_has_it_for_other_faults_too(self):
        source = """
            import sys
            sys.path[:0] = {folders!r}
            import serving
            from conformance.faulty.reading.faults import planted
            from conformance.runner.tests import long_lived_faulty

            def rows_of(file):
                with planted():
                    try:
                        rows = long_lived_faulty.rows_of(file)
                    except serving.Refused as reason:
                        raise serving.Refused({for_damage}) from reason
                if any(len(row["shape"]) > 2 or row["dtype"] == "bool" for row in rows):
                    raise serving.Refused("no such kernel")
                return rows

            serving.serve(rows_of, [], ["file"])
        """
        folders = [str(ROOT), str(ROOT / "conformance" / "adapters")]
        for for_damage, count in (("reason", 1), ("'no such kernel'", 2)):
            reader = self.script(source.format(folders=folders, for_damage=for_damage))
            report = self.validate(BUDGET, *only("tier:core"), "--long-lived", "--reader", reader)
            self.assertEqual(len(causes_of(report)), count, causes_of(report))

    def test_a_stack_trace_tells_two_like_crashes_apart(self):
        crash = """
            trace = f"main.Load(0x1)\\n\\t/src/pickle.go:{LINE} +0x1c5"
            print(f"panic: index out of range [{len(case)}]\\n\\n{trace}", file=sys.stderr)
            sys.exit(2)
        """
        cases = only("invalid/opcode/unknown", "invalid/opcode/odd-setitems")
        for line, count in (("97", 1), ("len(case)", 2)):
            report = self.validate(*cases, *self.mock(crash.replace("LINE", line)))
            self.assertEqual(len(report["causes"]), count, self.printed)

    def test_accepting_a_file_does_not_show_why(self):
        case = self.one("invalid/storage/unknown-class", "--reader=true")
        self.assertEqual(case["verdict"], "accepted")
        self.assertNotIn(case["catches"], self.printed)

    def test_a_heading_counts_each_verdict(self):
        cases = only("valid/legacy/storage-view", "invalid/legacy/view-past-storage")
        self.validate(BUDGET, *cases, *faulty("legacy-ignores-views"))
        self.assertIn("a storage view gives (2 cases: 1 wrong, 1 accepted)", self.printed)

    def test_a_bug_that_once_looks_like_widening_gets_no_advice_on_the_adapter(self):
        first_dtype = "for row in rows: row['dtype'] = rows[0]['dtype']"
        cases = only("valid/*empty-under-two-*")
        report = self.validate("--experiments=0", *cases, *self.mock(first_dtype))
        self.assertEqual((len(report["causes"]), report["counts"]["wrong"]), (1, 3))
        self.assertNotIn("pass --widened-floats", self.printed)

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
