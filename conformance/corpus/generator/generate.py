"""Writes the corpus from corpus/cases with real torch. `ptspec corpus generate` runs this."""

from __future__ import annotations

import argparse
import contextlib
import filecmp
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

from conformance.corpus.generator.build import TORCH, VERSION, Built, to_json  # noqa: E402
from conformance.corpus.generator.case import SOURCES, Case, all_cases  # noqa: E402
from conformance.corpus.generator.features import FEATURES  # noqa: E402
from conformance.corpus.generator.judge import Judge  # noqa: E402
from conformance.corpus.generator.saving import PREAMBLE  # noqa: E402

_GENERATED_FOLDERS = ("valid", "invalid", "either", "on-demand")
_WRITTEN_BY_HAND = ("README.md", "LICENSE", "manifest.schema.json", "case.schema.json")


@contextlib.contextmanager
def _noting(case: Case, problems: list[str]) -> Iterator[None]:
    """Goes on after a case that fails, so that one run names them all."""
    try:
        yield
    except Exception as error:
        problems.append(f"{case.id}: {type(error).__name__}: {error}")


def _generate(folder: Path, ptspec: str) -> list[str]:
    """Fills the empty `folder`, and gives what went wrong."""
    problems: list[str] = []
    built = []
    with Judge() as judge:
        for case in all_cases():
            with _noting(case, problems):
                built.append(Built(case, folder, ptspec))
        verdicts = judge.verdicts([item.file for item in built])
    lists: dict[str, list[Any]] = {"features": FEATURES, "cases": [], "on_demand": []}
    for item, verdict in zip(built, verdicts):
        with _noting(item.case, problems):
            item.confirm(verdict)
            lists["on_demand" if item.case.on_demand else "cases"].append(item.finish(verdict))
    manifest = {"version": VERSION, "torch": TORCH, "preamble": PREAMBLE, **lists}
    (folder / "manifest.json").write_text(to_json(manifest, tuple(lists)), encoding="ascii")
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


def _run(folder: Path, ptspec: str) -> int:
    if obstacle := _obstacle(folder):
        print(f"ptspec: {obstacle}", file=sys.stderr)
        return 2
    with tempfile.TemporaryDirectory(prefix="ptspec-corpus-") as scratch:
        if problems := _generate(Path(scratch), ptspec):
            print(*problems, "ptspec: the corpus was left as it was", sep="\n", file=sys.stderr)
            return 1
        changed = _install(Path(scratch), folder)
    print(f"generated the corpus in {folder}; {changed} files changed")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ptspec", help="the ptspec program")
    parser.add_argument("folder", type=Path, help="where the corpus goes")
    arguments = parser.parse_args()
    # Many cases use what torch calls deprecated or experimental.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    try:
        return _run(arguments.folder, arguments.ptspec)
    except OSError as error:
        print(f"ptspec: cannot write the corpus: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
