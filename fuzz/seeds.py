"""Makes each fuzz target's seeds from the corpus, and its dictionary.

Usage: python -m fuzz.seeds FOLDER
"""

from __future__ import annotations

import hashlib
import json
import re
import shutil
import struct
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from conformance.support import awkward, forge
from conformance.support.testing import ROOT

LARGEST = 8192  # Larger inputs slow a campaign down more than they widen it.
FILES = sorted((ROOT / "corpus").glob("*/**/*.pt"))
ANSWERS: list[dict[str, Any]] = [json.loads(f.with_suffix(".json").read_bytes()) for f in FILES]
VERDICTS = ["wrong", "missing", "accepted", "crash", "timeout", "refused"]


def files() -> Iterator[bytes]:
    # With CRCs, nearly every change to a record would be refused for that alone.
    yield from (forge.without_crcs(file.read_bytes()) for file in FILES)
    yield from awkward.READABLE.values()
    yield from (data for data, _ in [*awkward.REPAIRABLE.values(), *awkward.REFUSED.values()])


def pickles() -> Iterator[bytes]:
    """From the files that start with data.pkl as torch stores it, damaged or not."""
    for data in map(Path.read_bytes, FILES):
        if data.startswith(b"PK\3\4\0\0\x08\x08"):
            start = 30 + sum(struct.unpack_from("<HH", data.ljust(30), 26))
            yield data[start : data.find(b"PK\7\x08", start)]


def descriptions() -> Iterator[bytes]:
    for answer in ANSWERS:
        if answer.get("description"):
            yield json.dumps(answer["description"], separators=(",", ":")).encode()
    for example in re.findall(r"```json\n(.*?)```", read("docs/description.md"), re.DOTALL):
        yield example.encode()
        yield example.replace("\n", "\r\n").encode("utf-16")


def adapter_outputs() -> Iterator[bytes]:
    for answer in ANSWERS:
        rows = list(answer.get("tensors") or [])[:3]
        for row in rows[:1]:
            view = {"storage_hex": row.get("hex"), "offset": 0, "stride": [1] * len(row["shape"])}
            rows.append({"name": "a.0", "dtype": row["dtype"], "shape": row["shape"], **view})
        yield "\n".join(map(json.dumps, rows)).encode()


def baselines() -> Iterator[bytes]:
    lines = [f"{a['id']} {v}  # {a['catches']}" for a, v in zip(ANSWERS[::50], VERDICTS)]
    yield "\n".join(["# Known failures", "", *lines, ANSWERS[-1]["id"]]).encode()
    yield "\r\n".join(lines).encode("utf-8-sig")
    yield "\r\n".join(lines).encode("utf-16")


def decisions() -> Iterator[bytes]:
    """The differential target takes any bytes, so these only spread out where it starts."""
    return (hashlib.shake_128(bytes([n])).digest(1 + n % 96) for n in range(200))


def read(name: str) -> str:
    return (ROOT / name).read_text(encoding="utf-8")


def pickle_words() -> set[bytes]:
    """Each opcode of the reference's table, and each global that the corpus names."""
    codes = re.findall(r"X\(\w+, +0x(\w\w),", read("reference/pickle/opcodes.h"))
    names = rb"c(?:torch|collections|numpy|copy_reg|__builtin__|_codecs)[\w.]*\n[\w.]+\n"
    return {bytes.fromhex(code) for code in codes} | set(re.findall(names, b"".join(pickles())))


def json_words(texts: Iterable[bytes]) -> set[bytes]:
    words = set(re.findall(rb'"[a-z_$][a-z_0-9]{1,20}":?', b"".join(texts)))
    return words | {b"null", b"true", b"\\ud800", b"1e999", b"9223372036854775808"}


def write(folder: Path, target: str, seeds: Iterable[bytes], words: Iterable[bytes]) -> None:
    shutil.rmtree(folder / target, ignore_errors=True)
    (folder / target).mkdir(parents=True)
    kept = {seed for seed in seeds if len(seed) <= LARGEST}
    for seed in kept:
        (folder / target / hashlib.sha256(seed).hexdigest()[:16]).write_bytes(seed)
    entries = ('"' + "".join(f"\\x{b:02x}" for b in word) + '"\n' for word in sorted(words))
    (folder / f"{target}.dict").write_text("".join(entries))
    print(f"{target}: {len(kept)} seeds")


def main(folder: Path) -> None:
    opcodes = pickle_words()
    signatures = {b"PK" + bytes(pair) for pair in [(1, 2), (3, 4), (5, 6), (6, 6), (6, 7), (7, 8)]}
    write(folder, "unpickler", pickles(), opcodes)
    write(folder, "file", files(), opcodes | signatures)
    write(folder, "description", descriptions(), json_words(descriptions()))
    protocol = [*adapter_outputs(), read("conformance/runner/adapter/output.cpp").encode()]
    write(folder, "adapter_output", adapter_outputs(), json_words(protocol))
    write(folder, "baseline", baselines(), (verdict.encode() for verdict in VERDICTS))
    write(folder, "differential", decisions(), [])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
