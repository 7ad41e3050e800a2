"""Writes the corpus from corpus/cases with real torch. `ptspec corpus generate` runs this."""

from __future__ import annotations

import argparse
import contextlib
import filecmp
import fnmatch
import hashlib
import json
import logging
import shutil
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any, Iterator

import torch

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[3]))

from conformance.corpus.generator.build import (  # noqa: E402
    TORCH,
    VERSION,
    Built,
    as_written,
    to_json,
)
from conformance.corpus.generator.case import SOURCES, Case, all_cases  # noqa: E402
from conformance.corpus.generator.controls import controls  # noqa: E402
from conformance.corpus.generator.features import FEATURES  # noqa: E402
from conformance.corpus.generator.judge import Judge  # noqa: E402
from conformance.corpus.generator.releases import UPCOMING, released  # noqa: E402
from conformance.corpus.generator.saving import PREAMBLE  # noqa: E402

_GENERATED_FOLDERS = ("valid", "invalid", "either", "on-demand")
_WRITTEN_BY_HAND = ("README.md", "LICENSE", "manifest.schema.json", "case.schema.json")
# The fields that the manifest leaves out, and those that depend on the rest of the corpus.
_ANSWER = ("tensors", "object_tensors", "description", "extents")
_PLACE = ("version", "added", "control")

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
        if as_written(case).items() <= record.items():
            records[case.id] = {k: v for k, v in record.items() if k not in _PLACE}
            if not case.on_demand:
                (fresh / case.id).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(folder / f"{case.id}.pt", fresh / f"{case.id}.pt")
    return records


def _build(cases: list[Case], folder: Path, ptspec: str, problems: list[str]) -> Records:
    built, records = [], {}
    with Judge() as judge:
        for case in cases:
            with _noting(case, problems):
                built.append(Built(case, folder, ptspec))
        verdicts = judge.verdicts([item.file for item in built])
        for item in built:
            if item.case.origin and item.case.expect == "either":
                item.add_object_rows(judge.rows_of_recording(item.file))
    for item, verdict in zip(built, verdicts):
        with _noting(item.case, problems):
            item.confirm(verdict)
            records[item.case.id] = item.finish(verdict)
    return records


def _broken_promises(cases: list[Case], records: Records) -> Iterator[str]:
    for name, (release, sha256) in released().items():
        if records.get(name, {}).get("sha256") != sha256:
            yield f"{name}: it was released in {release}, so its id and its bytes must stay"
    for case in cases:
        if case.control and records.get(case.control, {}).get("expect") != "valid":
            yield f"{case.id}: its control, {case.control}, is no valid case"


def _write_index(cases: list[Case], records: Records, folder: Path) -> None:
    """Writes the JSON file of each case, and the manifest."""
    control_of, earlier = controls(cases, records), released()
    lists: dict[str, list[Any]] = {"features": FEATURES, "cases": [], "on_demand": []}
    for case in cases:
        entry = {k: v for k, v in records[case.id].items() if k not in _ANSWER}
        entry["added"] = earlier[case.id].release if case.id in earlier else UPCOMING
        if case.id in control_of:
            entry["control"] = control_of[case.id]
        fields = {"version": VERSION, **entry, **records[case.id]}
        text = to_json(fields, ("tensors", "object_tensors", "extents"))
        path = folder / _json_name(case)
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="ascii")
        entry["json_sha256"] = hashlib.sha256(text.encode()).hexdigest()
        lists["on_demand" if case.on_demand else "cases"].append(entry)
    manifest = {"version": VERSION, "torch": TORCH, "preamble": PREAMBLE, **lists}
    (folder / "manifest.json").write_text(to_json(manifest, tuple(lists)), encoding="ascii")


def _generate(fresh: Path, folder: Path, ptspec: str, only: list[str] | None) -> list[str]:
    """Fills the empty folder `fresh`, and gives what went wrong."""
    problems: list[str] = []
    cases = all_cases()
    records = {} if only is None else _kept(cases, only, folder, fresh)
    records |= _build([case for case in cases if case.id not in records], fresh, ptspec, problems)
    problems = problems or list(_broken_promises(cases, records))
    if not problems:
        _write_index(cases, records, fresh)
    return problems


def _listed_files(folder: Path) -> set[Path]:
    """The files that an earlier run wrote, by its manifest. No other is ours to remove."""
    try:
        manifest = json.loads((folder / "manifest.json").read_bytes())
        names = {f"{case['id']}.{end}" for case in manifest["cases"] for end in ("pt", "json")}
        names |= {f"on-demand/{Path(case['id']).name}.json" for case in manifest["on_demand"]}
    except (OSError, ValueError, KeyError, TypeError):
        return set()
    present = (path for name in _GENERATED_FOLDERS for path in (folder / name).rglob("*"))
    return {path for path in present if path.relative_to(folder).as_posix() in names}


def _install(fresh: Path, folder: Path) -> int:
    """Makes `folder` hold the files of `fresh`, and counts those that changed."""
    sources = {path.relative_to(fresh): path for path in fresh.rglob("*") if path.is_file()}
    sources.update({Path(name): SOURCES.parent / name for name in _WRITTEN_BY_HAND})
    stale = _listed_files(folder) - {folder / name for name in sources}
    for path in stale:
        path.unlink()
    changed = len(stale)
    for name, source in sources.items():
        target = folder / name
        if not (target.exists() and filecmp.cmp(source, target, shallow=False)):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
            changed += 1
    return changed


def _obstacle(folder: Path) -> str:
    """Why the corpus cannot be generated into `folder`, if it cannot."""
    if not torch.__version__.startswith(TORCH):
        return f"the corpus needs torch {TORCH}, and this is {torch.__version__}"
    is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    if not is_free and not (folder / "manifest.schema.json").exists():
        return f"{folder} exists and is no corpus; give a new or empty folder"
    return ""


def _run(folder: Path, ptspec: str, only: list[str] | None) -> int:
    if obstacle := _obstacle(folder):
        print(f"ptspec: {obstacle}", file=sys.stderr)
        return 2
    with tempfile.TemporaryDirectory(prefix="ptspec-corpus-") as scratch:
        if problems := _generate(Path(scratch), folder, ptspec, only):
            print(*problems, "ptspec: the corpus was left as it was", sep="\n", file=sys.stderr)
            return 1
        changed = _install(Path(scratch), folder)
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
    except OSError as error:
        print(f"ptspec: cannot write the corpus: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
