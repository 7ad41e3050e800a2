"""Joins the container and the pickle, and lists the tensors."""

from __future__ import annotations

import hashlib
from typing import Any, Iterator

from conformance.faulty.reading import dtypes
from conformance.faulty.reading.archive import Archive
from conformance.faulty.reading.elements import logical_bytes
from conformance.faulty.reading.faults import fault, need
from conformance.faulty.reading.machine import Machine
from conformance.faulty.reading.scanner import Scanner
from conformance.faulty.reading.values import Storage, StorageUse, Tensor

_MAGIC = 0x1950A86A20F9469CFC6C


def _use(saved_id: Any, length: int, storages: dict[str, Storage]) -> StorageUse:
    need(isinstance(saved_id, tuple) and len(saved_id) == length, "bad persistent id")
    tag, kind, key, location, count = saved_id[:5]
    need(tag == "storage" and isinstance(key, str), "bad persistent id")
    need(type(count) is int and count >= 0, "bad count")
    need(location == "cpu" or not fault("refuses-devices"), f"unknown location {location}")
    dtype = dtypes.of_class(kind)
    need(dtype in dtypes.FLOATS or not fault("floats-only"), f"{kind.name} is not supported")
    size = count * dtypes.SIZES[dtype]
    return StorageUse(storages.setdefault(key, Storage(size, dtypes.SIZES[dtype])), dtype, 0, size)


class _ZipFile:
    def __init__(self, file: Any) -> None:
        self.archive = Archive(file)
        self.names = list(self.archive.records)
        self.storages: dict[str, Storage] = {}
        need("constants.pkl" not in self.names or fault("reads-torchscript"), "it is TorchScript")
        has_order = "byteorder" in self.names or fault("demands-byteorder")
        order = bytes(self.archive.read("byteorder")) if has_order else b"little"
        need(order in (b"little", b"big") or fault("unknown-byteorder-is-little"), "bad byteorder")
        self.big_endian = order == b"big" and not fault("ignores-byteorder")

    def load(self) -> Any:
        name = "data.pkl"
        if fault("pickle-by-suffix"):
            name = next((other for other in self.names if other.endswith(name)), name)
        return Machine(Scanner(bytes(self.archive.read(name))), self._persistent, {}).run()

    def _record_name(self, key: str) -> str:
        names = (name for name in self.names if name.startswith("data/"))
        if fault("storage-by-position"):
            return list(names)[len(self.storages) - 1]
        if fault("storage-by-suffix"):
            return [name for name in names if name.endswith(key)][-1]
        return f"data/{int(key) if fault('key-as-number') else key}"

    def _persistent(self, saved_id: Any) -> StorageUse:
        use = _use(saved_id, 5, self.storages)
        storage = use.storage
        if storage.data is None:
            name = self._record_name(saved_id[2])
            if fault("zeros-for-missing-storage") and name not in self.names:
                storage.data = bytes(use.size)
            else:
                storage.data = self.archive.read(name)
            need(len(storage.data) >= use.size or fault("pads-short-storage"), f"{name} is short")
            storage.big_endian = self.big_endian
        elif fault("swaps-at-each-use"):
            storage.big_endian ^= self.big_endian
        return use


class _LegacyFile:
    def __init__(self, file: Any) -> None:
        self.scanner = Scanner(file)
        self.storages: dict[str, Storage] = {}
        self.views: dict[str, tuple[Any, ...]] = {}
        self.memo: dict[int, Any] = {}

    def load(self) -> Any:
        need(not fault("no-legacy") and self._next_pickle() == _MAGIC, "it is no checkpoint")
        need(self._next_pickle() == 1001 or fault("legacy-version-unchecked"), "unknown version")
        system, root = self._next_pickle(), self._next_pickle()
        listed = self._keys()
        order = self._order_of(listed)
        for key in order:
            storage = self.storages[key]
            storage.big_endian = fault("legacy-trusts-sys-info") and not system["little_endian"]
            # Out of order it does not check the counts either, and so gives wrong values.
            self._fill(storage, checks_count=order == listed)
        is_bare = (storage.first_tensor is None for storage in self.storages.values())
        if fault("legacy-bare-storage-gives-zeros") and any(is_bare):
            for storage in self.storages.values():
                storage.data = bytes(storage.size)
        return root

    def _next_pickle(self) -> Any:
        memo = self.memo if fault("legacy-shared-memo") else {}
        return Machine(self.scanner, self._persistent, memo).run()

    def _keys(self) -> list[str]:
        keys = self._next_pickle()
        need(isinstance(keys, list) and all(isinstance(key, str) for key in keys), "bad keys")
        need(set(keys) == set(self.storages), "the keys are not those of the storages")
        return list(keys)

    def _order_of(self, keys: list[str]) -> list[str]:
        if fault("legacy-order-of-use"):
            return list(self.storages)
        if fault("legacy-numeric-order"):
            return sorted(keys, key=int)
        return sorted(keys) if fault("legacy-sorts-keys") else keys

    def _fill(self, storage: Storage, checks_count: bool) -> None:
        size = storage.size
        if not fault("legacy-count-is-data"):
            count = self.scanner.number("<Q")
            if checks_count and not fault("legacy-count-unchecked"):
                need(count * storage.element_size == size, "bad count")
            size = count if fault("legacy-count-in-bytes") else size
        if fault("legacy-pads-short-data"):
            size = min(size, self.scanner.end - self.scanner.at)
        storage.data = self.scanner.take(size)

    def _persistent(self, saved_id: Any) -> Any:
        if isinstance(saved_id, tuple) and len(saved_id) == 4 and saved_id[0] == "module":
            need(not fault("legacy-no-modules"), "bad persistent id")
            return saved_id[1]
        use = _use(saved_id, 6, self.storages)
        if saved_id[5] is not None and not fault("legacy-ignores-views"):
            need(isinstance(saved_id[5], tuple) and len(saved_id[5]) == 3, "bad storage view")
            use.start, use.size = (n * use.storage.element_size for n in saved_id[5][1:])
            need(0 <= use.start <= use.start + use.size <= use.storage.size, "bad storage view")
            window = (saved_id[2], *saved_id[5][1:])
            need(self.views.setdefault(saved_id[5][0], window) == window, "two views have one key")
        return use


def _steps(value: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            if type(key) is str or (type(key) is int and not fault("skips-integer-keys")):
                yield (str(key) if fault("integer-keys-as-strings") else key), item
    elif isinstance(value, (list, tuple)):
        skipped = fault("skips-lists") if isinstance(value, list) else fault("skips-tuples")
        yield from enumerate([] if skipped else value)


def _walk(value: Any, path: list[Any], inside: set[int]) -> Iterator[tuple[list[Any], Tensor]]:
    if id(value) in inside and not fault("follows-cycles"):
        return
    if (fault("top-level-only") and len(path) > 1) or (fault("depth-limit") and len(path) > 16):
        return
    inside.add(id(value))
    if isinstance(value, Tensor):
        yield path, value
    for step, item in _steps(value):
        if isinstance(item, (Tensor, dict, list, tuple)):
            yield from _walk(item, [*path, step], inside)
    if not fault("reports-once"):
        inside.discard(id(value))


def _row(path: list[Any], tensor: Tensor) -> dict[str, Any]:
    shape = [size for size in tensor.shape if size != 1 or not fault("squeezes")]
    shape = [1] if not shape and fault("scalar-is-vector") else shape
    need(len(shape) <= 5 or not fault("rank-at-most-5"), "too many dimensions")
    data = logical_bytes(tensor)
    row = {"path": path, "dtype": tensor.dtype, "shape": shape}
    if len(data) <= 4096:
        return {**row, "hex": data.hex()}
    return {**row, "sha256": hashlib.sha256(data).hexdigest()}


def read(file: Any) -> list[dict[str, Any]]:
    """The rows of the adapter protocol, from bytes or a mapped file. Raises Refused."""
    need(file[257:262] != b"ustar" or not fault("sniffs-tar"), "it is a tar archive")
    root = (_ZipFile(file) if file[:4] == b"PK\x03\x04" else _LegacyFile(file)).load()
    found = list(_walk(root, [], set()))
    if fault("joins-paths-with-dots"):
        found = list({".".join(map(str, item[0])): item for item in found}.values())
    if fault("flat-root-dict"):
        need(isinstance(root, dict) and found, "the file is no dict of tensors")
        need(all(len(path) == 1 and type(path[0]) is str for path, _ in found), "it is not flat")
    return [
        _row(path, tensor)
        for path, tensor in found
        if not (fault("skips-empty-tensors") and 0 in tensor.shape)
        and not (fault("skips-int64") and tensor.dtype == "int64")
    ]
