"""The valid cases hold every opcode, dtype and rebuild function that real torch can write.

Each list is taken from the running torch and Python, so moving to a release that adds to one fails.
"""

import inspect
import io
import pickle
import pickletools
import re
import unittest
import warnings
from pathlib import Path

import torch

from conformance.check import spec_text
from conformance.corpus.testing import CASES, MANIFEST, VALID, globals_of, opcodes_of
from conformance.support.testing import skip_file

if not torch.__version__.startswith(MANIFEST["torch"]):
    skip_file("it needs the corpus's torch")

# torch.save never passes a buffer_callback, which these need.
OUT_OF_BAND = {"NEXT_BUFFER", "READONLY_BUFFER"}
# torch writes these but torch.load cannot read them back, so their cases cannot be valid.
UNLOADABLE = {"PERSID", "EXT1", "EXT2", "EXT4"}
GLOBALS = set().union(*map(globals_of, VALID))


def writable_opcodes():
    """Those that Python's pickler names. Its framer and its table of tuples have four more."""
    words = set(re.findall(r"\w+", inspect.getsource(pickle._Pickler)))
    words |= {"FRAME", "TUPLE1", "TUPLE2", "TUPLE3"}
    return {opcode.name for opcode in pickletools.opcodes if opcode.name in words} - OUT_OF_BAND


def can_save(dtype):
    try:
        if re.match(r"torch\.qu?int", str(dtype)):
            tensor = torch.quantize_per_tensor(torch.ones(4), 1.0, 0, dtype)
        else:
            tensor = torch.empty(4, dtype=dtype)
        torch.save(tensor, io.BytesIO())
    except KeyError:
        return False
    return True


def writable_functions():
    """The rebuild functions that the reductions of tensors and Parameters name."""
    root, found = Path(torch.__file__).parent, set()
    for name in ("_tensor.py", "nn/parameter.py", "nested/_internal/nested_tensor.py"):
        source = (root / name).read_text()
        for body in re.findall(r"def _+reduce_ex\w*\(.*?(?=\n    \w|\n    @|\Z)", source, re.S):
            found |= set(re.findall(r"\b_rebuild_\w+", re.sub(r"#.*", "", body)))
    return found


class Writable(unittest.TestCase):
    def test_opcodes(self):
        writable = writable_opcodes()
        table = spec_text.table("Opcode", "Byte")
        self.assertLessEqual(
            {r["Opcode"].strip("`") for r in table if r["Use"] != "other"}, writable
        )
        self.assertEqual(writable - set().union(*map(opcodes_of, VALID)), UNLOADABLE)
        either = [case for case in CASES if case["id"].startswith("either/protocol/")]
        self.assertLessEqual(UNLOADABLE, set().union(*map(opcodes_of, either)))

    def test_dtypes(self):
        warnings.simplefilter("ignore")
        dtypes = {value for value in vars(torch).values() if isinstance(value, torch.dtype)}
        dtypes = set(filter(can_save, dtypes))
        self.assertGreater(len(dtypes), 15)
        by_class = torch.storage._dtype_to_storage_type_map()
        names = {f"torch {by_class.get(dtype, str(dtype)[6:])}" for dtype in dtypes}
        self.assertEqual(names - GLOBALS, set())

    def test_rebuild_functions(self):
        writable = writable_functions()
        self.assertLessEqual({"_rebuild_tensor_v2", "_rebuild_parameter"}, writable)
        self.assertEqual(writable - {name.split()[1] for name in GLOBALS}, set())


if __name__ == "__main__":
    unittest.main()
