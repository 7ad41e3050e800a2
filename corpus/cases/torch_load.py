"""Files that torch.load treats otherwise than their values deserve."""

import struct

from conformance.corpus.generator.case import Edit, Topic
from conformance.corpus.generator.edits import altered, rezip

topic = Topic("torch-load", rules="torch-load.fails")
PLAIN = "torch.arange(11., 17.)"


def on_disk_two(file: bytes) -> bytes:
    at = file.rindex(b"archive/data/1") - 46 + 34
    return file[:at] + struct.pack("<H", 2) + file[at + 2 :]


topic.carried(
    "patch-flag",
    PLAIN,
    "Takes flag 5 for a sign of compression, and changes the stored bytes.",
    rezip("the entry of data/1 was given flag 5", altered("data/1", flags=0x20)),
    fault="A storage has the flag for patched data, which torch.load refuses.",
)
topic.carried(
    "entry-on-disk-2",
    PLAIN,
    "Leaves out the record that is said to lie on another disk.",
    Edit("the entry of data/1 was put on disk 2", on_disk_two),
    fault="A central entry names disk 2, which torch.load refuses.",
)
topic.carried(
    "small-file-long-tail",
    PLAIN,
    "Looks for the end record in the last 4 KiB alone, and then walks the local headers.",
    Edit("5,000 zero bytes were appended", lambda file: file + bytes(5000)),
    fault="torch.load does not find the end record of so small a file behind so many bytes.",
)
topic.carried(
    "empty-csr",
    "none = torch.zeros(0, dtype=torch.int64)\n"
    "torch.sparse_csr_tensor(torch.tensor([7]), none, none.float(), (0, 0))",
    "Checks the one row index of a matrix with no rows, which torch.empty leaves uninitialised.",
    rules="tensor.sparse",
)
