"""The committed corpus, for tests."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import Any, Iterable

from conformance.support.testing import ROOT

CORPUS = ROOT / "corpus"
MANIFEST = json.loads((CORPUS / "manifest.json").read_bytes())
CASES: list[dict[str, Any]] = MANIFEST["cases"]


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
