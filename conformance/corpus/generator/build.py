"""Makes one case: its file, its answer and its entry in the manifest."""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any

import torch

from conformance.corpus.generator import detect
from conformance.corpus.generator.case import Case, Options
from conformance.corpus.generator.describing import captured, dumped
from conformance.corpus.generator.features import tier_of
from conformance.corpus.generator.judge import Verdict
from conformance.corpus.generator.object_rows import object_rows
from conformance.corpus.generator.rows import rows
from conformance.corpus.generator.saving import evaluated, pinned, save, save_to
from conformance.corpus.generator.sparse_file import SparseFile

VERSION = 1
TORCH = "2.14.1"


def to_json(fields: dict[str, Any], itemised: tuple[str, ...]) -> str:
    """One line for each field, and for each item of the `itemised` ones: short, yet diffable."""

    def text(key: str, value: Any) -> str:
        if key not in itemised or not value:
            return json.dumps(value, separators=(",", ":"))
        return "[\n" + ",\n".join(f"  {json.dumps(item)}" for item in value) + "\n ]"

    return "{\n" + ",\n".join(f' "{k}": {text(k, v)}' for k, v in fields.items()) + "\n}\n"


def _provenance(case: Case) -> str:
    if case.origin:
        return f"Saved for this project by {case.origin}. Its tensors are those of torch.load."
    defaults = dataclasses.asdict(Options())
    options = dataclasses.asdict(case.options)
    changed = [f"{key}={value!r}" for key, value in options.items() if value != defaults[key]]
    text = f"Saved by torch {case.release or TORCH} on Linux"
    text += f" with {', '.join(changed)}" if changed else ""
    if case.options.legacy or case.release.startswith("1.6."):
        text += ", its storage addresses pinned"
    if "legacy.module" in case.rules:
        text += " and the source of its classes replaced by a stub"
    return "; then ".join([text, *(edit.text for edit in case.edits)]) + "."


def _is_canonical(case: Case) -> bool:
    """By how the file was made. Our writer is tested against this, so it has no say in it."""
    if case.expect == "invalid" or case.options.protocol == 0:
        return False
    if case.on_demand:
        return case.options.skip_data  # Any other has too much data for a description.
    return case.imitates or not case.edits


def as_written(case: Case) -> dict[str, Any]:
    """The fields of a case that its source gives, with no need of torch."""
    return {
        "rules": case.rules,
        "catches": case.catches,
        "expression": case.expression,
        **({"fault": case.fault} if case.fault else {}),
        "provenance": _provenance(case),
        "canonical": _is_canonical(case),
    }


class Built:
    """A case whose file is in `folder`, but which torch.load has not yet judged."""

    def __init__(self, case: Case, folder: Path, ptspec: str) -> None:
        self.case, self.folder = case, folder
        self.file = folder / f"{case.id}.pt"
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.answer: dict[str, Any] = {"tensors": [], "description": None}
        self.features = {*case.features, *detect.of_options(case.options)}
        with self._live_object() as value, pinned(case.options):
            self.sha256 = self._write_large(value) if case.on_demand else self._write(value)
            self.features |= detect.of_object(value)
            if case.expect != "invalid":
                self.answer["tensors"] = rows(value, zeroed=case.options.skip_data)
                self.answer["description"] = self._describe(value, ptspec)
                options = case.options
                self.add_object_rows(object_rows(value, options.protocol, options.skip_data))

    def add_object_rows(self, found: list[dict[str, Any]]) -> None:
        listed = [row["path"] for row in self.answer["tensors"]]
        if further := [row for row in found if row["path"] not in listed]:
            self.answer["object_tensors"] = further

    def _describe(self, value: Any, ptspec: str) -> dict[str, Any] | None:
        if self.case.on_demand:
            return dumped(self.file, ptspec, data=False) if self.case.options.skip_data else None
        if self.case.recording or self.case.imitates:
            return dumped(self.file, ptspec)
        return captured(value, self.case.options)

    def _live_object(self) -> contextlib.AbstractContextManager[Any]:
        if not self.case.origin:
            return evaluated(self.case.expression)
        if self.case.expect == "either":
            return contextlib.nullcontext({})  # It cannot be loaded here, and has no rows.
        loaded = torch.load(self.case.recording, map_location="cpu", weights_only=False)
        return contextlib.nullcontext(loaded)

    def _write(self, value: Any) -> str:
        recording = self.case.recording
        if recording and not recording.exists():
            raise ValueError(f"{recording} is missing; docs/corpus.md says how to record it")
        data = recording.read_bytes() if recording else save(value, self.case.options)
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

    def finish(self, verdict: Verdict) -> dict[str, Any]:
        """The contents of the case's JSON file, but for its place in the corpus."""
        case, size = self.case, self.file.stat().st_size
        if case.on_demand:
            self.file.unlink()
        return {
            "id": case.id,
            "expect": case.expect,
            "tier": tier_of(self.features, case.tier),
            "features": sorted(self.features),
            **as_written(case),
            "torch_loads": verdict.rows is not None,
            "weights_only": verdict.weights_only,
            "size": size,
            "sha256": self.sha256,
            **self.answer,
        }
