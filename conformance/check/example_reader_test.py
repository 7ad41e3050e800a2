"""The reader that was written from SPEC.md alone passes the core tier, and misreads nothing."""

import json
import math
import shlex
import sys
import unittest
import zlib

from conformance.adapters import example_reader
from conformance.check.spec_text import CORPUS, MANIFEST
from conformance.support.testing import TestCase

CASES = MANIFEST["cases"]
FIELDS = ("path", "dtype", "shape", "sha256")


def rows_of(case):
    """None for a refusal. In this process, since starting Python for each case takes a minute."""
    try:
        rows = example_reader.read_rows((CORPUS / f"{case['id']}.pt").read_bytes())
    except (example_reader.Refused, ValueError, zlib.error):
        return None
    return set(rows)


def expected_rows(case):
    return json.loads((CORPUS / f"{case['id']}.json").read_text(encoding="utf-8"))["tensors"]


class ExampleReader(TestCase):
    def test_whole_corpus(self):
        for case in CASES:
            with self.subTest(case["id"]):
                rows = rows_of(case)
                if case["expect"] == "invalid":
                    self.assertIsNone(rows)
                elif rows is None:
                    self.assertFalse(case["expect"] == "valid" and case["tier"] == "core")
                else:
                    expected = {json.dumps({k: r[k] for k in FIELDS}) for r in expected_rows(case)}
                    self.assertLessEqual(expected, rows)

    def test_as_an_adapter(self):
        reader = shlex.join([sys.executable, "-I", "-S", example_reader.__file__])
        only = ("--only", "valid/checkpoint/walk-through", "--only", "invalid/storage/short")
        self.succeed("validate", "--reader", reader, *only)

    def test_the_corpus_keeps_within_the_limits_that_the_specification_promises(self):
        for case in (case for case in CASES if case["expect"] == "valid"):
            rows = expected_rows(case)
            size = sum(math.prod(r["shape"]) * example_reader.WIDTHS[r["dtype"]] for r in rows)
            self.assertLessEqual(len(rows), 10_000, case["id"])
            self.assertLessEqual(size, 16 << 20, case["id"])


if __name__ == "__main__":
    unittest.main()
