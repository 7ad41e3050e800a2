"""SPEC.md against real torch: its byte examples, and its tables of dtypes and functions."""

import inspect
import io
import pickletools
import re
import unittest
import zipfile

import torch

from conformance.check import spec_text
from conformance.support import testing

EXAMPLES = spec_text.examples()
# SPEC.md shows the container and the tables of this release. Its pickles hold for older ones too.
OLDER_TORCH = torch.__version__ < (2, 14)


def saved_by(code):
    file = io.BytesIO()
    scope = {"torch": torch, "nn": torch.nn, "save": lambda x, **kw: torch.save(x, file, **kw)}
    exec(code, scope)
    return file.getvalue()


def shown_by(example):
    file = saved_by(example.code)
    if example.shows == "file":
        return file
    return zipfile.ZipFile(io.BytesIO(file)).read("archive/data.pkl")


class ByteExamples(testing.TestCase):
    def test_every_block_with_python_is_an_example(self):
        self.assertEqual(len(EXAMPLES), spec_text.SPEC.count("\n>>> save("))
        self.assertGreater(len(EXAMPLES), 10)

    def test_torch_writes_the_bytes(self):
        for example in EXAMPLES:
            with self.subTest(example.code):
                if OLDER_TORCH and example.shows == "file":
                    self.skipTest("this torch writes other records")
                actual = shown_by(example)
                self.assertTrue(example.pattern().fullmatch(actual), actual[:2000].hex(" "))

    def test_comments_name_the_opcodes_on_their_line(self):
        opcode_names = {opcode.name for opcode in pickletools.opcodes}
        for example in (e for e in EXAMPLES if e.shows == "data.pkl"):
            pickle = shown_by(example)
            starts = {position: op.name for op, _, position in pickletools.genops(pickle)}
            position = 0
            for line in (x for x in example.lines if x.parts and None not in x.parts):
                with self.subTest(example.code, line=line.comment):
                    data = b"".join(line.parts)
                    start = pickle.index(data, position)
                    position = start + len(data)
                    named = [w for w in re.findall(r"\w+", line.comment) if w in opcode_names]
                    self.assertEqual(
                        named, [starts[at] for at in range(start, position) if at in starts]
                    )

    def test_the_reference_writes_the_same_files(self):
        for example in EXAMPLES:
            with self.subTest(example.code):
                original, copy = self.scratch / "original.pt", self.scratch / "copy.pt"
                original.write_bytes(saved_by(example.code))
                self.succeed("rewrite", original, "-o", copy)
                self.assertEqual(copy.read_bytes(), original.read_bytes())


@unittest.skipIf(OLDER_TORCH, "this torch lacks some of the dtypes and functions")
class Tables(unittest.TestCase):
    def test_dtypes_are_those_of_torch(self):
        rows = {
            getattr(torch, name): row
            for row in spec_text.table("Dtype", "Bytes")
            for name in spec_text.names(row["Dtype"])
        }
        self.assertEqual(set(rows), {x for x in vars(torch).values() if isinstance(x, torch.dtype)})
        classes = torch.storage._dtype_to_storage_type_map()
        for dtype, row in rows.items():
            with self.subTest(dtype):
                self.assertEqual(int(row["Bytes"]), dtype.itemsize)
                self.assertEqual(row["Storage class"].strip("`"), classes.get(dtype, ""))
                self.assertEqual(row["Route"] == "v3", dtype in torch.storage._new_dtypes())

    def test_functions_take_the_arguments_listed(self):
        for row in spec_text.table("Function", "Arguments"):
            name = row["Function"].strip("`")
            if name == "_rebuild_sparse_csr_tensor":  # Gone since 2.0.
                continue
            with self.subTest(name):
                function = getattr(torch._tensor if "from_type" in name else torch._utils, name)
                parameters = inspect.signature(function).parameters.values()
                self.assertEqual(
                    [argument.startswith("[") for argument in row["Arguments"].split(", ")],
                    [parameter.default is not parameter.empty for parameter in parameters],
                )


if __name__ == "__main__":
    unittest.main()
