"""Writers are placed at the level that they reach."""

import shlex
import unittest

from conformance.faulty.writer import FAULTS
from conformance.runner.tests.harness import PYTHON, RunnerTest, only
from conformance.support import testing

LEVELS = ["none", "value", "loads", "bytes"]
OURS = shlex.quote(str(testing.PTSPEC))
FAULTY = f"{PYTHON} {shlex.quote(str(testing.ROOT / 'conformance/faulty/writer.py'))}"
FLAT_CASES = only(
    "valid/checkpoint/batch-norm",
    "valid/dtype/bfloat16",
    "valid/structure/non-ascii-keys",
    "valid/view/rank-three",
    "valid/word/first-key-ordered-dict",
)
METADATA = (
    ', "state": {"dict": [["_metadata", {"ordered_dict": [["", {"dict": [["version", 1]]}]]}]]}'
)
OFFSET = "valid/view/offset"


class Writers(RunnerTest):
    def editing(self, old, new):
        """Our writer, on a description in which one thing was replaced."""
        return self.script(f"""
            import json, os, sys
            text = json.dumps(json.load(open(sys.argv[1])))
            assert {old!r} in text
            open(sys.argv[1], 'w').write(text.replace({old!r}, {new!r}))
            os.execv({str(testing.PTSPEC)!r}, ['ptspec', 'write', sys.argv[1], '-o', sys.argv[2]])
        """)

    def test_our_writer_gives_torchs_bytes_throughout(self):
        report = self.validate("--level=bytes", "--writer", OURS + " write {} -o {out}")
        self.assertTrue(report["ok"], self.printed)
        self.assertGreater(report["counts"]["pass"], 250)

    def test_each_faulty_writer_is_caught_at_its_level(self):
        for fault, level in {None: "loads", **FAULTS}.items():
            with self.subTest(fault):
                command = f"{FAULTY} --fault {fault}" if fault else FAULTY
                report = self.validate("--flat", "--writer", command, *FLAT_CASES)
                reached = [case["level"] for case in report["cases"]]
                self.assertEqual(len(reached), len(FLAT_CASES))
                self.assertEqual(min(reached, key=LEVELS.index), level, self.printed)
                self.assertEqual(report["ok"], level == "loads")

    def test_faults_in_a_whole_description(self):
        for old, new, level, words in (
            ('"offset": 4', '"offset": 3', "none", "element [0]"),
            ('"2.14,linux"', '"2.14,linux,protocol=4"', "value", "default torch.load refuses"),
            ('"2.14,linux"', '"2.14,macos"', "loads", "serialization_id"),
        ):
            with self.subTest(new):
                case = self.one(OFFSET, "--level=bytes", "--writer", self.editing(old, new))
                self.assertEqual((case["verdict"], case.get("level")), ("wrong", level))
                self.assertIn(words, self.printed)

    def test_what_is_no_part_of_the_value(self):
        for case, old, new in (
            ("valid/zip/skip-data", ",skip_data=on", ""),
            ("valid/checkpoint/linear", METADATA, ""),
            ("valid/value/memory-format", '"2.14,linux"', '"2.14,linux,python=3.9"'),
        ):
            with self.subTest(case):
                self.assertEqual(
                    self.one(case, "--writer", self.editing(old, new))["level"], "loads"
                )

    def test_a_failure_cites_the_writers_clause_of_the_rule_that_differs(self):
        writer = self.editing('"2.14,linux"', '"2.14,macos"')
        case = self.one(OFFSET, "--level=bytes", "--writer", writer)
        self.assertEqual(case["broken_rule"], "record.serialization-id")
        self.assertIn("canonical writer MUST", self.printed)
        self.assertNotIn("A reader", self.printed)
        self.assertNotIn("tensor.offset", self.printed)

    def test_the_level_decides_what_passes(self):
        writer = self.editing('"2.14,linux"', '"2.14,linux,protocol=4"')
        self.assertEqual(self.one(OFFSET, "--writer", writer)["verdict"], "wrong")
        self.assertEqual(self.one(OFFSET, "--level=value", "--writer", writer)["verdict"], "pass")

    def test_writers_that_write_nothing_of_use(self):
        for command, verdict in (("true", "missing"), ("false", "refused"), ("cp", "wrong")):
            self.assertEqual(self.one(OFFSET, "--writer", command)["verdict"], verdict)
        case = self.one(OFFSET, "--writer=false", "--unsupported=offset")
        self.assertEqual(case["verdict"], "unsupported")

    def test_a_choice_with_no_case_for_a_writer_is_refused(self):
        self.assertIn(
            "for a writer", self.usage_error("validate", "--writer=true", "--only=invalid")
        )


if __name__ == "__main__":
    unittest.main()
