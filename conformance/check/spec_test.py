"""SPEC.md holds together, and the code names no rule that it lacks."""

import ast
import re
import unittest

from conformance.check import spec_text
from conformance.support.testing import ROOT

PROSE = re.sub(r"^```.*?^```", "", spec_text.SPEC, flags=re.M | re.S)
TOPICS = "|".join({rule.split(".")[0] for rule in spec_text.RULES})


def anchor(heading):
    return re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")


class Modulo64(ast.NodeTransformer):
    def visit_BinOp(self, node):
        return ast.BinOp(self.generic_visit(node), ast.Mod(), ast.Constant(2**64))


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

    def test_the_grammar_has_the_core_opcodes(self):
        rows = spec_text.table("Opcode", "Byte")
        core = {row["Opcode"].strip("`") for row in rows if row["Use"] == "core"}
        grammar = spec_text.blocks("ebnf")
        self.assertEqual(set(re.findall(r"\b[A-Z]\w+", grammar)), core)
        defined = set(re.findall(r"^(\w+) +=", grammar, re.M))
        self.assertEqual(set(re.findall(r"\b[a-z]\w+", grammar)), defined)

    def test_the_summary_of_faults_has_the_levels_of_its_rules(self):
        for row in spec_text.table("Fault", "Rejecting is a"):
            for rule in spec_text.names(row["Rules"]):
                text = PROSE.split(f"### `{rule}`\n")[1].split("\n#")[0]
                self.assertRegex(text, rf"reader {row['Rejecting is a']}\*\*.* reject ")

    def test_a_release_has_a_dagger_unless_it_and_the_one_before_were_run(self):
        (listed,) = re.findall(r"derived by running torch (.*?) on Linux", PROSE)
        run = re.findall(r"\d+\.\d+", listed)
        releases = [f"1.{minor}" for minor in range(14)] + [f"2.{minor}" for minor in range(99)]
        exact = {new for old, new in zip(releases, releases[1:]) if old in run and new in run}
        for heading in ("| Change | Since |", "| Dtype | Bytes |"):
            table = PROSE.split(heading)[1].split("\n\n")[0]
            cells = re.findall(r"\| (\d+\.\d+)(†?) \|", table)
            self.assertGreater(len(cells), 20)
            self.assertEqual(cells, [(since, "" if since in exact else "†") for since, _ in cells])

    def test_the_code_of_the_appendix_gives_its_test_values(self):
        scope = {
            "le": lambda s, i, n: int.from_bytes(s[i : i + n], "little"),
            "be": lambda s, i, n: int.from_bytes(s[i : i + n], "big"),
        }
        tree = ast.fix_missing_locations(Modulo64().visit(ast.parse(spec_text.blocks("python"))))
        exec(compile(tree, "SPEC.md", "exec"), scope)
        first = [b"data.pkl", b".format_version", b".storage_alignment", b"byteorder"]
        for row in spec_text.table("Host", "H of `data.pkl`"):
            host = row["Host"].strip("`")
            self.assertEqual(scope["H"](host, b"data.pkl"), int(row["H of `data.pkl`"], 16))
            for count in (4, 600):
                names = [*first, *(b"data/%d" % key for key in range(count)), b"version"]
                self.assertEqual(scope["A"](host, names), int(row[f"A, {count} storages"]))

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
