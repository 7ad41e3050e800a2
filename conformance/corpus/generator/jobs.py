"""Runs the generator in a user's own Python, for `ptspec corpus add` and `corpus regenerate`.

The argument is a folder. It has jobs.json, and gets results.json and the files of the cases. This
and what it imports need only torch 1.6 and Python 3.7.
"""

from __future__ import annotations

import contextlib
import importlib
import json
import os
import platform
import random
import sys
import textwrap
import traceback
import warnings
from pathlib import Path
from typing import Any

# The order of a set depends on the hash seed, which Python reads only when it starts.
if __name__ == "__main__" and os.environ.get("PYTHONHASHSEED") != "0":
    os.environ["PYTHONHASHSEED"] = "0"
    os.execv(sys.executable, [sys.executable, "-B", *sys.argv])

_PATH = [entry for entry in sys.path if Path(entry).resolve() != Path(__file__).resolve().parent]
sys.path[:] = [str(Path(__file__).resolve().parents[3]), *_PATH]

import torch  # noqa: E402

from conformance.corpus.generator import inert  # noqa: E402
from conformance.corpus.generator.case import Case, Options  # noqa: E402
from conformance.corpus.generator.draft import Draft  # noqa: E402
from conformance.corpus.generator.judge import verdict_on  # noqa: E402
from conformance.corpus.generator.saving import PREAMBLE, evaluated, executed, pinned  # noqa: E402

_EXPRESSION = "--expr"  # What messages call it.


def _seed_generators() -> None:
    random.seed(0)
    torch.manual_seed(0)
    with contextlib.suppress(ImportError):
        importlib.import_module("numpy").random.seed(0)


def _save(value: Any, expression: str, options: Options, file: Path) -> str:
    """Writes the file and its JSON, and gives the name of that."""
    case = Case("valid/own/draft", expression, "", [], options=options)
    with pinned(options):
        draft = Draft(case, value, file, f"torch {torch.__version__} on {platform.system()}")
    verdict = verdict_on(file, weights_only=False)  # The reference tells that, as torch 2.14 would.
    # For when the reference cannot read the file, and so cannot tell the rest.
    features = {"legacy" if options.legacy else "zip", f"protocol-{options.protocol}"}
    record = draft.record(
        verdict, "core", features | {row["dtype"] for row in draft.answer["tensors"]}
    )
    record["provenance"] += " The answers are those of the live object."
    if verdict.error:
        cause = verdict.error.partition("\n")[0]
        record.update(expect="either", fault=f"torch.load fails on what torch saved: {cause}")
    elif verdict.rows != record["tensors"]:
        raise ValueError(f"torch {torch.__version__} loads other tensors than it was given to save")
    file.with_suffix(".json").write_text(json.dumps(record))
    return file.with_suffix(".json").name


def _save_script(path: Path, options: Options, stem: Path) -> list[dict[str, str]]:
    saved = []
    with executed(path.read_bytes(), str(path)) as names:
        cases = names.get("cases")
        if not (isinstance(cases, dict) and cases and all(type(key) is str for key in cases)):
            raise ValueError("it must define a dict `cases`, from names to the objects to save")
        for number, (key, value) in enumerate(cases.items()):
            try:
                expression = f"cases[{key!r}]  # Of {path.name}."
                name = _save(value, expression, options, Path(f"{stem}-{number}.pt"))
            except Exception as error:
                raise ValueError(f"cannot save {key!r}: {type(error).__name__}: {error}") from None
            saved.append({"key": key, "json": name})
    return saved


def _path_of(job: dict[str, Any]) -> Path:
    return Path(os.fsdecode(bytes.fromhex(job["path"])))


def _origin_of(job: dict[str, Any]) -> str:
    return _EXPRESSION if job["kind"] == "expression" else str(_path_of(job))


def _do(job: dict[str, Any], stem: Path) -> dict[str, Any]:
    if job["kind"] == "file":
        answer = json.loads((stem.parent / job["answer"]).read_bytes())
        expected = answer["tensors"] + answer.get("object_tensors", [])
        return {"confirmed": inert.confirm(_path_of(job), expected)}
    sys.path[:] = [os.getcwd(), *_PATH]  # As `python -c` has it.
    _seed_generators()
    options = Options(protocol=job["protocol"], legacy=job["legacy"])
    if job["kind"] == "script":
        return {"saved": _save_script(_path_of(job), options, stem)}
    expression = textwrap.dedent(bytes.fromhex(job["expression"]).decode()).strip()
    with evaluated(expression, _EXPRESSION) as value:
        return {
            "saved": [{"key": "", "json": _save(value, expression, options, Path(f"{stem}.pt"))}]
        }


def _one_line(error: BaseException, origin: str) -> str:
    """The error, with the last line of the user's own source that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == origin]
    cause = str(error).partition("\n")[0]
    if isinstance(error, SyntaxError) and error.filename == origin:
        lines, cause = [error.lineno], error.msg
    kind = "" if type(error) is ValueError and not lines else f"{type(error).__name__}: "
    text = f"{origin}{f', line {lines[-1]}' if lines else ''}: {kind}{cause}"
    return text.encode(errors="backslashreplace").decode()


def _do_apart(job: dict[str, Any], stem: Path) -> dict[str, Any]:
    """In a process of its own, so that no job's settings reach another, and a crash is told."""
    result = Path(f"{stem}.result")
    child = os.fork()
    if child == 0:
        try:
            result.write_text(json.dumps(_do(job, stem)))
        except BaseException as error:
            result.write_text(json.dumps({"error": _one_line(error, _origin_of(job))}))
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    if not result.exists():
        return {"error": _one_line(ValueError("Python crashed, or was ended"), _origin_of(job))}
    return dict(json.loads(result.read_bytes()))


def main(folder: Path) -> None:
    warnings.simplefilter("ignore")
    jobs = json.loads((folder / "jobs.json").read_bytes())
    results = [_do_apart(job, folder / f"job-{number}") for number, job in enumerate(jobs)]
    reply = {"torch": str(torch.__version__), "preamble": PREAMBLE, "results": results}
    (folder / "results.json").write_text(json.dumps(reply))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
