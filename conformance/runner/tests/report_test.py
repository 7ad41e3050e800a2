"""The report formats: what they hold, and that text in them stays text."""

import json
import re
import unittest
from html.parser import HTMLParser
from xml.etree import ElementTree

import jsonschema

from conformance.runner.tests.harness import FEW, MARKUP, RunnerTest, only
from conformance.support import testing

MIXED = """
    if case == 'float32': refuse('no floats in ' + file)
    if case == 'transposed': rows[0]['shape'].reverse()
"""


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def values(self, attribute):
        return {attrs[attribute] for _, attrs in self.tags if attribute in attrs}


class Reports(RunnerTest):
    def all_formats(self, change, *arguments):
        paths = {kind: self.scratch / kind for kind in ("junit", "markdown", "html")}
        options = [f"--{kind}={path}" for kind, path in paths.items()]
        report = self.validate(*only(*FEW), *self.mock(change), *options, *arguments)
        return {"json": report, **{kind: path.read_text("utf-8") for kind, path in paths.items()}}

    def assert_inert(self, markdown, html):
        page = Page(html)
        self.assertNotIn("script", [tag for tag, _ in page.tags])
        self.assertIn('</td><script>alert("1")</script>]]>&amp;', page.text)
        self.assertIn("script", markdown)
        for live in ("<", " `a` ", "[b](c)", "**f**", "@g", "\x1b", "\u202e"):
            self.assertNotIn(live, markdown)
        for table in re.findall(r"(?:^\|.*\n)+", markdown, re.MULTILINE):
            self.assertEqual(len({line.count("|") for line in table.splitlines()}), 1, table)

    def test_json_follows_its_schema(self):
        schema = json.loads((testing.ROOT / "docs/schemas/report.schema.json").read_bytes())
        report = self.all_formats(MIXED)["json"]
        jsonschema.validate(report, schema)
        self.assertLessEqual(set(report), set(schema["properties"]))
        for case in report["cases"]:
            self.assertLessEqual(set(case), set(schema["$defs"]["case"]["properties"]))

    def test_silent_failures_come_first(self):
        reports = self.all_formats(MIXED)
        for text in (self.printed, reports["markdown"], reports["html"]):
            self.assertLess(text.index("reversing the shape"), text.index("no floats in"))

    def test_each_format_shows_the_expression_the_rule_and_the_rerun(self):
        reports = self.all_formats(MIXED)
        for text in map(str, reports.values()):
            for words in ("reshape(3, 4).t()", "tensor.strides", "--only valid/view/transposed"):
                self.assertIn(words, text)

    def test_like_refusals_are_one_group(self):
        self.all_formats(
            "refuse(f'/src/{case}/zip.go: {file}: bad opcode 0x95 at offset {len(file)}')"
        )
        self.assertIn("refused: zip.go: FILE: bad opcode 0x95 at offset N (3 cases)", self.printed)

    def test_junit_fails_exactly_when_the_run_does(self):
        baseline = self.scratch / "known"
        baseline.write_text(f"{FEW[0]}\n{FEW[1]}\n")
        suite = ElementTree.fromstring(self.all_formats(MIXED, "--baseline", baseline)["junit"])[0]
        kinds = [[(child.tag, child.get("type")) for child in case] for case in suite]
        self.assertEqual(
            kinds, [[("skipped", None)], [], [("failure", "wrong")], [("failure", "stale")]]
        )
        self.assertEqual([suite.get(key) for key in ("tests", "failures", "skipped")], list("421"))

    def test_an_adapters_markup_stays_text(self):
        change = f"sys.stderr.buffer.write({MARKUP.encode()!r} + b'\\xff\\0'); sys.exit(1)"
        reports = self.all_formats(change, "--name", MARKUP)
        self.assert_inert(reports["markdown"], reports["html"])
        self.assertTrue(reports["json"]["cases"][0]["message"].startswith(MARKUP))
        self.assertFalse(set("\x1b\x01\0\u202e") & set(self.printed))
        failure = ElementTree.fromstring(reports["junit"]).find(".//failure")
        self.assertIn("<script>", failure.text)
        self.assertEqual(len(failure), 0)

    def test_a_cases_markup_stays_text(self):
        report = self.all_formats(MIXED)["json"]
        for case in report["cases"]:
            case.update(id=MARKUP, expression=MARKUP, rules=[MARKUP], features=[MARKUP])
        report["features"] = [{"name": MARKUP, "tier": "core", "meaning": MARKUP}]
        report["stale"] = [{"id": MARKUP, "reason": MARKUP}]
        path, html = self.scratch / "edited.json", self.scratch / "edited.html"
        path.write_text(json.dumps(report))
        self.succeed("report", path, "--html", html)
        self.assert_inert(self.succeed("report", path), html.read_text("utf-8"))

    def test_implementations_stand_side_by_side(self):
        files = [self.scratch / "good.json", self.scratch / "bad.json"]
        for file, change in zip(files, ("pass", MIXED)):
            file.write_text(json.dumps(self.all_formats(change, "--name", file.stem)["json"]))
        markdown = self.succeed("report", *files)
        self.assertIn("| Score | good | bad |", markdown)
        self.assertIn("| strided | 1 pass | **1 wrong** |", markdown)
        self.succeed("report", *files, "--html", self.scratch / "both.html")
        page = Page((self.scratch / "both.html").read_text("utf-8"))
        self.assertIn("#case-1-2", page.values("href"))
        self.assertLessEqual(page.values("href"), {"#" + name for name in page.values("id")})

    def test_a_path_that_cannot_be_written_is_found_before_the_run(self):
        message = self.usage_error("validate", "--reader=absent", "--json", self.scratch / "no/r")
        self.assertIn("no/r", message)

    def test_a_file_that_is_no_report_is_named(self):
        self.assertIn(
            "LICENSE is not a report", self.usage_error("report", testing.ROOT / "LICENSE")
        )

    def test_a_case_that_lacks_a_key_is_an_error(self):
        path = self.scratch / "report.json"
        self.succeed("validate", "--only", "valid/view/transposed", "--json", path)
        whole = path.read_text()
        for key in ("verdict", "seconds"):
            report = json.loads(whole)
            del report["cases"][0][key]
            path.write_text(json.dumps(report))
            self.assertIn(key, self.usage_error("report", path))


if __name__ == "__main__":
    unittest.main()
