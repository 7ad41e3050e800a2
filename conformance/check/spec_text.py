"""Reads the tables and the byte examples of SPEC.md, and the corpus that its tests hold it to."""

from __future__ import annotations

import ast
import json
import re
from dataclasses import dataclass

from conformance.support.testing import ROOT

SPEC = (ROOT / "SPEC.md").read_text(encoding="utf-8")
RULES = re.findall(r"^### `(.+)`$", SPEC, re.MULTILINE)

CORPUS = ROOT / "corpus"
MANIFEST = json.loads((CORPUS / "manifest.json").read_text(encoding="utf-8"))

_TOKEN = re.compile(r'"[^"]*"|\.\.\.|#.*|\S+')


def table(first_heading: str, second_heading: str) -> list[dict[str, str]]:
    """The rows of the one table whose columns start so, each by the headings of its cells."""
    pattern = rf"^\| {first_heading} \| {second_heading} \|.*\n(?:\|.*\n)+"
    (text,) = re.findall(pattern, SPEC, re.MULTILINE)
    lines = [[cell.strip(" †") for cell in line.split("|")[1:-1]] for line in text.splitlines()]
    return [dict(zip(lines[0], row)) for row in lines[2:]]


def names(cell: str) -> list[str]:
    """What a cell has in backticks."""
    return re.findall(r"`([^`]+)`", cell)


def blocks(language: str) -> str:
    """All the code blocks of one language, joined."""
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", SPEC, re.M | re.S))


@dataclass
class Line:
    """A line of bytes. None stands for bytes left out."""

    parts: list[bytes | None]
    comment: str


@dataclass
class Example:
    shows: str  # "data.pkl" or "file"
    code: str
    lines: list[Line]

    def pattern(self) -> re.Pattern[bytes]:
        parts = (part for line in self.lines for part in line.parts)
        return re.compile(b"".join(b".*" if p is None else re.escape(p) for p in parts), re.DOTALL)


def _bytes_of(token: str) -> bytes | None:
    if token == "...":
        return None
    if token.startswith('"'):
        return bytes(ast.literal_eval("b" + token))
    byte, _, count = token.partition("*")
    return bytes.fromhex(byte) * int(count or 1)


def _line(text: str) -> Line:
    tokens = _TOKEN.findall(text)
    comment = tokens.pop() if tokens and tokens[-1].startswith("#") else ""
    return Line([_bytes_of(token) for token in tokens], comment)


def examples() -> list[Example]:
    found = []
    for shows, body in re.findall(r"^```(data\.pkl|file)\n(.*?)^```", SPEC, re.M | re.S):
        lines = body.splitlines()
        code = "\n".join(line[4:] for line in lines if line.startswith(">>> "))
        found.append(Example(shows, code, [_line(x) for x in lines if not x.startswith(">>> ")]))
    return found
