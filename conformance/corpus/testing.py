"""The committed corpus, for tests."""

from __future__ import annotations

import hashlib
import io
import json
import pickle
import zipfile
from pathlib import Path
from typing import Any, Iterable

from conformance.corpus.generator.assembly import disassemble
from conformance.corpus.generator.edits import DATA, legacy_parts
from conformance.support.testing import ROOT

CORPUS = ROOT / "corpus"
MANIFEST = json.loads((CORPUS / "manifest.json").read_bytes())
CASES: list[dict[str, Any]] = MANIFEST["cases"]
VALID = [case for case in CASES if case["expect"] == "valid"]


def file_of(case: dict[str, Any]) -> Path:
    return CORPUS / f"{case['id']}.pt"


def answer_of(case: dict[str, Any]) -> dict[str, Any]:
    return json.loads((CORPUS / f"{case['id']}.json").read_bytes())


def by_path(rows: Iterable[dict[str, Any]]) -> dict[str, tuple[str, list[int], str]]:
    """Rows in a form that compares equal whichever way they give their bytes."""
    return {
        json.dumps(row["path"]): (
            row["dtype"],
            row["shape"],
            row.get("sha256") or hashlib.sha256(bytes.fromhex(row["hex"])).hexdigest(),
        )
        for row in rows
    }


def pickles_of(case: dict[str, Any]) -> list[bytes]:
    """The pickles in the file of a valid case, found with none of our reader's code."""
    file = file_of(case).read_bytes()
    if "legacy" in case["features"]:
        return legacy_parts(file)[:DATA]
    folder = file[30:].partition(b"/")[0]  # From the first local header.
    if folder.decode(errors="ignore").encode() != folder:  # zipfile demands UTF-8 of a name.
        file = file.replace(folder + b"/", b"x" * len(folder) + b"/")
    with zipfile.ZipFile(io.BytesIO(file)) as archive:
        entry = archive.getinfo(archive.namelist()[0].partition("/")[0] + "/data.pkl")
        del entry.CRC  # zipfile would refuse the 0 that stands for none.
        return [archive.read(entry)]


def opcodes_of(case: dict[str, Any]) -> set[str]:
    return {op.name for stream in pickles_of(case) for op in disassemble(stream)}


def globals_of(case: dict[str, Any]) -> set[str]:
    """Each as 'module name', whether by GLOBAL, INST or STACK_GLOBAL."""
    found: set[str] = set()

    class Anything(dict):
        """Stands in for every class, function and result."""

        def __init__(self, *arguments: Any, **keywords: Any) -> None: ...
        def __setstate__(self, state: Any) -> None: ...
        def extend(self, items: Any) -> None: ...
        def __hash__(self) -> int:  # type: ignore[override]
            return id(self)

    class Spy(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> type:
            found.add(f"{module} {name}")
            return Anything

        def persistent_load(self, saved_id: Any) -> type:
            return Anything

    for stream in pickles_of(case):
        Spy(io.BytesIO(stream), encoding="latin-1").load()
    return found
