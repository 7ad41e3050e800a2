"""Includes point one way, in the order that docs/contributing.md lists the parts."""

import re
import unittest

from conformance.support.testing import ROOT

ORDER = """
    reference/support reference/object reference/pickle reference/zip reference/torch
    reference/format reference/repair reference/io reference
    conformance/support conformance/features
    conformance/description conformance/trace conformance/compare
    conformance/check conformance/random conformance/shrink conformance/corpus conformance/oracle
    conformance/runner conformance/cli conformance fuzz
"""
LAYERS = ORDER.split()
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

    def test_only_the_oracle_sees_python(self):
        seers = {layer(file) for file, text in sources() if "<Python.h>" in text}
        self.assertEqual(seers, {"conformance/oracle"})


if __name__ == "__main__":
    unittest.main()
