"""torch.save and torch.load, with the options of a profile."""

from __future__ import annotations

import contextlib
import io
import pickle
import sys
import tempfile
import types
from pathlib import Path
from typing import Any, Iterator

import torch

# torch takes any module with these two names as its pickle_module.
_PICKLE_PY = types.ModuleType("pickle_py")
vars(_PICKLE_PY).update(Pickler=pickle._Pickler, dump=vars(pickle)["_dump"])


# Later imports inside torch add to what weights_only allows.
_SAFE_GLOBALS: list[object] = getattr(torch.serialization, "get_safe_globals", list)()


def versions() -> tuple[str, str]:
    return str(torch.__version__), "{}.{}".format(*sys.version_info)


def dtype_names() -> set[str]:
    values = vars(torch).values()
    return {str(value).partition(".")[2] for value in values if isinstance(value, torch.dtype)}


@contextlib.contextmanager
def _settings(crc: bool, alignment: int, skip_data: bool) -> Iterator[None]:
    """Touches only what is not at its default, since older releases lack these switches."""
    with contextlib.ExitStack() as undo:
        if not crc:
            torch.serialization.set_crc32_options(False)
            undo.callback(torch.serialization.set_crc32_options, True)
        if alignment != 64:
            from torch.utils.serialization import config

            undo.enter_context(config.patch({"save.storage_alignment": alignment}))
        if skip_data:
            undo.enter_context(torch.serialization.skip_data())
        yield


def save(obj: object, profile: dict[str, Any]) -> bytes:
    options = {
        "pickle_module": _PICKLE_PY if profile["pickle_py"] else pickle,
        "pickle_protocol": profile["protocol"],
        "_use_new_zipfile_serialization": profile["zip"],
    }
    if profile["late_byteorder"]:
        options["_disable_byteorder_record"] = True
    with _settings(profile["crc"], profile["alignment"], profile["skip_data"]):
        # skip_data seeks past the end, which only a real file turns into zeros.
        if profile["prefix"] is None and not profile["skip_data"]:
            buffer = io.BytesIO()
            torch.save(obj, buffer, **options)
            return buffer.getvalue()
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"{profile['prefix'] or 'archive'}.pt")
            torch.save(obj, str(path), **options)
            return path.read_bytes()


def load(data: bytes, weights_only: bool, mmap: bool) -> object:
    # What an earlier load left here when it failed would be checked by this one.
    getattr(torch._utils, "_sparse_tensors_to_validate", []).clear()
    options: dict[str, Any] = {"map_location": "cpu"}
    if weights_only or "weights_only" in torch.load.__code__.co_varnames:
        options["weights_only"] = weights_only
    if weights_only and hasattr(torch.serialization, "clear_safe_globals"):
        torch.serialization.clear_safe_globals()
        torch.serialization.add_safe_globals(_SAFE_GLOBALS)
    if not mmap:
        return torch.load(io.BytesIO(data), **options)
    with tempfile.NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        return torch.load(file.name, mmap=True, **options)
