"""Checkpoints as a user would have them, with a mark on everything that is private."""

from __future__ import annotations

import argparse
import collections
import datetime
import enum
import io
import pathlib
import struct
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

MARKS = ("acme", "Falcon", "alice", "encoder", "projection", "private_files")
STEPS, RATE = 48_271_337, 0.000_314_159
NUMBERS = (
    struct.pack("<i", STEPS),
    str(STEPS).encode(),
    struct.pack(">d", RATE),
    repr(RATE).encode(),
)


class FalconNet(torch.nn.Module):
    """Its source, acme's own, goes into a legacy file."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = torch.nn.LSTM(3, 5)
        self.projection = torch.nn.Sequential(torch.nn.Linear(5, 7), torch.nn.BatchNorm1d(7))
        self.acme_table = np.random.default_rng(1).random((30, 5))


class FalconTensor(torch.Tensor):
    pass


class FalconDict(dict[str, Any]):
    pass


class FalconList(list[Any]):
    pass


class FalconOrdered(collections.OrderedDict[str, Any]):
    pass


class FalconArray(np.ndarray[Any, Any]):
    pass


class FalconSet(set[Any]):
    pass


class FalconPair(NamedTuple):
    acme: Any
    alice: Any


class FalconMode(enum.Enum):
    ACME = "acme"


class FalconSlots:
    __slots__ = ("acme",)

    def __init__(self, acme: Any) -> None:
        self.acme = acme


def checkpoint(tensors: int, width: int) -> dict[str, Any]:
    """About tensors * width**2 * 4 bytes, with the odd ones in the middle."""
    torch.manual_seed(1)
    flat = torch.randn(70_000 + 2 * width)
    odd = {
        "transposed": torch.randn(width, width + 3).t(),
        "first": flat[:width],
        "second": flat[width : 2 * width],
        "far": flat[70_000:],
        "half": torch.randn(width, 9).bfloat16(),
        "counts": torch.randint(1, 2**40, (width,)),
        "scalar": torch.tensor(RATE),
        "parameter": torch.nn.Parameter(torch.randn(width)),
        "subclass": torch.randn(width).as_subclass(FalconTensor),
        "damaged": torch.randn(width, width),
    }
    odd["damaged"].view(torch.int32)[width // 2, 3] = 0x7FA00001  # A signalling NaN.
    weights: dict[str, Any] = collections.OrderedDict()
    for i in range(tensors - len(odd)):
        weights[f"acme.encoder.{i}.projection"] = torch.randn(width, width)
        if i == tensors // 2:
            weights.update({f"acme.{name}": tensor for name, tensor in odd.items()})
    return {
        "acme_model": FalconNet(),
        "acme_weights": weights,
        "alice_history": [{"acme_loss": torch.randn(width)}],
        "acme_optimizer": {371: torch.randn(width), "acme_rate": RATE, "acme_steps": STEPS},
        "acme_args": argparse.Namespace(acme_data=pathlib.PurePosixPath("/home/alice/acme")),
        "acme_time": datetime.datetime(2031, 7, 19, 23, 41),
        "acme_sparse": torch.randn(9, 9).relu().to_sparse(),
    }


def script_model() -> torch.nn.Module:
    """Of a class that cannot be imported, which dill therefore saves with its code."""

    class FalconScript(torch.nn.Module):
        def forward(self, acme_input: Any) -> Any:
            return super().forward(acme_input, "alice")

    model = FalconScript()
    model.encoder = torch.nn.Linear(3, 5)
    return model


def rezip(path: Path, method: int, big_endian: bool = False) -> None:
    """As another ZIP program would write it, or a big-endian machine its float32 tensors."""
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as old, zipfile.ZipFile(path, "w") as new:
        new.comment = b"packed by alice"
        for name in old.namelist():
            data = old.read(name)
            if big_endian and name.endswith("byteorder"):
                data = b"big"
            if big_endian and "/data/" in name:
                data = np.frombuffer(data, "u4").byteswap().tobytes()
            new.writestr(name, data, method, 1)
