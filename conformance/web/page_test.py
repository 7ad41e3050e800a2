"""The page that `./run web` builds, in a real browser. $PTSPEC_PAGE names its folder."""

import filecmp
import functools
import gzip
import http.server
import json
import os
import re
import shutil
import struct
import sys
import tempfile
import threading
import time
import unittest
import zipfile
from pathlib import Path

from conformance.support import testing

if not os.environ.get("PTSPEC_PAGE"):
    testing.skip_file("PTSPEC_PAGE names no folder that ./run web has built")

from selenium.webdriver import Keys

from conformance.support.browser import Browser, find_browser

PROGRAM = find_browser()
PAGE = Path(os.environ["PTSPEC_PAGE"]).resolve()
if not (PAGE / "index.html").is_file():
    sys.exit(f"PTSPEC_PAGE names {PAGE}, where ./run web has built no page")
CORPUS = testing.ROOT / "corpus"
WALK_THROUGH = CORPUS / "valid/checkpoint/walk-through.pt"
IDLE = "!document.querySelector('[aria-busy=true]')"
TRACE = "document.querySelector('iframe').contentDocument"

# Drops each file on the page, and collects what `read` gives once the page is idle.
DROP_EACH = """async (files, read) => {
    const results = [];
    for (const file of files) {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(file);
        document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
        await new Promise((resolve) => new MutationObserver((_, observer) => {
            if (IDLE) resolve(observer.disconnect());
        }).observe(document.body, { attributeFilter: ["aria-busy"], subtree: true }));
        results.push(read());
    }
    return results;
}""".replace("IDLE", IDLE)


def having(selector, text):
    candidates = f"[...document.querySelectorAll({json.dumps(selector)})]"
    return f"{candidates}.find(each => each.textContent.includes({json.dumps(text)}))"


def words(text):
    return re.findall(r"\w+", text)


def tensor(*values):
    return {"tensor": "float32", "values": list(values)}


class Handler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        self.server.requests.append(self.path)


class PageTest(testing.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="ptspec-browser-")
        cls.addClassCleanup(folder.cleanup)
        cls.browser = Browser(PROGRAM, Path(folder.name))
        cls.addClassCleanup(cls.browser.close)
        handler = functools.partial(Handler, directory=PAGE.parent)
        cls.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        cls.addClassCleanup(cls.server.server_close)
        cls.addClassCleanup(cls.server.shutdown)
        cls.address = f"http://127.0.0.1:{cls.server.server_port}/{PAGE.name}/"
        threading.Thread(target=cls.server.serve_forever).start()

    def setUp(self):
        super().setUp()
        self.server.requests = []
        self.downloads = self.scratch / "downloads"
        self.browser.command(
            "Browser.setDownloadBehavior", behavior="allow", downloadPath=str(self.downloads)
        )
        self.browser.open(self.address)

    def tearDown(self):
        self.assertEqual(self.browser.errors, [])

    def choose(self, file):
        self.browser.give_files("document.querySelector('#file')", [file])
        self.browser.wait_for(IDLE)

    def drop_each(self, files, read):
        self.browser.evaluate(
            "window.many = document.body.appendChild(Object.assign("
            "document.createElement('input'), {type: 'file', multiple: true}))"
        )
        self.browser.give_files("many", files)
        # In batches, since Selenium gives up on a long script.
        batches = [f"[...many.files].slice({at}, {at + 100})" for at in range(0, len(files), 100)]
        return [
            result
            for batch in batches
            for result in self.browser.evaluate(f"({DROP_EACH})({batch}, {read})")
        ]

    def click(self, selector, text=""):
        self.browser.point_at(having(selector, text), click=True)
        self.browser.wait_for(IDLE)

    def texts(self, selector, within="document"):
        script = f"[...{within}.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)"
        return self.browser.evaluate(script)

    def text(self, selector, within="document"):
        (text,) = self.texts(selector, within)
        return text

    def labels(self):
        return self.texts("#tree .label")

    def write(self, value, name="model.pt"):
        (self.scratch / "in.json").write_text(json.dumps({"value": value}))
        self.succeed("write", self.scratch / "in.json", "-o", self.scratch / name)
        return self.scratch / name

    def write_pickle(self, pickle):
        with zipfile.ZipFile(self.scratch / "made.pt", "w") as archive:
            archive.writestr("archive/data.pkl", pickle)
            archive.writestr("archive/version", "3\n")
        return self.scratch / "made.pt"

    def native(self, command, file, *options):
        return testing.ptspec(command, file.name, *options, cwd=file.parent)

    def downloaded(self, name):
        deadline = time.monotonic() + 60
        while not (self.downloads / name).exists() or list(self.downloads.glob("*.crdownload")):
            self.assertLess(time.monotonic(), deadline, self.texts("#downloads"))
            time.sleep(0.02)
        return self.downloads / name

    def search(self, words):
        self.click("#search")
        self.browser.press(words)

    def open_trace(self, selector, text=""):
        self.click(selector, text)
        self.browser.wait_for("document.querySelector('iframe')?.contentDocument.hasFocus()")

    # The verdict

    def test_check_equals_the_command_line_on_the_whole_corpus(self):
        cases = json.loads((CORPUS / "manifest.json").read_bytes())["cases"]
        names = [case["id"].replace("/", "_") + ".pt" for case in cases]
        for case, name in zip(cases, names, strict=True):
            shutil.copy(CORPUS / f"{case['id']}.pt", self.scratch / name)
        ids = ["check-json", "check-text"]
        read = f"() => {ids}.map(id => document.getElementById(id)?.textContent)"
        shown = self.drop_each([self.scratch / name for name in names], read)
        lines = testing.ptspec("check", "--json", *names, cwd=self.scratch).stdout.splitlines()
        self.assertGreater(len(lines), 1600)
        for line, (ours, _) in zip(lines, shown, strict=True):
            self.assertEqual(ours, line)
        text = testing.ptspec("check", *names, cwd=self.scratch).stdout
        self.assertEqual("".join(ours for _, ours in shown), text)

    def test_each_example_gets_its_verdict(self):
        headlines = {
            "The walk-through": "The file is sound",
            "A whole module": "The file is sound, but torch.load refuses it by default",
            "The legacy format": "The file is sound",
            "Zipped twice": "The file is at fault, and can be repaired",
            "Cut short": "The file is at fault",
            "A Git LFS pointer": "The file is at fault",
        }
        self.assertEqual(self.texts("#examples button"), list(headlines))
        for title, headline in headlines.items():
            self.click("#examples button", title)
            self.assertEqual(self.text("#headline"), headline)

    def test_a_wrong_file_gets_the_cause_the_cure_and_the_command_lines_message(self):
        file = CORPUS / "invalid/file/lfs-pointer.pt"
        self.choose(file)
        (finding,) = json.loads(self.native("check", file, "--json").stdout)["findings"]
        self.assertEqual(self.text(".cause"), finding["message"])
        self.assertEqual(self.text(".cure"), finding["mend"].replace("`", ""))
        message = self.native("inspect", file).stderr
        self.assertEqual(f"ptspec: {self.text('#contents .error')}\n", message)
        self.assertTrue(self.browser.evaluate("document.querySelector('#downloads').hidden"))

    def test_a_refused_file_gets_the_line_that_allows_it(self):
        file = CORPUS / "valid/checkpoint/whole-module.pt"
        self.choose(file)
        line = self.texts(".cure pre")[0]
        self.assertIn("add_safe_globals", line)
        self.assertIn(f" {line}\n", self.native("check", file).stdout)

    def test_a_finding_opens_its_rule(self):
        for case, rule, laid_out in [
            ("either/zip/wrong-crc", "zip.crc", ".clause"),
            ("invalid/file/lfs-pointer", "file.kind", "td code"),
        ]:
            self.choose(CORPUS / f"{case}.pt")
            self.click(".finding button", rule)
            shown = self.browser.evaluate("document.querySelector('#rule-text').innerText")
            self.assertEqual(words(shown), words(self.succeed("explain", rule)))
            self.assertNotEqual(self.texts(f"#rule-text {laid_out}"), [])
            self.click("#rule button", "Close")

    def test_the_deepest_file_that_it_takes_works_and_a_deeper_one_is_refused(self):
        def chain(objects):
            made = b"\x80\x02c__main__\nLink\nq\x00)\x81}X\x04\x00\x00\x00nextq\x01"
            more = b"h\x00)\x81}h\x01" * (objects - 1)
            return self.write_pickle(made + more + b"N" + b"sb" * objects + b".")

        self.choose(chain(20_000))
        self.assertEqual(self.text("#headline"), "The file was not judged")
        cause = self.text(".cause")
        self.assertRegex(cause, r"nested past the limit of \d+ levels")
        levels = int(cause.split()[-2])
        lists = b"\x80\x02" + b"]" * (levels - 3) + b"a" * (levels - 4) + b"."
        for make in (lambda: chain(levels // 2 - 2), lambda: self.write_pickle(lists)):
            self.browser.open(self.address)
            file = make()
            self.choose(file)
            self.assertEqual(self.text("#check-text"), self.native("check", file).stdout)
            for button in ("#upgrade", "#twin"):
                self.click(button)
                self.assertEqual(self.texts(".task .error"), [])

    # The tree

    def test_the_tree_and_its_sections_are_those_of_inspect(self):
        self.choose(WALK_THROUGH)
        self.click("#all")
        self.click("#unfold")
        lines = self.succeed("inspect", "--all", WALK_THROUGH).splitlines()[2:]
        end = lines.index("")
        rows = zip(self.labels(), self.texts("#tree .description"), strict=True)
        self.assertEqual(
            [f"{label} {text}".split() for label, text in rows],
            [line.split() for line in lines[:end]],
        )
        self.assertEqual(
            " ".join(self.texts("#sections > *")).split(), " ".join(lines[end:]).split()
        )

    def test_the_tree_folds_and_searches(self):
        names = [f"layer{i}.{part}" for i in range(400) for part in ("weight", "bias")]
        self.choose(self.write({"dict": {name: tensor(1) for name in names}}))
        self.assertEqual(self.labels()[1:3], ["layer0.*", "layer1.*"])
        self.click("#tree [role=treeitem]", "layer0.*")
        self.assertEqual(
            self.labels()[1:5], ["layer0.*", "layer0.weight", "layer0.bias", "layer1.*"]
        )
        self.click("#fold")
        self.assertEqual(self.labels()[1:3], ["layer0.*", "layer1.*"])
        self.click("#tree [role=treeitem]", "layer0.*")
        self.browser.press(Keys.END)
        self.assertEqual(self.text("[aria-selected] .label"), "layer399.*")
        self.search("R399 bias")
        self.assertEqual(self.labels(), ["", "layer399.*", "layer399.bias"])
        self.assertEqual(self.text("#matches"), "1 match.")
        self.browser.press("(")
        self.assertEqual(self.labels(), [])

    # The trace

    def test_the_trace_opens_at_a_tensor_however_late_it_comes(self):
        self.choose(self.write({"dict": {f"w{i}x": tensor(i) for i in range(1500)}}))
        self.search("w1499x")
        self.open_trace("#tree .tensor")
        self.assertIn("at ['w1499x']: ", self.text("#place", TRACE))
        self.assertIn(b"1499", bytes.fromhex(" ".join(self.texts("#bytes .pairs.held", TRACE))))
        self.assertTrue(any("'1499'" in entry for entry in self.texts("#memo .held", TRACE)))
        self.assertTrue(any("'storage'" in entry for entry in self.texts("#memo .held", TRACE)))
        in_view = f"""(line => {{
            const box = line.getBoundingClientRect();
            return line.contains({TRACE}.elementFromPoint(box.left + 3, box.top + 3));
        }})({TRACE}.querySelector("#steps .held"))"""
        self.assertTrue(self.browser.evaluate(in_view))

    def test_the_trace_of_a_file_that_is_not_canonical_opens_at_the_opcode(self):
        plain = self.write({"dict": {"a": tensor(1), "b": tensor(2)}})
        with zipfile.ZipFile(plain) as source, zipfile.ZipFile(self.scratch / "z.pt", "w") as copy:
            for name in source.namelist():
                copy.writestr(name, source.read(name))
        self.choose(self.scratch / "z.pt")
        for row in (1, 2):
            self.open_trace(f"#row-{row}")
            lines = self.texts("#steps .line", TRACE)
            before = lines[: lines.index(self.text("#steps .held", TRACE)) + 1]
            self.assertIn("REDUCE", before[-1])
            # Each tensor has one for its hooks, and one for itself.
            self.assertEqual(sum("REDUCE" in line for line in before), 2 * row)
            self.browser.press(Keys.ESCAPE)

    def test_the_trace_of_the_whole_file_is_the_command_lines_page(self):
        self.choose(WALK_THROUGH)
        self.open_trace("#trace-all")
        self.native("trace", WALK_THROUGH, "--html", self.scratch / "trace.html")
        source = self.browser.evaluate("document.querySelector('iframe').srcdoc")
        self.assertEqual(source, (self.scratch / "trace.html").read_text(encoding="utf-8"))

    # Downloads

    def test_copies_are_those_of_rewrite(self):
        for case, button, name, options in [
            ("invalid/file/inside-a-zip", "#repair", "inside-a-zip.repaired.pt", []),
            ("invalid/file/gzip", "#repair", "gzip.repaired.pt", []),
            ("invalid/zip/bzip2", "#repair", "bzip2.repaired.pt", []),
            ("valid/legacy/state-dict", "#upgrade", "state-dict.upgraded.pt",
             ["--profile", "2.14"]),
            ("valid/protocol/4-nested-name", "#upgrade", "4-nested-name.upgraded.pt",
             ["--profile", "protocol=2"]),
        ]:  # fmt: skip
            with self.subTest(case):
                file = Path(shutil.copy(CORPUS / f"{case}.pt", self.scratch))
                self.choose(file)
                self.click(button)
                result = self.native("rewrite", file, "-o", name, *options)
                notes = "".join(f"ptspec: {note}\n" for note in self.texts("#downloads .note"))
                self.assertEqual(notes + "".join(
                    f"ptspec: {error}\n" for error in self.texts("#downloads .error")
                ), result.stderr)  # fmt: skip
                if result.returncode == 0:
                    self.assertEqual(
                        self.downloaded(name).read_bytes(), (self.scratch / name).read_bytes()
                    )

    def test_the_twin_is_that_of_shrink(self):
        self.choose(WALK_THROUGH)
        self.click("#twin")
        self.click("#downloads a", "twin.py")
        told = self.succeed("shrink", WALK_THROUGH, "-o", self.scratch / "twin.pt")
        self.assertEqual(
            self.downloaded("twin.pt").read_bytes(), (self.scratch / "twin.pt").read_bytes()
        )
        program = (self.scratch / "twin.py").read_text(encoding="utf-8").partition("\n")[2]
        self.assertEqual(self.downloaded("twin.py").read_text(encoding="utf-8"), program)
        self.assertTrue(told.endswith("\n\n".join(self.texts("#downloads .note")) + "\n"), told)
        self.assertIn("No name, number or data", self.text("#download-body"))

    # Large files

    def test_a_file_of_over_4_gib_shows_its_tree_and_its_check_can_be_cancelled(self):
        case = json.loads((CORPUS / "on-demand/file-over-4-gib.json").read_bytes())
        with (self.scratch / "large.pt").open("wb") as file:
            file.truncate(case["size"])
            for extent in case["extents"]:
                file.seek(extent["offset"])
                file.write(bytes.fromhex(extent["hex"]))
        self.browser.give_files("document.querySelector('#file')", [self.scratch / "large.pt"])
        progress = "document.querySelector('#verdict progress')?.value > 0"
        self.browser.wait_for(f"document.querySelector('#tree .tensor') && {progress}")
        self.browser.evaluate("document.querySelector('#verdict-task button').click()")
        self.assertEqual(self.texts("#verdict-task > *"), ["Cancelled.", "Start again"])
        self.assertEqual(self.labels()[1:], [row["path"][0] for row in case["tensors"]])
        self.click("#verdict-task button", "Start again")
        native = self.native("check", self.scratch / "large.pt").stdout
        self.assertEqual(self.text("#check-text"), native)

    def test_a_pickle_of_many_pieces_is_checked_and_copied_whole(self):
        size = 20_000_003
        data = bytes(range(251)) * (size // 251 + 1)
        file = self.write_pickle(b"\x80\x03B" + struct.pack("<I", size) + data[:size] + b".")
        self.choose(file)
        self.assertEqual(self.text("#check-text"), self.native("check", file).stdout)
        self.native("rewrite", file, "-o", "copy.pt")
        packed = self.scratch / "packed.pt.gz"
        packed.write_bytes(gzip.compress(file.read_bytes(), compresslevel=1))
        for source, name in [(file, "made.repaired.pt"), (packed, "packed.repaired.pt")]:
            self.choose(source)
            self.click("#repair")
            copy = self.downloaded(name)
            self.assertTrue(filecmp.cmp(copy, self.scratch / "copy.pt", shallow=False), name)

    def test_a_file_that_has_gone_is_not_blamed(self):
        file = self.write(tensor(1))
        self.choose(file)
        file.unlink()
        self.click("#repair")
        self.assertIn("model.pt: cannot read: ", self.text("#downloads .error"))

    # The page as a whole

    def test_it_asks_only_for_its_own_files_and_may_connect_nowhere(self):
        self.click("#examples button", "A whole module")
        self.click("#twin")
        self.open_trace("#trace-all")
        attempt = f"fetch({json.dumps(self.address)} + 'sent').then(() => 'sent', () => 'refused')"
        self.assertEqual(self.browser.evaluate(attempt), "refused")
        script = json.dumps(f"{attempt}.then(postMessage)")
        worker = f"new Worker(URL.createObjectURL(new Blob([{script}])))"
        answer = f"new Promise(resolve => {worker}.onmessage = event => resolve(event.data))"
        self.assertEqual(self.browser.evaluate(answer), "refused")
        self.assertIn("Content Security Policy", str(self.browser.errors))
        own = {f"/{PAGE.name}/{name}" for name in ("", "ptspec.css", "ptspec.js")}
        self.assertLessEqual(set(self.server.requests), own)

    def test_it_works_from_a_disk(self):
        self.browser.open(PAGE / "index.html")
        self.choose(WALK_THROUGH)
        self.assertEqual(self.text("#headline"), "The file is sound")
        self.open_trace("#tree .tensor")
        self.assertNotEqual(self.texts("#bytes .held", TRACE), [])

    def test_text_from_the_file_stays_text(self):
        markup = "</script><img src=x onerror=alert(1)><!--"
        self.choose(self.write({"dict": {markup: tensor(1)}}, "<img src=x>.pt"))
        self.search("<img")
        self.assertEqual(self.text("#name"), "<img src=x>.pt")
        self.assertEqual(self.labels(), ["", markup])
        self.click("#repair")
        self.open_trace("#tree .tensor")
        self.assertIn(markup, self.text("#place", TRACE))
        self.assertEqual(self.texts("img") + self.texts("img", TRACE), [])

    def test_text_in_a_finding_stays_text(self):
        markup = "<img/src=x>`a`"
        self.choose(self.write_pickle(b"\x80\x02cm\n" + markup.encode() + b"\n)R."))
        self.assertIn(markup, "".join(self.texts(".cause")))
        self.assertIn(markup, self.text("#sections"))
        self.click("#twin")
        self.assertEqual(self.texts("img"), [])

    def test_a_drop_of_two_files_is_refused(self):
        self.browser.evaluate("""(dataTransfer => {
            for (const name of "ab") dataTransfer.items.add(new File([], name));
            document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
        })(new DataTransfer())""")
        self.assertEqual(self.text("#refusal"), "Drop one file.")

    def test_it_works_by_keyboard(self):
        def tab_to(selector):
            for _ in range(20):
                self.browser.press(Keys.TAB)
                if self.browser.evaluate(f"document.activeElement.matches({json.dumps(selector)})"):
                    return
            self.fail(f"Tab does not reach {selector}")

        def press(*keys):
            self.browser.press("".join(keys))
            self.browser.wait_for(IDLE)

        tab_to("#file")
        tab_to(".chip:nth-of-type(2)")
        press(Keys.ENTER)
        tab_to(".finding button")
        press(Keys.ENTER)
        self.assertIn("weights-only.globals", self.text("#rule-text"))
        press(Keys.ESCAPE)
        tab_to("#twin")
        press(Keys.ENTER)
        self.downloaded("twin.pt")
        tab_to("#tree")
        press(Keys.LEFT)
        self.assertEqual(self.labels(), [""])
        press(Keys.RIGHT)
        while not self.texts("[aria-selected].tensor"):
            press(Keys.DOWN)
        press(Keys.ENTER)
        self.browser.wait_for("document.querySelector('iframe')?.contentDocument.hasFocus()")
        press(Keys.ESCAPE)
        self.assertEqual(self.browser.evaluate("document.activeElement.id"), "tree")

    def test_it_is_light_or_dark_and_fits_a_narrow_window(self):
        self.addCleanup(self.browser.command, "Emulation.clearDeviceMetricsOverride")
        self.addCleanup(self.browser.command, "Emulation.setEmulatedMedia")
        metrics = {"width": 320, "height": 640, "deviceScaleFactor": 1, "mobile": False}
        self.browser.command("Emulation.setDeviceMetricsOverride", **metrics)
        self.click("#examples button", "A whole module")
        self.assertLessEqual(self.browser.evaluate("document.documentElement.scrollWidth"), 320)
        self.open_trace("#tree .tensor")
        left = self.browser.evaluate(
            f"{TRACE}.querySelector('.held .name').getBoundingClientRect().x"
        )
        self.assertTrue(0 <= left < 160, left)
        red = "parseInt(getComputedStyle(document.body).backgroundColor.slice(4))"
        for scheme, is_bright in [("light", True), ("dark", False)]:
            feature = {"name": "prefers-color-scheme", "value": scheme}
            self.browser.command("Emulation.setEmulatedMedia", features=[feature])
            self.assertEqual(self.browser.evaluate(red) > 128, is_bright)


if __name__ == "__main__":
    unittest.main()
