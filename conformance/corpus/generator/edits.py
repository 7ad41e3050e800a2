"""The changes that make, from torch's own file, one that torch cannot write here."""

from __future__ import annotations

import dataclasses
import fnmatch
import itertools
from typing import Any, Callable

from conformance.corpus.generator.archive import Layout, Record, pack, unpack
from conformance.corpus.generator.assembly import Op, assemble, disassemble
from conformance.corpus.generator.case import Edit

# The parts of a legacy file.
MAGIC, VERSION, SYS_INFO, OBJECT, KEYS, DATA = range(6)


def rezip(text: str, records: Callable[[list[Record]], list[Record]] = list, **layout: Any) -> Edit:
    """Packs the records again, after `records` has changed their list. See Layout."""
    return Edit(text, lambda file: pack(records(unpack(file)), Layout(**layout)))


def matches(record: Record, pattern: str) -> bool:
    """Whether the name, less its top folder, fits the glob."""
    return fnmatch.fnmatchcase(record.name.partition("/")[2], pattern)


def altered(pattern: str, **fields: Any) -> Callable[[list[Record]], list[Record]]:
    """Sets fields of the matching records. A callable is given the record and makes the value."""

    def alter(record: Record) -> Record:
        values = {key: new(record) if callable(new) else new for key, new in fields.items()}
        return dataclasses.replace(record, **values)

    return lambda records: [alter(r) if matches(r, pattern) else r for r in records]


def set_record(name: str, data: bytes) -> Edit:
    return rezip(f"the record {name} was set to {data!r}", altered(name, data=data))


def add_record(name: str, data: bytes, index: int = 1) -> Edit:
    """`name` includes the top folder."""
    return rezip(
        f"the record {name} was added",
        lambda records: [*records[:index], Record(name, data), *records[index:]],
    )


def drop_records(*patterns: str) -> Edit:
    return rezip(
        f"{' and '.join(patterns)} was left out",
        lambda records: [r for r in records if not any(matches(r, p) for p in patterns)],
    )


def big_endian(*widths: int) -> Edit:
    """Reverses each word of each storage. `widths` gives the word size of data/0, data/1, ..."""

    def swap(record: Record) -> bytes:
        width, data = widths[int(record.name.rpartition("/")[2])], record.data
        return b"".join(data[at : at + width][::-1] for at in range(0, len(data), width))

    return rezip(
        "the storages were byte-swapped and byteorder was set to big",
        lambda records: altered("byteorder", data=b"big")(altered("data/*", data=swap)(records)),
    )


def legacy_parts(file: bytes) -> list[bytes]:
    parts = []
    for _ in range(DATA):
        parts.append(b"".join(op.raw for op in disassemble(file)))
        file = file[len(parts[-1]) :]
    return [*parts, file]


def on_part(text: str, change: Callable[[bytes], bytes], part: int = OBJECT) -> Edit:
    """Changes data.pkl, or one part of a legacy file."""

    def apply(file: bytes) -> bytes:
        if file.startswith(b"PK"):
            return rezip(text, altered("data.pkl", data=lambda old: change(old.data))).apply(file)
        parts = legacy_parts(file)
        parts[part] = change(parts[part])
        return b"".join(parts)

    return Edit(text, apply)


def replace(old: str, new: str, part: int = OBJECT) -> Edit:
    """Replaces a run of opcodes, which must occur exactly once."""
    before, after = assemble(old), assemble(new)

    def change(stream: bytes) -> bytes:
        starts = itertools.accumulate([0, *(len(op.raw) for op in disassemble(stream))])
        places = [start for start in starts if stream.startswith(before, start)]
        if len(places) != 1:
            raise ValueError(f"`{old}` occurs {len(places)} times in the pickle")
        return stream[: places[0]] + after + stream[places[0] + len(before) :]

    return on_part(f"`{old}` was " + (f"changed to `{new}`" if new else "removed"), change, part)


def recode(text: str, spell: Callable[[Op], str | None], part: int = OBJECT) -> Edit:
    """Replaces each opcode for which `spell` gives assembly."""

    def respell(op: Op) -> bytes:
        new = spell(op)
        return op.raw if new is None else assemble(new)

    return on_part(text, lambda stream: b"".join(map(respell, disassemble(stream))), part)


def respell(forms: dict[str, str], part: int = OBJECT) -> Edit:
    """Writes opcodes in other ways. Each form is a format string, given the argument."""
    text = " and ".join(f"each {old} became {new.split()[0]}" for old, new in forms.items())
    return recode(
        text, lambda op: forms[op.name].format(op.argument) if op.name in forms else None, part
    )


def new_pickle(assembly: str) -> Edit:
    """Replaces the object's pickle. PROTO 2 and STOP are put around the assembly."""
    stream = assemble(f"PROTO 2; {assembly}; STOP")
    return on_part("the pickle was assembled anew, opcode by opcode", lambda _: stream)
