"""One saved object, and the work that both sides do on it. Each result is held against torch's."""

from __future__ import annotations

import filecmp
import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable

from conformance.bench.measure import Cost, Meter


@dataclass(frozen=True)
class Subject:
    name: str  # In subjects.py.
    title: str  # With {count} or {mib} for the size.
    size: int
    protocol: int = 2
    in_objects: bool = False  # Its tensors or arrays take `tensors --objects`.
    how: str = "unrestricted"  # How torch loads it: by "default", or with weights_only=False.

    def __str__(self) -> str:
        return self.title.format(count=f"{self.size:,}", mib=f"{self.size / 2**20:,.0f} MiB")


class Trial:
    """Outputs are removed outside the timing, since freeing a large file takes time too."""

    def __init__(self, meter: Meter, folder: Path, subject: Subject) -> None:
        self.meter, self.subject = meter, subject
        # The two have one name, because a file holds its own.
        self.file, self.copy = folder / "bench.pt", folder / "other" / "bench.pt"
        self.text = folder / "text"
        self.copy.parent.mkdir(exist_ok=True)
        self.costs: dict[str, Cost] = {}

    def note(self, work: str, cost: Cost) -> None:
        self.costs[work] = min(cost, self.costs.get(work, cost))

    def torch(self, work: str, *arguments: object) -> None:
        whole, calls = self.meter.torch(work, *arguments)
        self.note(f"python {work}", whole)
        self.note(f"torch {work}", calls)

    def require(self, holds: bool, fault: str) -> None:
        if not holds:
            sys.exit(f"{self.subject}: {fault}")

    def require_same(self, ours: Path, theirs: Path, work: str) -> None:
        filecmp.clear_cache()
        self.require(filecmp.cmp(ours, theirs, shallow=False), f"`{work}` differs from torch")
        ours.unlink()

    def run(self, works: Iterable[str], with_torch: bool) -> None:
        subject = self.subject
        self.torch("save", subject.name, subject.size, subject.protocol, self.file)
        for work in works:
            getattr(self, work)(with_torch)
        self.file.unlink()

    def save(self, _with_torch: bool) -> None:
        size = self.subject.size
        shape = (size, 16) if self.subject.name == "tiny" else (1, size // 4 * 4)
        self.note("save", self.meter.library("save", self.copy, *shape))
        self.require_same(self.copy, self.file, "save")
        self.note("plain write", self.meter.library("write", self.copy, *shape))
        self.copy.unlink()

    def check(self, with_torch: bool) -> None:
        self.note("check", self.meter.command("check", "--json", self.file))
        answer = json.loads(self.meter.output.read_text())
        self.require(answer["canonical"], "`check` does not know torch's own bytes")
        if with_torch:
            self.torch("load", self.subject.how, self.file)

    def inspect(self, with_torch: bool) -> None:
        self.note("inspect", self.meter.command("inspect", self.file))
        if with_torch:
            self.torch("load", self.subject.how, self.file)

    def tensors(self, with_torch: bool) -> None:
        if with_torch:
            self.torch("tensors", self.subject.how, self.file, self.text)
        flags = ["--objects"] if self.subject.in_objects else []
        self.note("tensors", self.meter.command("tensors", *flags, self.file))
        if with_torch:
            self.require_same(self.meter.output, self.text, "tensors")
            self.text.unlink()

    def rewrite(self, with_torch: bool) -> None:
        self.note("rewrite", self.meter.command("rewrite", self.file, "-o", self.copy))
        self.require_same(self.copy, self.file, "rewrite")
        if with_torch:
            self.torch("rewrite", self.subject.how, self.file, self.subject.protocol, self.copy)
            self.copy.unlink()

    def dump(self, _with_torch: bool) -> None:
        self.note("dump", self.meter.command("dump", "--data", self.file))
        self.meter.output.replace(self.text)

    def write(self, _with_torch: bool) -> None:
        """From what dump() left."""
        self.note("write", self.meter.command("write", self.text, "-o", self.copy))
        self.require_same(self.copy, self.file, "write")
        self.text.unlink()
