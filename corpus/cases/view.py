"""Offsets, sizes and strides."""

from conformance.corpus.generator.case import Topic
from corpus.cases.common import ONE, byte_ramp

topic = Topic("view", rules="tensor.strides")
valid = topic.valid
OFFSET = "tensor.offset"
BOTH = "tensor.offset tensor.strides"

valid(
    "contiguous",
    ONE,
    "Cannot read the simplest file: one matrix under one key.",
    rules="tensor.arguments tensor.strides storage.persistent-id record.pickle",
)
valid(
    "offset",
    "{'w': torch.arange(1., 13.)[4:8]}",
    "Ignores the storage offset, or takes it as bytes, and returns the wrong slice.",
    rules=OFFSET,
)
valid(
    "head",
    "{'w': torch.arange(1., 13.)[:5]}",
    "Returns the whole storage, or demands that it be as long as the tensor.",
    rules=OFFSET,
)
valid(
    "tail",
    "{'w': torch.arange(1., 13.)[7:]}",
    "Has a bounds check that is off by one at the storage's last element.",
    rules="tensor.offset tensor.bounds",
)
valid(
    "row-slice",
    "{'w': torch.arange(1., 21.).reshape(5, 4)[2:4]}",
    "Applies the offset to vectors only, or counts it in rows.",
    rules=OFFSET,
)
for dtype in ("uint8", "float16", "int64", "complex128"):
    valid(
        f"offset-{dtype}",
        f"{{'w': torch.arange(1, 13).to(torch.{dtype})[3:8]}}",
        "Scales the offset by four bytes, whatever the dtype.",
        rules=OFFSET,
    )
for dtype in ("int8", "bfloat16", "float64", "complex64"):
    valid(
        f"transposed-{dtype}",
        f"{{'w': torch.arange(1, 13).to(torch.{dtype}).reshape(3, 4).t()}}",
        "Gathers strided elements at one fixed width.",
    )
valid(
    "offset-uint16",
    "{'w': torch.arange(1, 13).to(torch.uint16)[3:8]}",
    "Counts the offset in bytes when the storage is untyped.",
    rules="tensor.offset tensor.dtype",
)
valid(
    "transposed-uint32",
    "{'w': torch.arange(1, 13).to(torch.uint32).reshape(3, 4).t()}",
    "Counts strides in bytes, or drops them, when the storage is untyped.",
    rules="tensor.strides tensor.dtype",
)
valid(
    "transposed",
    "{'w': torch.arange(1., 13.).reshape(3, 4).t()}",
    "Ignores strides, and scrambles the weights with no error.",
)
valid(
    "transposed-square",
    "{'w': torch.arange(1., 10.).reshape(3, 3).t()}",
    "Detects a transpose by the shape, which a square matrix does not show.",
)
valid(
    "column-major",
    "{'w': torch.arange(1., 25.).reshape(2, 3, 4).permute(2, 1, 0)}",
    "Handles Fortran order for matrices only.",
)
valid(
    "permuted",
    "{'w': torch.arange(1., 25.).reshape(2, 3, 4).permute(1, 2, 0)}",
    "Applies the inverse of the permutation, or knows only C and Fortran order.",
)
valid(
    "batch-transposed",
    "{'w': torch.arange(1., 25.).reshape(2, 3, 4).transpose(1, 2)}",
    "Calls a tensor contiguous because its first stride is right.",
)
valid(
    "outer-transposed",
    "{'w': torch.arange(1., 25.).reshape(2, 3, 4).transpose(0, 1)}",
    "Calls a tensor contiguous because its last stride is 1.",
)
valid(
    "channels-last",
    "{'w': torch.arange(1., 49.).reshape(2, 3, 2, "
    "4).contiguous(memory_format=torch.channels_last)}",
    "Reads a convolution's NHWC weights as NCHW.",
)
valid(
    "channels-last-3d",
    "{'w': torch.arange(1., 73.).reshape(2, 3, 2, 3, "
    "2).contiguous(memory_format=torch.channels_last_3d)}",
    "Follows the strides of four dimensions at most.",
)
valid(
    "column-slice",
    "{'w': torch.arange(1., 21.).reshape(4, 5)[:, :3]}",
    "Takes strides as an order of axes, and misses the gap after each row.",
)
valid(
    "column",
    "{'w': torch.arange(1., 21.).reshape(4, 5)[:, 2]}",
    "Takes every vector as contiguous.",
    rules=BOTH,
)
valid("step", "{'w': torch.arange(1., 13.)[::3]}", "Ignores the stride of the last dimension.")
valid(
    "step-to-the-end",
    "{'w': torch.arange(1., 11.)[::3]}",
    "Computes the extent as size times stride, and refuses a view that fits.",
    rules="tensor.bounds tensor.strides",
)
valid(
    "row-step",
    "{'w': torch.arange(1., 21.).reshape(5, 4)[::2]}",
    "Calls a tensor contiguous because its strides descend.",
)
valid(
    "block",
    "{'w': torch.arange(1., 31.).reshape(5, 6)[1:4, 2:4].t()}",
    "Handles an offset, and strides, but not both at once.",
    rules=BOTH,
)
valid(
    "diagonal",
    "{'w': torch.arange(1., 17.).reshape(4, 4).diagonal()}",
    "Expects each stride to divide the storage's length.",
)
valid(
    "expanded",
    "{'w': torch.arange(1., 4.).expand(4, 3)}",
    "Refuses a tensor with more elements than its storage, or reads past the end.",
    rules="tensor.strides tensor.bounds",
)
valid(
    "expanded-columns",
    "{'w': torch.arange(1., 4.).reshape(3, 1).expand(3, 4)}",
    "Tiles the storage where it should repeat each element.",
)
valid(
    "expanded-in-large-storage",
    "{'w': torch.arange(1., 21.)[:3].expand(4, 3)}",
    "Turns a zero stride into 1, or ignores it when the storage is long enough.",
)
valid(
    "expanded-scalar",
    "{'w': torch.tensor(7.5).expand(2, 3)}",
    "Takes strides that are all zero as absent.",
)
valid(
    "position-ids",
    "{'position_ids': torch.arange(1, 9).expand(1, -1), 'w': torch.arange(1., 4.).as_strided((1, "
    "3), (0, 1))}",
    "Refuses a zero stride on a dimension of size 1.",
)
valid(
    "sliding-window",
    "{'w': torch.arange(1., 9.).unfold(0, 4, 2)}",
    "Assumes that rows do not overlap.",
)
valid(
    "equal-strides",
    "{'w': torch.arange(1., 10.).as_strided((3, 3), (1, 1))}",
    "Takes a view with as many elements as its storage to be a permutation of it.",
)
valid(
    "size-one-stride",
    "{'w': torch.arange(1., 7.).as_strided((2, 1, 3), (3, 99, 1))}",
    "Lets the stride of a dimension of size 1, which is never used, decide anything.",
    rules="tensor.strides tensor.bounds",
)
valid(
    "size-one-huge-stride",
    "{'w': torch.arange(1., 4.).as_strided((1, 3), (2**40, 1))}",
    "Holds strides in 32 bits, or takes only the short integer opcodes there.",
    rules="tensor.strides pickle.int",
    features="big-ints",
)
valid(
    "size-one-dimensions",
    "{'w': torch.arange(1., 4.).reshape(1, 3, 1, 1)}",
    "Drops or adds dimensions of size 1.",
    rules="tensor.arguments",
)
valid(
    "one-element",
    "{'w': torch.tensor([2.5])}",
    "Reports shape [1] as a scalar.",
    rules="tensor.arguments",
)
valid(
    "rank-zero",
    "{'w': torch.tensor(7)}",
    "Reports a scalar as shape [1], or as having no elements.",
    rules="tensor.arguments",
)
valid(
    "rank-zero-offset",
    "{'w': torch.arange(1., 7.)[4]}",
    "Reads a scalar from the start of its storage.",
    rules=OFFSET,
)
valid(
    "rank-zero-untyped",
    "{'w': torch.arange(1, 7).to(torch.uint64)[4]}",
    "Takes the shape of a scalar from its untyped storage.",
    rules="tensor.offset tensor.dtype",
)
valid(
    "rank-three",
    "{'w': torch.arange(1., 25.).reshape(2, 3, 4)}",
    "Lacks TUPLE3, or pops its items in the wrong order.",
    rules="tensor.arguments pickle.containers",
)
valid(
    "rank-four",
    "{'w': torch.arange(1., 121.).reshape(2, 3, 4, 5)}",
    "Mishandles a size tuple that is built from a MARK.",
    rules="tensor.arguments pickle.mark",
)
valid(
    "rank-six",
    "{'w': torch.arange(1., 97.).reshape(2, 3, 2, 1, 4, 2)}",
    "Has room for four or five dimensions.",
    rules="tensor.arguments",
)
valid(
    "rank-ten",
    "{'w': torch.arange(1., 49.).reshape(2, 1, 1, 3, 1, 2, 1, 1, 2, 2).transpose(0, 9)}",
    "Has room for eight dimensions.",
)
valid(
    "empty",
    "{'w': torch.zeros(0, 3), 'b': torch.arange(1., 4.)}",
    "Fails on a tensor with no elements, or leaves it out.",
    rules="tensor.bounds storage.size",
)
valid(
    "empty-inner",
    "{'w': torch.zeros(2, 0, 3)}",
    "Looks for a zero in the first dimension only.",
    rules="tensor.bounds",
)
valid(
    "empty-slice",
    "{'w': torch.arange(1., 7.)[2:2]}",
    "Returns the storage's data for a view of none of it.",
    rules="tensor.bounds",
)
valid(
    "empty-past-the-end",
    "{'w': torch.arange(1., 7.).as_strided((0,), (1,), 9)}",
    "Checks the offset of a tensor that reads nothing.",
    rules="tensor.bounds",
)
valid("size-200", f"{{'w': {byte_ramp(200)}}}", "Reads BININT1 as signed.", rules="pickle.int")
valid(
    "size-300",
    f"{{'w': {byte_ramp(300)}}}",
    "Reads BININT2 in the wrong byte order.",
    rules="pickle.int",
)
valid(
    "offset-40000",
    f"{{'w': {byte_ramp(40020)}[40000:40006]}}",
    "Reads BININT2 as signed.",
    rules="pickle.int tensor.offset",
)
valid(
    "stride-66000",
    f"{{'w': {byte_ramp(66020)}.as_strided((2, 3), (66000, 1))}}",
    "Holds a stride in 16 bits.",
    rules="pickle.int tensor.strides",
)
valid(
    "offset-66000",
    f"{{'w': {byte_ramp(66020)}[66000:66006]}}",
    "Holds an offset in 16 bits, or reads BININT in the wrong byte order.",
    rules="pickle.int tensor.offset",
)
valid(
    "size-70000",
    f"{{'w': {byte_ramp(70000)}}}",
    "Holds a size in 16 bits, or stops after one buffer of 64 KiB.",
    rules="pickle.int storage.size",
)
