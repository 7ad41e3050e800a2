"""Files over 4 GiB. They are zeros but for a few places, and only those are kept."""

from conformance.corpus.generator.case import Topic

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
