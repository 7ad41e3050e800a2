"""The HTML report in a real browser."""

import unittest

from conformance.runner.tests.harness import FEW, MARKUP, RunnerTest, only
from conformance.support.browser import Browser, find_browser

PROGRAM = find_browser()


class Page(RunnerTest):
    def test_a_cell_opens_its_failure_and_markup_is_shown_as_text(self):
        page = self.scratch / "report.html"
        reader = self.mock(f"if case == 'transposed': refuse({MARKUP!r})")
        self.validate(*only(*FEW), *reader, "--name", MARKUP, "--html", page)
        browser = Browser(PROGRAM, self.scratch / "profile")
        self.addCleanup(browser.close)
        browser.open(page)
        self.assertNotIn("rerun", browser.evaluate("document.body.innerText"))

        browser.point_at("document.querySelector('td.refused a')", click=True)
        shown = browser.evaluate("document.querySelector('details[open] :target').innerText")
        self.assertIn("reshape(3, 4).t()", shown)
        self.assertIn('</td><script>alert("1")</script>', shown)
        self.assertEqual(browser.evaluate("document.scripts.length"), 0)


if __name__ == "__main__":
    unittest.main()
