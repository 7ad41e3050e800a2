"""A file of gigabytes that is zeros but for a few places, kept as a list of those places."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Any

_BLOCK = 1 << 20
_ZEROS = bytes(_BLOCK)


class SparseFile:
    """A stream for torch.save to write to."""

    def __init__(self) -> None:
        self.size = 0
        self.digest = hashlib.sha256()
        self.extents: list[tuple[int, bytes]] = []

    def write(self, data: Any) -> int:
        view = memoryview(data)
        self.digest.update(view)
        for start in range(0, len(view), _BLOCK):
            block = bytes(view[start : start + _BLOCK])
            if block != _ZEROS:
                rest = block.lstrip(b"\0")
                self._keep(self.size + start + len(block) - len(rest), rest.rstrip(b"\0"))
        self.size += len(view)
        return len(view)

    def seek(self, distance: int, whence: int) -> None:
        """Under skip_data, torch.save steps over each storage."""
        assert whence == os.SEEK_CUR
        for start in range(0, distance, _BLOCK):
            self.digest.update(_ZEROS[: distance - start])
        self.size += distance

    def flush(self) -> None:
        """torch.save calls it."""

    def _keep(self, offset: int, data: bytes) -> None:
        if not data:
            return
        if self.extents and offset - self.extents[-1][0] < 4096:
            start, head = self.extents.pop()
            offset, data = start, head.ljust(offset - start, b"\0") + data
        self.extents.append((offset, data))

    def expand(self, path: Path) -> None:
        with path.open("wb") as file:
            file.truncate(self.size)
            for offset, data in self.extents:
                file.seek(offset)
                file.write(data)
