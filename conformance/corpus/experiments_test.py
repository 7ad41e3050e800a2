"""Each case is a controlled experiment, whose failure means one thing even in a narrow reader."""

import itertools
import json
import struct
import unittest

from conformance.check import spec_text
from conformance.corpus.generator.controls import BASE, PLAINEST
from conformance.corpus.generator.releases import UPCOMING, released
from conformance.corpus.testing import CASES, MANIFEST, VALID, answer_of, file_of
from corpus.cases import carried, keys

BY_ID = {case["id"]: case for case in CASES + MANIFEST["on_demand"]}
BY_NAME = {name.partition("/")[2]: case for name, case in BY_ID.items()}
TIERS = ["core", "extended", "exotic"]
# What a file with the feature cannot do without.
IMPLIED = {
    "big-ints": "plain-values",
    "conj": "complex64",
    "cpu-copy": "device",
    "deflate": "rezipped",
    "modules": "ordered-dict plain-values sets",
    "numpy": "bytes",
    "overlapping": "strided",
    "python2": "unusual-pickle",
    "quantized": "qint8",
    "sequences": "nested-containers",
    "silent-damage": "rezipped",
    "skip-data": "no-crc",
    "storage-views": "legacy offset",
    "surrogates": "non-ascii plain-values",
    "unknown-classes": "objects",
    "wrapper-subclass": "attributes bool subclass",
    "zip64": "rezipped",
    **dict.fromkeys(("qint8", "quint8", "qint32", "quint4x2", "quint2x4"), "quantized"),
}


def needs(case):
    return set(case["features"]) - BASE


def is_carried(case):
    """By its rows: the first and the last are plain float32 vectors at the root, under strings."""
    rows = answer_of(case)["tensors"]
    ends = [(r["dtype"], len(r["shape"]), [*map(type, r["path"])]) for r in rows[:1] + rows[-1:]]
    return len(rows) >= 2 and ends == [("float32", 1, [str])] * 2


def numbers_of_x(case):
    """The numbers in the pickle for the float32 tensor in the middle of the carrier."""
    description = answer_of(case)["description"]
    tensor = dict(description["value"]["dict"]).get("x")
    if not isinstance(tensor, dict) or tensor.get("tensor") != "float32":
        return set()
    count = description["storages"][tensor["storage"]]["size"] // 4
    found = {("count", count), ("offset", tensor.get("offset", 0))}
    return found | {(role, n) for role in ("shape", "stride") for n in tensor.get(role, ())}


class Carriers(unittest.TestCase):
    def test_every_feature_has_a_case_in_the_plainest_carrier(self):
        # A bare tensor is in no carrier, and a large file is not kept.
        features = {feature["name"] for feature in MANIFEST["features"]}
        for feature in features - BASE - {"bare-tensor", "large"}:
            with self.subTest(feature):
                case = BY_NAME[f"plain/{feature}"]
                self.assertTrue(is_carried(case))
                self.assertIn(feature, case["features"])
                self.assertLessEqual(needs(case), {feature, *IMPLIED.get(feature, "").split()})
        self.assertEqual(needs(BY_ID[PLAINEST]), set())
        self.assertEqual(needs(BY_NAME["structure/bare-tensor"]), {"bare-tensor"})

    def test_each_number_of_a_tensor_is_on_both_sides_of_each_width_in_float32(self):
        edges = [case for case in VALID if "/edge/" in case["id"] and is_carried(case)]
        plain = [
            case for case in edges if needs(case) <= {"offset", "strided", "empty", "big-ints"}
        ]
        found = set().union(*map(numbers_of_x, plain))
        wanted = {
            *itertools.product(("count", "offset", "shape", "stride"), (255, 256, 65535, 65536)),
            *itertools.product(("shape", "stride"), (2**31 - 1, 2**31)),
        }
        self.assertEqual(wanted - found, set())
        # Only a large file has room for such a count or offset.
        self.assertLessEqual(
            needs(BY_NAME["large/float32-offset-over-31-bits"]),
            {"large", "zip64", "big-ints", "offset"},
        )

    def test_every_released_case_that_can_be_read_has_its_edge_in_a_carrier(self):
        for name, original in carried.ORIGINALS.items():
            if original.expect == "invalid" or name in carried.ROOTS:
                continue
            with self.subTest(name):
                twin = BY_ID.get(carried.twin_id(name)) or BY_NAME.get(carried.STAND_INS.get(name))
                self.assertTrue(is_carried(twin or BY_ID[original.id]))

    def test_a_flat_reader_of_floats_can_take_the_memo_and_the_container(self):
        beyond = {"sequences", "nested-containers", "bare-tensor", "integer-keys", "uint8"}
        # Sharing a container shows only in the paths through it.
        shared_containers = ("dict-twice", "list-twice", "filled-after-fetch")
        for name in carried.ORIGINALS:
            twin = BY_ID.get(carried.twin_id(name))
            if twin and name.startswith(("memo/", "zip/")) and not name.endswith(shared_containers):
                self.assertEqual(needs(twin) & beyond, set(), name)


class Controls(unittest.TestCase):
    def test_every_chain_of_controls_ends_at_the_plainest_case(self):
        for name in BY_ID:
            chain = [name]
            while "control" in BY_ID[chain[-1]] and len(chain) < 20:
                chain.append(BY_ID[chain[-1]]["control"])
            self.assertEqual(chain[-1], PLAINEST, name)

    def test_a_control_is_valid_and_asks_no_more_than_its_case(self):
        for case in BY_ID.values():
            if "control" in case:
                with self.subTest(case["id"]):
                    control = BY_ID[case["control"]]
                    self.assertIn(control, VALID)
                    self.assertLessEqual(needs(control), needs(case))
                    self.assertLessEqual(TIERS.index(control["tier"]), TIERS.index(case["tier"]))

    def test_a_control_lacks_the_feature_or_the_fault(self):
        for name, control in {
            "valid/plain/parameter": PLAINEST,
            "valid/plain/overlapping": "valid/plain/strided",
            "valid/pair/legacy-4-parameter": "valid/pair/legacy-2-parameter",
            "valid/edge/offset-65536": "valid/edge/count-65536",
            "invalid/storage/missing": "valid/structure/dict-of-two",
            "invalid/legacy/count-is-huge": "valid/legacy/one-tensor",
            "invalid/opcode/frame-past-the-end": "valid/plain/protocol-4",
        }.items():
            self.assertEqual(BY_ID[name]["control"], control)


class Kinds(unittest.TestCase):
    def assert_combined(self, *choices):
        tagged = [set(case["features"]) for case in VALID if "/pair/" in case["id"]]
        for features in itertools.product(*(choice.split() for choice in choices)):
            self.assertTrue(any(tags >= set(features) for tags in tagged), features)

    def test_pairs(self):
        self.assert_combined(
            "legacy",
            "protocol-1 protocol-2 protocol-3 protocol-4 protocol-5",
            "plain-values big-ints non-ascii bytes sets ordered-dict objects numpy bare-storage",
        )
        self.assert_combined(
            "parameter",
            "offset strided overlapping rank-zero",
            "float16 bfloat16 float64 int64 uint8 complex64 uint16",
        )

    def test_a_signature_is_at_the_offset_where_it_is_looked_for(self):
        for name, (offset, signature) in keys.SIGNATURES.items():
            for container in ("zip", "legacy"):
                data = file_of(BY_NAME[f"magic/{name}-in-{container}"]).read_bytes()
                self.assertTrue(data.startswith(signature.encode(), offset), (name, container))

    def test_tensors_inside_objects_have_rows(self):
        inside = [case for case in CASES if "/inside/" in case["id"]]
        for case in (*inside, BY_NAME["gpu/torchvision-module"], BY_NAME["numpy/fortran"]):
            self.assertTrue(answer_of(case).get("object_tensors"), case["id"])
        rows = answer_of(BY_NAME["inside/module"])["object_tensors"]
        self.assertEqual([row["path"] for row in rows], [["x", "weight"], ["x", "bias"]])
        self.assertEqual(rows[1]["hex"], struct.pack("<2f", 7 / 64, 8 / 64).hex())

    def test_every_host_and_every_layout_of_a_release_has_a_case_for_writers(self):
        writable = [
            c for c in VALID if c["canonical"] and c["id"].split("/")[1] in ("release", "host")
        ]
        profiles = [answer_of(case)["description"]["profile"].split(",") for case in writable]
        hosts = {row["Host"].strip("`") for row in spec_text.table("Host", "Library")}
        self.assertEqual({profile[1] for profile in profiles}, hosts)
        # A description names the newest release that writes the file.
        named = {profile[0] for profile in profiles}
        self.assertLessEqual({"0.3", "0.4", "1.4", "1.5", "1.8", "1.10", "2.0", "2.6"}, named)
        large = BY_NAME["large/skip-data-over-4-gib"]
        self.assertTrue(large["canonical"] and "zip64" in large["features"])


class Releases(unittest.TestCase):
    def test_released_cases_keep_their_ids_and_bytes_and_say_when_they_came(self):
        earlier = released()
        self.assertEqual(len(earlier), 598)
        kept = {name: (BY_ID[name]["added"], BY_ID[name]["sha256"]) for name in earlier}
        self.assertEqual(kept, earlier)
        self.assertEqual({BY_ID[name]["added"] for name in BY_ID.keys() - earlier}, {UPCOMING})

    def test_any_json_parser_can_read_every_path(self):
        for case in CASES:
            answer = answer_of(case)
            for row in answer["tensors"] + answer.get("object_tensors", []):
                json.dumps(row["path"], ensure_ascii=False).encode()  # Fails on a lone surrogate.
                numbers = [step for step in row["path"] if not isinstance(step, str)]
                self.assertEqual([float(number) for number in numbers], numbers, case["id"])


if __name__ == "__main__":
    unittest.main()
