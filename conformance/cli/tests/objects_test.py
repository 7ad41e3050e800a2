"""`tensors --objects` against the live objects that torch saved."""

import argparse
import collections
import dataclasses
import functools
import hashlib
import io
import json
import struct
import unittest
import warnings

import dill
import numpy as np
import torch
from torch import nn

from conformance.corpus.generator.object_rows import object_rows
from conformance.support.forge import checkpoint
from conformance.support.testing import TestCase, ptspec

Holder = argparse.Namespace
Pair = collections.namedtuple("Pair", "left right")


@dataclasses.dataclass
class Batch:
    ids: torch.Tensor
    labels: torch.Tensor


class Slots:
    __slots__ = ("a", "b", "__dict__")


class Reduced:
    def __init__(self, *args):
        self.args = args

    def __reduce__(self):
        return Reduced, self.args


class TupleState:
    def __getstate__(self):
        return 1, self.value


class Keywords:
    def __getnewargs_ex__(self):
        return (), {"w": torch.ones(2)}


class AttrDict(dict):
    pass


class Tagged(torch.Tensor):
    pass


def t(start):
    return torch.arange(float(start), start + 2)


def made(cls, *args, **attributes):
    value = cls(*args)
    for name, attribute in attributes.items():
        setattr(value, name, attribute)
    return value


def network():
    body = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2))
    model = made(nn.Module, body=body, head=nn.Linear(2, 2), again=body[0])
    model.head.weight = body[0].weight
    return model


def trained(model):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    for parameter in model.parameters():
        optimizer.state[parameter]["momentum_buffer"] = torch.ones_like(parameter)
    return optimizer


class Objects(TestCase):
    def save(self, value, protocol=2, **options):
        path = self.scratch / "saved.pt"
        torch.save(value, path, pickle_protocol=protocol, **options)
        return path

    def listed(self, path):
        return [
            json.loads(line) for line in self.succeed("tensors", "--objects", path).splitlines()
        ]

    def names(self, value, protocol=2, **options):
        """The dotted paths of the rows, once they have proved equal to those of the live value."""
        rows = self.listed(self.save(value, protocol, **options))
        expected = object_rows(value, protocol)
        self.assertCountEqual(
            rows, [{k: v for k, v in row.items() if k != "hex"} for row in expected]
        )
        return [".".join(map(str, row["path"])) for row in rows]


class Modules(Objects):
    def test_rows_have_the_names_of_the_state_dict(self):
        for model in (network(), nn.LSTM(2, 2, 2), nn.TransformerEncoderLayer(4, 2, 4)):
            for options in ({}, {"protocol": 1}, {"protocol": 5}):
                self.assertEqual(self.names(model, **options), list(model.state_dict()))
        self.assertIn("again.weight", self.names(network(), _use_new_zipfile_serialization=False))

    def test_a_traced_module_is_a_module(self):
        traced = torch.fx.symbolic_trace(nn.Sequential(nn.Linear(2, 2)))
        self.assertEqual(self.names(traced), ["0.weight", "0.bias"])

    def test_plain_attributes_and_volatile_buffers_have_rows(self):
        model = made(nn.Module, stride=t(1), anchors=[t(2)])
        model.register_buffer("mask", t(3), persistent=False)
        self.assertEqual(self.names(model), ["mask", "stride", "anchors.0"])

    def test_a_module_under_two_keys_is_listed_under_both(self):
        model = nn.Linear(1, 1, bias=False)
        self.assertEqual(self.names({"a": model, "b": model}), ["a.weight", "b.weight"])
        self.assertEqual(self.names(Holder(a=model, b=model)), ["a.weight", "b.weight"])

    def test_what_points_at_the_model_adds_no_rows(self):
        model = network()
        learner = Holder(opt=trained(model), callbacks=[Holder() for _ in range(60)], model=model)
        for callback in learner.callbacks:
            vars(callback).update(learn=learner, model=model, peers=list(learner.callbacks))
            callback.watched = [model.body, model.head.forward, *model.parameters()]
        model.trainer = learner
        momenta = [f"opt.state.<value {i}>.momentum_buffer" for i in range(5)]
        self.assertEqual(self.names(learner), [f"model.{k}" for k in model.state_dict()] + momenta)

    def test_modules_that_register_each_other_are_listed_once(self):
        layers = [nn.Linear(1, 1, bias=False) for _ in range(6)]
        model = nn.ModuleList(layers)
        for layer in layers:
            layer.parent, layer.peers = model, nn.ModuleList(layers)
        self.assertEqual(self.names(model), [f"{i}.weight" for i in range(6)])


class Places(Objects):
    def test_each_place_has_its_name(self):
        shared = t(0)
        cases = [
            (Batch(shared, shared), ["ids", "labels"]),
            (made(Slots, a=t(1), b=t(2), c=t(3)), ["c", "a", "b"]),
            (Reduced(1, t(1)), ["<arg 1>"]),
            (made(TupleState, value=t(1)), ["<state>.1"]),
            (Holder(pair=Pair(t(1), [t(2)])), ["pair.0", "pair.1.0"]),
            (collections.deque([1, t(1)]), ["1"]),
            ([{t(1)}, frozenset([t(2)])], ["0.<member 0>", "1.<member 0>"]),
            ({"a": 1, 0.5: t(1), t(2): t(3)}, ["<value 1>", "<key 2>", "<value 2>"]),
            ({None: t(1), "<value 0>": t(2)}, ["<value 0>", "<value 0>'"]),
            (made(AttrDict, {"a": shared, "b": t(1)}, a=shared, b=t(2)), ["a", "b", "b'"]),
            (made(collections.OrderedDict, {"a": t(1)}, extra=t(2)), ["a", "extra"]),
            (functools.partial(max, t(1), key=t(2)), ["<state>.1.0", "<state>.2.key"]),
            (Batch(t(1), None).__eq__, ["<arg 0>.ids"]),
            (made(t, 1, scale=made(t, 2, deeper=t(3))), ["", "scale", "scale.deeper"]),
            (made(nn.Parameter, t(1), main_grad=t(2)), ["", "main_grad"]),
            (made(t(1).as_subclass, Tagged, mask=t(2)), ["", "mask"]),
            (made(t(1).to_sparse, dense=t(2)), ["dense"]),
            (np.array([None, {"w": t(1)}, np.ones(2)], dtype=object), ["2", "1.w"]),
        ]
        for value, names in cases:
            for protocol in (2, 4):
                with self.subTest(names=names, protocol=protocol):
                    self.assertEqual(self.names(value, protocol), names)
        self.assertEqual(self.names(Keywords(), 4), ["<kwargs>.w"])

    def test_what_dill_sets_by_popped_calls_has_a_row(self):
        def closure(bias):
            return lambda x: x + bias

        (row,) = self.listed(self.save(closure(t(1)), pickle_module=dill))
        self.assertRegex(row["path"][0], r"<popped \d+>")
        self.assertEqual(row["sha256"], object_rows(t(1))[0]["sha256"])

    def test_the_note_counts_each_tensor_once(self):
        with warnings.catch_warnings(action="ignore"):
            quantised = torch.quantize_per_channel(
                torch.ones(2, 2), t(1).double(), torch.zeros(2).long(), 0, torch.qint8
            )
            path = self.save([t(0), quantised, t(1).to_sparse(), nn.Linear(1, 1), np.ones(1)])
        not_dense = "`ptspec inspect` shows 2 tensors that are not dense\n"
        self.assertEqual(
            ptspec("tensors", path).stderr,
            f"ptspec: {path}: not listed: 5 more; --objects lists 2 tensors inside objects and "
            f"1 numpy array; {not_dense}",
        )
        self.assertEqual(
            ptspec("tensors", "--objects", path).stderr,
            f"ptspec: {path}: not listed: 2 more; {not_dense}",
        )


class Expansion(Objects):
    def test_a_tensor_past_the_limit_does_not_hide_the_others(self):
        value = {"a": t(1), "huge": t(2)[0].expand(2**40), "mask": t(3).expand(1000, 2)}
        result = ptspec("tensors", self.save(value))
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, r"no row for \['huge'\]: .*limit")
        del value["huge"]
        self.assertEqual(result.stdout, self.succeed("tensors", self.save(value)))

    def test_an_attention_mask_is_within_the_limit(self):
        mask = torch.ones(1200, 1200, dtype=torch.bool).tril()
        digest = hashlib.sha256()
        for _ in range(8 * 32):
            digest.update(mask.numpy())
        (row,) = self.listed(self.save(mask.expand(8, 32, -1, -1)))
        self.assertEqual(row["sha256"], digest.hexdigest())

    def test_arrays_that_share_their_data_count_as_expanded(self):
        function, args, state = np.zeros(200_000, np.uint8).__reduce__()

        class Twin:
            def __reduce__(self):
                return function, args, state

        result = ptspec("tensors", "--objects", self.save([Twin() for _ in range(3000)], 4))
        self.assertEqual(result.returncode, 1)
        self.assertIn("expand 200000 stored bytes", result.stderr)


def python2_array(data, count):
    def text(value):
        return b"U" + struct.pack("B", len(value)) + value

    dtype = b"cnumpy\ndtype\n" + text(b"u1") + b"K\0K\1\x87R(K\3" + text(b"|") + b"NNNK\0K\0K\0tb"
    empty = (
        b"cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\0\x85" + text(b"b") + b"\x87R"
    )
    state = b"(K\1K" + bytes([count]) + b"\x85" + dtype + b"\x89" + text(data) + b"t"
    return checkpoint(empty + state + b"b")


class Arrays(Objects):
    def test_every_numeric_dtype_layout_and_protocol(self):
        arrays = []
        for code in "?bBhHiIlLefdgFDG":
            for order in "<>":
                block = (np.arange(24) * 37 % 101).astype(np.dtype(code).newbyteorder(order))
                if code in "FDG":
                    block.imag = np.arange(24)
                block = block.reshape(2, 3, 4)
                readonly = np.frombuffer(block.tobytes(), block.dtype)
                arrays += [block, np.asfortranarray(block), block.transpose(1, 2, 0), readonly]
                arrays += [block[:, :0], block[1, 1, 1, ...]]
                if code not in "gG":  # A copy of a long double has any bytes for its padding.
                    arrays.append(block[::-1, ::2])
        for protocol in (2, 3, 4, 5):
            self.assertEqual(len(self.names(arrays, protocol)), len(arrays))

    def test_subclasses_are_arrays_and_other_dtypes_are_not(self):
        with warnings.catch_warnings(action="ignore"):
            value = {
                "matrix": np.matrix([[1, 2]]),
                "masked": np.ma.array([1.0, 2.0], mask=[0, 1]),
                "scalar": np.float64(1),
                "text": np.array(["a"]),
                "dates": np.array([1], "datetime64[s]"),
                "records": np.zeros(1, "i4,f4"),
            }
        self.assertEqual(self.names(value), ["matrix", "masked"])

    def test_python_2_data_are_bytes_also_when_they_are_utf8(self):
        path = self.scratch / "old.pt"
        for data in (b"ab", b"\xc3\xa9", b"\xff\x00", b""):
            path.write_bytes(python2_array(data, len(data)))
            with warnings.catch_warnings(action="ignore"):
                live = torch.load(
                    io.BytesIO(path.read_bytes()), weights_only=False, encoding="latin1"
                )
            self.assertEqual(live.tobytes(), data)
            self.assertEqual(
                [row["sha256"] for row in self.listed(path)], [object_rows(live)[0]["sha256"]]
            )

    def test_an_array_that_lacks_its_data_is_refused(self):
        path = self.scratch / "short.pt"
        path.write_bytes(python2_array(b"ab", 3))
        result = ptspec("tensors", "--objects", path)
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn("3 uint8 elements needs 3 bytes, and has 2", result.stderr)
        self.assertEqual(ptspec("tensors", path).returncode, 0)


if __name__ == "__main__":
    unittest.main()
