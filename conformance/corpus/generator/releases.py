"""Which release added each case. A released case keeps its id and its bytes for good."""

from __future__ import annotations

from typing import NamedTuple

from conformance.corpus.generator.case import SOURCES

# The release of every case that corpus/cases/released does not list.
UPCOMING = "0.2.0"


class Released(NamedTuple):
    release: str
    sha256: str


def released() -> dict[str, Released]:
    """By id. Each release has a file, with a line for each case that it added."""
    return {
        name: Released(path.stem, sha256)
        for path in (SOURCES / "released").glob("*.txt")
        for sha256, name in map(str.split, path.read_text().splitlines())
    }
