"""The page of `ptspec trace --html`, in a real browser."""

import json
import tempfile
import unittest
from pathlib import Path

from selenium.webdriver import Keys

from conformance.support import testing
from conformance.support.browser import Browser, find_browser

PROGRAM = find_browser()
WALK_THROUGH = testing.ROOT / "corpus/valid/checkpoint/walk-through.pt"


def having(selector, text):
    candidates = f"[...document.querySelectorAll({json.dumps(selector)})]"
    return f"{candidates}.find(each => each.textContent.includes({json.dumps(text)}))"


class Page(testing.TestCase):
    @classmethod
    def setUpClass(cls):
        profile = tempfile.TemporaryDirectory(prefix="ptspec-browser-")
        cls.addClassCleanup(profile.cleanup)
        cls.browser = Browser(PROGRAM, Path(profile.name))
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        self.assertEqual(self.browser.errors, [])

    def show(self, file, exit_code=0):
        page = self.scratch / "page.html"
        self.assertEqual(testing.ptspec("trace", "--html", page, file).returncode, exit_code)
        self.browser.open(page)

    def write(self, value, name="model.pt"):
        (self.scratch / "in.json").write_text(json.dumps({"value": value}))
        self.succeed("write", self.scratch / "in.json", "-o", self.scratch / name)
        return self.scratch / name

    def texts(self, selector):
        script = f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)"
        return self.browser.evaluate(script)

    def marked_bytes(self, mark):
        return bytes.fromhex(" ".join(self.texts(f"#bytes .pairs.{mark}")))

    def test_a_step_lights_its_bytes_and_its_memo_entry(self):
        self.show(WALK_THROUGH)
        self.browser.point_at(having("#steps .line", "save_global"))
        self.assertEqual(self.marked_bytes("lit"), b"ccollections\nOrderedDict\nq\x02")
        self.assertEqual(self.texts("#memo .lit .offset"), ["2"])

    def test_a_byte_lights_its_step(self):
        self.show(WALK_THROUGH)
        self.browser.point_at(having("#bytes .pairs", "80 02"))
        self.assertEqual(self.texts("#steps .lit .name"), ["PROTO"])
        self.assertIn("dump > PROTO 2", self.texts("#place")[0])

    def test_a_memo_entry_lights_its_put_and_its_gets(self):
        self.show(WALK_THROUGH)
        self.browser.point_at(having("#memo .line", "'storage'"))
        self.assertEqual(self.texts("#steps .lit .name"), ["BINPUT"])
        self.assertEqual(self.marked_bytes("lit"), b"q\x06")
        self.assertEqual(self.texts("#steps .kin .name"), ["BINGET"] * 6)
        self.assertEqual(self.marked_bytes("kin"), b"h\x06" * 6)

    def test_a_click_brings_the_other_panes_there_and_the_keys_move_on(self):
        self.show(WALK_THROUGH)
        self.browser.point_at(having("#steps .line", "zip64_locator"), click=True)
        self.assertTrue(self.marked_bytes("held").startswith(b"PK\x06\x07"))
        in_view = """(cell => {
            const box = cell.getBoundingClientRect();
            return document.elementFromPoint(box.left + 3, box.top + 3) == cell;
        })(document.querySelector("#bytes .held"))"""
        self.assertTrue(self.browser.evaluate(in_view))
        self.browser.press(Keys.ARROW_DOWN)
        self.assertEqual(self.texts("#steps .held .name"), ["signature"])

    def test_text_from_the_file_stays_text(self):
        markup = "</script><img src=x onerror=alert(1)><!--"
        file = self.write({"dict": {markup: 1}}, "<img src=x>{name}.pt")
        self.show(file)
        self.assertEqual(self.texts("img"), [])
        self.assertEqual(self.texts("h1"), [str(file)])
        self.assertIn(markup, "".join(self.texts("#memo .line")))
        self.assertEqual(
            self.browser.evaluate("performance.getEntriesByType('resource').length"), 0
        )

    def test_a_damaged_file_shows_its_opcodes(self):
        (self.scratch / "cut.pt").write_bytes(WALK_THROUGH.read_bytes()[:100])
        self.show(self.scratch / "cut.pt", exit_code=1)
        self.assertIn("file.complete", self.texts("#verdict.invalid")[0])
        self.browser.point_at(having("#memo .line", "model_state_dict"))
        self.assertEqual(self.marked_bytes("lit"), b"q\x01")

    def test_a_page_says_when_it_leaves_rows_out(self):
        page = self.scratch / "page.html"
        self.succeed("trace", "--html", page, self.write([None] * 40_000))
        self.assertIn("Only the first 100000 rows", page.read_text(encoding="utf-8"))

    def test_the_page_never_replaces_the_checkpoint(self):
        file = self.write(1)
        self.assertEqual(testing.ptspec("trace", "--html", file, file).returncode, 2)
        self.assertTrue(file.read_bytes().startswith(b"PK"))


if __name__ == "__main__":
    unittest.main()
