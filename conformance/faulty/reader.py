#!/usr/bin/env python3
"""A reader that passes the corpus, and that makes plausible mistakes when asked to.

It shows that the corpus exposes each mistake, and that the runner names the right cause.
"""

from __future__ import annotations

import argparse
import json
import mmap
import sys
import traceback
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from conformance.faulty.reading.checkpoint import read  # noqa: E402
from conformance.faulty.reading.faults import FAULTS, NARROW_MODES, Refused, planted  # noqa: E402

REFUSED, CRASHED = 1, 3


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--list", action="store_true", help="name the faults, one a line")
    parser.add_argument("--explain", action="store_true", help="with --list, say what each is")
    parser.add_argument(
        "--fault", metavar="NAME", action="append", default=[], help="a mistake; repeat it for more"
    )
    parser.add_argument(
        "--narrow", choices=NARROW_MODES, action="append", default=[], help="refuse other files"
    )
    parser.add_argument("file", nargs="?", type=argparse.FileType("rb"))
    arguments = parser.parse_args()
    if arguments.list:
        for name, mistake in FAULTS.items():
            print(f"{name}\t{mistake}" if arguments.explain else name)
        return 0
    for name in arguments.fault:
        if name and name not in FAULTS:
            parser.error(f"there is no fault {name!r}; see --list")
    if not arguments.file:
        parser.error("give a file to read")
    try:
        try:
            file = mmap.mmap(arguments.file.fileno(), 0, access=mmap.ACCESS_READ)
        except (OSError, ValueError):  # A pipe, or an empty file.
            file = arguments.file.read()
        with planted(*arguments.fault, *arguments.narrow):
            rows = read(file)
    except Refused as reason:
        print(reason, file=sys.stderr)
        return REFUSED
    except Exception:
        # Python's own exit code would pass for a refusal.
        traceback.print_exc()
        return CRASHED
    for row in rows:
        print(json.dumps(row))
    return 0


if __name__ == "__main__":
    sys.exit(main())
