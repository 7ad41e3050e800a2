"""SPEC.md holds together, and the code names no rule that it lacks."""

import re
import unittest

from conformance.check import spec_text
from conformance.support.testing import ROOT

PROSE = re.sub(r"^```.*?^```", "", spec_text.SPEC, flags=re.M | re.S)
TOPICS = "|".join({rule.split(".")[0] for rule in spec_text.RULES})


def anchor(heading):
    return re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")


class Specification(unittest.TestCase):
    def test_links_lead_to_headings(self):
        anchors = {anchor(heading) for heading in re.findall(r"^#+ (.*)", PROSE, re.M)}
        self.assertEqual(set(re.findall(r"\]\(#(.*?)\)", PROSE)) - anchors, set())

    def test_changes_are_in_the_release_table(self):
        known = {row["Change"].strip("`") for row in spec_text.table("Change", "Since")}
        cited = set(re.findall(r"(?:[Rr]eleases|those) with(?:out)? `(.*?)`", PROSE))
        self.assertTrue(cited)
        self.assertEqual(cited - known, set())

    def test_the_first_section_counts_the_core_opcodes(self):
        core = [row for row in spec_text.table("Opcode", "Byte") if row["Use"] == "core"]
        self.assertIn(f"the {len(core)} opcodes marked *core*", PROSE)

    def test_the_code_names_only_rules_that_exist(self):
        named = {}
        for folder in ("reference", "conformance", "fuzz"):
            for file in (ROOT / folder).rglob("*"):
                if file.suffix in (".h", ".cpp") and not file.stem.endswith("_test"):
                    text = re.sub(r"#include.*", "", file.read_text(encoding="utf-8"))
                    names = re.findall(rf'"((?:{TOPICS})\.[a-z0-9-]+)"', text)
                    named.update(dict.fromkeys(names, file.name))
        named.pop("pickle.py", None)
        self.assertGreater(len(named), 40)
        self.assertEqual({n: f for n, f in named.items() if n not in spec_text.RULES}, {})

    def test_the_example_reader_cites_only_rules_that_exist(self):
        text = (ROOT / "conformance/adapters/example_reader.py").read_text(encoding="utf-8")
        cited = set(re.findall(rf"\[((?:{TOPICS})\.[a-z0-9-]+)[],]", text))
        self.assertTrue(cited)
        self.assertEqual(cited - set(spec_text.RULES), set())


if __name__ == "__main__":
    unittest.main()
