"""The objects that torch saves for the benchmarks. Each is made from one number, its size."""

from __future__ import annotations

import math
from collections import OrderedDict
from types import SimpleNamespace
from typing import Callable

import numpy as np
import torch


def noise(count: int) -> torch.Tensor:
    return torch.rand(count, generator=torch.Generator().manual_seed(0))


def state_dict(tensors: int, bytes_each: int) -> object:
    """The same value as main.cpp builds, so that the two files are equal."""
    value = OrderedDict()
    for i in range(tensors):
        tensor = torch.empty(bytes_each // 4)
        tensor.view(torch.uint8).fill_(1 + i % 100)
        value[f"layer.{i}"] = tensor
    return value


def token_ids(count: int) -> object:
    ids = np.random.default_rng(0).integers(50_000, size=count)
    return [ids[start : start + 512].tolist() for start in range(0, count, 512)]


def chain(length: int) -> object:
    head: object = noise(4)
    for place in range(length):
        head = SimpleNamespace(place=place, next=head)
    return head


def mask_and_windows(expanded_bytes: int) -> object:
    side = math.isqrt(expanded_bytes // 2 // 256)
    return {
        "mask": torch.ones(side, side, dtype=torch.bool).tril().expand(8, 32, side, side),
        "windows": noise(expanded_bytes // 2 // 1024 + 255).unfold(0, 256, 1),
    }


def transposed(size: int) -> object:
    side = math.isqrt(size // 4)
    return {"matrix": noise(side * side).view(side, side).t()}


def text(size: int) -> object:
    line = "Grüße, naïve café: 3 € for a 猫. And then some words of plain English.\n"
    return {"text": line * (size // len(line.encode()))}


SUBJECTS: dict[str, Callable[[int], object]] = {
    "tokens": token_ids,
    "rows": lambda count: list(noise(4 * count).view(count, 4)),
    "tensors": lambda count: [row.clone() for row in noise(4 * count).view(count, 4)],
    "chain": chain,
    "views": mask_and_windows,
    "columns": lambda size: list(noise(size // 512 * 128).view(-1, 128).unbind(1)),
    "transposed": transposed,
    "array": lambda size: {"array": noise(size // 4).numpy()},
    "bytes": lambda size: {"bytes": np.random.default_rng(0).bytes(size)},
    "text": text,
    "tiny": lambda count: state_dict(count, 16),
    "large": lambda size: state_dict(1, size),
    "model": lambda size: state_dict(1000, size // 1000),
}
