"""What real torch says of a user's cases, and what becomes of expressions that go wrong."""

import json
import os
import shutil
import sys
import unittest
import warnings

import torch

from conformance.corpus.generator.object_rows import object_rows
from conformance.corpus.generator.rows import rows
from conformance.golden.files_test import assert_fits_the_schemas
from conformance.golden.testing import SHIPPED, TestCase
from conformance.support.testing import ptspec

PYTHON = ("--python", sys.executable)

# A release that writes one more record.
NEXT_RELEASE = """\
import torch
torch.__version__ = "9.0.0"
real = torch.serialization._save
def save(value, archive, *more):
    archive.write_record("novelty", "1", 1)
    real(value, archive, *more)
torch.serialization._save = save
"""


class Expressions(TestCase):
    def script(self, text, name="cases.py"):
        (self.scratch / name).write_text(text)
        return self.scratch / name

    def test_a_failure_names_its_line_and_adds_nothing(self):
        script = self.script("cases = {'fine': torch.ones(1)}\ncases['bad'] = 1 / 0")
        self.changes_nothing(1, "line 2: ZeroDivisionError", "add", "--expr-file", script, *PYTHON)

    def test_each_source_that_fails_on_regenerating_is_named(self):
        self.corpus("add", "--name", "a", "--expr", "torch.ones(1)", "--protocol", 4, *PYTHON)
        self.assertIn("protocol-4", self.cases()["valid/own/a"]["features"])
        assert_fits_the_schemas(self.folder)
        manifest = json.loads((self.folder / "manifest.json").read_bytes())
        failures = {
            "torch.ones(": "line 1: SyntaxError",
            "x = 1": "last statement",
            "lambda: 1": "pickle",
            "class D(dict):\n def __reduce__(self): return dict, ()\nD(w=torch.ones(1))": "other",
            "import os; os.abort()": "crashed",
            "raise SystemExit\n1": "line 1: SystemExit",
        }
        # The first changes a setting that would show in the second, were they not run apart.
        first = "torch.set_default_dtype(torch.float64)\ntorch.ones(1)"
        (case,) = manifest["cases"]
        others = enumerate([first, *failures])
        manifest["cases"] = [{**case, "id": f"valid/own/{n}", "expression": e} for n, e in others]
        manifest["cases"].append(case)
        (self.folder / "manifest.json").write_text(json.dumps(manifest))
        result = self.changes_nothing(1, "left as it was", "regenerate", "--update", *PYTHON)
        for message, line in zip(failures.values(), result.stderr.splitlines()):
            self.assertIn(message, line)
        self.assertNotIn("valid/own/a", result.stdout)

    def test_replacing_a_script_keeps_the_source_of_the_other_cases(self):
        def add(text):
            options = "--expr-file", self.script(text), "--replace", *PYTHON
            result = ptspec("corpus", "add", self.folder, *options)
            self.assertEqual(result.returncode, 0, result.stderr)
            return result.stderr, sorted(path.name for path in self.folder.glob("sources/*"))

        add("cases = {'a': torch.ones(2), 'b': torch.ones(3)}")
        warning, scripts = add("cases = {'a': torch.zeros(2)}")
        self.assertIn("sources/cases.py is still the source of valid/own/b;", warning)
        self.assertEqual(scripts, ["cases-2.py", "cases.py"])
        self.changes_nothing(0, "2 unchanged", "regenerate", *PYTHON)
        self.assertEqual(add("cases = {'a': torch.ones(4), 'b': []}"), ("", ["cases.py"]))
        self.assert_sound()

    def test_a_new_release_shows_as_a_change_and_as_a_disagreement(self):
        script = self.script("cases = {'a': torch.ones(2), 'b': torch.zeros(2)}")
        self.corpus("add", "--expr-file", script, *PYTHON)
        (self.folder / "sources/cases.py").write_text(script.read_text().replace("zeros", "rand"))
        self.script(NEXT_RELEASE, "sitecustomize.py")
        newer = {"env": {**os.environ, "PYTHONPATH": str(self.scratch)}}
        result = self.changes_nothing(1, "2 cases changed", "regenerate", *PYTHON, **newer)
        self.assertRegex(result.stdout, "own/a: the bytes differ .* the tensors are the same")
        self.assertRegex(result.stdout, "own/b: .* the tensor differs")
        self.assertRegex(result.stderr, "torch 9.0.0 and ptspec disagree: .*novelty")
        self.corpus("regenerate", "--update", *PYTHON, **newer)
        self.assertIn("torch 9.0.0", self.cases()["valid/own/a"]["provenance"])
        self.assert_sound()


class Confirming(TestCase):
    def test_a_files_code_is_not_run(self):
        witness = self.scratch / "witness"

        class MakesAFolder:
            def __reduce__(self):
                return os.mkdir, (str(witness),)

        parameter = torch.nn.Parameter(torch.rand(2))
        parameter.note = torch.rand(1)
        value = {"x": MakesAFolder(), "p": parameter, "net": torch.nn.Linear(1, 2)}
        value["sparse"] = torch.nn.Parameter(torch.eye(2).to_sparse())
        files = self.scratch / "new.pt", self.scratch / "old.pt"
        torch.save(value, files[0])
        torch.save(value, files[1], _use_new_zipfile_serialization=False)
        self.corpus("add", *files, *PYTHON)
        self.assertFalse(witness.exists())
        for case in self.cases().values():
            self.assertRegex(case["provenance"], f"torch {torch.__version__[:4]}.* 4 of its 4 rows")

    def test_a_torch_that_reads_other_values_stops_the_addition(self):
        # Like a release from before the byteorder record, it takes every file as little-endian.
        swap = "import torch; torch.UntypedStorage.byteswap = lambda *arguments: None"
        (self.scratch / "sitecustomize.py").write_text(swap)
        env = {**os.environ, "PYTHONPATH": str(self.scratch)}
        file = SHIPPED / "valid/big-endian/float32.pt"
        self.changes_nothing(1, "and ptspec disagree on [", "add", file, *PYTHON, env=env)


class Random(TestCase):
    def test_torch_loads_200_of_each_tier_to_their_expected_values(self):
        warnings.simplefilter("ignore")
        for tier in ("core", "extended", "exotic"):
            shutil.rmtree(self.folder, ignore_errors=True)
            self.corpus("random", "--count", 200, "--seed", 1, "--feature", f"tier:{tier}")
            cases = self.cases()
            self.assertEqual([case["tier"] for case in cases.values()], [tier] * 200)
            for name, case in cases.items():
                value = torch.load(self.folder / f"{name}.pt", "cpu", weights_only=False)
                self.assertEqual(rows(value), case["tensors"], name)
                protocol = int(next(f for f in case["features"] if f.startswith("protocol-"))[-1])
                expected = case["tensors"] + case.get("object_tensors", [])
                self.assertCountEqual(object_rows(value, protocol), expected, name)


if __name__ == "__main__":
    unittest.main()
