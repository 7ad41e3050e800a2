"""What `check` advises for a file that the default torch.load refuses, followed in real torch."""

import argparse
import ast
import collections
import dataclasses
import datetime
import decimal
import enum
import fractions
import functools
import json
import operator
import os
import pathlib
import pkgutil
import random
import re
import subprocess
import sys
import types
import unittest
import uuid
import warnings

import cloudpickle
import dill
import numpy as np
import torch
from torch import nn

from conformance.support import forge
from conformance.support.testing import ROOT, TestCase, ptspec, skip_file

if torch.__version__ < (2, 14):
    skip_file("the checker answers for torch 2.14, and this torch is older")

SAFE_AT_IMPORT = torch.serialization.get_safe_globals()
Point = collections.namedtuple("Point", "x y")
Colour = enum.Enum("Colour", "RED GREEN")


@dataclasses.dataclass
class Config:
    rate: float = 0.1

    class Inner:
        def __init__(self):
            self.depth = 2


class Slotted:
    __slots__ = ("w",)

    def __init__(self):
        self.w = torch.ones(2)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body, self.act = nn.Sequential(nn.Conv2d(1, 1, 1), nn.BatchNorm2d(1)), torch.tanh


class Image(torch.Tensor):
    pass


class Items(list):
    pass


class Table(dict):
    pass


class Keyworded:
    def __getnewargs_ex__(self):
        return (), {"a": 1}

    def __new__(cls, a):
        return super().__new__(cls)


def with_attribute(tensor):
    tensor.note = np.float32(1)
    return tensor


def cycle():
    loop = ([],)
    loop[0].append(loop)
    return loop


def inert_values():
    return {
        "namespace": argparse.Namespace(lr=0.1, out=pathlib.Path("runs")),
        "version": torch.__version__,
        "arrays": [
            np.zeros(2, code) for code in [*"?bhilqBHILQefdgFDGO", "S2", "U2", "M8[s]", "m8"]
        ],
        "big-endian": np.ones(2, ">f4"),
        "structured": np.zeros(2, [("a", "i2"), ("b", "f8", 2)]),
        "empty-array": np.zeros(0),
        "scalars": [np.float64(1), np.int32(2), np.bool_(True), np.str_("a")],
        "dtype": np.dtype("f2"),
        "numpy-state": np.random.get_state(),
        "builtins": [b"", frozenset([1]), range(3), slice(2), int, str, object()],
        "empty-containers": [collections.defaultdict(list), collections.deque()],
        "times": [datetime.datetime(2020, 1, 2, tzinfo=datetime.timezone.utc), datetime.time(1)],
        "numbers": [decimal.Decimal("1.5"), fractions.Fraction(1, 3), uuid.UUID(int=5)],
        "simple-namespace": types.SimpleNamespace(w=torch.ones(1)),
        "sequential": nn.Sequential(nn.Linear(2, 2), nn.ReLU(), nn.LayerNorm(2)),
        "lstm": nn.LSTM(2, 2),
        "attention": nn.ModuleDict({"a": nn.MultiheadAttention(2, 1), "b": nn.MSELoss()}),
        "attribute": with_attribute(torch.ones(2)),
    }


def unverified_values():
    return {
        "module": Net(),
        "transformer": nn.TransformerEncoderLayer(2, 1, 2),
        "dataclass": Config(),
        "nested-class": Config.Inner(),
        "slots": Slotted(),
        "named-tuple": Point(torch.ones(1), 2),
        "enum": Colour.RED,
        "subclass": torch.ones(2).as_subclass(Image),
        "list-subclass": Items([1, torch.ones(1)]),
        "empty-dict-subclass": Table(),
        "partial": functools.partial(max, 1),
        "regex": re.compile("a+"),
        "random": random.Random(1),
        "random-state": np.random.RandomState(1),
        "generator": np.random.default_rng(1),
        "masked": np.ma.array([1, 2], mask=[0, 1]),
        "record-array": np.rec.array([(1, 2.0)]),
        "record": np.rec.array([(1, 2.0)])[0],
        "string-array": np.array(["a"], dtype="T"),
        "return-type": torch.ones(2).max(0),
        "dataset": torch.utils.data.TensorDataset(torch.ones(2)),
        "user-dict": collections.UserDict(a=1),
        "torch-generator": torch.Generator(),
    }


def incurable_values():
    """Each with what the text must give as the reason."""
    return {
        "defaultdict": (collections.defaultdict(list, a=[1]), "fills a 'collections.defaultdict'"),
        "dict-subclass": (Table(a=1), "plain dict"),
        "deque": (collections.deque([1]), "plain list"),
        "os": (os.getcwd, "blocks the module"),
        "cycle": (cycle(), "POP"),
        "huge-int": (2**3000, "LONG4"),
        "keywords": (Keyworded(1), "only a global may be called"),
    }


def quantised_layers() -> list[nn.Module]:
    quantized, fused = torch.ao.nn.quantized, torch.ao.nn.intrinsic.quantized
    layers = [
        quantized.Linear(8, 8),
        quantized.dynamic.Linear(8, 8),
        quantized.Conv2d(4, 4, 2),
        quantized.dynamic.Conv1d(4, 4, 2),
        fused.ConvReLU2d(4, 4, 2),
    ]
    for layer in layers:
        weight = torch.randn(layer.weight().shape)
        layer.set_weight_bias(torch.quantize_per_tensor(weight, 0.1, 0, torch.qint8), None)
    return layers


# This runs in a new process, since memory that the test freed may hold the very bytes that torch
# fails to read. Each argument is a legacy file, and has a ZIP file beside it.
LOAD_LEGACY_FIRST = """
import sys, torch
def weights(file):
    try:
        value = torch.load(file, weights_only=False)["value"]
    except Exception:
        return None
    return (value.weight().int_repr() if hasattr(value, "weight") else value.get_state()).tolist()
for file, first in [(file, weights(file)) for file in sys.argv[1:]]:
    true = weights(file + ".zip")
    assert true is not None
    print("fails" if first is None else "right" if first == true else "wrong")
"""


def loads_with(names, file):
    torch.serialization.clear_safe_globals()
    torch.serialization.add_safe_globals(SAFE_AT_IMPORT)
    torch.serialization.add_safe_globals([(pkgutil.resolve_name(name), name) for name in names])
    return loads(file)


def loads(file, **options):
    try:
        torch.load(file, map_location="cpu", **options)
    except Exception:
        return False
    return True


class Advice(TestCase):
    def setUp(self):
        super().setUp()
        warnings.simplefilter("ignore")

    def saved(self, value, **options):
        file = self.scratch / "model.pt"
        torch.save({"w": torch.ones(2), "value": value}, file, **options)
        return file

    def judge(self, file):
        return json.loads(self.succeed("check", "--json", file))

    def paste_and_unverified(self, file):
        text = self.succeed("check", file)
        self.assertIn("lets the file call it", text)
        (line,) = re.findall(r"^ +(import .*)", text, re.M)
        return line, [ast.literal_eval(name) for name in re.findall(r"^ +('.*'),$", text, re.M)]

    def follow(self, file):
        """Does as the text says, and gives the names that it left unverified."""
        verdict = self.judge(file)
        self.assertEqual((verdict["weights_only"], verdict["loads_if_allowed"]), (False, True))
        line, unverified = self.paste_and_unverified(file)
        self.assertFalse(loads_with([], file))
        if unverified == verdict["allow"]:
            self.assertRaises(NameError, exec, line, {})
            exec(line, {"trusted": unverified})
            self.assertTrue(loads(file))
        else:
            exec(line, {})
            self.assertEqual(loads(file), not unverified)
        self.assertTrue(loads_with(verdict["allow"], file))
        for name in verdict["allow"]:
            self.assertEqual(repr(name) in line, name not in unverified)
            self.assertFalse(
                loads_with(set(verdict["allow"]) - {name}, file), f"{name} is needless"
            )
        return unverified

    def test_the_line_alone_loads_inert_values(self):
        for name, value in inert_values().items():
            with self.subTest(name):
                self.assertEqual(self.follow(self.saved(value)), [])

    def test_other_objects_need_the_unverified_names_too(self):
        for name, value in unverified_values().items():
            with self.subTest(name):
                self.assertTrue(self.follow(self.saved(value)))

    def test_types_that_dill_gives_by_name(self) -> None:
        values = [
            nn.Conv2d(1, 1, 1),
            [{1}, bytearray(b"a"), 1j, OSError("a"), KeyError(1)],
            [frozenset([1]), range(3), slice(2), object()],
            [operator.itemgetter(1), operator.attrgetter("a"), types.MappingProxyType({"a": 1})],
            [int, type(None), type({}.keys())],
        ]
        for value in values:
            with self.subTest(value):
                self.follow(self.saved(value, pickle_module=dill))

    def test_a_type_that_cloudpickle_gives_by_name(self) -> None:
        self.follow(self.saved(types.SimpleNamespace(a=1), pickle_module=cloudpickle))

    def test_objects_that_read_a_legacy_storage_before_it_is_filled(self) -> None:
        files, predicted = [], []
        for number, value in enumerate([torch.Generator(), *quantised_layers()]):
            file = self.scratch / f"{number}.pt"
            said = ptspec("rewrite", self.saved(value), "--profile", "legacy", "-o", file).stderr
            self.assertRegex(said, "warning: torch.load .* before it has read")
            torch.save({"value": value}, file, _use_new_zipfile_serialization=False)
            verdict = self.judge(file)
            self.assertFalse(verdict["loads_if_allowed"])
            (finding,) = (f for f in verdict["findings"] if f["rule"].startswith("torch-load."))
            (command,) = re.findall("`ptspec (rewrite.*?)`", finding["mend"])
            self.succeed(*command.split(), file, "-o", f"{file}.zip")
            self.assertNotIn("torch-load.", self.succeed("check", f"{file}.zip"))
            files.append(file)
            predicted.append("fails" if finding["rule"] == "torch-load.fails" else "wrong")
        command = [sys.executable, "-c", LOAD_LEGACY_FIRST, *files]
        self.assertEqual(subprocess.check_output(command, text=True).split(), predicted)

    def test_a_file_from_numpy_1(self):
        self.assertEqual(self.follow(ROOT / "corpus/valid/era/torch-1.13-numpy-1.pt"), [])

    def test_where_allowing_cannot_help(self):
        for name, (value, reason) in incurable_values().items():
            with self.subTest(name):
                file = self.saved(value)
                verdict, text = self.judge(file), self.succeed("check", file)
                self.assertFalse(verdict["loads_if_allowed"])
                self.assertFalse(loads_with(verdict["allow"], file))
                self.assertIn(reason, text)
                self.assertNotIn("add_safe_globals", text)
                self.assertIn("weights_only=False", text)
                self.assertTrue(loads(file, weights_only=False))

    def test_where_converting_helps(self):
        for options in (
            {"_use_new_zipfile_serialization": False},
            *({"pickle_protocol": n} for n in (4, 5)),
        ):
            with self.subTest(options):
                file = self.saved(nn.Sequential(nn.Linear(1, 1)), **options)
                verdict = self.judge(file)
                self.assertFalse(verdict["loads_if_allowed"] or loads_with(verdict["allow"], file))
                self.assertIn("torch.nn.modules.linear.Linear", verdict["allow"])
                (command,) = re.findall("`ptspec (rewrite.*?)`", self.succeed("check", file))
                self.succeed(*command.split(), file, "-o", file)
                self.assertEqual(self.follow(file), [])

    def test_every_inert_name_is_what_it_claims(self):
        source = (ROOT / "conformance/check/weights_only/inert_globals.h").read_text()
        rows = re.findall(r'\{"(.*?)",(.*?)\}', source, re.S)
        names = [f"{m}.{name}" for m, text in rows for name in text.replace('"', "").split()]
        found = {name: pkgutil.resolve_name(name) for name in names}
        modules = {kind for name, kind in found.items() if name.startswith("torch.nn.")}
        self.assertTrue(all(issubclass(kind, nn.Module) for kind in modules))
        public = (getattr(nn.modules, name) for name in nn.modules.__all__)
        self.assertEqual({kind for kind in public if hasattr(kind, "forward")} - modules, set())

    def test_a_name_is_listed_as_a_fact_and_stays_text(self):
        names = ["os.system", "torch.nn.modules.module.torch.load", "a'])\\.\x1b\u202e\U0001f600"]
        body = b"".join(b"c%s\n%s\n" % tuple(name.encode().rsplit(b".", 1)) for name in names)
        file = self.scratch / "model.pt"
        file.write_bytes(forge.checkpoint(b"(" + body + b"t"))
        self.assertEqual(self.judge(file)["allow"], names)
        self.assertNotIn("add_safe_globals", ptspec("check", file).stdout)

        file.write_bytes(forge.checkpoint(b"(" + body.partition(b"system\n")[2] + b"t"))
        line, unverified = self.paste_and_unverified(file)
        self.assertEqual((line.endswith(" in trusted])"), unverified), (True, names[1:]))


if __name__ == "__main__":
    unittest.main()
