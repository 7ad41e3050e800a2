"""The weights-only verdict of `check` against the default torch.load itself."""

import builtins
import io
import json
import os
import pickle
import pickletools
import random
import re
import shutil
import unittest
import warnings
import zipfile
from pathlib import Path

import torch
from torch import _weights_only_unpickler as restricted

from conformance.check import spec_text
from conformance.corpus.generator.archive import Layout, Record, pack
from conformance.support.testing import ROOT, TestCase, ptspec, skip_file

if torch.__version__ < (2, 14):
    skip_file("the checker answers for torch 2.14, and this torch is older")

# Some tensors import modules as they load, and those allow more globals.
SAFE_AT_IMPORT = torch.serialization.get_safe_globals()
ALLOWED = {*restricted._get_allowed_globals(), *restricted._get_user_allowed_globals()}
MUTANTS = int(os.environ.get("PTSPEC_MUTANTS", "1500"))


def torch_refusal(file, **options):
    torch.serialization.clear_safe_globals()
    torch.serialization.add_safe_globals(SAFE_AT_IMPORT)
    torch._utils._sparse_tensors_to_validate.clear()  # A failed load leaves its own behind.
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            torch.load(file, map_location="cpu", **options)
    except Exception as error:
        return f"{type(error).__name__}: {str(error)[-400:]}"
    return None


def records_of(value):
    file = io.BytesIO()
    torch.save(value, file)
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def special_tensors():
    dense = torch.tensor([[0.0, 1, 0, 2], [3, 0, 0, 4]])
    scales, zeros = torch.tensor([0.5, 0.25]), torch.tensor([1, 2])
    return [
        torch.nn.Parameter(dense.t()[1:]),
        torch.tensor([1 + 2j, 3j]).conj(),
        torch.arange(6).to(torch.uint16)[2:],
        torch.empty(2, 3, device="meta"),
        torch.quantize_per_tensor(dense, 0.5, 1, torch.quint8),
        torch.quantize_per_channel(dense, scales, zeros, 0, torch.qint8),
        dense.to_sparse(),
        dense.to_sparse_csr(),
        dense.to_sparse_csc(),
        dense.to_sparse_bsr((1, 2)),
        torch.nested.nested_tensor([torch.ones(2), torch.ones(3)]),
        torch.zeros(0, 2).to_sparse_csr(),
    ]


def mutate(records, rng):
    """Changes one small number: an int or a flag of the pickle, or an index in a storage."""
    name = rng.choice(
        ["archive/data.pkl"] * 4 + [n for n in records if "/data/" in n and records[n]]
    )
    data = bytearray(records[name])
    if name.endswith(".pkl"):
        kinds = ("BININT1", "NEWTRUE", "NEWFALSE")
        op, _, at = rng.choice([x for x in pickletools.genops(bytes(data)) if x[0].name in kinds])
        if op.name == "BININT1":
            data[at + 1] = rng.randrange(6)
        else:
            data[at] ^= 1
    else:
        data[rng.randrange(0, len(data), 8)] = rng.randrange(6)
    return {**records, name: bytes(data)}


def directory_mutants(file):
    """Each bit of the end records, and of the entries of a storage and of an unused record."""
    entries = [file.rindex(name) - 46 for name in (b"archive/data/0", b"archive/notes")]
    places = [at + i for at in entries for i in range(46) if not 16 <= i < 20]
    for at in [*places, *range(file.rindex(b"PK\6\6"), len(file))]:
        for bit in range(8):
            yield file[:at] + bytes([file[at] ^ 1 << bit]) + file[at + 1 :]


def with_an_unused_record(value):
    """As torch lays it out, with zip64 end records and times of 0."""
    records = [Record(name, data) for name, data in records_of(value).items()]
    return pack([*records, Record("archive/notes", b"hello")], Layout())


class AgainstTorch(TestCase):
    def setUp(self):
        super().setUp()
        self.files = []

    def add(self, records, label=""):
        self.files.append(self.scratch / f"{len(self.files)}-{label}.pt")
        with zipfile.ZipFile(self.files[-1], "w") as archive:
            for name, data in records.items():
                archive.writestr(name, data)

    def add_pickle(self, data, label):
        self.add({"archive/data.pkl": data, "archive/version": "3"}, label)

    def assert_agreement(self, files):
        wrong, outcomes = [], set()
        for start in range(0, len(files), 1000):
            batch = files[start : start + 1000]
            lines = ptspec("check", "--json", *batch).stdout.splitlines()
            self.assertEqual(len(lines), len(batch))
            for file, verdict in zip(batch, map(json.loads, lines)):
                refusal = torch_refusal(file)
                outcomes.add(refusal is None)
                # What torch does with these depends on what its memory held.
                if re.search("DOS attribute|on some runs", verdict["why_not_weights_only"] or ""):
                    continue
                if verdict["weights_only"] != (refusal is None):
                    wrong.append(f"{file}: torch {refusal!r}, we {verdict['why_not_weights_only']}")
        self.assertFalse(wrong, "\n" + "\n".join(wrong))
        self.assertEqual(outcomes, {True, False})

    def test_corpus(self):
        self.assert_agreement(sorted((ROOT / "corpus").rglob("*.pt")))

    @unittest.skipUnless(os.environ.get("PTSPEC_SAMPLES"), "PTSPEC_SAMPLES names no folder")
    def test_samples(self):
        files = Path(os.environ["PTSPEC_SAMPLES"]).rglob("*")
        self.assert_agreement([f for f in files if f.is_file() and f.suffix != ".json"])

    def add_bytes(self, data):
        self.files.append(self.scratch / f"{len(self.files)}.pt")
        self.files[-1].write_bytes(data)

    def test_each_bit_of_the_directory(self):
        for data in directory_mutants(with_an_unused_record(torch.arange(4.0))):
            self.add_bytes(data)
        self.assert_agreement(self.files)

    def test_bytes_after_the_archive(self):
        for elements in (1, 1000, 3000, 20_000):
            file = with_an_unused_record(torch.ones(elements))
            for length in (1, 4073, 4074, 4075, 5000, 8167, 8168, 12_000, 65_535, 69_562, 69_563):
                self.add_bytes(file + bytes(length))
            for length in (17, 18):
                self.add_bytes(file + b"PK\5\6" + bytes(length))
        self.assert_agreement(self.files)

    def test_names(self):
        records = records_of(torch.ones(2))
        for length in (509, 510, 511, 600):
            self.add({name.replace("archive", "p" * length): records[name] for name in records})
        for extra in (
            "archive/" + "n" * 600,
            "archive/n" + "\xe9" * 300,
            "archive/" + "\xe9" * 300,
            "Archive/n",
            "archive/constants.pkl",
        ):
            self.add({**records, extra: b""})
        self.add({**records, "archive/XX": b""})
        self.add_bytes(self.files[-1].read_bytes().replace(b"/XX", b"/\xff\xff"))
        self.add(records)
        self.files.append(shutil.copy(self.files[-1], self.scratch / "model.safetensors"))
        self.assert_agreement(self.files)

    def test_a_storage_that_is_marked_as_a_directory_is_never_read(self):
        # Memory of this size comes fresh from the system, and so cannot hold the values by chance.
        file = bytearray(with_an_unused_record(torch.ones(9 << 20)))
        file[file.rindex(b"archive/data/0") - 46 + 38] = 0x10
        self.add_bytes(file)
        self.assertNotEqual(torch.load(self.files[0]).sum(), 9 << 20)
        self.assertIn(
            "valid, but torch.load returns wrong values", self.succeed("check", self.files[0])
        )

    def test_what_is_said_to_fail_with_any_option_does(self):
        files = sorted((ROOT / "corpus").rglob("*.pt"))
        said = re.findall(
            "(.*): valid, but torch.load cannot load it", ptspec("check", *files).stdout
        )
        self.assertGreater(len(said), 5)
        certain = [file for file in said if "nested" not in file]
        self.assertEqual([f for f in certain if not torch_refusal(f, weights_only=False)], [])

    def test_globals(self):
        names = {name.rpartition(".")[2] for name in ALLOWED}
        candidates = {tuple(name.rsplit(".", 1)) for name in ALLOWED}
        candidates |= {(m, n) for m in ("__builtin__", "exceptions") for n in dir(builtins)}
        for module in ("torch", "torch.cuda", "torch.sparse", "torch.cuda.sparse"):
            candidates |= {(module, n) for n in names if n.endswith(("Storage", "Tensor"))}
        candidates |= {("torch", "float"), ("torch", "strided"), ("exceptions", "StandardError")}
        for module, name in sorted(candidates):
            self.add_pickle(f"c{module}\n{name}\n.".encode(), f"{module}.{name}")
        self.assert_agreement(self.files)

    def test_the_specification_lists_allowed_globals(self):
        for row in spec_text.table("Module", "Names"):
            names = spec_text.names(row["Names"].split(" but ")[0])
            listed = {f"{spec_text.names(row['Module'])[0]}.{name}" for name in names}
            self.assertLessEqual(listed, ALLOWED)

    def test_the_specification_marks_the_safe_opcodes(self):
        for row in spec_text.table("Opcode", "Byte"):
            try:
                restricted.load(io.BytesIO(bytes.fromhex(row["Byte"].strip("`"))))
                refusal = ""
            except Exception as error:
                refusal = str(error)
            self.assertEqual(row["Safe"] == "no", "Unsupported operand" in refusal, row["Opcode"])

    def test_plain_values_at_each_protocol(self):
        values = [b"", b"a", bytearray(b"ab"), {1}, frozenset(), 1j, 2**3000, ValueError("x"), True]
        values += [torch.Size([2]), torch.device("cuda", 1), torch.sparse_coo, torch.int4, range(2)]
        for index, value in enumerate(values):
            for protocol in range(6):
                self.add_pickle(pickle.dumps(value, protocol), f"value-{index}-protocol-{protocol}")
        self.assert_agreement(self.files)

    def test_the_end_of_a_long_text_counts(self):
        for size in (2**18 - 1, 2**18, 2**19 + 1):
            for end in (b"e", "é".encode(), "€".encode(), b"\xed\xa0\x80", b"\xc3", b"\xa9"):
                text = b"X" + (size + len(end)).to_bytes(4, "little") + b"a" * size + end
                self.add_pickle(b"\x80\x02" + text + b".", "text")
                encode = b"c_codecs\nencode\n" + text + b"X\x06\0\0\0latin1\x86R"
                self.add_pickle(b"\x80\x02" + encode + b".", "bytes")
        self.assert_agreement(self.files)

    def test_files_of_torchs_that_look_plain(self):
        cycle = ([],)
        cycle[0].append(cycle)
        values = [cycle, {(1, 2): 3}, {torch.float32: 1}, torch.nn.Linear(1, 1).state_dict(), len]
        for index, value in enumerate(values):
            self.files.append(self.scratch / f"{index}.pt")
            torch.save(value, self.files[-1])
        self.assert_agreement(self.files)

    def test_tensors_with_one_number_changed(self):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            originals = [records_of(tensor) for tensor in special_tensors()]
        rng = random.Random(1)
        for index in range(MUTANTS):
            kind = index % len(originals)
            self.add(mutate(originals[kind], rng), f"tensor-{kind}")
        self.assert_agreement(self.files)


if __name__ == "__main__":
    unittest.main()
