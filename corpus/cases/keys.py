"""Keys and text that a reader may take for something else."""

from conformance.corpus.generator.case import AFTER, BEFORE, Topic, flanked
from corpus.cases.common import SIX

words = Topic("word", rules="pickle.str pickle.identity")
WORDS = {
    "ordered-dict": ["OrderedDict", "collections", "collections.OrderedDict"],
    "rebuild": ["_rebuild_tensor_v2", "torch._utils", "torch._utils._rebuild_tensor_v2"],
    "storage-class": ["FloatStorage", "torch", "torch.FloatStorage"],
    "storage-tag": ["storage", "module"],
    "storage-key": ["1", "2", "0"],
    "location": ["cpu", "cuda:0"],
    "record": ["data.pkl", "data/0", "archive", "byteorder"],
    "wrapper": ["state_dict", "model", "weight"],
    "attribute": ["_metadata", "_modules", "_parameters", "__dict__", "__class__"],
    "system": ["protocol_version", "little_endian", "type_sizes"],
}


def tensors_under(keys: object) -> str:
    return f"**{{key: {SIX} + 10 * i for i, key in enumerate({keys})}}"


for name, keys in WORDS.items():
    words.valid(
        f"key-{name}",
        flanked(tensors_under(keys)),
        f"Gives the key {keys[0]!r} the meaning that the word has in the format.",
    )
    words.carried(
        f"text-{name}",
        repr(keys[0]),
        f"Gives the text {keys[0]!r} the meaning that the word has in the format.",
    )
EVERY_WORD = [key for keys in WORDS.values() for key in keys]
for name in ("ordered-dict", "rebuild", "storage-class", "storage-tag"):
    words.valid(
        f"first-key-{name}",
        f"{{{WORDS[name][0]!r}: {SIX}, {BEFORE}, {AFTER}}}",
        "Memoises by name, so that a key which comes first stands for the format's own word.",
    )
for name, protocol in {"legacy": 2, "protocol-4": 4}.items():
    words.valid(
        f"keys-in-{name}",
        flanked(tensors_under(EVERY_WORD)),
        "Mistakes a key for a word of the format, which this container or protocol spells out.",
        legacy=name == "legacy",
        protocol=protocol,
    )

magic = Topic("magic", rules="file.kind")
# Where the text of the first key starts, and where other formats are recognised.
FIRST_KEY = {"zip": 75, "legacy": 148}
SIGNATURES = {
    "tar": (257, "ustar"),
    "posix-tar": (257, "ustar\x0000"),
    "gnu-tar": (257, "ustar  \x00"),
    "iso": (32769, "CD001"),
}
for container, start in FIRST_KEY.items():
    for name, (offset, signature) in SIGNATURES.items():
        magic.valid(
            f"{name}-in-{container}",
            f"{{'k' * {offset - start} + {signature!r}: {SIX}, {BEFORE}, {AFTER}}}",
            f"Takes a file with {signature[:5]} at offset {offset} for another format.",
            tier="extended" if "\0" in signature else "core",
            legacy=container == "legacy",
        )
    for name, text in {
        "zip": r"'PK\x03\x04' + 'PK\x05\x06' + '\x00' * 18",
        "lfs": r"'version https://git-lfs.github.com/spec/v1\n'",
        "html": "'<!DOCTYPE html><html>'",
        "gguf": r"'GGUF\x03\x00\x00\x00'",
        "safetensors": """'{"__metadata__":{"format":"pt"}}'""",
    }.items():
        magic.carried(
            f"{name}-text-in-{container}",
            text,
            "Searches the file for another format's signature, and finds it in a string.",
            legacy=container == "legacy",
        )
magic.carried(
    "legacy-header-in-zip",
    r"torch.frombuffer(bytearray(b'\x80\x02\x8a\nl\xfc\x9cF\xf9 j\xa8P\x19.\x80'), "
    "dtype=torch.float32).clone()",
    "Searches the file for the legacy magic number, and finds it in a storage.",
)
magic.carried(
    "prefix-is-mimetype",
    SIX,
    "Takes a ZIP file with mimetype at offset 30 for an office document or a book.",
    file_name="mimetype.pt",
    rules="file.kind zip.prefix",
)

collisions = Topic("collision", rules="pickle.int pickle.containers")
# An integer in a path must fit a double, so any other key has text for its value.
for name, integers, tier in (
    ("8-and-16-bits", "[1, 2**8 + 1, 2**16 + 1]", "core"),
    ("32-bits", "[0, 2**32, 5, 2**32 + 5]", "core"),
    ("sign-at-32-bits", "[-1, 2**32 - 1, -2**31, 2**31]", "core"),
    ("64-bits", "[0, 2**64]", "extended"),
    ("sign-at-64-bits", "[-2**63, 2**63]", "extended"),
):
    collisions.valid(
        name,
        flanked(tensors_under(integers)),
        "Truncates integer keys, so that one tensor replaces another.",
        tier=tier,
    )
for name, key, other in (
    ("64-bits", "5", "2**64 + 5"),
    ("sign-at-64-bits", "-1", "2**64 - 1"),
    ("doubles", "2**53", "2**53 + 1"),
    ("float-key", "2", "2.5"),
    ("none-key", "'None'", "None"),
    ("bytes-key", "'x'", "b'x'"),
):
    collisions.valid(
        f"{name}-beside-text",
        flanked(f"{key}: {SIX}, {other}: 'text'"),
        f"Takes the key {other} for {key}, so that its text replaces the tensor.",
        tier="extended",
    )
for length in (32, 64, 256):
    collisions.valid(
        f"first-{length}-letters",
        flanked(tensors_under(f"['k' * {length} + 'a', 'k' * {length} + 'b']")),
        f"Truncates names to {length} bytes or fewer, so that one tensor replaces another.",
        rules="pickle.str",
    )
for name, entries in {
    "dots": f"'a.b': {SIX}, 'a': {{'b': {SIX} + 10}}",
    "dots-at-two-depths": f"'a': {{'b.c': {SIX}}}, 'a.b': {{'c': {SIX} + 10}}",
    "dot-and-index": f"'a.0': {SIX}, 'a': [{SIX} + 10]",
    "slashes": f"'a/b': {SIX}, 'a': {{'b': {SIX} + 10}}",
    "name-and-prefix": f"'a': {SIX}, 'a.b': {SIX} + 10",
}.items():
    collisions.valid(
        name,
        flanked(entries),
        "Joins or splits paths as text, so that one tensor replaces another.",
        rules="pickle.containers pickle.str",
        tier="extended" if name.startswith("dot") else "core",
    )
