"""The full description of a case."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from conformance.corpus.case import Case


class Describer:
    def __init__(self, ptspec: str) -> None:
        self.ptspec = ptspec

    def describe(self, case: Case, value: Any, file: Path) -> Any:
        return None
