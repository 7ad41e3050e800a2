"""Tensors that are not dense. Each has a dense one after it, which every reader can report."""

from conformance.corpus.generator.case import Topic
from conformance.corpus.generator.edits import replace

topic = Topic("special")
valid = topic.valid
QUANTIZED, SPARSE = "tensor.quantized", "tensor.sparse"
MATRIX = "torch.arange(1., 9.).reshape(2, 4)"


def before_dense(value: str) -> str:
    return f"{{'x': {value}, 'w': torch.arange(21., 25.)}}"


for dtype, catches in {
    "qint8": "Lacks _rebuild_qtensor, or reports its integers as the values.",
    "quint8": "Takes QUInt8Storage for QInt8Storage.",
    "qint32": "Takes every quantised storage as one byte wide.",
    "quint4x2": "Refuses a storage of 4 bytes for 8 elements, which are packed in pairs.",
    "quint2x4": "Refuses a storage of 2 bytes for 8 elements, which are packed in fours.",
}.items():
    scale = 4.0 if dtype == "quint2x4" else 0.75
    valid(
        dtype,
        before_dense(f"torch.quantize_per_tensor({MATRIX}, {scale}, 1, torch.{dtype})"),
        catches,
        rules="tensor.quantized storage.class",
    )
valid(
    "quantized-view",
    before_dense(f"torch.quantize_per_tensor({MATRIX}, 0.5, 3, torch.qint8)[:, 1:].t()"),
    "Ignores the offset or strides of a quantised tensor.",
    rules=QUANTIZED,
)
valid(
    "per-channel",
    before_dense(
        f"torch.quantize_per_channel({MATRIX}, torch.tensor([0.5, 0.25, 2., 4.]).double(), "
        "torch.tensor([1, 2, 3, 4]), 1, torch.qint8)"
    ),
    "Expects a scale and a zero point that are numbers, or ignores the axis.",
    rules=QUANTIZED,
)
valid(
    "per-channel-float",
    before_dense(
        f"torch.quantize_per_channel({MATRIX}, torch.tensor([0.5, 0.25]), torch.tensor([1., 2.]), "
        "0, torch.quint8)"
    ),
    "Expects zero points to be integers.",
    rules=QUANTIZED,
)

COO = "torch.sparse_coo_tensor([[0, 1, 1], [2, 0, 3]], [3., 4., 5.], (2, 4))"
valid(
    "coo",
    before_dense(COO + ".coalesce()"),
    "Lacks _rebuild_sparse_tensor, or reports the values as the tensor.",
    rules=SPARSE,
)
valid(
    "coo-uncoalesced",
    before_dense("torch.sparse_coo_tensor([[1, 0, 1], [2, 0, 2]], [3., 4., 5.], (2, 4))"),
    "Keeps the last of two values at one index, where torch adds them.",
    rules=SPARSE,
)
valid(
    "coo-hybrid",
    before_dense("torch.sparse_coo_tensor([[0, 2]], [[3., 4.], [5., 6.]], (3, 2))"),
    "Expects one index for each dimension.",
    rules=SPARSE,
)
valid(
    "coo-parameter",
    before_dense(f"nn.Parameter({COO})"),
    "Expects a dense tensor inside every Parameter.",
    rules="tensor.sparse tensor.parameter",
)
valid(
    "csr",
    before_dense("torch.sparse_csr_tensor([0, 1, 3], [2, 0, 3], [3., 4., 5.], (2, 4))"),
    "Takes every sparse tensor as COO.",
    rules=SPARSE,
)
valid(
    "csc",
    before_dense("torch.sparse_csc_tensor([0, 1, 3], [2, 0, 3], [3., 4., 5.], (4, 2))"),
    "Takes compressed columns for compressed rows.",
    rules=SPARSE,
)
BLOCKS = "[0, 1, 2], [1, 0], torch.arange(1., 9.).reshape(2, 2, 2), (4, 4)"
valid(
    "bsr",
    before_dense(f"torch.sparse_bsr_tensor({BLOCKS})"),
    "Expects the values of a sparse tensor to be a vector.",
    rules=SPARSE,
)
valid(
    "bsc",
    before_dense(f"torch.sparse_bsc_tensor({BLOCKS})"),
    "Lacks the last of the five sparse layouts.",
    rules=SPARSE,
)
topic.either(
    "unknown-layout",
    before_dense(COO),
    "The layout is 'torch.sparse_dia', which does not exist.",
    "Takes a layout that it does not know as COO.",
    replace("BINUNICODE 'torch.sparse_coo'", "BINUNICODE 'torch.sparse_dia'"),
    rules=SPARSE,
)

PIECES = "[torch.arange(1., 3.), torch.arange(3., 6.)]"
valid(
    "nested",
    before_dense(f"torch.nested.nested_tensor({PIECES})"),
    "Lacks _rebuild_nested_tensor, or reports its buffer as the tensor.",
    rules="tensor.nested",
)
valid(
    "nested-jagged",
    before_dense(f"torch.nested.nested_tensor({PIECES}, layout=torch.jagged)"),
    "Fails on a jagged tensor, which has a rebuild function of its own.",
    rules="tensor.nested",
)
valid(
    "masked",
    before_dense(
        "torch.masked.masked_tensor(torch.arange(1., 4.), torch.tensor([True, False, True]))"
    ),
    "Lacks _rebuild_wrapper_subclass, or reports an attribute as the tensor.",
    rules="tensor.subclass",
)
valid(
    "meta",
    before_dense("torch.empty(2, 3, device='meta')"),
    "Lacks _rebuild_meta_tensor_no_storage, or looks for its record.",
    rules="tensor.meta",
)
valid(
    "meta-parameter",
    before_dense("nn.Parameter(torch.empty(2, 3, device='meta'))"),
    "Expects data inside every Parameter.",
    rules="tensor.meta tensor.parameter",
)
