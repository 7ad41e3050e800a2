"""check, diff and explain, as a user runs them."""

import json
import unittest
import zipfile

from conformance.check import spec_text
from conformance.support.testing import ROOT, TestCase, ptspec

CORPUS = spec_text.CORPUS
PLAIN = CORPUS / "valid/checkpoint/walk-through.pt"
SCHEMA = json.loads((ROOT / "docs/schemas/check.schema.json").read_text(encoding="utf-8"))


def case(name):
    return CORPUS / f"{name}.pt"


class WithCopies(TestCase):
    def rezipped(self, change=lambda name, data: data, method=zipfile.ZIP_STORED):
        copy = self.scratch / "rezipped.pt"
        with zipfile.ZipFile(PLAIN) as source, zipfile.ZipFile(copy, "w", method) as target:
            for name in source.namelist():
                target.writestr(name, change(name.split("/", 1)[1], source.read(name)))
        return copy

    def damaged(self):
        data = bytearray(PLAIN.read_bytes())
        data[len(data) // 2] ^= 1
        (self.scratch / "damaged.pt").write_bytes(data)
        return self.scratch / "damaged.pt"


class Check(WithCopies):
    def judge(self, file):
        return json.loads(ptspec("check", "--json", file).stdout)

    def test_a_file_from_torch_has_no_findings(self):
        verdict = self.judge(PLAIN)
        self.assertTrue(all(verdict[k] for k in ("valid", "canonical", "weights_only", "mmap")))
        self.assertEqual((verdict["profile"], verdict["findings"]), ("2.14,linux", []))
        self.assertIn("valid and canonical", self.succeed("check", PLAIN))

    def test_json_has_the_fields_of_its_schema(self):
        verdict = self.judge(self.damaged())
        self.assertEqual(list(verdict), list(SCHEMA["properties"]))
        self.assertEqual(
            list(verdict["findings"][0]), SCHEMA["properties"]["findings"]["items"]["required"]
        )

    def test_damage_that_torch_overlooks(self):
        result = ptspec("check", self.damaged())
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stdout, r"invalid\n  zip.crc .* at offset \d+")
        self.assertIn("torch.load does not notice", result.stdout)

    def test_a_compressed_file_is_valid_but_cannot_be_mapped(self):
        verdict = self.judge(self.rezipped(method=zipfile.ZIP_DEFLATED))
        self.assertEqual([verdict[k] for k in ("valid", "canonical", "mmap")], [True, False, False])
        self.assertEqual([f["rule"] for f in verdict["findings"]], ["zip.stored", "zip.headers"])

    def test_the_pickle_is_judged_apart_from_the_container(self):
        wide = self.rezipped(
            lambda name, data: data.replace(b"QK\0", b"QM\0\0", name == "data.pkl")
        )
        finding = next(f for f in self.judge(wide)["findings"] if f["rule"] == "pickle.int")
        self.assertEqual(finding["offset"], wide.read_bytes().index(b"QM\0\0") + 1)
        self.assertEqual(finding["path"], "['model_state_dict']['embedding.weight'].args[1]")

    def test_departures_name_their_rule(self):
        for name, rule in {
            "valid/big-endian/float32": "record.byteorder",
            "valid/legacy/python2": "pickle.python2",
            "valid/legacy/trailing-bytes": "legacy.data",
            "valid/legacy/unsorted-keys": "legacy.keys",
            "valid/memo/starts-at-one": "pickle.memo",
            "valid/opcode/bytes-after-stop": "pickle.stop",
            "valid/opcode/list": "pickle.containers",
            "valid/opcode/text-float": "pickle.float",
            "valid/record/any-serialization-id": "record.serialization-id",
            "valid/record/extra": "record.extra",
            "valid/record/later-format-version": "record.format-version",
            "valid/storage/named-key": "storage.keys",
            "valid/tensor/hooks-none": "tensor.arguments",
            "valid/zip/no-descriptors": "zip.headers",
            "valid/zip/no-zip64-end": "zip.zip64",
            "valid/zip/records-reversed": "record.order",
            "valid/zip/unaligned": "zip.alignment",
        }.items():
            with self.subTest(name):
                self.assertEqual(self.judge(case(name))["findings"][0]["rule"], rule)

    def test_weights_only_names_the_global_and_its_place(self):
        file = self.rezipped(lambda _, data: data.replace(b"OrderedDict", b"defaultdict"))
        finding = next(
            f
            for f in self.judge(file)["findings"]
            if f["level"] == "SHOULD" and "weights" in f["rule"]
        )
        self.assertEqual((finding["rule"], finding["level"]), ("weights-only.globals", "SHOULD"))
        self.assertIn("collections.defaultdict", finding["message"])
        self.assertEqual(finding["offset"], file.read_bytes().index(b"ccollections"))

    def test_an_unreadable_file_does_not_stop_the_others(self):
        result = ptspec("check", "--json", self.scratch / "absent.pt", PLAIN)
        self.assertEqual(result.returncode, 2)
        self.assertIn("absent.pt", result.stderr)
        self.assertEqual(
            [json.loads(x)["valid"] for x in result.stdout.splitlines()], [False, True]
        )

    def test_a_name_cannot_steer_the_terminal(self):
        file = self.rezipped(lambda _, data: data.replace(b"OrderedDict", b"\x1b[2J"))
        self.assertNotIn("\x1b", self.succeed("check", file))


class Diff(WithCopies):
    def test_the_same_bytes(self):
        self.assertIn("identical", self.succeed("diff", "--bytes", PLAIN, PLAIN))

    def test_only_the_bytes_differ(self):
        text = self.succeed("diff", PLAIN, self.rezipped())
        self.assertIn("the same values", text)
        self.assertIn("offset 4 (0x4), version needed", text)
        self.assertEqual(ptspec("diff", "--bytes", PLAIN, self.rezipped()).returncode, 1)

    def test_another_profile_has_the_same_values(self):
        old = self.scratch / "old.pt"
        self.succeed("rewrite", PLAIN, "-o", old, "--profile", "1.5,protocol=4")
        self.assertRegex(self.succeed("diff", PLAIN, old), "the same values.*\n  profile ")

    def test_the_values_differ(self):
        other = self.rezipped(
            lambda n, data: data[:-4] + b"\0\0\x28\x42" if n == "data/0" else data
        )
        result = ptspec("diff", PLAIN, other)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stdout, r"'embedding.weight'\]: element \[9999, 0\]: .* against 42")

    def test_a_damaged_file_is_named(self):
        result = ptspec("diff", PLAIN, self.damaged())
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertRegex(result.stderr, "damaged.pt.*zip.crc")


class Explain(TestCase):
    def test_a_rule_with_its_cases(self):
        text = self.succeed("explain", "zip.alignment")
        self.assertIn("A writer SHOULD start", text)
        self.assertIn("valid/zip/unaligned", text)

    def test_a_case_with_its_expression_and_rules(self):
        text = self.succeed("explain", "valid/checkpoint/walk-through")
        self.assertIn("nn.Embedding(10000, 1)", text)
        self.assertIn("A reader MUST", text)

    def test_names_as_they_are_pasted(self):
        for pasted, name in {
            "[ZIP.CRC]": "zip.crc",
            "weights_only.globals": "weights-only.globals",
            "checkpoint/walk-through": "valid/checkpoint/walk-through",
            str(PLAIN): "valid/checkpoint/walk-through",
        }.items():
            self.assertEqual(self.succeed("explain", pasted).splitlines()[0], name)

    def test_without_a_name_it_lists_the_rules(self):
        names = [line.split()[0] for line in self.succeed("explain").splitlines()]
        self.assertEqual(names, spec_text.RULES)

    def test_an_unknown_name_gets_suggestions(self):
        result = ptspec("explain", "zip.align")
        self.assertEqual(result.returncode, 2)
        self.assertIn("zip.alignment", result.stderr)


if __name__ == "__main__":
    unittest.main()
