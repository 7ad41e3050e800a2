"""The rules against the corpus, and `check` against what the corpus knows of each file."""

import json
import unittest

from conformance.check import spec_text
from conformance.check.spec_text import CORPUS, MANIFEST
from conformance.support import testing

CASES = MANIFEST["cases"]


class Ties(unittest.TestCase):
    def test_every_rule_has_a_case(self):
        cited = {rule for case in CASES for rule in case["rules"]}
        self.assertEqual(set(spec_text.RULES) - cited, set())

    def test_every_case_cites_rules_that_exist(self):
        for case in CASES + MANIFEST["on_demand"]:
            with self.subTest(case["id"]):
                self.assertTrue(case["rules"])
                self.assertLessEqual(set(case["rules"]), set(spec_text.RULES))

    def test_dtypes_have_the_tiers_of_their_features(self):
        tiers = {feature["name"]: feature["tier"] for feature in MANIFEST["features"]}
        for row in spec_text.table("Dtype", "Bytes"):
            if row["Form"] != "refused":
                self.assertEqual(row["Tier"], tiers[row["Dtype"].strip("`")], row["Dtype"])


class Verdicts(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        result = testing.ptspec("check", "--json", *(CORPUS / f"{c['id']}.pt" for c in CASES))
        cls.verdicts = [json.loads(line) for line in result.stdout.splitlines()]
        assert len(cls.verdicts) == len(CASES), result.stderr

    def assert_of_each(self, holds, expect=None):
        judged = [(c, v) for c, v in zip(CASES, self.verdicts) if expect in (None, c["expect"])]
        self.assertTrue(judged)
        wrong = [f"{c['id']} {c['rules']}: {v}" for c, v in judged if not holds(c, v)]
        self.assertFalse(wrong, "\n" + "\n".join(wrong))

    def test_valid_cases_are_valid(self):
        self.assert_of_each(lambda case, verdict: verdict["valid"], "valid")

    def test_invalid_cases_are_rejected_under_their_rule(self):
        self.assert_of_each(
            lambda case, v: not v["valid"] and v["findings"][0]["rule"] == case["rules"][0],
            "invalid",
        )

    def test_weights_only_is_what_torch_did(self):
        self.assert_of_each(lambda case, verdict: verdict["weights_only"] == case["weights_only"])

    def test_canonical_is_what_the_manifest_says(self):
        self.assert_of_each(lambda case, verdict: verdict["canonical"] == case["canonical"])

    def test_every_no_has_a_reason(self):
        def explained(case, verdict):
            rules = {finding["rule"] for finding in verdict["findings"]}
            return (
                rules <= set(spec_text.RULES)
                and (
                    verdict["canonical"] or rules - {"weights-only.opcodes", "weights-only.globals"}
                )
                and verdict["mmap"] != bool(verdict["why_not_mmap"])
                and verdict["weights_only"] != bool(verdict["why_not_weights_only"])
            )

        self.assert_of_each(explained)


if __name__ == "__main__":
    unittest.main()
