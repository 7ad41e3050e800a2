"""Has torch write one case, ours or a user's, and takes its answers from the live object.

Like all that it imports, this needs only torch 1.6 and Python 3.7.
"""

from __future__ import annotations

import dataclasses
import hashlib
from pathlib import Path
from typing import Any

from conformance.corpus.generator.case import Case, Options
from conformance.corpus.generator.judge import Verdict
from conformance.corpus.generator.object_rows import object_rows
from conformance.corpus.generator.rows import rows
from conformance.corpus.generator.saving import save, save_to
from conformance.corpus.generator.sparse_file import SparseFile

# Arrays of these get no row, since torch has no such dtype.
_LONG_DOUBLES = ("float96", "float128", "complex192", "complex256")


def _provenance(case: Case, writer: str) -> str:
    if case.origin:
        return f"Saved for this project by {case.origin}. Its tensors are those of torch.load."
    defaults = dataclasses.asdict(Options())
    options = dataclasses.asdict(case.options)
    changed = [f"{key}={value!r}" for key, value in options.items() if value != defaults[key]]
    text = f"Saved by torch {case.release} on Linux" if case.release else f"Saved by {writer}"
    text += f" for {case.machine} (emulated)" if case.machine else ""
    text += f" with {', '.join(changed)}" if changed else ""
    if (case.options.legacy and not case.machine) or case.release.startswith("1.6."):
        text += ", its storage addresses pinned"
    if "legacy.module" in case.rules:
        text += " and the source of its classes replaced by a stub"
    return "; then ".join([text, *(edit.text for edit in case.edits)]) + "."


def _is_canonical(case: Case) -> bool:
    """By how the file was made. Our writer is tested against this, so it has no say in it."""
    if case.expect == "invalid" or case.options.protocol == 0 or "big-endian" in case.features:
        return False
    if case.on_demand:
        return case.options.skip_data  # Any other has too much data for a description.
    return case.imitates or not case.edits


def as_written(case: Case, writer: str) -> dict[str, Any]:
    """The fields of a case that its source gives, with no need of torch."""
    return {
        "rules": case.rules,
        "catches": case.catches,
        "expression": case.expression,
        **({"fault": case.fault} if case.fault else {}),
        "provenance": _provenance(case, writer),
        "canonical": _is_canonical(case),
        **({"series": dict(zip(("name", "count"), case.series))} if case.series else {}),
    }


class Draft:
    """A case whose file is written, but which torch.load has not yet judged.

    Make it inside saving.pinned(). `writer` names the torch: "torch 2.6.0 on Linux".
    """

    def __init__(self, case: Case, value: Any, file: Path, writer: str) -> None:
        self.case, self.file, self.writer = case, file, writer
        self.answer: dict[str, Any] = {"tensors": [], "description": None}
        self.unedited = b""
        is_sparse = case.on_demand and not case.series
        self.sha256 = self._write_large(value) if is_sparse else self._write(value)
        if case.expect != "invalid":
            self.answer["tensors"] = rows(value, zeroed=case.options.skip_data)
            self.add_object_rows(object_rows(value, case.options.protocol, case.options.skip_data))

    def add_object_rows(self, found: list[dict[str, Any]]) -> None:
        listed = {repr(row["path"]) for row in self.answer["tensors"]}
        further = [row for row in found if repr(row["path"]) not in listed]
        further = [row for row in further if row["dtype"] not in _LONG_DOUBLES]
        if further:
            self.answer["object_tensors"] = further

    def _write(self, value: Any) -> str:
        recording = self.case.recording
        if recording and not recording.exists():
            raise ValueError(f"{recording} is missing; docs/corpus.md says how to record it")
        data = recording.read_bytes() if recording else save(value, self.case.options)
        self.unedited = data
        for edit in self.case.edits:
            before, data = data, edit.apply(data)
            if data == before:
                raise ValueError(f"this edit changed nothing: {edit.text}")
        self.file.write_bytes(data)
        return hashlib.sha256(data).hexdigest()

    def _write_large(self, value: Any) -> str:
        sparse = SparseFile()
        save_to(sparse, value, self.case.options)
        sparse.expand(self.file)
        self.answer["extents"] = [{"offset": at, "hex": data.hex()} for at, data in sparse.extents]
        return sparse.digest.hexdigest()

    def confirm(self, verdict: Verdict) -> None:
        """No case may demand what torch.load itself does not do."""
        if verdict.rows is None:
            if self.case.expect == "valid":
                raise ValueError(f"it is called valid, but torch.load says {verdict.error}")
        elif self.case.expect == "invalid":
            raise ValueError("it is called invalid, but torch.load reads it")
        elif verdict.rows != self.answer["tensors"]:
            raise ValueError("torch.load gives other tensors than the expression has")
        elif any(row not in verdict.object_rows for row in self.answer.get("object_tensors", ())):
            raise ValueError("torch.load gives other tensors inside objects")

    def record(self, verdict: Verdict, tier: str, features: set[str]) -> dict[str, Any]:
        """The fields of the case's JSON file, but for its place in a corpus."""
        return {
            "version": 1,
            "id": self.case.id,
            "expect": self.case.expect,
            "tier": tier,
            "features": sorted(features),
            **as_written(self.case, self.writer),
            "torch_loads": verdict.rows is not None,
            "weights_only": verdict.weights_only,
            "size": self.file.stat().st_size,
            "sha256": self.sha256,
            **self.answer,
            # They would take megabytes, and follow from the expression.
            **({"tensors": []} if self.case.series else {}),
        }
