"""Asks real torch.load about the files, in a process that has evaluated no expression.

There, the classes of a case are unknown, and no import has widened what weights_only allows.
"""

from __future__ import annotations

import inspect
import multiprocessing
import pickle
import types
import zipfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import torch

from conformance.corpus.generator.object_rows import object_rows
from conformance.corpus.generator.rows import rows

_MMAP_ABOVE = 2**30


class Verdict(NamedTuple):
    weights_only: bool
    rows: list[dict[str, Any]] | None  # None when torch.load refuses the file.
    error: str
    object_rows: list[dict[str, Any]]


def load(path: Path, weights_only: bool = False, **more: Any) -> tuple[Any, str]:
    """The object, or else the error."""
    known = inspect.signature(torch.load).parameters
    newer = {
        "weights_only": weights_only,
        "mmap": path.stat().st_size > _MMAP_ABOVE and zipfile.is_zipfile(path),
    }
    more.update({name: value for name, value in newer.items() if name in known})
    try:
        return torch.load(str(path), map_location="cpu", **more), ""
    except Exception as error:
        # A failed load leaves its sparse tensors for the next one to trip over.
        getattr(torch._utils, "_sparse_tensors_to_validate", []).clear()
        return None, f"{type(error).__name__}: {error}"


def verdict_on(path: Path, weights_only: bool) -> Verdict:
    """Runs whatever the file names."""
    value, error = load(path)
    return Verdict(weights_only, None if error else rows(value), error, object_rows(value))


def _judge(paths: list[Path]) -> list[Verdict]:
    # The restricted loads come first, because the others import what the files name.
    restricted = [not load(path, weights_only=True)[1] for path in paths]
    return [verdict_on(path, allowed) for path, allowed in zip(paths, restricted)]


def _rows_with_stand_ins(path: Path) -> list[dict[str, Any]]:
    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            if module.partition(".")[0] == "torchvision":
                return type(name, (torch.nn.Module,), {})
            return super().find_class(module, name)

    module = types.ModuleType("stand_ins")
    vars(module)["Unpickler"] = Unpickler
    return object_rows(torch.load(path, "cpu", module, weights_only=False))


class Judge(ProcessPoolExecutor):
    """Make it before evaluating anything: its process is a copy of this one at that moment."""

    def __init__(self) -> None:
        super().__init__(1, multiprocessing.get_context("fork"))
        self.verdicts([])

    def verdicts(self, paths: list[Path]) -> list[Verdict]:
        return self.submit(_judge, paths).result()

    def rows_of_recording(self, path: Path) -> list[dict[str, Any]]:
        """All rows of one of our own files, with an empty module for each class of torchvision.

        Loading a module changes which strings later ones share, so the saving process must not.
        """
        return self.submit(_rows_with_stand_ins, path).result()
