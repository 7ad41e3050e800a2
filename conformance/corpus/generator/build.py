"""Makes one of our own cases: a draft, with the description and the features from the oracle."""

from __future__ import annotations

import contextlib
import dataclasses
from pathlib import Path
from typing import Any

import ptspec_oracle
import torch

from conformance.corpus.generator.case import Case
from conformance.corpus.generator.describing import captured, dumped
from conformance.corpus.generator.draft import Draft
from conformance.corpus.generator.saving import evaluated, pinned, save

TORCH = "2.14.1"
WRITER = f"torch {TORCH} on Linux"


def _live_object(case: Case) -> contextlib.AbstractContextManager[Any]:
    if not case.origin:
        return evaluated(case.expression)
    if case.expect == "either":
        return contextlib.nullcontext({})  # It cannot be loaded here, and has no rows.
    return contextlib.nullcontext(torch.load(case.recording, "cpu", weights_only=False))


def _description(draft: Draft, value: Any, ptspec: str) -> dict[str, Any] | None:
    case = draft.case
    if case.expect == "invalid":
        return None
    if case.on_demand:
        return dumped(draft.file, ptspec, data=False) if case.options.skip_data else None
    if case.recording or case.imitates or case.only_loaded:
        return dumped(draft.file, ptspec)
    return captured(value, case.options)


def _features(draft: Draft, value: Any) -> set[str]:
    """Those of the file or, where the reference must or may refuse it, of what it was made from."""
    case = draft.case
    if case.expect != "invalid":
        with contextlib.suppress(ValueError):
            return set(ptspec_oracle.features(str(draft.file)))
    if case.options.protocol != 0:
        return set(ptspec_oracle.features(draft.unedited))
    loadable = save(value, dataclasses.replace(case.options, protocol=2))
    return set(ptspec_oracle.features(loadable)) ^ {"protocol-2", "protocol-0"}


def build(case: Case, folder: Path, ptspec: str) -> tuple[Draft, set[str]]:
    """Writes the case's file into `folder`. Gives its draft and its features."""
    file = folder / f"{case.id}.pt"
    file.parent.mkdir(parents=True, exist_ok=True)
    with _live_object(case) as value, pinned(case.options):
        draft = Draft(case, value, file, WRITER)
        draft.answer["description"] = _description(draft, value, ptspec)
        return draft, {*case.features, *_features(draft, value)}
