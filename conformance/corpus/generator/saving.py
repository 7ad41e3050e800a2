"""Evaluates a case's expression and has real torch save it. Runs on every supported release."""

from __future__ import annotations

import ast
import contextlib
import copyreg
import io
import os
import pickle
import sys
import tempfile
import types
from pathlib import Path
from typing import Any, Callable, Iterator
from unittest import mock

import torch

from conformance.corpus.generator.case import Options

PREAMBLE = """\
import argparse, collections, copyreg, datetime, enum, mmap, pathlib
import numpy as np
import torch
from torch import nn
"""


@contextlib.contextmanager
def executed(source: bytes | ast.Module, name: str) -> Iterator[dict[str, Any]]:
    """The names that the preamble and `source` define. Meanwhile, they are those of __main__."""
    script = types.ModuleType("__main__")
    real, sys.modules["__main__"] = sys.modules["__main__"], script
    extensions = vars(copyreg)["_extension_registry"]
    try:
        for line in PREAMBLE.splitlines():
            with contextlib.suppress(ImportError):  # A user's Python need not have numpy.
                exec(line, vars(script))
        if isinstance(source, bytes):
            script.__file__ = name
        exec(compile(source, name, "exec", dont_inherit=True), vars(script))
        yield vars(script)
    finally:
        sys.modules["__main__"] = real
        for key, code in list(extensions.items()):
            copyreg.remove_extension(key[0], key[1], code)


@contextlib.contextmanager
def evaluated(expression: str, name: str = "<case>") -> Iterator[Any]:
    """The value of the last statement."""
    statements = ast.parse(expression, name)
    last = statements.body.pop() if statements.body else None
    if not isinstance(last, ast.Expr):
        raise ValueError("the last statement must be the object to save")
    with executed(statements, name) as names:
        yield eval(compile(ast.Expression(last.value), name, "eval"), names)


# Neither in the order of first use nor of one length, so that text order, numeric order and
# order of use all differ.
_ADDRESSES = (94558312204480, 140213377615872, 94558311032064, 94558312979712)


@contextlib.contextmanager
def _pinned_addresses() -> Iterator[None]:
    """Gives storages the same addresses in every run: legacy files and old releases write them."""
    order: dict[int, int] = {}

    def pinning(real: Any) -> property:
        def address(storage: Any) -> int:
            row, column = divmod(order.setdefault(real.__get__(storage), len(order)), 4)
            return _ADDRESSES[column] + 320 * row

        return property(address)

    untyped = getattr(torch, "UntypedStorage", None) or getattr(torch, "_UntypedStorage", None)
    with contextlib.ExitStack() as stack:
        for kind in [untyped] if untyped else torch._storage_classes:
            if hasattr(kind, "_cdata"):
                stack.enter_context(mock.patch.object(kind, "_cdata", pinning(kind._cdata)))
        yield


def _stub_source(kind: type) -> tuple[list[str], int, str]:
    """Stands in for a module's source, whose real path differs between machines."""
    return [f"class {kind.__name__}(Module):\n", "    pass\n"], 1, "model.py"


@contextlib.contextmanager
def pinned(options: Options) -> Iterator[None]:
    """Fixes what torch would take from this process and this machine. Save and describe inside."""
    with contextlib.ExitStack() as stack:
        if options.legacy or torch.__version__.startswith(("1.6.", "1.7.", "1.8.")):
            stack.enter_context(_pinned_addresses())
            source = "torch.serialization.get_source_lines_and_file"
            stack.enter_context(mock.patch(source, _stub_source))
        yield


def _tag(location: str) -> Callable[[Any], str]:
    """As in torch, a tag with an index is made anew for each use, and any other is a literal."""
    return lambda _: location.encode().decode() if ":" in location else sys.intern(location)


def _settings(options: Options, stack: contextlib.ExitStack) -> dict[str, Any]:
    """Enters the global settings that `options` asks for, and gives the keyword arguments."""
    arguments: dict[str, Any] = {"pickle_protocol": options.protocol}
    if options.legacy:
        arguments["_use_new_zipfile_serialization"] = False
    if not options.crc:
        torch.serialization.set_crc32_options(False)
        stack.callback(torch.serialization.set_crc32_options, True)
    if options.alignment != Options.alignment:
        from torch.utils.serialization import config

        stack.enter_context(config.patch("save.storage_alignment", options.alignment))
    if options.location != Options.location:
        stack.enter_context(mock.patch("torch.serialization.location_tag", _tag(options.location)))
    if options.skip_data:
        stack.enter_context(torch.serialization.skip_data())
    if options.late_byteorder:
        arguments["_disable_byteorder_record"] = True
    if options.python_pickler:
        arguments["pickle_module"] = module = types.ModuleType("pickle")
        vars(module).update(Pickler=vars(pickle)["_Pickler"], dump=vars(pickle)["_dump"])
    return arguments


def save_to(target: Any, value: Any, options: Options) -> None:
    with contextlib.ExitStack() as stack:
        torch.save(value, target, **_settings(options, stack))


def save(value: Any, options: Options) -> bytes:
    if not options.file_name:
        buffer = io.BytesIO()
        save_to(buffer, value, options)
        return buffer.getvalue()
    # By a relative path, since a folder's name can change the archive's prefix.
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        stack.callback(os.chdir, os.getcwd())
        os.chdir(folder)
        save_to(options.file_name, value, options)
        return Path(options.file_name).read_bytes()
