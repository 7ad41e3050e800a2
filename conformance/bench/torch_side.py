"""Does one piece of torch's work, and prints what the calls alone cost as one JSON line."""

from __future__ import annotations

import hashlib
import json
import resource
import sys
import time
from functools import partial
from types import SimpleNamespace
from typing import Callable, Iterator

import numpy as np
import torch

from conformance.bench.subjects import SUBJECTS


def rows_of(root: object) -> Iterator[dict[str, object]]:
    """What `ptspec tensors --objects` prints, for the few kinds of value that the subjects have."""
    pending: list[tuple[list[object], object]] = [([], root)]
    while pending:
        path, value = pending.pop()
        if isinstance(value, torch.Tensor):
            value = value.contiguous().numpy()
        if isinstance(value, SimpleNamespace):
            value = vars(value)
        if isinstance(value, np.ndarray):
            digest = hashlib.sha256(value.data).hexdigest()
            yield {"path": path, "dtype": value.dtype.name, "shape": value.shape, "sha256": digest}
        elif isinstance(value, (dict, list)):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            inside = [([*path, key], item) for key, item in items if type(item) is not int]
            pending += reversed(inside)


def save(subject: str, size: str, protocol: str, file: str) -> Callable[[], object]:
    return partial(torch.save, SUBJECTS[subject](int(size)), file, pickle_protocol=int(protocol))


def load(how: str, file: str) -> object:
    return torch.load(file, weights_only=how == "default")


def tensors(how: str, file: str, out: str) -> object:
    value = load(how, file)
    with open(out, "w") as lines:
        lines.writelines(json.dumps(row) + "\n" for row in rows_of(value))
    return value


def rewrite(how: str, file: str, protocol: str, out: str) -> object:
    value = load(how, file)
    torch.save(value, out, pickle_protocol=int(protocol))
    return value


def prepare(work: str, *arguments: str) -> Callable[[], object]:
    if work == "save":
        return save(*arguments)
    works: dict[str, Callable[..., object]] = {"load": load, "tensors": tensors, "rewrite": rewrite}
    return partial(works[work], *arguments)


def peak_kib() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main() -> None:
    torch.set_num_threads(1)
    sys.setrecursionlimit(100_000)
    work = prepare(*sys.argv[1:])
    before, start = peak_kib(), time.process_time()
    kept = work()  # Freeing what was loaded is not part of the calls.
    seconds = time.process_time() - start
    print(json.dumps({"seconds": seconds, "kib": peak_kib() - before, "torch": torch.__version__}))
    del kept


if __name__ == "__main__":
    main()
