"""Verdicts agree with their findings, and advice fits the fault that was found."""

import json
import re
import unittest

from conformance.check.spec_text import CORPUS, MANIFEST
from conformance.support import awkward, forge
from conformance.support.testing import TestCase, ptspec

FILES = [CORPUS / f"{case['id']}.pt" for case in MANIFEST["cases"]]
PYTHON_2_HEADER = (
    forge.LEGACY_HEADER.partition(b"\x80\x02}")[0] + b"\x80\x02}q\x01U\rlittle_endianq\x02\x88s."
)


def judged(*files):
    return [json.loads(line) for line in ptspec("check", "--json", *files).stdout.splitlines()]


class OverTheCorpus(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.verdicts = judged(*FILES)
        cls.findings = [(v, finding) for v in cls.verdicts for finding in v["findings"]]

    def assert_none(self, is_wrong):
        self.assertEqual([(v["file"], f) for v, f in self.findings if is_wrong(v, f)], [])

    def test_a_canonical_file_breaks_no_must(self):
        self.assert_none(lambda v, f: v["canonical"] and f["level"] == "MUST")

    def test_a_valid_file_breaks_no_clause_for_readers(self):
        self.assert_none(lambda v, f: v["valid"] and f["subject"] == "reader")

    def test_a_valid_file_is_not_called_damaged(self):
        self.assert_none(lambda v, f: v["valid"] and re.search("damage|another copy", f["mend"]))

    def test_every_fault_has_advice(self):
        self.assert_none(lambda v, f: f is v["findings"][0] and f["rule"] and not f["mend"])

    def test_a_file_that_torch_cannot_load_does_not_look_clean(self):
        text = ptspec("check", *FILES).stdout
        clean = set(re.findall("^(.*): valid(?: and|, not) canonical$", text, re.M))
        self.assertGreater(len(clean), 100)
        refused = {str(f) for f, case in zip(FILES, MANIFEST["cases"]) if not case["weights_only"]}
        self.assertEqual(clean & refused, set())

    def test_where_rewrite_is_advised_it_cures(self):
        advised = {}
        for verdict, finding in self.findings:
            if command := re.search("`ptspec (rewrite.*?)`", finding["mend"] or ""):
                advised.setdefault((verdict["file"], command[1]), []).append(finding)
        self.assertGreater(len(advised), 50)
        outputs = {}
        for number, ((file, command), findings) in enumerate(advised.items()):
            out = self.scratch / f"{number}.pt"
            result = ptspec(*command.split(), file, "-o", out)
            # Some advice has a step that comes first.
            if result.returncode == 0:
                outputs[out] = file, findings, result.stderr
            else:
                self.assertRegex(findings[0]["mend"], "to `ptspec rewrite`$", result.stderr)
        for after, (file, findings, said) in zip(judged(*outputs), outputs.values()):
            left = {(finding["rule"], finding["mend"]) for finding in after["findings"]}
            self.assertTrue(after["valid"], file)
            self.assertTrue(
                after["loads_if_allowed"] or "warning" in said or "weights-only" in str(left), file
            )
            self.assertEqual(left & {(f["rule"], f["mend"]) for f in findings}, set(), file)


class WithFiles(TestCase):
    def put(self, data):
        (self.scratch / "in.pt").write_bytes(data)
        return self.scratch / "in.pt"

    def typed(self, value, **head):
        (self.scratch / "in.json").write_text(json.dumps({**head, "value": value}))
        return ptspec("write", self.scratch / "in.json", "-o", self.scratch / "in.pt")


class Findings(WithFiles):
    def test_python_2_is_named(self):
        text = self.succeed(
            "check", self.put(awkward.LEGACY.replace(forge.LEGACY_HEADER, PYTHON_2_HEADER))
        )
        self.assertRegex(text, "pickle.python2 .*\n.*Python 2")
        self.assertNotIn("legacy.header", text)

    def test_a_version_without_its_newline_is_only_not_canonical(self):
        (verdict,) = judged(self.put(awkward.changed({"version": b"3"})))
        (finding,) = [f for f in verdict["findings"] if f["rule"] == "record.version"]
        self.assertEqual(finding["subject"], "canonical writer")
        self.assertIn("no value depends on this", finding["mend"])

    def test_a_checksum_tells_the_writers_fault_from_damage(self):
        bad = forge.checkpoint(b"h\7")
        for data, advice in ((bad, "written this way"), (forge.without_crcs(bad), "no checksum")):
            self.assertIn(advice, judged(self.put(data))[0]["findings"][0]["mend"])

    def test_a_repeated_key_is_not_canonical(self):
        twice = {"dict": [["a", 1], ["a", 2]]}
        written = self.typed(twice, version=1, profile="2.14,linux", storages={})
        self.assertIn("repeats an earlier key", written.stderr)
        self.assertFalse(judged(self.scratch / "in.pt")[0]["canonical"])


class Rewrite(WithFiles):
    def rewrite(self, file, *options, name="out.pt"):
        return ptspec("rewrite", file, "-o", self.scratch / name, *options)

    def test_it_warns_when_torch_cannot_load_the_result(self):
        self.assertEqual(
            self.typed({"tensor": "float8_e5m2", "hex": "38", "shape": [1]}).stderr, ""
        )
        file = self.scratch / "in.pt"
        self.assertEqual(self.rewrite(file).stderr, "")
        for result, warning in (
            (self.rewrite(file, "--profile", "legacy"), "torch.load cannot load.*untyped"),
            (self.rewrite(file, name="out.safetensors"), "torch.load cannot load.*extension"),
            (self.rewrite(file, "--profile", "protocol=4"), "the default torch.load refuses"),
            (self.rewrite(file, "--profile", "skip_data=on"), "all its tensors hold zeros"),
        ):
            self.assertEqual(result.returncode, 0)
            self.assertRegex(result.stderr, "warning: " + warning)

    def test_it_does_not_make_reversed_values_look_sound(self):
        file = CORPUS / "either/s390x/uint16.pt"
        self.assertIn("not those that were saved", self.succeed("check", file))
        result = self.rewrite(file)
        self.assertEqual((result.returncode, list(self.scratch.iterdir())), (1, []))
        self.assertRegex(result.stderr, r"\['x'\].*big-endian.*uint16")

    def test_it_warns_of_each_case_that_torch_cannot_load(self):
        for verdict in judged(*FILES):
            if verdict["canonical"] and "torch-load.fails" in str(verdict["findings"]):
                self.assertIn("cannot load", self.rewrite(verdict["file"]).stderr, verdict["file"])

    def test_it_warns_of_complex_numbers_that_a_legacy_file_has_exchanged(self):
        file = CORPUS / "either/s390x/complex64-legacy.pt"
        self.assertRegex(self.rewrite(file).stderr, "warning: .*exchanges")
        self.assertEqual((self.scratch / "out.pt").read_bytes(), file.read_bytes())
        self.assertEqual(self.rewrite(file, "--profile", "2.14").returncode, 1)
        self.assertRegex(ptspec("dump", file).stderr, "warning: .*exchanges")

    def test_it_converts_a_real_big_endian_file(self):
        file = CORPUS / "valid/s390x/many40.pt"
        self.assertEqual(self.rewrite(file).stderr, "")
        profiles = [verdict["profile"] for verdict in judged(file, self.scratch / "out.pt")]
        self.assertEqual(profiles, ["2.6,linux-s390x", "2.6,linux"])
        self.succeed("diff", file, self.scratch / "out.pt")


if __name__ == "__main__":
    unittest.main()
