"""Includes point one way, in the order that docs/contributing.md lists the parts."""

import re
import unittest

from conformance.support.testing import ROOT

ORDER = """
    reference/support reference/object reference/pickle reference/zip reference/torch
    reference/format reference/repair reference/io reference
    conformance/support conformance/features conformance/inspect
    conformance/description conformance/trace conformance/compare
    conformance/check conformance/random conformance/shrink conformance/corpus conformance/oracle
    conformance/runner conformance/golden conformance/cli conformance/web conformance fuzz
"""
LAYERS = ORDER.split()
CORE = LAYERS[: LAYERS.index("reference/repair")]
# What may be included from outside where there is no system call: the standard library, less its
# files, signals and threads, and the libraries that only compute.
PURE_HEADER = r"(?!filesystem|fstream|iostream|cstdio|csignal|thread|random)\w+|fmt/\w+\.h"
PURE_HEADER += r"|zlib\.h|libdeflate\.h|bzlib\.h"
STRANGERS = {
    ("reference/zip", "reference/object"),
    ("reference/zip", "reference/pickle"),
}


def layer(path):
    return next(name for name in LAYERS if f"{path}/".startswith(f"{name}/"))


def sources():
    for top in ("reference", "conformance", "fuzz"):
        for file in [*(ROOT / top).rglob("*.h"), *(ROOT / top).rglob("*.cpp")]:
            if not file.stem.endswith(("_test", "testing")):
                yield file.relative_to(ROOT).as_posix(), file.read_text(encoding="utf-8")


class Layers(unittest.TestCase):
    def test_no_part_includes_a_later_one(self):
        pattern = r'#include "((?:reference|conformance|fuzz)/.*)"'
        includes = [
            (file, found) for file, text in sources() for found in re.findall(pattern, text)
        ]
        self.assertGreater(len(includes), 100)
        backward = [
            (file, header)
            for file, header in includes
            if LAYERS.index(layer(header)) > LAYERS.index(layer(file))
            or (layer(file), layer(header)) in STRANGERS
        ]
        self.assertEqual(backward, [])

    def found(self, pattern, layers):
        texts = [(file, text) for file, text in sources() if layer(file) in layers]
        self.assertEqual({layer(file) for file, _ in texts}, set(layers))
        return [(file, found) for file, text in texts for found in re.findall(pattern, text)]

    def test_neither_the_core_nor_repair_calls_the_system(self):
        headers = self.found(r"#include <(.*)>", [*CORE, "reference/repair"])
        self.assertEqual([pair for pair in headers if not re.fullmatch(PURE_HEADER, pair[1])], [])

    def test_the_core_knows_no_repair_and_names_no_command(self):
        self.assertEqual(self.found(r"\bRepair\w*|ptspec [a-z]+\b|\".*`.*\"", CORE), [])

    def test_the_library_handles_no_signal(self):
        library = LAYERS[: LAYERS.index("reference") + 1]
        self.assertEqual(self.found(r"<c?signal|\bsigaction\b|\bsignal\(", library), [])

    def test_the_core_reads_no_environment_and_starts_no_program(self):
        self.assertEqual(self.found(r"\b(?:getenv|system|exit|abort)\(", CORE), [])

    def test_the_library_needs_no_one_compiler(self):
        library = LAYERS[: LAYERS.index("reference") + 1]
        pattern = r"__builtin_(?!frame_address)[a-z]|__int128|__attribute__|\bjthread"
        self.assertEqual(self.found(pattern, library), [])

    def test_only_the_oracle_sees_python(self):
        seers = {layer(file) for file, text in sources() if "<Python.h>" in text}
        self.assertEqual(seers, {"conformance/oracle"})


if __name__ == "__main__":
    unittest.main()
