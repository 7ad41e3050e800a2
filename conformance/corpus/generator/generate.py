"""Writes the corpus from corpus/cases with real torch. `ptspec corpus generate` runs this."""

from __future__ import annotations

import argparse
import contextlib
import fnmatch
import json
import logging
import shutil
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any, Iterator

import ptspec_oracle
import torch

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[3]))

from conformance.corpus.generator.build import TORCH, WRITER, build  # noqa: E402
from conformance.corpus.generator.case import SOURCES, Case, all_cases  # noqa: E402
from conformance.corpus.generator.controls import TIERS, controls  # noqa: E402
from conformance.corpus.generator.draft import as_written  # noqa: E402
from conformance.corpus.generator.judge import Judge  # noqa: E402
from conformance.corpus.generator.releases import UPCOMING, released  # noqa: E402
from conformance.corpus.generator.saving import PREAMBLE  # noqa: E402

Records = dict[str, dict[str, Any]]


@contextlib.contextmanager
def _noting(case: Case, problems: list[str]) -> Iterator[None]:
    """Goes on after a case that fails, so that one run names them all."""
    try:
        yield
    except Exception as error:
        problems.append(f"{case.id}: {type(error).__name__}: {error}")


def _json_name(case: Case) -> str:
    return f"on-demand/{Path(case.id).name}.json" if case.on_demand else f"{case.id}.json"


def _kept(cases: list[Case], only: list[str], folder: Path, fresh: Path) -> Records:
    """Copies the cases that match no pattern, and whose source looks unchanged, into `fresh`."""
    records = {}
    for case in cases:
        path = folder / _json_name(case)
        if not path.exists() or any(fnmatch.fnmatch(case.id, f"*{glob}*") for glob in only):
            continue
        record = json.loads(path.read_bytes())
        if as_written(case, WRITER).items() <= record.items():
            records[case.id] = record
            if not case.on_demand:
                (fresh / case.id).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(folder / f"{case.id}.pt", fresh / f"{case.id}.pt")
    return records


def _build(cases: list[Case], folder: Path, ptspec: str, problems: list[str]) -> Records:
    built, records = [], {}
    with Judge() as judge:
        for case in cases:
            with _noting(case, problems):
                built.append(build(case, folder, ptspec))
        verdicts = judge.verdicts([draft.file for draft, _ in built])
        for draft, _ in built:
            if draft.case.origin and draft.case.expect == "either":
                draft.add_object_rows(judge.rows_of_recording(draft.file))
    for (draft, features), verdict in zip(built, verdicts):
        with _noting(draft.case, problems):
            draft.confirm(verdict)
            tier = max(ptspec_oracle.tier_of(features), draft.case.tier, key=TIERS.index)
            records[draft.case.id] = draft.record(verdict, tier, features)
    return records


def _broken_promises(cases: list[Case], records: Records) -> Iterator[str]:
    for name, (release, sha256) in released().items():
        if records.get(name, {}).get("sha256") != sha256:
            yield f"{name}: it was released in {release}, so its id and its bytes must stay"
    for case in cases:
        if case.control and records.get(case.control, {}).get("expect") != "valid":
            yield f"{case.id}: its control, {case.control}, is not a valid case"


def _write_records(cases: list[Case], records: Records, folder: Path) -> None:
    """Adds what depends on the other cases, and leaves each record beside its file."""
    control_of, earlier = controls(cases, records), released()
    for case in cases:
        added = earlier[case.id].release if case.id in earlier else UPCOMING
        record = {**records[case.id], "added": added, "control": control_of.get(case.id, "")}
        path = folder / f"{case.id}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(record))


def _generate(fresh: Path, folder: Path, ptspec: str, only: list[str] | None) -> list[str]:
    """Fills the empty folder `fresh`, and gives what went wrong."""
    problems: list[str] = []
    cases = all_cases()
    records = {} if only is None else _kept(cases, only, folder, fresh)
    records |= _build([case for case in cases if case.id not in records], fresh, ptspec, problems)
    problems = problems or list(_broken_promises(cases, records))
    if not problems:
        _write_records(cases, records, fresh)
    return problems


def _obstacle(folder: Path) -> str:
    """Why the corpus cannot be generated into `folder`, if it cannot."""
    if not torch.__version__.startswith(TORCH):
        return f"the corpus needs torch {TORCH}, and this is {torch.__version__}"
    is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    if not is_free and not (folder / "manifest.schema.json").exists():
        return f"{folder} exists and is not a corpus; give a new or empty folder"
    return ""


def _run(folder: Path, ptspec: str, only: list[str] | None) -> int:
    if obstacle := _obstacle(folder):
        print(f"ptspec: {obstacle}", file=sys.stderr)
        return 2
    with tempfile.TemporaryDirectory(prefix="ptspec-corpus-") as scratch:
        if problems := _generate(Path(scratch), folder, ptspec, only):
            print(*problems, "ptspec: the corpus was left as it was", sep="\n", file=sys.stderr)
            return 1
        changed = ptspec_oracle.store(scratch, str(folder), str(SOURCES.parent), TORCH, PREAMBLE)
    print(f"generated the corpus in {folder}; {changed} files changed")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ptspec", help="the ptspec program")
    parser.add_argument("folder", type=Path, help="where the corpus goes")
    parser.add_argument(
        "--only",
        nargs="*",
        metavar="GLOB",
        help="make only the new or changed cases, and those with such a part in their id",
    )
    arguments = parser.parse_args()
    # Many cases use what torch calls deprecated or experimental.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    try:
        return _run(arguments.folder, arguments.ptspec, arguments.only)
    except (OSError, ValueError) as error:
        print(f"ptspec: cannot write the corpus: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
