"""SPEC.md against real torch: its byte examples, and its tables of dtypes and functions."""

import _compat_pickle
import inspect
import io
import pickletools
import re
import sys
import types
import unittest
import zipfile
from unittest import mock

import torch

from conformance.check import spec_text
from conformance.support import testing

EXAMPLES = spec_text.examples()
# SPEC.md shows the container and the tables of this release. Most pickles hold for older ones.
OLDER_TORCH = torch.__version__ < (2, 14)


def saved_by(code):
    file = io.BytesIO()
    main = types.ModuleType("__main__")  # pickle looks the classes of an example up there.
    vars(main).update(torch=torch, nn=torch.nn, save=lambda x, **kw: torch.save(x, file, **kw))
    with mock.patch.dict(sys.modules, __main__=main):
        exec(code, vars(main))
    return file.getvalue()


def holds_here(example):
    if "class " in example.code:
        return not OLDER_TORCH and sys.version_info >= (3, 13)
    return not OLDER_TORCH or (example.shows != "file" and "sparse" not in example.code)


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
                if not holds_here(example):
                    self.skipTest("this torch or Python writes other bytes")
                actual = shown_by(example)
                self.assertTrue(example.pattern().fullmatch(actual), actual[:2000].hex(" "))

    def test_comments_name_the_opcodes_on_their_line(self):
        opcode_names = {opcode.name for opcode in pickletools.opcodes}
        for example in (e for e in EXAMPLES if e.shows == "data.pkl" and holds_here(e)):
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

    def test_the_steps_for_a_writer_give_a_file_that_loads(self):
        def text(string):
            return b"X" + len(string).to_bytes(4, "little") + string

        storage = b"(" + text(b"storage") + b"ctorch\nByteStorage\n" + text(b"0") + text(b"cpu")
        tensor = b"ctorch._utils\n_rebuild_tensor_v2\n(" + storage + b"K\2tQK\0K\2\x85K\1\x85"
        pickle = b"\x80\2}(" + text(b"w") + tensor + b"\x89ccollections\nOrderedDict\n)RtRu."
        records = {"data.pkl": pickle, "byteorder": "little", "data/0": b"\7\5", "version": "3\n"}
        with zipfile.ZipFile(self.scratch / "steps.pt", "w") as archive:
            for name, data in records.items():
                archive.writestr(f"archive/{name}", data)
        self.assertEqual(torch.load(self.scratch / "steps.pt")["w"].tolist(), [7, 5])
        self.succeed("check", self.scratch / "steps.pt")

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
                self.assertEqual(row["Form"] == "v3", dtype in torch.storage._new_dtypes())

    def test_python_2_names_are_those_of_pickle(self):
        def pairs(kind):
            rows = spec_text.table(f"Python 3 {kind}", f"Python 2 {kind}")
            return [[cell.strip("`") for cell in row.values()] for row in rows]

        renamed = {tuple(new.split()): tuple(old.split()) for new, old in pairs("global")}
        for row in spec_text.table("Exceptions", "Name written"):
            for name in spec_text.names(row["Exceptions"]):
                (old,) = spec_text.names(row["Name written"]) or [name]
                renamed["builtins", name] = ("exceptions", old)
        self.assertEqual(renamed, _compat_pickle.REVERSE_NAME_MAPPING)
        self.assertEqual(dict(pairs("module")), _compat_pickle.REVERSE_IMPORT_MAPPING)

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
