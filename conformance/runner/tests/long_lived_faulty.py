"""The faulty reader in the long-lived mode, so that a test can afford many cases for each fault."""

from __future__ import annotations

import sys
from pathlib import Path

from conformance.adapters import serving
from conformance.faulty.reading.checkpoint import read
from conformance.faulty.reading.faults import Refused, planted


def rows_of(file: str) -> list[dict]:
    try:
        return read(Path(file).read_bytes())
    except Refused as reason:
        raise serving.Refused(str(reason)) from reason


if __name__ == "__main__":
    with planted(sys.argv[1]):
        sys.exit(serving.serve(rows_of, [], ["file"]))
