"""What the tests of the packages share. ctest has `pack` make the packages before they start."""

from __future__ import annotations

import json
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from conformance.support import testing

BUILD = testing.BIN.parent
CACHE = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
VERSION = CACHE["CMAKE_PROJECT_VERSION"]
ARCHIVE = BUILD / f"packages/ptspec-{VERSION}-linux-{platform.machine()}.tar.gz"
CORPUS_ARCHIVE = BUILD / f"packages/ptspec-corpus-{VERSION}.tar.gz"
WHEEL = BUILD / f"packages/ptspec-{VERSION}-py3-none-manylinux_2_28_{platform.machine()}.whl"
PORTABLE = CACHE["PTSPEC_PORTABLE"] == "ON"
NOT_PORTABLE = "this build is without the compiler of env/build.yml"

# An adapter that gets one dtype wrong, and needs no Python.
FAULTY_READER = '#!/bin/sh\nptspec tensors "$1" | sed \'s/"int64"/"uint64"/\'\n'


def run(*command: object, **options: Any) -> str:
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    return result.stdout


def unpack(archive: Path, folder: Path) -> Path:
    folder.mkdir(parents=True)
    run("tar", "-xzf", archive, "-C", folder, "--strip-components=1")
    return folder


class InstalledTool(testing.TestCase):
    """Checks of the tool under `prefix`, which run in the scratch folder."""

    prefix: Path

    def check_that_it_validates_against_its_own_corpus(self) -> None:
        link = self.scratch / "ptspec"
        link.symlink_to(self.prefix / "bin/ptspec")
        # The checkout is still there, so only a change shows which corpus is read.
        manifest = self.prefix / "share/ptspec/corpus/manifest.json"
        original = manifest.read_bytes()
        manifest.write_text("{")
        broken = subprocess.run([link, "validate"], capture_output=True, text=True, env={})
        manifest.write_bytes(original)
        self.assertIn(str(manifest), broken.stderr)

        run(link, "corpus", "verify", cwd=self.scratch, env={})
        run(link, "validate", "--json", "report.json", cwd=self.scratch, env={})
        cases = json.loads((self.scratch / "report.json").read_text())["cases"]
        self.assertGreater(len(cases), 1600)
        self.assertEqual({case["verdict"] for case in cases}, {"pass"})

    def check_that_it_shrinks(self) -> None:
        tool, model = self.prefix / "bin/ptspec", self.scratch / "model.pt"
        shutil.copy(self.prefix / "share/ptspec/corpus/valid/checkpoint/batch-norm.pt", model)
        (self.scratch / "adapter").write_text(FAULTY_READER)
        (self.scratch / "adapter").chmod(0o755)
        where = {"cwd": self.scratch, "env": {"PATH": f"{tool.parent}:{os.defpath}"}}
        run(tool, "shrink", model, "-o", "bug.pt", "--reader", "./adapter", **where)
        rows = [json.loads(row) for row in run(tool, "tensors", "bug.pt", **where).splitlines()]
        self.assertEqual([row["dtype"] for row in rows], ["int64"])
        self.assertLess((self.scratch / "bug.pt").stat().st_size, model.stat().st_size)

    def check_that_it_loads_only_the_machines_c_library(self) -> None:
        listing = run(self.prefix / "bin/ptspec", env={"LD_TRACE_LOADED_OBJECTS": "1"})
        paths = dict(re.findall(r"(\S+) => (.*?)(?: \(0x.*)?$", listing, re.MULTILINE))
        self.assertIn("libc.so.6", paths)
        outside = {name for name, path in paths.items() if not path.startswith(str(self.prefix))}
        self.assertLessEqual(
            {name.split(".")[0] for name in outside},
            {"libc", "libm", "libdl", "librt", "libpthread"},
        )

    def check_the_licences(self) -> None:
        folder = self.prefix / "share/ptspec/licenses"
        text = "".join(file.read_text() for file in folder.rglob("*") if file.is_file())
        for words in (
            "Julian R Seward",  # bzip2
            "University of Cincinnati",  # CLI11
            "Victor Zverovich",  # fmt
            "Eric Biggers",  # libdeflate
            "Niels Lohmann",
            "Apache License",  # OpenSSL
            "Jean-loup Gailly",  # zlib
            "GCC RUNTIME LIBRARY EXCEPTION",
            "Version 3, 29 June 2007",
        ):
            self.assertTrue(words in text, words)
