"""Typed descriptions against real torch: each must give the bytes of the same Python literal."""

import argparse
import collections
import json
import random
import re
import struct
import unittest

import jsonschema
import torch

from conformance.support import testing

DOC = (testing.ROOT / "docs" / "description.md").read_text(encoding="utf-8")
SCHEMA = json.loads((testing.ROOT / "docs/schemas/description.schema.json").read_text())
PROFILE = ".".join(torch.__version__.split(".")[:2])


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", DOC, re.DOTALL)


def tensor(dtype, values, **more):
    return {"tensor": dtype, "values": values, **more}


class Typed(testing.TestCase):
    def write(self, data):
        (self.scratch / "in.json").write_bytes(data)
        self.succeed("write", self.scratch / "in.json", "-o", self.scratch / "model.pt")
        return (self.scratch / "model.pt").read_bytes()

    def expect(self, description, value):
        """Checks the description, and then the one that dump gives for torch's file."""
        path = self.scratch / "model.pt"
        torch.save(value, str(path))
        wanted = path.read_bytes()
        dumped = json.loads(self.succeed("dump", "--data", path))
        for each in ({**description, "profile": PROFILE}, dumped):
            jsonschema.validate(each, SCHEMA)
            self.assertEqual(self.write(json.dumps(each).encode()), wanted, each)

    def test_the_examples_in_the_docs(self):
        typed, dumped, cycle, transpose = blocks("json")
        self.write(typed.encode())
        self.assertEqual(self.succeed("dump", "--data", self.scratch / "model.pt"), dumped)
        literal = re.fullmatch(r'torch.save\((.*), "model.pt"\)\n', blocks("python")[0])
        self.expect(json.loads(typed), eval(literal[1]))

        items = [(1, 2)] * 2
        items.append(items)
        self.expect(json.loads(cycle), items)
        w = torch.tensor([[1, 2, 3], [4, 5, 6]], dtype=torch.int16)
        self.expect(json.loads(transpose), [w, w.t()])

    def test_values_are_the_elements_whatever_the_strides(self):
        rows = [[1, 2, 3], [4, 5, 6]]
        for stride, offset, length in (([1, 2], 0, 6), ([6, 2], 3, 14)):
            view = torch.zeros(length, dtype=torch.int16).as_strided((2, 3), stride, offset)
            typed = tensor("int16", rows, stride=stride, offset=offset)
            self.expect({"value": typed}, view.copy_(torch.tensor(rows)))

    def test_a_dump_keeps_what_torch_cannot_write(self):
        value = [{"dict": [["a", 1], ["a", 2]]}, {"device": "gpu"}]
        head = {"version": 1, "profile": "2.14,linux", "prefix": "model", "storages": {}}
        self.write(json.dumps({**head, "value": value}).encode())
        dumped = self.succeed("dump", self.scratch / "model.pt")
        self.assertEqual(json.loads(dumped), {**head, "value": value})

    def test_an_unknown_word_of_a_profile_lists_the_known_ones(self):
        (self.scratch / "in.json").write_text('{"profile": "2.14,mac", "value": 1}')
        result = testing.ptspec("write", self.scratch / "in.json", "-o", self.scratch / "out.pt")
        self.assertRegex(result.stderr, "'mac' .* legacy, linux, macos, .* protocol")

    def test_python_literals(self):
        pairs = [
            (["cpu", "storage", tensor("int8", 1)], ["cpu", "storage", torch.tensor(1).char()]),
            (["a.b", "a.b", "", "0", "0"], ["a.b", "a.b", "", "0", "0"]),
            ([{"bytes": "2b"}, "+", {"bytes": "2b"}], [b"+", "+", b"+"]),
            ([1, 1.0, 1e3, -(2**70), None, False], [1, 1.0, 1e3, -(2**70), None, False]),
            ({"float": "nan"}, float("nan")),
            ({"dict": [[1, {"set": [2]}]]}, {1: {2}}),
            ({"ordered_dict": {"b": 1, "a": 2}}, collections.OrderedDict(b=1, a=2)),
            ({"parameter": tensor("torch.float", [1])}, torch.nn.Parameter(torch.ones(1))),
            ([{"device": "cuda:1"}, {"dtype": "half"}], [torch.device("cuda:1"), torch.half]),
            ([{"size": [2]}, {"layout": "torch.strided"}], [torch.Size([2]), torch.strided]),
            (tensor("float32", [[], []]), torch.tensor([[], []])),
            (tensor("long", [1, 2, 3, 4], shape=[2, 2]), torch.tensor([[1, 2], [3, 4]])),
            (tensor("complex64", [[1, 2], [3, -4]]), torch.tensor([1 + 2j, 3 - 4j])),
            (tensor("bool", [True, False, 1]), torch.tensor([True, False, True])),
            (
                {
                    "object": {"global": "argparse.Namespace"},
                    "new": True,
                    "state": {"dict": {"lr": 1}},
                },
                argparse.Namespace(lr=1),
            ),
        ]
        for description, value in pairs:
            with self.subTest(value=value):
                self.expect({"value": description}, value)

    def test_integer_extremes(self):
        for name in ("int8", "uint8", "int16", "int32", "int64"):
            dtype = getattr(torch, name)
            values = [torch.iinfo(dtype).min, torch.iinfo(dtype).max]
            self.expect({"value": tensor(name, values)}, torch.tensor(values, dtype=dtype))

    def test_floats_round_as_in_torch(self):
        draw = random.Random(1)
        values = [0.0, -0.0, 65504, 65519.99, 65520, 2.0**-24, 2.0**-25, 2.0**-133, 1e39, 0.1]
        values += [1 + n * 2.0**-bits for n in (1, 3) for bits in (8, 11)]
        values += [
            struct.unpack("f", struct.pack("I", draw.randrange(0x7F800000)))[0] for _ in range(300)
        ]
        values += [draw.uniform(-1, 1) * 2.0 ** draw.randint(-26, 17) for _ in range(300)]
        words = ["inf", "-inf", "nan"]
        for name in ("float16", "bfloat16", "float32", "float64"):
            live = torch.tensor(values + [float(w) for w in words], dtype=getattr(torch, name))
            self.expect({"value": tensor(name, values + words)}, live)

    def test_text_as_editors_save_it(self):
        text = '{\n  "value": {"dict": {"größe 😀": {"tensor": "float32", "values": [1]}}}\n}\n'
        wanted = self.write(text.encode())
        variants = [text.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")]
        variants += [text.replace("\n", "\r\n").encode(), ("// mine\n" + text).encode()]
        variants.append(text.replace("float32", "torch.float32").encode())
        for data in variants:
            self.assertEqual(self.write(data), wanted, data)

    def test_a_fault_names_the_file_and_leaves_the_output_alone(self):
        source, output = self.scratch / "in.json", self.scratch / "out.pt"
        output.write_text("old")
        two_dtypes = {
            "storages": {"s": {"hex": "00" * 4}},
            "value": [
                {"tensor": name, "shape": [1], "storage": "s"} for name in ("int32", "float32")
            ],
        }
        for data, cause in [
            ('{"value": "é"}'.encode("latin-1"), "line 1, column 13"),
            (json.dumps(two_dtypes).encode(), "storage.one-dtype"),
            (b'{"value": {"dict": [[[1], 2]]}}', "column 22 ($.value.dict[0][0]): a list"),
            (b'{"value": {"set": [{"tuple": [[]]}]}}', "($.value.set[0]): a list"),
            (b'{"value": {"parameter": {"tensor": "int8", "values": 1}}}', "cannot require grad"),
            (b'{"prefix": "runs/best", "value": 1}', "column 12 ($.prefix)"),
            (b'{"profile": "2.15", "value": 1}', "column 13 ($.profile)"),
        ]:
            source.write_bytes(data)
            result = testing.ptspec("write", source, "-o", output)
            self.assertEqual(result.returncode, 1)
            self.assertIn("in.json", result.stderr)
            self.assertIn(cause, result.stderr)
            self.assertEqual(output.read_text(), "old")


if __name__ == "__main__":
    unittest.main()
