"""torch.load as a reader. With no file it is long-lived. It prints the tree and the parts too."""

from __future__ import annotations

import argparse
import ctypes
import hashlib
import re
import struct
import sys
import warnings
from pathlib import Path
from typing import Any, Iterator

import torch
from serving import Refused, serve

# Every dtype can be viewed as one of these, and not every dtype can be copied.
SAME_WIDTH = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64, 16: torch.complex128}
LONGEST_HEX = 1 << 16


def row_of(tensor: torch.Tensor) -> dict:
    with torch._C.DisableTorchFunction():  # A subclass has no say in what its data is.
        plain = tensor.detach().as_subclass(torch.Tensor).resolve_conj().resolve_neg()
    packed = plain.view(SAME_WIDTH[plain.element_size()]).contiguous()
    data = ctypes.string_at(packed.data_ptr(), packed.numel() * packed.element_size())
    row = {"dtype": str(plain.dtype).split(".")[1], "shape": list(plain.shape)}
    if len(data) > LONGEST_HEX:
        return {**row, "sha256": hashlib.sha256(data).hexdigest()}
    return {**row, "hex": data.hex()}


def quantized_parts(tensor: torch.Tensor) -> dict[str, torch.Tensor]:
    try:
        scheme = tensor.qscheme()
    except RuntimeError:  # It got its dtype from view(), and has no quantiser.
        return {}
    if scheme == torch.per_tensor_affine:
        scale = torch.tensor(tensor.q_scale(), dtype=torch.float64)
        zero_point = torch.tensor(tensor.q_zero_point())
    else:
        scale, zero_point = tensor.q_per_channel_scales(), tensor.q_per_channel_zero_points()
    return {"int_repr": tensor.int_repr(), "scale": scale, "zero_point": zero_point}


def sparse_parts(tensor: torch.Tensor) -> dict[str, torch.Tensor]:
    if tensor.layout == torch.sparse_coo:
        return {"indices": tensor._indices(), "values": tensor._values()}
    by_rows = str(tensor.layout).endswith("r")
    return {
        "compressed_indices": tensor.crow_indices() if by_rows else tensor.ccol_indices(),
        "plain_indices": tensor.col_indices() if by_rows else tensor.row_indices(),
        "values": tensor.values(),
    }


def tensor_rows(tensor: torch.Tensor, path: list) -> Iterator[dict]:
    is_wrapper = type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__
    if is_wrapper or tensor.is_meta or tensor.is_nested:
        return
    if tensor.layout == torch.strided and not tensor.is_quantized:
        yield {"path": path, **row_of(tensor)}
        return
    parts = quantized_parts(tensor) if tensor.is_quantized else sparse_parts(tensor)
    for part, value in parts.items():
        yield {"path": path, "part": part, **row_of(value)}


def rows(value: Any, path: list, entered: frozenset[int]) -> Iterator[dict]:
    if isinstance(value, torch.Tensor):
        yield from tensor_rows(value, path)
    elif isinstance(value, (dict, list, tuple)) and id(value) not in entered:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if type(key) in (str, int):
                yield from rows(item, [*path, key], entered | {id(value)})


def rows_inside_objects(value: Any) -> list[dict]:
    sys.path.append(str(Path(__file__).resolve().parents[2]))
    from conformance.corpus.generator.object_rows import object_rows  # It needs numpy.

    return list(object_rows(value))


def tree(value: Any, entered: frozenset[int]) -> Any:
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        return {"float": struct.pack(">d", value).hex()}
    if isinstance(value, (bytes, bytearray)):
        return {"bytes": value.hex()}
    if id(value) in entered or not isinstance(value, (dict, list, tuple, set, frozenset)):
        return {"other": type(value).__name__}
    entered |= {id(value)}
    if isinstance(value, dict):
        return {"dict": [[tree(key, entered), tree(item, entered)] for key, item in value.items()]}
    items = [tree(item, entered) for item in value]
    return items if isinstance(value, (list, tuple)) else {"set": items}


def cause_of(error: Exception) -> str:
    """A weights_only error buries its cause in a page of advice."""
    cause = re.search(r"WeightsUnpickler error:\s*(.*?)(\. |\n|$)", str(error))
    return f"{type(error).__name__}: {cause.group(1) if cause else error}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--unrestricted", action="store_true", help="pass weights_only=False")
    parser.add_argument("--mmap", action="store_true", help="pass mmap=True")
    parser.add_argument("--objects", action="store_true", help="also look inside objects")
    parser.add_argument("file", nargs="?")
    arguments = parser.parse_args()
    options: dict[str, Any] = {"map_location": "cpu"}
    if arguments.unrestricted:
        options["weights_only"] = False
    if arguments.mmap:
        options["mmap"] = True

    def read(file: str) -> Iterator[dict]:
        try:
            value = torch.load(file, **options)
        except Exception as error:
            raise Refused(cause_of(error)) from error
        yield from rows(value, [], frozenset())
        yield from rows_inside_objects(value) if arguments.objects else ()
        yield {"tree": tree(value, frozenset())}

    warnings.simplefilter("ignore")
    sys.setrecursionlimit(10_000)
    return serve(read, [arguments.file] if arguments.file else [], ["file"])


if __name__ == "__main__":
    sys.exit(main())
