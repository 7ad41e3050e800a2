"""Files as a big-endian machine writes them, made by swapping the bytes of torch's own."""

from conformance.corpus.generator.archive import DEFLATE
from conformance.corpus.generator.case import Topic
from conformance.corpus.generator.edits import altered, big_endian, rezip

topic = Topic("big-endian", rules="record.byteorder", features="big-endian")
valid = topic.valid

for dtype, width, catches in (
    ("float32", 4, "Ignores the byteorder record."),
    ("float64", 8, "Swaps words of four bytes, whatever the dtype."),
    ("float16", 2, "Swaps only the types that its language has."),
    ("bfloat16", 2, "Widens bfloat16 before it swaps."),
    ("int16", 2, "Swaps floats alone."),
    ("int32", 4, "Leaves int32 out of the dtypes that it swaps."),
    ("int64", 8, "Swaps the halves of an int64 but not their order."),
    ("uint8", 1, "Swaps bytes that are elements by themselves."),
):
    valid(
        dtype, f"{{'w': (torch.arange(1, 9) * 29.3).to(torch.{dtype})}}", catches, big_endian(width)
    )
for dtype, width in (("complex64", 4), ("complex128", 8)):
    valid(
        dtype,
        f"{{'w': torch.tensor([1 + 2j, -3.5 + 0.1j], dtype=torch.{dtype})}}",
        "Swaps a complex number as one word, which exchanges its parts.",
        big_endian(width),
    )

valid(
    "mixed",
    "{'h': torch.arange(1., 5.).half(), 'q': torch.arange(5, 9), 'f': torch.arange(9., 13.)}",
    "Swaps the first storage alone, or all at one width.",
    big_endian(2, 8, 4),
)
valid(
    "shared",
    "base = torch.arange(1., 13.)\n{'a': base[:8], 'b': base[4:]}",
    "Swaps a storage once for each tensor on it.",
    big_endian(4),
    rules="record.byteorder storage.sharing",
)
valid(
    "strided",
    "{'w': torch.arange(1., 13.).reshape(3, 4)[1:].t()}",
    "Swaps on its path for contiguous tensors only.",
    big_endian(4),
    rules="record.byteorder tensor.strides",
)
valid(
    "neg",
    "{'w': torch.tensor([1 + 2j, 3 - 4j]).conj().imag}",
    "Flips the sign bit before it swaps.",
    big_endian(4),
    rules="record.byteorder tensor.math-bits",
)
valid(
    "late-record",
    "{'w': torch.arange(1., 7.)}",
    "Reads the storages before it has seen byteorder.",
    big_endian(4),
    late_byteorder=True,
    rules="record.byteorder record.order",
)
valid(
    "named-prefix",
    "{'w': torch.arange(1., 7.)}",
    "Looks for byteorder under archive/ alone.",
    big_endian(4),
    file_name="model.pt",
    rules="record.byteorder zip.prefix",
)
valid(
    "deflated",
    "{'w': torch.arange(1., 7.)}",
    "Swaps stored records only, or compares byteorder before inflating it.",
    big_endian(4),
    rezip("every record was deflated", altered("*", method=DEFLATE)),
    rules="record.byteorder zip.stored",
    features="big-endian deflate",
)
