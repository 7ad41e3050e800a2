"""Generating the corpus again, with real torch, gives the committed files."""

import os
import shutil
import unittest

import torch

from conformance.corpus.testing import CORPUS, MANIFEST
from conformance.support.testing import TestCase, ptspec

IS_CURRENT = torch.__version__.startswith(MANIFEST["torch"])
SOURCES = shutil.ignore_patterns("cases")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


class Generate(TestCase):
    def test_another_torch_is_refused(self):
        folder = self.scratch / "corpus"
        shutil.copytree(CORPUS, folder, ignore=SOURCES)
        (self.scratch / "sitecustomize.py").write_text("import torch; torch.__version__ = '1.0'")
        environment = {**os.environ, "PYTHONPATH": str(self.scratch)}
        result = ptspec("corpus", "generate", folder, env=environment)
        self.assertEqual(result.returncode, 2)
        self.assertIn(f"needs torch {MANIFEST['torch']}", result.stderr)

    @unittest.skipUnless(IS_CURRENT, "needs the corpus's torch")
    def test_it_restores_the_committed_corpus(self):
        folder = self.scratch / "corpus"
        shutil.copytree(CORPUS, folder, ignore=SOURCES)
        expected = contents(folder)
        # A case that is gone from the sources, a changed file, and a file of somebody else's.
        manifest = folder / "manifest.json"
        manifest.write_text(manifest.read_text().replace('"valid/view/head"', '"valid/view/gone"'))
        (folder / "valid/view/head.pt").rename(folder / "valid/view/gone.pt")
        (folder / "valid/view/tail.pt").write_bytes(b"changed")
        (folder / "valid/notes.txt").write_bytes(b"mine")
        expected["valid/notes.txt"] = b"mine"

        # Addresses and the hash seed differ from those of the run that was committed.
        environment = {**os.environ, "PYTHONHASHSEED": "random"}
        output = self.succeed("corpus", "generate", folder, env=environment)
        found = contents(folder)
        self.assertEqual([n for n in {*expected, *found} if expected.get(n) != found.get(n)], [])
        self.assertIn("4 files changed", output)

    def test_it_leaves_a_folder_that_is_no_corpus_alone(self):
        (self.scratch / "README.md").write_bytes(b"mine")
        self.assertEqual(ptspec("corpus", "generate", self.scratch).returncode, 2)
        self.assertEqual(contents(self.scratch), {"README.md": b"mine"})


if __name__ == "__main__":
    unittest.main()
