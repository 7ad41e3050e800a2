"""The diagnosis names the mistake of each faulty reader that gives wrong values."""

import collections
import unittest

from conformance.runner.tests.harness import RunnerTest, faulty, only

VIEWS = "view/[cebtp]* view/step* view/offset* view/row*"
# The planted fault, the cases to run, and the mistake that must be named.
DIAGNOSES = [
    ("ignores-strides", VIEWS, "ignores-strides"),
    ("contiguous-if-last-stride-1", VIEWS, "ignores-strides"),
    ("ignores-offset", VIEWS + " legacy/*view*", "ignores-offset"),
    ("offset-in-bytes", VIEWS, "offset-in-bytes"),
    ("offset-times-four", "view/offset*", "scales-offset"),
    ("offset-16-bits", "view/offset*", "truncates-offset"),
    ("whole-storage", "view/offset view/head view/tail tensor/neg", "whole-storage"),
    ("reversed-strides", VIEWS, "reverses-strides"),
    ("column-major", VIEWS, "column-major"),
    ("strides-as-permutation", "view/*step* view/expanded* view/block", "assumes-dense"),
    ("zero-stride-is-one", "view/expanded*", "replaces-zero-strides"),
    ("scalar-is-vector", "view/rank*", "rank-zero-as-vector"),
    ("squeezes", "view/size-one*", "squeezes"),
    ("view-cached-by-key", "storage/shared*", "one-view-per-storage"),
    ("ignores-conj", "tensor/conj* tensor/neg*", "ignores-conj"),
    ("ignores-neg", "tensor/conj* tensor/neg*", "ignores-neg"),
    ("conj-negates-real", "tensor/conj*", "conjugates-wrongly"),
    ("neg-flips-integer-sign", "tensor/neg*", "flips-integer-sign"),
    ("bfloat16-as-float16", "dtype/*16", "confuses-dtypes"),
    ("int8-as-uint8", "dtype/*int8", "confuses-dtypes"),
    ("long-is-32-bits", "dtype/int*", "converts-dtype"),
    ("complex-as-float", "dtype/complex*", "complex-as-real"),
    ("v3-dtype-ignored", "dtype/uint* dtype/float8*", "ignores-dtype-argument"),
    ("quiets-nans", "dtype/float32*", "tidies-floats"),
    ("ignores-byteorder", "big-endian", "ignores-byteorder"),
    ("swaps-at-each-use", "big-endian/shared", "ignores-byteorder"),
    ("swaps-four-bytes", "big-endian/*int* big-endian/float*", "swaps-wrong-units"),
    ("swaps-whole-complex", "big-endian/complex*", "swaps-wrong-units"),
    ("ignores-deflate", "zip/deflated*", "maps-deflated"),
    ("storage-by-position", "storage/key* zip/*reversed", "wrong-storage"),
    ("appends-reversed", "structure/list structure/list-with-gaps", "reverses-items"),
    ("memo-first-put-wins", "memo/slot-reused", "wrong-tensor"),
    ("legacy-count-is-data", "legacy/[dost]*", "count-as-data"),
    ("legacy-count-in-bytes", "legacy/one-tensor legacy/bare-tensor", "count-as-bytes"),
    ("legacy-ignores-views", "legacy/storage-view*", "ignores-storage-view"),
    ("legacy-trusts-sys-info", "legacy/big-endian-host", "swaps-bytes"),
]


class Diagnosis(RunnerTest):
    def test_each_planted_fault_is_named_in_every_wrong_case(self):
        for fault, patterns, mistake in DIAGNOSES:
            with self.subTest(fault):
                cases = only(*(f"valid/{pattern}" for pattern in patterns.split()))
                report = self.validate("--jobs=1", "--experiments=0", *cases, *faulty(fault))
                wrong = [case for case in report["cases"] if case["verdict"] == "wrong"]
                named = collections.Counter(case.get("mistake") for case in wrong)
                self.assertEqual(list(named), [mistake], named)

    def test_a_digest_alone_gets_a_diagnosis_and_an_element(self):
        from_the_start = """
            import hashlib, struct
            del rows[0]['hex']
            rows[0]['sha256'] = hashlib.sha256(struct.pack('<4f', 1, 2, 3, 4)).hexdigest()
        """
        case = self.one("valid/view/offset", *self.mock(from_the_start))
        self.assertEqual(case["mistake"], "ignores-offset")
        self.assertEqual(case["detail"], "['w']: element [0] should be 5, and is 1")

    def test_data_from_the_wrong_place_in_the_file(self):
        early = """
            data = open(file, 'rb').read()
            start = data.index(bytes.fromhex(rows[0]['hex'])) - 30
            del rows[0]['sha256']
            rows[0]['hex'] = data[start : start + len(rows[0]['hex']) // 2].hex()
        """
        case = self.one("valid/view/contiguous", *self.mock(early))
        self.assertEqual(case["mistake"], "wrong-data-offset")

    def test_zeros(self):
        change = "del rows[0]['sha256']; rows[0]['hex'] = '0' * len(rows[0]['hex'])"
        report = self.validate("--only=valid/view/offset*", *self.mock(change))
        self.assertEqual({case.get("mistake") for case in report["cases"]}, {"leaves-zeros"})

    def test_an_answer_that_no_known_mistake_gives_has_no_diagnosis(self):
        change = "del rows[0]['sha256']; rows[0]['hex'] = 'a5' + rows[0]['hex'][2:]"
        report = self.validate("--only=valid/view/transposed*", *self.mock(change))
        self.assertEqual(
            {(c["verdict"], c.get("mistake")) for c in report["cases"]}, {("wrong", None)}
        )


if __name__ == "__main__":
    unittest.main()
