"""Each dtype that torch 2.14 can save, with the values that a careless conversion changes."""

from conformance.corpus.generator.case import Topic

topic = Topic("dtype", rules="storage.class tensor.dtype")
valid = topic.valid


def listed(dtype: str, values: str, catches: str) -> None:
    valid(dtype, f"{{'w': torch.tensor([{values}], dtype=torch.{dtype})}}", catches)


listed("float16", "1.5, -2.25, 0.1, 65504., 1e-3", "Lacks HalfStorage, or takes it for bfloat16.")
listed(
    "bfloat16", "1.5, -2.25, 0.1, 3e38, 1e-30", "Lacks BFloat16Storage, or takes it for float16."
)
listed(
    "float32", "1.5, -2.25, 0.1, 3e38, 1e-30", "Lets float32 values pass through a narrower type."
)
listed(
    "float64", "1.5, -2.25, 0.1, 1e300, 1e-300", "Lacks DoubleStorage, or narrows it to float32."
)
listed("int8", "1, -2, 127, -128, 85", "Lacks CharStorage, or takes it as unsigned.")
listed("uint8", "1, 2, 127, 128, 255", "Lacks ByteStorage, or takes it as signed.")
listed("int16", "1, -2, 258, 32767, -32768", "Lacks ShortStorage.")
listed(
    "int32", "1, -2, 16909060, 2**31 - 1, -2**31", "Lacks IntStorage, or takes it as 64 bits wide."
)
listed(
    "int64",
    "1, -2, 2**53 + 1, 2**63 - 1, -2**63",
    "Skips LongStorage, takes it as 32 bits wide, or passes it through a double.",
)
listed(
    "bool",
    "1, 0, 0, 1, 1, 1, 0, 1, 0, 1, 1",
    "Lacks BoolStorage, reports it as uint8, or takes it as packed bits.",
)
listed(
    "complex64",
    "1 + 2j, -3.5 + 0.1j, 5 - 6j",
    "Takes ComplexFloatStorage for FloatStorage, whose name it contains.",
)
listed(
    "complex128",
    "1 + 2j, -3.5 + 0.1j, 5 - 6e300j",
    "Takes ComplexDoubleStorage for DoubleStorage, or as 8 bytes wide.",
)
listed(
    "uint16", "1, 258, 32768, 65535", "Takes the dtype from the untyped storage, and reports bytes."
)
listed(
    "uint32",
    "1, 16909060, 2**31, 2**32 - 1",
    "Takes the count of an untyped storage as elements, where it is bytes.",
)
listed("uint64", "1, 2**53 + 1, 2**63, 2**64 - 1", "Reports uint64 as int64.")

for dtype, catches in {
    "complex32": "Takes complex32 as two floats, not two halves.",
    "bcomplex32": "Takes bcomplex32 for complex32, whose name it contains.",
    "float8_e4m3fn": "Lacks _rebuild_tensor_v3, or ignores its dtype argument.",
    "float8_e4m3fnuz": "Matches dtype names by prefix, and reports float8_e4m3fn.",
    "float8_e5m2": "Takes every float8 for float8_e4m3fn.",
    "float8_e5m2fnuz": "Matches dtype names by prefix, and reports float8_e5m2.",
    "float8_e8m0fnu": "Lacks the dtype of microscaling exponents.",
    "float4_e2m1fn_x2": "Counts the two values in a byte as two elements.",
    "bits8": "Lacks the opaque dtypes.",
    "bits16": "Takes every opaque dtype as one byte wide.",
    "bits1x8": "Counts the eight bits of a byte as elements.",
    "bits2x4": "Counts the four fields of a byte as elements.",
    "bits4x2": "Counts the two fields of a byte as elements.",
}.items():
    valid(dtype, f"{{'w': torch.arange(7, 240, 20).to(torch.uint8).view(torch.{dtype})}}", catches)

SPECIAL = "Passes values through another type, which changes NaN payloads, -0.0 or subnormals."
for dtype, carrier, bits in (
    ("float16", "int16", "0x7C00, -0x400, 0x7E01, 0x7C01, -0x8000, 1, 0x3FF"),
    ("bfloat16", "int16", "0x7F80, -0x80, 0x7FC1, 0x7F81, -0x8000, 1, 0x7F"),
    ("float32", "int32", "0x7F800000, -0x800000, 0x7FC00123, 0x7F800001, -2**31, 1"),
    ("float64", "int64", "0x7FF << 52, -1 << 52, (0xFFF << 51) + 5, (0x7FF << 52) + 1, -2**63, 1"),
):
    valid(
        f"{dtype}-special-values",
        f"{{'w': torch.tensor([{bits}], dtype=torch.{carrier}).view(torch.{dtype})}}",
        SPECIAL,
    )

valid(
    "mixed",
    "{name: torch.arange(1, 6).to(getattr(torch, name)) for name in ('float16', 'int64', 'uint8', "
    "'float32', 'bfloat16', 'int32')}",
    "Uses the first dtype for every tensor of the file.",
)
valid(
    "recurring",
    "[(torch.arange(1, 4) + 3 * i).to((torch.float32, torch.int32)[i % 2]) for i in range(4)]",
    "Uses the storage class that was named last, not the one that the memo gives.",
    rules="storage.class pickle.memo",
)
