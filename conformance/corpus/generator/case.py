"""What a file in corpus/cases says about a case, and how those files are collected."""

from __future__ import annotations

import importlib
import re
import textwrap
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, NamedTuple

ROOT = Path(__file__).resolve().parents[3]
SOURCES = ROOT / "corpus" / "cases"


class Edit(NamedTuple):
    """A change to the bytes that torch wrote. The text goes into the case's provenance."""

    text: str
    apply: Callable[[bytes], bytes]


@dataclass(frozen=True)
class Options:
    """The arguments and settings of torch.save."""

    protocol: int = 2
    legacy: bool = False
    file_name: str = ""  # Without one, torch writes to a buffer.
    crc: bool = True
    alignment: int = 64
    skip_data: bool = False
    late_byteorder: bool = False
    python_pickler: bool = False
    location: str = "cpu"  # The device tag of every storage, in place of its real one.


@dataclass
class Case:
    id: str
    expression: str
    catches: str
    rules: list[str]
    fault: str = ""
    features: list[str] = field(default_factory=list)  # Those that the object does not show.
    tier: str = "core"  # The features may raise it.
    options: Options = Options()
    edits: list[Edit] = field(default_factory=list)
    release: str = ""  # The older torch that writes the file.
    machine: str = ""  # The processor that the release runs on, if it is not this one.
    saved: str = ""  # What that release saves, if its file does not hold that.
    origin: str = ""  # The machine that wrote the file, where no expression can make it again.
    imitates: bool = False  # The edits give the very bytes of another release or machine.
    only_loaded: bool = False  # Only torch.load makes such a value; the expression comes near it.
    on_demand: bool = False
    series: tuple[str, int] | None = None  # What an on-demand case has many of, and how many.
    control: str = ""  # An id. Without one, controls.py finds the nearest.

    @property
    def carried(self) -> bool:
        return BEFORE in self.expression and AFTER in self.expression

    @property
    def topic(self) -> str:
        return self.id.split("/")[1]

    @property
    def expect(self) -> str:
        return self.id.partition("/")[0]

    @property
    def recording(self) -> Path | None:
        """Where the file is kept, if the torch that generates the corpus cannot write it."""
        name = self.id.partition("/")[2]
        return SOURCES / "recorded" / f"{name}.bin" if self.release or self.origin else None


BEFORE, AFTER = "'before': torch.arange(1., 4.)", "'after': torch.arange(4., 9.)"


def flanked(entries: str) -> str:
    """The plainest checkpoint with these entries: a dict, with a plain tensor on each side of them.

    A reader that skips an entry then still finds tensors, so it cannot pass for one that refuses.
    Statements may come first in `entries`, whose last line is the entries themselves.
    """
    *statements, last = textwrap.dedent(entries).strip().split("\n")
    return "\n".join([*statements, f"{{{BEFORE}, {last}, {AFTER}}}"])


def carrier(value: str, key: str = "'x'") -> str:
    """The same for one entry. The last line of `value` is the value."""
    *statements, last = textwrap.dedent(value).strip().split("\n")
    return flanked("\n".join([*statements, f"{key}: {last}"]))


class Topic:
    """The cases of one source file. Keyword arguments given here are defaults for all of them.

    A case takes `rules` and `features` as words in a string, and any field of Case or Options.
    Its `control` is an id, or the name of a valid case of the same topic.
    """

    def __init__(self, name: str, **defaults: Any) -> None:
        self.name = name
        self.defaults = defaults
        self.cases: list[Case] = []

    def valid(self, name: str, expression: str, catches: str, *edits: Edit, **more: Any) -> None:
        """A file that must be read."""
        self._add("valid", name, expression, catches, edits, more)

    def carried(
        self, name: str, value: str, catches: str, *edits: Edit, key: str = "'x'", **more: Any
    ) -> None:
        """A file that must be read, with `value` in the plainest carrier.

        Given a `fault`, it is a file that may be refused.
        """
        expect = "either" if "fault" in more else "valid"
        self._add(expect, name, carrier(value, key), catches, edits, more)

    def invalid(
        self, name: str, expression: str, fault: str, catches: str, *edits: Edit, **more: Any
    ) -> None:
        """A file that must be refused, under the first of its rules."""
        self._add("invalid", name, expression, catches, edits, {"fault": fault, **more})

    def either(
        self, name: str, expression: str, fault: str, catches: str, *edits: Edit, **more: Any
    ) -> None:
        """A file that may be refused, but never misread."""
        self._add("either", name, expression, catches, edits, {"fault": fault, **more})

    def _add(
        self,
        expect: str,
        name: str,
        expression: str,
        catches: str,
        edits: tuple[Edit, ...],
        more: dict[str, Any],
    ) -> None:
        if not re.fullmatch(r"[a-z0-9]+([-_.][a-z0-9]+)*", name):
            raise ValueError(f"{name!r} is no name for a case: use lower-case words and hyphens")
        fields = {**self.defaults, **({"tier": "exotic"} if expect == "either" else {}), **more}
        if "control" in fields and "/" not in fields["control"]:
            fields["control"] = f"valid/{self.name}/{fields['control']}"
        options = {key: fields.pop(key) for key in vars(Options()) if key in fields}
        self.cases.append(
            Case(
                id=f"{expect}/{self.name}/{name}",
                expression=textwrap.dedent(expression).strip(),
                catches=catches,
                rules=fields.pop("rules").split(),
                features=fields.pop("features", "").split(),
                options=Options(**options),
                edits=list(edits),
                **fields,
            )
        )


def all_cases() -> list[Case]:
    """The cases of every Topic in the source files, sorted by id."""
    cases: dict[str, Case] = {}
    for source in sorted(SOURCES.glob("*.py")):
        names = vars(importlib.import_module(f"corpus.cases.{source.stem}"))
        for case in [c for v in names.values() if isinstance(v, Topic) for c in v.cases]:
            if cases.setdefault(case.id, case) is not case:
                raise ValueError(f"two cases are called {case.id}")
    return [cases[name] for name in sorted(cases)]
