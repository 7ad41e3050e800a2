"""torch.save as a writer of the flat input. With no files it is long-lived."""

from __future__ import annotations

import json
import sys
from pathlib import Path

import torch
from serving import Refused, serve


def tensor_of(row: dict) -> torch.Tensor:
    data = torch.tensor(list(bytes.fromhex(row["hex"])), dtype=torch.uint8)
    dtype = getattr(torch, row["dtype"])
    return (
        data.view(dtype).view(row["shape"]) if len(data) else torch.empty(row["shape"], dtype=dtype)
    )


def write(description: str, out: str) -> list[dict]:
    rows = json.loads(Path(description).read_bytes())["tensors"]
    try:
        torch.save({row["name"]: tensor_of(row) for row in rows}, out)
    except Exception as error:
        raise Refused(f"{type(error).__name__}: {error}") from error
    return []


if __name__ == "__main__":
    sys.exit(serve(write, sys.argv[1:], ["description", "out"]))
