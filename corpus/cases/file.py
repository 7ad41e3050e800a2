"""Files that are cut short, or are something else."""

from __future__ import annotations

import io
import json
import struct
import tarfile

from conformance.corpus.generator.assembly import assemble
from conformance.corpus.generator.case import Edit, Topic
from conformance.corpus.generator.edits import add_record
from corpus.cases.common import TWO

topic = Topic("file", rules="file.kind")
invalid = topic.invalid
CUT = "file.complete"
SIX = "{'w': torch.arange(1., 7.)}"
SIX_FLOATS = struct.pack("<6f", 1, 2, 3, 4, 5, 6)


def instead(what: str, data: bytes) -> Edit:
    return Edit(f"it was replaced by {what}", lambda _: data)


def cut_at(marker: bytes, beyond: int = 0) -> Edit:
    return Edit("it was cut", lambda file: file[: file.index(marker) + beyond])


def safetensors() -> bytes:
    header = json.dumps({"w": {"dtype": "F32", "shape": [6], "data_offsets": [0, 24]}}).encode()
    return struct.pack("<Q", len(header)) + header + SIX_FLOATS


def tar(members: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def torch_0_1() -> bytes:
    """SIX, in the layout that torch.load still reads."""

    def pickled(*objects: str) -> bytes:
        return b"".join(assemble(f"PROTO 2; {text}; STOP") for text in objects)

    storage = "BININT1 1; BINUNICODE 'cpu'; GLOBAL 'torch FloatStorage'; TUPLE3"
    tensor = "BININT1 2; BININT1 1; GLOBAL 'torch FloatTensor'; TUPLE3"
    data = struct.pack("<q", 6) + SIX_FLOATS
    rank_size_stride_offset = struct.pack("<4q", 1, 6, 1, 0)
    return tar(
        {
            "sys_info": pickled("EMPTY_DICT"),
            "pickle": pickled("EMPTY_DICT; BINUNICODE 'w'; BINUNICODE '2'; BINPERSID; SETITEM"),
            "tensors": pickled("BININT1 1", tensor) + rank_size_stride_offset,
            "storages": pickled("BININT1 1", storage) + data + pickled("EMPTY_LIST"),
        }
    )


invalid(
    "empty",
    TWO,
    "The file has no bytes.",
    "Reports an empty checkpoint.",
    instead("nothing", b""),
    rules="file.complete file.kind",
)
invalid(
    "html",
    TWO,
    "The file is a web server's error page.",
    "Takes whatever is not a ZIP for a legacy file.",
    instead("a web page", b"<!DOCTYPE html>\n<html><body>404 Not Found</body></html>\n"),
)
invalid(
    "plain-pickle",
    TWO,
    "The file is one pickle, from pickle.dump.",
    "Takes any pickle for a checkpoint.",
    instead(
        "the pickle of {'epoch': 3}",
        assemble("PROTO 2; EMPTY_DICT; BINUNICODE 'epoch'; BININT1 3; SETITEM; STOP"),
    ),
    tier="extended",
)
invalid(
    "cut-in-the-first-header",
    TWO,
    "The file ends after 10 bytes.",
    "Looks for the end record before the start of the file.",
    cut_at(b"PK", 10),
    rules=CUT,
)
invalid(
    "cut-in-a-storage",
    TWO,
    "The file ends inside the last storage.",
    "Walks the local headers, and returns what it has found so far.",
    cut_at(struct.pack("<f", 7)),
    rules=CUT,
)
invalid(
    "cut-before-the-directory",
    TWO,
    "The file has every record, but no central directory.",
    "Takes a file for whole without its directory.",
    cut_at(b"PK\x01\x02"),
    rules=CUT,
    tier="extended",
)
invalid(
    "cut-by-one-byte",
    TWO,
    "The end record lacks its last byte.",
    "Reads past the end of the file.",
    cut_at(b"PK\x05\x06", 21),
    rules=CUT,
    tier="extended",
)
invalid(
    "torchscript",
    TWO,
    "The archive has constants.pkl, which marks it as TorchScript.",
    "Reads the data.pkl of a TorchScript archive as a checkpoint.",
    add_record("archive/constants.pkl", assemble("PROTO 2; EMPTY_TUPLE; STOP")),
    rules="file.torchscript",
    tier="exotic",
)
invalid(
    "inside-a-tar",
    TWO,
    "The checkpoint is a member of a tar archive.",
    "Finds the end record of the inner file, and reads from wrong offsets.",
    Edit("it was put in a tar archive", lambda file: tar({"model.pt": file})),
    tier="exotic",
)
invalid(
    "safetensors",
    SIX,
    "The file is in the safetensors format.",
    "Takes the length of the header for a pickle.",
    instead("the same tensor as safetensors", safetensors()),
    tier="extended",
)
topic.either(
    "tar",
    SIX,
    "The file has the tar layout of torch 0.1, which is out of scope.",
    "Guesses at the tar layout.",
    instead("the same tensor in the tar layout", torch_0_1()),
    rules="file.tar",
)
