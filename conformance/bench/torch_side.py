"""Times one piece of torch's work, without its import, and prints one JSON line.

torch_side.py save FILE TENSORS BYTES_EACH | load FILE | rewrite FILE OUT
"""

from __future__ import annotations

import json
import resource
import sys
import time
from collections import OrderedDict
from typing import Callable

import torch


def state_dict(tensors: int, bytes_each: int) -> dict[str, torch.Tensor]:
    """The same value as main.cpp builds, so that the two files are equal."""
    value = OrderedDict()
    for i in range(tensors):
        tensor = torch.empty(bytes_each // 4)
        tensor.view(torch.uint8).fill_(1 + i % 100)
        value[f"layer.{i}"] = tensor
    return value


def prepare(work: str, file: str, *rest: str) -> Callable[[], object]:
    if work == "save":
        value = state_dict(*map(int, rest))
        return lambda: torch.save(value, file)
    if work == "load":
        return lambda: torch.load(file)
    return lambda: torch.save(torch.load(file), rest[0])


def peak_kib() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main() -> None:
    torch.set_num_threads(1)
    work = prepare(*sys.argv[1:])
    before, start = peak_kib(), time.perf_counter()
    kept = work()  # Freeing what was loaded is not part of the work.
    seconds = time.perf_counter() - start
    print(json.dumps({"seconds": seconds, "kib": peak_kib() - before, "torch": torch.__version__}))
    del kept


if __name__ == "__main__":
    main()
