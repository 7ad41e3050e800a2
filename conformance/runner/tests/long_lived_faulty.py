"""The faulty reader in the long-lived mode, so that a test can afford many cases for each fault.

It knows one more fault, `rare`, which no case of the corpus exposes.
"""

from __future__ import annotations

import sys
from pathlib import Path

import serving

from conformance.faulty.reading.checkpoint import read
from conformance.faulty.reading.faults import Refused, fault, planted


def rows_of(file: str) -> list[dict]:
    try:
        rows = read(Path(file).read_bytes())
    except Refused as reason:
        raise serving.Refused(str(reason)) from reason
    for row in rows if fault("rare") else ():
        if row["dtype"] == "int16" and len(row["shape"]) == 3:
            row["shape"].reverse()
    return rows


if __name__ == "__main__":
    with planted(*sys.argv[1:]):
        sys.exit(serving.serve(rows_of, [], ["file"]))
