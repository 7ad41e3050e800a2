"""A private checkpoint of 1,000 tensors shrinks to a file that is small, alike and safe to post."""

import itertools
import json
import os
import re
import shlex
import sys
import tempfile
import types
import unittest
import warnings
import zipfile
from pathlib import Path
from unittest import mock

import dill
import numpy as np
import torch

from conformance.runner.tests.harness import PYTHON, RunnerTest, faulty
from conformance.shrink.tests import private_files
from conformance.support import testing

if torch.__version__ < (2, 14):
    testing.skip_file("shrink writes the files of torch 2.14")

from torch.utils.serialization import config

# For each family of the faulty reader: the file, the fault, and a part of what must be left.
FAULTS = [
    ("zip", "prefix-is-archive", "top folder 'x'"),
    ("deflated", "ignores-deflate", "deflated"),
    ("deflated", "end-record-is-last", "archive comment"),
    ("zip", "lacks-binfloat", "{'w': 0."),
    ("zip", "lacks-newobj", "Class1()"),
    ("zip", "lacks-long-binput", "[], [], []"),
    ("zip", "skips-lists", "{'w': [torch.arange(1., 3.)]}"),
    ("zip", "skips-integer-keys", ": torch.arange(1., 3.)}"),
    ("zip", "skips-subclasses", ".as_subclass(Class1)"),
    ("zip", "ignores-strides", "{'w': torch.arange(1., 5.).view(2, 2).t()}"),
    ("zip", "ignores-offset", "{'w': torch.arange(1., 4.)[1:]}"),
    ("zip", "view-cached-by-key", "v0"),
    ("zip", "bfloat16-as-float16", "{'w': torch.arange(1, 3).to(torch.bfloat16)}"),
    ("big-endian", "ignores-byteorder", "big-endian data"),
    ("legacy", "legacy-no-modules", "legacy"),
    ("legacy", "legacy-count-is-data", "{'w': torch.arange(1., 3.)}  # legacy"),
]


class Shrink(RunnerTest):
    @classmethod
    def setUpClass(cls):
        warnings.simplefilter("ignore")
        folder = tempfile.TemporaryDirectory(prefix="ptspec-test-")
        cls.addClassCleanup(folder.cleanup)
        cls.files = {
            kind: Path(folder.name) / f"acme_{kind}.pt"
            for kind in ("zip", "legacy", "deflated", "big-endian")
        }
        value = private_files.checkpoint(tensors=1000, width=32)
        torch.save(value, cls.files["zip"])
        torch.save(value, cls.files["legacy"], _use_new_zipfile_serialization=False)
        torch.save(value, cls.files["deflated"])
        private_files.rezip(cls.files["deflated"], zipfile.ZIP_DEFLATED)
        weights = {key: t for key, t in value["acme_weights"].items() if "encoder" in key}
        torch.save(weights, cls.files["big-endian"])
        private_files.rezip(cls.files["big-endian"], zipfile.ZIP_STORED, big_endian=True)
        with zipfile.ZipFile(cls.files["zip"]) as archive:
            stored = [archive.read(name) for name in archive.namelist() if "/data/" in name]
        words = {data[at : at + 4] for data in stored for at in range(0, len(data) - 3, 4)}
        # Four random bytes with no zero among them are in no header.
        cls.data = {word for word in words if 0 not in word and not word.isascii()}

    def setUp(self):
        super().setUp()
        self.out = self.scratch / "small.pt"

    def shrink(self, kind, *options):
        printed = self.succeed("shrink", self.files[kind], "-o", self.out, *options)
        runs = re.search(r"shrunk in (\d+) runs", printed)
        self.assertLess(int(runs[1]) if options else 0, 100)
        return printed

    def shrink_value(self, value, *options, **save_options):
        self.files = {"value": self.scratch / "acme.pt"}
        torch.save(value, self.files["value"], **save_options)
        return self.shrink("value", *options)

    def expect_nothing_private(self, printed):
        self.assertIn("No name, number or data of your file is left", printed)
        contents = [path.read_bytes() for path in self.scratch.glob("small.*")]
        self.assertEqual(len(contents), 3)
        if zipfile.is_zipfile(self.out):
            with zipfile.ZipFile(self.out) as archive:
                contents += [archive.read(name) for name in archive.namelist()]
        for content in contents:
            for mark in (*map(str.encode, private_files.MARKS), *private_files.NUMBERS):
                self.assertNotIn(mark, content)
            words = [content[at : at + 4] for at in range(len(content))]
            pairs = zip(words, words[4:])
            self.assertFalse(any(self.data.issuperset(pair) for pair in pairs))

    def expect_torch_agrees(self):
        """The program saves the same tensors, and real torch loads the result with its classes."""
        ours = self.succeed("tensors", "--objects", self.out)
        again = self.scratch / "again"
        again.mkdir(exist_ok=True)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(again)
        main = types.ModuleType("__main__")
        real, sys.modules["__main__"] = sys.modules["__main__"], main
        try:
            exec(self.out.with_suffix(".py").read_text(), vars(main))
            torch.load(self.out, weights_only=False)
        finally:
            sys.modules["__main__"] = real
        self.assertEqual(self.succeed("tensors", "--objects", again / self.out.name), ours)

    def test_each_family_of_faults(self):
        for kind, fault, left in FAULTS:
            with self.subTest(fault):
                printed = self.shrink(kind, *faulty(fault))
                self.assertIn(left, printed.splitlines()[2])
                self.assertLess(self.out.stat().st_size, 4096)
                self.expect_nothing_private(printed)
                self.expect_torch_agrees()
                self.assertEqual("in the bytes" in printed, kind in ("deflated", "big-endian"))

    def test_a_fault_that_needs_size_keeps_no_more_than_that(self):
        printed = self.shrink("zip", *faulty("offset-16-bits"))
        self.assertIn("[65536:]", printed)
        self.expect_nothing_private(printed)

    def test_data_that_had_to_stay_is_one_element_and_is_listed(self):
        printed = self.shrink("zip", *faulty("quiets-nans"))
        listed = printed.partition("These had to stay")[2].splitlines()[1:]
        self.assertEqual(listed, ["    the data of a float32 storage, 4 bytes: 0100a07f"])

    def test_it_does_not_slip_to_a_second_bug(self):
        """The result is refused for its float, though a dict of one entry is refused too."""
        value = {"a": torch.ones(2), "b": torch.ones(3), "rate": 0.25, "c": torch.ones(4)}
        torch.save(value, self.scratch / "two.pt")
        options = faulty("lacks-binfloat lacks-setitem")
        self.succeed("shrink", self.scratch / "two.pt", "-o", self.out, *options)
        self.assertIn(0.5, torch.load(self.out).values())

    def test_a_command_runs_on_few_large_files(self):
        log = self.scratch / "sizes"
        script = self.script(f"""
            import os, sys
            print(os.path.getsize(sys.argv[1]), file=open({str(log)!r}, "a"))
            sys.exit(bytes.fromhex("0100a07f") not in open(sys.argv[1], "rb").read())
        """)
        self.shrink("zip", "--while", script)
        sizes = list(map(int, log.read_text().split()))
        self.assertLess(len(sizes), 100)
        self.assertEqual(sum(size > sizes[0] / 4 for size in sizes), 1)
        self.assertLess(self.out.stat().st_size, 2048)

    def test_a_class_that_had_to_stay_is_listed(self):
        source = "import sys; print(b'FalconNet' in open(sys.argv[1], 'rb').read())"
        printed = self.shrink(
            "zip", "--while", f"{PYTHON} -c {shlex.quote(source)}", "--matching=True"
        )
        listed = printed.partition("These had to stay")[2].splitlines()[1:]
        self.assertEqual(listed, ["    the name '__main__.FalconNet'"])

    def test_what_dill_saves_of_a_class_goes_too(self):
        self.files = {"dill": self.scratch / "acme.pt"}
        value = {"acme": private_files.script_model(), "alice": torch.ones(3, 5).t()}
        torch.save(value, self.files["dill"], dill, _use_new_zipfile_serialization=False)
        self.expect_nothing_private(self.shrink("dill"))
        self.expect_torch_agrees()

    def test_a_result_that_is_too_deep_for_one_python_expression(self):
        value = torch.ones(2)
        for level in range(300):
            value = [value] if level < 80 else (value,)
        self.files = {"deep": self.scratch / "deep.pt"}
        torch.save(value, self.files["deep"])
        script = self.script("""
            import pickletools, sys, zipfile
            archive = zipfile.ZipFile(sys.argv[1])
            opcodes = pickletools.genops(archive.read(archive.namelist()[0]))
            sys.exit(sum(opcode.name == "TUPLE1" for opcode, _, _ in opcodes) < 210)
        """)
        self.shrink("deep", "--while", script)
        self.expect_torch_agrees()

    def test_a_name_that_was_added_to_torch_is_private(self):
        modules = "", "._utils", "._tensor", ".nn.parameter", ".return_types", ".jit._pickle"
        for module in ("torch" + name for name in modules):
            added = type("Falcon", (), {"__module__": module})
            with self.subTest(module), mock.patch(f"{module}.Falcon", added, create=True):
                value = {"a": added(), "b": torch.int16, "c": torch.ones(2).max(0)}
                printed = self.shrink_value(value)
                self.expect_nothing_private(printed)
                self.assertIn("torch.int16", printed)
                self.assertIn("torch.return_types.max", printed)

    def test_the_index_of_a_device_and_the_alignment_are_private(self):
        with config.patch({"save.storage_alignment": 313}):
            printed = self.shrink_value({"w": torch.ones(2), "d": torch.device("cuda", 113)})
        self.expect_nothing_private(printed)
        self.assertRegex(printed, r"torch.device\('cuda', 0\).* alignment 256")

    def test_a_number_in_a_numpy_type_that_stays_is_listed(self):
        printed = self.shrink_value({"a": np.zeros(2, "M8[31337s]")})
        self.assertIn("the number 31337", printed.partition("could not be anonymised")[2])

    def test_the_classes_of_the_program_load_the_result(self):
        t = torch.rand(3)
        values = [
            private_files.FalconPair(t, 2),
            private_files.FalconDict(acme=t),
            private_files.FalconList([t]),
            private_files.FalconOrdered(acme=t),
            private_files.FalconMode.ACME,
            private_files.FalconSlots(t),
            np.ones(3).view(private_files.FalconArray),
            np.rec.array([(1, 2.0)]),
            [private_files.FalconTensor, t.as_subclass(private_files.FalconTensor)],
        ]
        for protocol, value in itertools.product((1, 2, 4), values):
            if protocol == 1 and isinstance(value, private_files.FalconSlots):
                continue  # Python cannot save it.
            with self.subTest(type(value).__name__, protocol=protocol):
                printed = self.shrink_value({"w": t, "a": value}, pickle_protocol=protocol)
                self.expect_nothing_private(printed)
                self.expect_torch_agrees()

    def test_the_program_saves_a_module_of_a_legacy_file_as_one(self):
        reader = faulty("legacy-no-modules")
        self.shrink_value(private_files.FalconNet(), *reader, _use_new_zipfile_serialization=False)
        self.expect_torch_agrees()
        again = testing.ptspec("validate", *reader, self.scratch / "again" / self.out.name)
        self.assertIn("bad persistent id", again.stdout)

    def test_an_array_that_dill_saved_stays_one(self):
        noted = np.full((9, 7), private_files.RATE).view(private_files.FalconArray)
        noted.acme = ("alice", private_files.STEPS)
        for array in (np.full(99, private_files.STEPS), noted):
            printed = self.shrink_value({"acme": array}, pickle_module=dill)
            self.assertIn("dill._dill._create_array", printed)
            self.expect_nothing_private(printed)
            self.expect_torch_agrees()

    def test_a_cycle_through_the_arguments_of_an_object(self):
        layer = torch.nn.Linear(3, 5)
        layer.acme = private_files.FalconSet([layer])
        for options in ((), faulty("lacks-newobj")):
            self.expect_nothing_private(self.shrink_value({"acme": layer.acme}, *options))
            self.expect_torch_agrees()

    def test_the_program_defines_the_classes_of_a_dropped_call(self):
        net = type("Falcon", (torch.nn.Module,), {"__module__": "__main__"})
        net.acme = net  # dill sets it by a call, once the class is made.
        with mock.patch("__main__.Falcon", net, create=True):
            self.expect_nothing_private(self.shrink_value(net(), pickle_module=dill))
        self.assertIn("calls whose results it drops", self.out.with_suffix(".py").read_text())
        self.expect_torch_agrees()

    def test_the_twin_has_each_feature(self):
        for kind in ("zip", "legacy", "deflated"):
            with self.subTest(kind):
                printed = self.shrink(kind)
                self.assertNotIn("could not keep", printed)
                features = json.loads(self.out.with_suffix(".json").read_bytes())["features"]
                expected = {"modules", "numpy", "sparse", "strided", "shared-storage", "bfloat16"}
                self.assertLess(expected, set(features))
                self.assertLess(self.out.stat().st_size, 8192)
                self.expect_nothing_private(printed)
                self.expect_torch_agrees()


if __name__ == "__main__":
    unittest.main()
