"""Files saved through dill and cloudpickle. They hold code, and so are in no corpus."""

import dataclasses
import hashlib
import io
import itertools
import json
import pickle
import textwrap
import unittest

import cloudpickle
import dill
import numpy
import torch

from conformance.support import testing

# Run as a module that cannot be imported, so that its classes and functions are saved whole.
SOURCE = """
    import abc, collections, dataclasses, functools, math
    import torch

    SCALE = 3

    class Base(torch.nn.Module):
        def forward(self, x):
            return 2 * x

    class Net(Base):
        def __init__(self):
            super().__init__()
            self.w = torch.nn.Parameter(torch.tensor([1., 2.]))
            self.act = lambda x: x + SCALE

        def forward(self, x):
            return self.act(super().forward(x) * self.w)

    def closure(offset):
        table = torch.tensor([5., 6.])
        def apply(x, again=True):
            return apply(x, False) if again else x * table + offset
        return apply

    def with_globals(x):
        return helper(x) * SCALE * math.floor(1.5)

    def helper(x):
        return x + SCALE

    def with_empty_cell():
        def apply(x):
            return x if x is not None else never
        return apply
        never = 1

    @dataclasses.dataclass
    class Scaler:
        by: float = 2.0
        seen: list = dataclasses.field(default_factory=list)
        kind: type = type(None)

        def __call__(self, x):
            return x * self.by

    class Step(abc.ABC):
        Pair = collections.namedtuple("Pair", "a b", defaults=[0])

        @abc.abstractmethod
        def __call__(self, x): ...

    class Shift(Step):
        def __init__(self):
            self.pair, self.extras = self.Pair(torch.ones(2)), [{1}, b"", bytearray(b"a"), ...]

        def __call__(self, x):
            return x + self.pair.a

    values = {
        "module": Net(),
        "closure": closure(torch.tensor(0.5)),
        "function with globals": with_globals,
        "empty cell": with_empty_cell(),
        "dataclass": Scaler(),
        "abstract class": Shift(),
        "partial": functools.partial(closure(1), again=False),
    }
"""
X = torch.tensor([1.0, 2.0])


def callables():
    names = {"__name__": "a_script"}
    exec(textwrap.dedent(SOURCE), names)
    values = names.pop("values")
    # These run in the script itself, whose globals dill names instead of saving them.
    return {**values, "lambda in __main__": lambda x: x * X, "field": field_of_main}


def field_of_main(x, default=dataclasses.MISSING):
    return x


def saved(value, module, **options):
    file = io.BytesIO()
    torch.save(value, file, pickle_module=module, **options)
    return file.getvalue()


class Cloudpickle:
    """torch.save wants a module that can also load."""

    __name__ = "cloudpickle"
    Pickler, dump = cloudpickle.CloudPickler, staticmethod(cloudpickle.dump)
    Unpickler, load = pickle.Unpickler, staticmethod(pickle.load)


MODULES = (dill, Cloudpickle())


class PickleModules(testing.TestCase):
    def each(self, check, modules=MODULES, without=(), **options):
        file = self.scratch / "in.pt"
        for module, (name, value) in itertools.product(modules, callables().items()):
            if name not in without:
                with self.subTest(module=module.__name__, value=name, **options):
                    file.write_bytes(saved({"w": X, "f": value}, module, **options))
                    check(file, module, value)

    def comes_back(self, file, *_):
        out, text = self.scratch / "out.pt", self.scratch / "out.json"
        self.succeed("rewrite", file, "-o", out)
        self.assertTrue(out.read_bytes() == file.read_bytes(), testing.ptspec("check", file).stdout)
        text.write_text(self.succeed("dump", "--data", file))
        self.succeed("write", text, "-o", out)
        self.assertTrue(out.read_bytes() == file.read_bytes(), "not through a description")

    def test_files_come_back_byte_for_byte(self):
        self.each(self.comes_back)
        self.each(self.comes_back, pickle_protocol=4)
        self.each(self.comes_back, _use_new_zipfile_serialization=False)

    def test_so_do_those_for_which_dill_searches_the_globals(self):
        self.addCleanup(dill.settings.update, recurse=False)
        dill.settings["recurse"] = True
        # dill's own search does not end on a closure that holds itself.
        self.each(self.comes_back, [dill], without=("closure", "partial"))

    def test_the_code_still_runs_after_a_change_of_protocol(self):
        def runs(file, module, value):
            self.succeed("rewrite", file, "-o", file, "--profile", "protocol=4")
            loaded = torch.load(file, pickle_module=module, weights_only=False)
            self.assertEqual(loaded["f"](X).tolist(), value(X).tolist())

        self.each(runs)

    def test_arrays_get_their_rows(self):
        grid = numpy.arange(6.0).reshape(2, 3)
        arrays = {"c": grid, "f": grid.T, "step": grid.astype("i2")[:, ::2]}
        files = [self.scratch / name for name in ("plain.pt", "in.pt")]
        files[0].write_bytes(saved(arrays, pickle))
        for module, protocol in itertools.product(MODULES, (2, 5)):
            files[1].write_bytes(saved(arrays, module, pickle_protocol=protocol))
            rows = map(json.loads, self.succeed("tensors", "--objects", files[1]).splitlines())
            self.assertEqual(
                {row["path"][0]: row["sha256"] for row in rows},
                {key: hashlib.sha256(each.tobytes()).hexdigest() for key, each in arrays.items()},
            )
            self.assertRegex(testing.ptspec("diff", *files).stdout, "the same (values|bytes)")

    def test_diff_misses_no_popped_call(self):
        file, text, out = (self.scratch / name for name in ("in.pt", "in.json", "out.pt"))
        file.write_bytes(saved(callables()["module"], dill))
        description = self.succeed("dump", "--data", file)
        self.assertIn("with_effects", description)

        def without_a_call(value):
            if "with_effects" in value and len(value["after"]) > 1:
                value["after"].pop()
            return value

        text.write_text(json.dumps(json.loads(description, object_hook=without_a_call)))
        self.succeed("write", text, "-o", out)
        self.assertEqual(testing.ptspec("diff", file, out).returncode, 1)


if __name__ == "__main__":
    unittest.main()
