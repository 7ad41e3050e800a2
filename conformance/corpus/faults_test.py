"""The corpus exposes every mistake that conformance/faulty/reader.py can make."""

import json
import re
import subprocess
import sys
import unittest

from conformance.corpus.testing import CASES, CORPUS, answer_of, by_path, file_of
from conformance.faulty.reading.checkpoint import read
from conformance.faulty.reading.faults import FAULTS, NARROW_MODES, Refused, planted
from conformance.support.testing import ROOT

READER = ROOT / "conformance" / "faulty" / "reader.py"
# Smallest first: the search for a fault ends at the first case that exposes it.
TRIALS = [
    (case, file_of(case).read_bytes(), by_path(answer_of(case)["tensors"]))
    for case in sorted(CASES, key=lambda case: case["size"])
]


def verdict(case, file, expected):
    try:
        given = by_path(read(file))
    except Refused:
        return "refused" if case["expect"] == "valid" else "pass"
    except Exception:
        return "crash"
    if case["expect"] == "invalid":
        return "accepted"
    if any(given.get(path, row) != row for path, row in expected.items()):
        return "wrong"
    return "pass" if expected.keys() <= given.keys() else "missing"


def failures(fault, tier=None):
    with planted(fault):
        for case, file, expected in TRIALS:
            if tier in (None, case["tier"]) and (found := verdict(case, file, expected)) != "pass":
                yield case["id"], found


def run(*arguments):
    return subprocess.run([sys.executable, READER, *arguments], capture_output=True, text=True)


class Faults(unittest.TestCase):
    def test_the_reader_without_a_fault_passes(self):
        self.assertEqual(list(failures("")), [])

    def test_every_fault_is_exposed(self):
        self.assertGreaterEqual(len(FAULTS), 50)
        self.assertEqual([name for name in FAULTS if not any(failures(name))], [])

    def test_the_core_tier_alone_exposes_the_common_faults(self):
        common = "ignores-strides ignores-offset prefix-is-archive memo-copies pads-short-storage"
        for name in common.split():
            self.assertTrue(any(failures(name, "core")), name)

    def test_every_fault_in_the_code_is_listed(self):
        sources = "".join(path.read_text() for path in (READER.parent / "reading").glob("*.py"))
        self.assertEqual(
            set(re.findall(r"fault\(['\"]([^'\"]+)", sources)) - {*FAULTS, *NARROW_MODES}, set()
        )

    def test_the_program(self):
        self.assertEqual(run("--list").stdout.split(), list(FAULTS))
        case = {"id": "valid/view/transposed"}
        expected = by_path(answer_of(case)["tensors"])
        for options, right in (([], True), (["--fault", "ignores-strides"], False)):
            rows = map(json.loads, run(*options, file_of(case)).stdout.splitlines())
            self.assertEqual(by_path(rows) == expected, right)

    def test_exit_codes_tell_a_refusal_from_a_crash(self):
        cycle = CORPUS / "valid/memo/list-cycle.pt"
        self.assertEqual(run(CORPUS / "invalid/file/empty.pt").returncode, 1)
        self.assertEqual(run("--fault", "misspelt", cycle).returncode, 2)
        self.assertEqual(run("--fault", "follows-cycles", cycle).returncode, 3)


if __name__ == "__main__":
    unittest.main()
