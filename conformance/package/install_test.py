"""ptspec outside the checkout: the two archives, find_package and FetchContent."""

import collections
import hashlib
import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

import torch

from conformance.package import packages
from conformance.package.packages import ARCHIVE, CACHE, CORPUS_ARCHIVE, run, unpack
from conformance.support import testing

CMAKE = CACHE["CMAKE_COMMAND"]
COMPILER = CACHE["CMAKE_CXX_COMPILER"]
MACHINES_COMPILER = shutil.which("c++", path=os.defpath) or COMPILER
# The example must build without any of these.
UNWANTED = ["Python3", "Python", "GTest", "rapidcheck", "CLI11", "nlohmann_json", "OpenSSL"]


class Package(packages.InstalledTool):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="ptspec-package-")
        cls.addClassCleanup(folder.cleanup)
        cls.prefix = unpack(ARCHIVE, Path(folder.name).resolve() / "moved élsewhere")
        cls.shared = cls.prefix / "share/ptspec"

    def configure_example(self, compiler, *settings):
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        settings += tuple(f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in UNWANTED)
        tools = [f"-DCMAKE_CXX_COMPILER={compiler}", "-G", CACHE["CMAKE_GENERATOR"]]
        tools.append(f"-DCMAKE_MAKE_PROGRAM={CACHE['CMAKE_MAKE_PROGRAM']}")
        run(CMAKE, "-S", self.shared / "docs/examples", "-B", folder, *tools, *settings)
        return folder

    def build_example(self, compiler, *settings):
        folder = self.configure_example(compiler, *settings)
        run(CMAKE, "--build", folder)

        printed = run(folder / "state_dict", cwd=folder, env={})
        self.assertEqual(printed, "fc.weight: float32 tensor (2, 3), 24 bytes\n")
        state = torch.load(folder / "model.pt")
        self.assertIsInstance(state, collections.OrderedDict)
        self.assertEqual(
            {k: v.tolist() for k, v in state.items()}, {"fc.weight": [[1, 2, 3], [4, 5, 6]]}
        )

    def test_the_archive_holds_the_standard(self):
        for name in (
            "SPEC.md",
            "LICENSE",
            "docs/schemas/description.schema.json",
            "corpus/README.md",
        ):
            self.assertEqual((self.shared / name).read_bytes(), (testing.ROOT / name).read_bytes())

    def test_validate(self):
        self.check_that_it_validates_against_its_own_corpus()

    def test_shrink(self):
        self.check_that_it_shrinks()

    def test_libraries_and_their_licences(self):
        self.check_that_it_loads_only_the_machines_c_library()
        self.check_the_licences()

    @unittest.skipUnless(packages.PORTABLE, packages.NOT_PORTABLE)
    def test_the_archive_is_small(self):
        self.assertLessEqual(ARCHIVE.stat().st_size, 6_000_000)

    @unittest.skipUnless(packages.PORTABLE, packages.NOT_PORTABLE)
    def test_nothing_needs_a_glibc_after_2_28_or_a_newer_processor(self):
        files = [self.prefix / "bin/ptspec", *self.prefix.rglob("*.so.*")]
        notes = run(CACHE["CMAKE_READELF"], "--wide", "--version-info", "--notes", *files)
        self.assertLessEqual(max(map(int, re.findall(r"\bGLIBC_2\.(\d+)", notes))), 28)
        self.assertNotRegex(notes, "ISA needed:.*x86-64-v")

    def test_the_corpus_archive_has_every_case_and_no_program(self):
        top = unpack(CORPUS_ARCHIVE, self.scratch / "top")
        self.assertEqual(sorted(os.listdir(top)), ["LICENSE", "SPEC.md", "corpus", "docs"])
        listed = (top / "corpus/manifest.json").read_text()
        files = list((top / "corpus").rglob("*.pt"))
        self.assertEqual(len(files), len(list((testing.ROOT / "corpus").rglob("*.pt"))))
        for file in files:
            self.assertTrue(hashlib.sha256(file.read_bytes()).hexdigest() in listed, file)

    def test_find_package_with_our_compiler_and_with_the_machines(self):
        for compiler in {COMPILER, MACHINES_COMPILER}:
            with self.subTest(compiler):
                self.build_example(compiler, f"-DCMAKE_PREFIX_PATH={self.prefix}")

    def from_source(self):
        """The settings that fetch a repository with nothing but the reference in it."""
        repository = self.scratch / "repository"
        for name in ("cmake", "reference"):
            shutil.copytree(testing.ROOT / name, repository / name)
        shutil.copy(testing.ROOT / "CMakeLists.txt", repository)
        git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@localhost"]
        run(*git, "init", "--initial-branch=main")
        run(*git, "add", ".")
        run(*git, "commit", "--no-gpg-sign", "--message=test")
        libraries = Path(CACHE["PTSPEC_zlib_INCLUDE"]).parent
        return f"-DPTSPEC_GIT={repository.as_uri()}", f"-DCMAKE_PREFIX_PATH={libraries}"

    def test_fetch_content_needs_only_the_reference(self):
        self.build_example(COMPILER, *self.from_source(), "-DCMAKE_UNITY_BUILD=ON")

    def test_the_machines_compiler_builds_the_library_file_by_file(self):
        # A unity build hides a missing #include. Our libraries may be too new for it to link.
        folder = self.configure_example(MACHINES_COMPILER, *self.from_source())
        run(CMAKE, "--build", folder, "--target", "ptspec_reference", "--parallel", "2")

    def test_the_installed_docs_link_only_to_what_is_installed(self):
        pages = list(self.shared.rglob("*.md"))
        self.assertGreater(len(pages), 10)
        for page in pages:
            prose = re.sub("(?s)```.*?```|`.*?`", "", page.read_text(encoding="utf-8"))
            for link in re.findall(r"\]\(([^)#:]+)[)#]", prose):
                self.assertTrue((page.parent / link).exists(), f"{page}: {link}")

    def test_the_guide_shows_the_example_as_it_is(self):
        example = (testing.ROOT / "docs/examples/state_dict.cpp").read_text()
        self.assertIn(f"```cpp\n{example}```", (testing.ROOT / "docs/library.md").read_text())


if __name__ == "__main__":
    unittest.main()
