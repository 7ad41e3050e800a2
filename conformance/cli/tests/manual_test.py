"""The README, the docs and --help against the tool itself."""

import collections
import json
import re
import shutil
import unittest

from conformance.support import testing

PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in [testing.ROOT / "README.md", *sorted(testing.ROOT.glob("docs/*.md"))]
}
MANUAL = PAGES[testing.ROOT / "docs/command-line.md"]
# conformance/inspect/command_test.py runs its examples, since they need torch.
NEEDS_TORCH = testing.ROOT / "docs/inspecting.md"


def without_code(text):
    return re.sub("(?s)```.*?```", "", text)


def anchors(path):
    headings = re.findall("^#+ (.*)", without_code(path.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Manual(testing.TestCase):
    def helps(self, *command):
        """The help of each command under `command` that has no subcommands."""
        text = self.succeed(*command, "--help")
        listed = "".join(re.split("subcommands:\n", text, flags=re.IGNORECASE)[1:])
        names = re.findall(r"^  (\w+)  ", listed.split("\n\n")[0], re.MULTILINE)
        for name in names:
            yield from self.helps(*command, name)
        if not names:
            yield " ".join(command), text

    def test_each_example_prints_what_is_shown_and_leaves_no_file_in_the_checkout(self):
        checkout = self.scratch / "checkout"
        for folder in ("corpus", "conformance/adapters", "conformance/faulty"):
            shutil.copytree(testing.ROOT / folder, checkout / folder)

        def files():
            return {path: path.stat().st_mtime_ns for path in checkout.rglob("*")}

        count = 0
        for path, page in PAGES.items():
            if path == NEEDS_TORCH or "```console" not in page:
                continue
            with self.subTest(path.name):
                before = files()
                count += self.run_examples(page, checkout)
                self.assertEqual(files().items() ^ before.items(), set())
        self.assertGreater(count, 40)

    def test_each_link_leads_to_a_file_and_a_heading(self):
        broken = []
        for path, page in PAGES.items():
            prose = re.sub("`.*?`", "", without_code(page))
            for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose):
                target = path.parent / file if file else path
                if not target.exists() or (anchor and anchor not in anchors(target)):
                    broken.append(f"{path.name}: {file}#{anchor}")
        self.assertEqual(broken, [])

    def test_the_readme_links_to_every_page(self):
        readme = PAGES[testing.ROOT / "README.md"]
        unlinked = [path.name for path in PAGES if f"(docs/{path.name}" not in readme]
        self.assertEqual(unlinked, ["README.md"])

    def test_the_corpus_page_has_the_counts_and_the_topics_of_the_manifest(self):
        page = PAGES[testing.ROOT / "docs/corpus.md"]
        cases = json.loads((testing.ROOT / "corpus/manifest.json").read_bytes())["cases"]
        self.assertIn(f" {len(cases):,} checkpoint files", page)
        for kind, count in collections.Counter(case["expect"] for case in cases).items():
            self.assertIn(f"| `{kind}/...` | {count:,} |", page)
        topics = {case["id"].split("/")[1] for case in cases}
        self.assertEqual({topic for topic in topics if f"`{topic}`" not in page}, set())

    def test_each_command_has_an_example_and_all_its_options_are_in_the_manual(self):
        helps = dict(self.helps())
        self.assertLessEqual({"validate", "trace", "corpus list"}, set(helps))
        for command, text in helps.items():
            options, _, example = text.partition("Example:")
            self.assertRegex(example, f"(ptspec|run) {command}")
            self.assertTrue(f"`{command}" in MANUAL, command)
            missing = [
                name for name in re.findall(r"--[a-z][a-z-]+", options) if name not in MANUAL
            ]
            self.assertEqual(missing, [], command)

    def test_the_version_is_the_one_that_a_baseline_in_the_manual_has(self):
        version = self.succeed("--version").split()[1]
        self.assertIn(f"\nrelease {version}\n", PAGES[testing.ROOT / "docs/ci.md"])


if __name__ == "__main__":
    unittest.main()
