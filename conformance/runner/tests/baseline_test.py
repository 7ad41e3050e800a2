"""A baseline keeps a run green on known failures, and on nothing else."""

import json
import shutil
import unittest

from conformance.runner.tests.harness import CORPUS, FEW, RunnerTest

REFUSES_OFFSET = "if case == 'offset': refuse('no')"


class Baseline(RunnerTest):
    def setUp(self):
        super().setUp()
        self.path = self.scratch / "known.txt"
        corpus = self.scratch / "corpus"
        manifest = json.loads((CORPUS / "manifest.json").read_bytes())
        manifest["cases"] = [case for case in manifest["cases"] if case["id"] in FEW]
        for name in [case + suffix for case in FEW for suffix in (".pt", ".json")]:
            (corpus / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CORPUS / name, corpus / name)
        (corpus / "manifest.json").write_text(json.dumps(manifest))
        self.options = ["--corpus", corpus, "--baseline", self.path]

    def run_with(self, change, *arguments):
        return self.validate(*self.options, *self.mock(change), *arguments)

    def test_update_then_green_then_regression_then_stale(self):
        self.assertTrue(self.run_with(REFUSES_OFFSET, "--update-baseline")["ok"])
        self.assertIn("valid/view/offset refused\n", self.path.read_text())
        self.assertTrue(self.run_with(REFUSES_OFFSET)["ok"])
        self.assertIn("1 in the baseline", self.printed)

        self.assertFalse(self.run_with("if case != 'float32': refuse('no')")["ok"])
        self.assertIn("valid/view/transposed", self.printed)
        self.assertNotIn("valid/view/offset", self.printed)

        report = self.run_with("pass")
        self.assertFalse(report["ok"])
        self.assertEqual([entry["id"] for entry in report["stale"]], ["valid/view/offset"])
        self.assertIn("--update-baseline", self.printed)

    def test_another_verdict_is_a_regression(self):
        self.path.write_text("valid/view/offset refused\n")
        self.assertFalse(self.run_with("if case == 'offset': rows[0]['shape'] = []")["ok"])

    def test_a_case_that_does_not_exist_is_stale_even_in_a_filtered_run(self):
        self.path.write_text("valid/view/offset\n")
        self.assertTrue(self.run_with("pass", "--only", FEW[0])["ok"])
        self.path.write_text("valid/view/gone\n")
        self.assertFalse(self.run_with("pass", "--only", FEW[0])["ok"])

    def test_it_survives_editors_and_keeps_its_comments(self):
        self.path.write_bytes(
            b"\xef\xbb\xbf# ours\r\n\r\n  valid/view/offset\trefused # soon\r\nvalid/dtype/float32"
        )
        self.assertTrue(self.run_with("if case != 'transposed': refuse('no')")["ok"])
        self.run_with("if case != 'float32': refuse('no')", "--update-baseline")
        self.assertEqual(
            self.path.read_text(),
            "version 1\nrelease 0.2.0\n# ours\n\n"
            "valid/view/offset refused  # soon\nvalid/view/transposed refused\n",
        )

    def test_a_partial_run_updates_nothing(self):
        self.path.write_text("valid/view/offset\n")
        slow = self.mock("import time; time.sleep(0.3)")
        for partial in (["--only", FEW[0]], ["--shard=1/2"], ["--time-limit=0.1", "--jobs=1"]):
            self.usage_error("validate", *self.options, "--update-baseline", *slow, *partial)
            self.assertEqual(self.path.read_text(), "valid/view/offset\n")

    def test_a_report_does_not_overwrite_it(self):
        self.path.write_text("valid/view/offset\n")
        self.assertIn("overwrite", self.usage_error("validate", *self.options, "--json", self.path))

    def test_a_bad_baseline_is_named_with_its_line(self):
        self.assertIn("--update-baseline makes it", self.usage_error("validate", *self.options))
        for text, words in (
            (b"\na pass\n", "line 2"),
            (b"a\nb\na\n", "already on line 1"),
            (b"version 2\n", "reads version 1"),
            ("a\n".encode("utf-16"), "UTF-8"),
        ):
            self.path.write_bytes(text)
            message = self.usage_error("validate", *self.options)
            self.assertIn(words, message)
            self.assertIn("known.txt", message)


if __name__ == "__main__":
    unittest.main()
