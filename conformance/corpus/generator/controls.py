"""Chooses each case's control: the nearest valid case that lacks what the case is about."""

from __future__ import annotations

import dataclasses
from typing import Any

from conformance.corpus.generator.case import Case, Options

TIERS = ("core", "extended", "exotic")
PLAINEST = "valid/plain/carrier"
# What the plainest carrier has. Every reader is taken to support these.
BASE = frozenset({"zip", "protocol-2", "float32"})
# Their cases have nothing beyond their tags. Any other has an edge, on which a reader may fail.
_CLEAN_TOPICS = ("plain", "pair")


def _treatments(case: Case) -> frozenset[str]:
    """All that was done to the file, beyond saving the object, which no feature tag shows."""
    usual = Options(protocol=case.options.protocol, legacy=case.options.legacy)
    settings = set(dataclasses.asdict(case.options).items()) - set(vars(usual).items())
    texts = [*map(str, settings), *(edit.text for edit in case.edits), case.release, case.origin]
    return frozenset(filter(None, texts))


class _Subject:
    def __init__(self, case: Case, entry: dict[str, Any]) -> None:
        self.case = case
        self.needs = frozenset(entry["features"]) - BASE
        self.treatments = _treatments(case)
        self.tier = TIERS.index(entry["tier"])
        # A control ranks below its case, so every chain of controls ends.
        self.rank = (
            case.expect != "valid" or case.on_demand,
            len(self.needs),
            len(self.treatments),
            case.topic != "plain",
            case.id != PLAINEST,
            not case.carried,
            entry["size"],
            case.id,
        )

    def can_control(self, other: _Subject) -> bool:
        return (
            not self.rank[0]
            and (self.case.topic in _CLEAN_TOPICS or self._is_twin_of(other))
            and self.rank < other.rank
            and self.tier <= other.tier
            and self.needs <= other.needs
            and self.treatments <= other.treatments
            and self._lacks_something_of(other)
        )

    def _is_twin_of(self, other: _Subject) -> bool:
        return self.case.expression == other.case.expression

    def _lacks_something_of(self, other: _Subject) -> bool:
        same = (self.needs, self.treatments) == (other.needs, other.treatments)
        return not same or other.case.expect != "valid" or self.case.id == PLAINEST

    def distance_to(self, other: _Subject) -> tuple[Any, ...]:
        return -len(self.needs), -len(self.treatments), not self._is_twin_of(other), self.rank


def controls(cases: list[Case], entries: dict[str, dict[str, Any]]) -> dict[str, str]:
    """The control of each case, by id. The plainest case of all has none."""
    subjects = [_Subject(case, entries[case.id]) for case in cases]
    chosen = {}
    for subject in subjects:
        if subject.case.control:
            chosen[subject.case.id] = subject.case.control
        elif plainer := [other for other in subjects if other.can_control(subject)]:
            chosen[subject.case.id] = min(plainer, key=lambda o: o.distance_to(subject)).case.id
    return chosen
