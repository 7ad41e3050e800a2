"""Files over 4 GiB. They are zeros but for a few places, and only those are kept."""

from conformance.corpus.generator.case import Topic, carrier

topic = Topic("large", on_demand=True, rules="zip.zip64", features="large zip64")

# Pages of an anonymous private mapping take no memory until they are written.
ZEROS = """\
def zeros(size, dtype):
    return torch.frombuffer(mmap.mmap(-1, size, mmap.MAP_PRIVATE), dtype=dtype)
"""

topic.valid(
    "record-over-4-gib",
    ZEROS
    + """\
huge = zeros(2**32 + 64, torch.uint8)
huge[:16], huge[2**32:2**32 + 16] = torch.arange(1, 17), torch.arange(101, 117)
{'start': huge[4:12], 'end': huge[2**32 + 4:2**32 + 12], 'after': torch.arange(1., 4.)}
""",
    "Holds a record's size or a tensor's offset in 32 bits.",
    rules="zip.zip64 tensor.offset pickle.int",
    features="large zip64 big-ints",
)
topic.valid(
    "file-over-4-gib",
    ZEROS
    + """\
first, second = zeros(2**31 + 64, torch.float32), zeros(2**31 + 64, torch.float32)
first[-4:], second[-4:] = torch.arange(1., 5.), torch.arange(5., 9.)
{'first': first[-4:], 'second': second[-4:], 'after': torch.arange(9., 12.)}
""",
    "Takes a size over 2 GiB as negative, or holds a record's offset in 32 bits.",
)
topic.valid(
    "float32-offset-over-31-bits",
    ZEROS
    + """\
huge = zeros(2**33 + 64, torch.float32)
huge[:16], huge[2**31:] = torch.arange(21., 37.), torch.arange(11., 27.)
"""
    + carrier("huge[2**31 + 4:2**31 + 10]"),
    "Lacks LONG1 in a count or an offset, or multiplies either by 4 in 32 bits.",
    rules="zip.zip64 tensor.offset storage.size pickle.int",
    features="large zip64 big-ints",
)
# Without its data, a file of this size has a description, and so tests writers too.
topic.valid(
    "skip-data-over-4-gib",
    ZEROS + carrier("zeros(2**32 + 64, torch.float32)[:6]"),
    "As a writer, omits or misplaces the zip64 fields for a large size or a large offset.",
    skip_data=True,
)
