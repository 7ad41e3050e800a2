"""The corpus against SPEC.md's tiers, the field reports, its schemas and its own promises."""

import io
import json
import re
import tarfile
import unittest

import jsonschema
import tomllib

from conformance.check import spec_text
from conformance.corpus.generator.case import SOURCES, all_cases
from conformance.corpus.testing import (
    CASES,
    CORPUS,
    MANIFEST,
    VALID,
    answer_of,
    file_of,
    globals_of,
    opcodes_of,
)
from conformance.support.testing import ROOT

EVERY_CASE = CASES + MANIFEST["on_demand"]
CORE = [case for case in VALID if case["tier"] == "core"]
# All that a file may name outside torch, numpy and the classes that a case defines.
HARMLESS = {
    "builtins": "bytearray bytes complex dict frozenset list object set slice xrange",
    "collections": "Counter OrderedDict defaultdict deque",
    "_codecs": "encode",
    "argparse": "Namespace",
    "copy_reg": "_reconstructor",
    "exceptions": "ValueError",
    "datetime": "datetime",
    "pathlib._local": "PurePosixPath",
}


def validator(path, **definitions):
    """A validator for a schema, with its references to the manifest's schema made local."""
    schema = json.loads(path.read_text().replace("manifest.schema.json#", "#"))
    return jsonschema.Draft202012Validator({**definitions, **schema})


class Tiers(unittest.TestCase):
    def test_the_core_tier_needs_just_what_the_specification_says(self):
        opcodes = spec_text.table("Opcode", "Byte")
        core = {row["Opcode"].strip("`") for row in opcodes if row["Use"] == "core"}
        self.assertEqual(set().union(*map(opcodes_of, CORE)), core)
        dtypes = [row for row in spec_text.table("Dtype", "Bytes") if row["Tier"] == "core"]
        self.assertEqual(
            set().union(*map(globals_of, CORE)),
            {f"torch {row['Storage class'].strip('`')}" for row in dtypes}
            | {"torch._utils _rebuild_tensor_v2", "torch._utils _rebuild_parameter"}
            | {"collections OrderedDict"},
        )


class Reports(unittest.TestCase):
    def test_every_report_and_probe_names_cases_that_exist(self):
        listing = tomllib.loads((SOURCES / "reports.toml").read_text())
        named = [*listing["probes"].values()]
        for report in listing["reports"]:
            self.assertTrue(report["source"] and report["bug"] and report["cases"], report)
            named += report["cases"]
        self.assertEqual(set(named) - {case["id"] for case in EVERY_CASE}, set())


class Promises(unittest.TestCase):
    def test_the_manifest_is_that_of_the_sources(self):
        written = {c["id"]: (c["expression"], c["catches"], c["rules"]) for c in EVERY_CASE}
        self.assertEqual(written, {c.id: (c.expression, c.catches, c.rules) for c in all_cases()})

    def test_the_files_fit_their_schemas(self):
        of_manifest = validator(CORPUS / "manifest.schema.json")
        of_manifest.validate(MANIFEST)
        of_case = validator(CORPUS / "case.schema.json", **{"$defs": of_manifest.schema["$defs"]})
        of_description = validator(ROOT / "docs/schemas/description.schema.json")
        for case in CASES:
            answer = answer_of(case)
            of_case.validate(answer)
            self.assertEqual(answer["description"] is None, case["expect"] == "invalid", case["id"])
            # The validator is slow, and recurses several times for each level.
            if answer["description"] and case["size"] < 2048 and "deep" not in case["id"]:
                of_description.validate(answer["description"])
        for path in (CORPUS / "on-demand").iterdir():
            of_case.validate(json.loads(path.read_bytes()))

    def test_every_feature_has_a_case(self):
        used = {name for case in EVERY_CASE for name in case["features"]}
        self.assertEqual(used, {feature["name"] for feature in MANIFEST["features"]})

    def test_only_a_case_that_may_be_refused_has_a_fault(self):
        for case in EVERY_CASE:
            self.assertEqual("fault" in case, case["expect"] != "valid", case["id"])

    def test_no_two_cases_are_one_file(self):
        first = {}
        for case in CASES:
            self.assertEqual(first.setdefault(case["sha256"], case["id"]), case["id"])

    def test_no_tensor_is_all_zeros(self):
        for case in VALID:
            if "skip-data" not in case["features"] and "/gpu/" not in case["id"]:
                for row in answer_of(case)["tensors"]:
                    self.assertNotRegex(row.get("hex", ""), "^0+$", case["id"])

    def test_its_archive_is_under_3_megabytes(self):
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=6) as archive:
            archive.add(CORPUS, "corpus")
        self.assertLess(buffer.tell(), 2_700_000)  # The release adds SPEC.md and the schemas.

    def test_nothing_harmful_is_named(self):
        for case in VALID:
            for name in globals_of(case):
                module, _, attribute = name.replace("__builtin__", "builtins").partition(" ")
                if module.partition(".")[0] not in ("torch", "numpy") and attribute != "getattr":
                    self.assertIn(attribute, HARMLESS.get(module, "").split(), case["id"])
        alarming = rb"[c\n](posix|nt|os|sys|subprocess|socket|runpy|eval|exec|open|system)\n"
        for case in CASES:
            self.assertIsNone(re.search(alarming, file_of(case).read_bytes()), case["id"])

    def test_one_released_case_alone_has_a_name_that_scanners_flag(self):
        # _load_from_bytes unpickles its argument with no restriction.
        flagged = re.compile(
            rb"getattr|attrgetter|methodcaller|functools|_load_from_bytes|CodeType"
        )
        found = [case["id"] for case in CASES if flagged.search(file_of(case).read_bytes())]
        self.assertEqual(found, ["valid/value/memory-format"])


if __name__ == "__main__":
    unittest.main()
