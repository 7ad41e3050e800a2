"""One small checkpoint in the forms that people hand over, and files mistaken for checkpoints."""

from __future__ import annotations

import base64
import hashlib
import pickle
import struct
import tarfile
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_LZMA

from conformance.support import forge
from conformance.support.forge import gzipped, tarred, under, zipped

VALUES = [float(n) for n in range(1, 25)]
DATA = struct.pack("<24f", *VALUES)


def body(legacy: bool = False) -> bytes:
    on = forge.storage("0", 24, legacy)
    weight = forge.text("weight") + forge.tensor(on, [4, 6], [6, 1])
    column = forge.text("column") + forge.tensor(on, [4], [6], offset=2)
    return b"}(" + weight + column + b"u"


def row(name: str, shape: list[int], values: list[float]) -> dict[str, object]:
    digest = hashlib.sha256(struct.pack(f"<{len(values)}f", *values)).hexdigest()
    return {"path": [name], "dtype": "float32", "shape": shape, "sha256": digest}


ROWS = [row("weight", [4, 6], VALUES), row("column", [4], VALUES[2::6])]
RECORDS = forge.records(body(), DATA)
MEMBERS = under("model/", RECORDS)
CLEAN = zipped(MEMBERS)
DEFLATED = zipped(MEMBERS, ZIP_DEFLATED)
LEGACY_KEYS = forge.pickle(b"]" + forge.text("0") + b"a")
LEGACY = forge.LEGACY_HEADER + forge.pickle(body(True)) + LEGACY_KEYS + struct.pack("<Q", 24) + DATA
FINDER = [("__MACOSX/", b""), ("__MACOSX/model/._data.pkl", b"\0\5\26\7")]
BIG_ENDIAN = {"byteorder": b"big", "data/0": struct.pack(">24f", *VALUES)}
TAR = tarred([("notes.txt", b"lr=0.1"), ("run/model.pt", CLEAN)])
NPZ = zipped([("w.npy", b"\x93NUMPY\1\0")])
BESIDE_A_PICKLE = [("run/data.pkl", pickle.dumps(["cat", "dog"], 2)), ("run/model.pt", CLEAN)]


def changed(changes: dict[str, bytes]) -> bytes:
    return zipped(under("model/", {**RECORDS, **changes}))


# Each reads like the clean file.
READABLE = {
    "clean": CLEAN,
    "legacy": LEGACY,
    "deflated": DEFLATED,
    "zip64": zipped(MEMBERS, zip64=True),
    "folder-entries": zipped([("model/", b""), ("model/data/", b""), *MEMBERS]),
    "reversed": zipped(reversed(MEMBERS)),
    "upper-case": zipped(("model/" + name.upper(), data) for name, data in RECORDS.items()),
    "non-ascii-folder": zipped(under("modèle 模型/", RECORDS)),
    "extra-record": changed({".DS_Store": b"\0\0\0\1Bud1"}),
    "big-endian": changed(BIG_ENDIAN),
    "no-crcs": forge.without_crcs(CLEAN),
    "deflated-no-crcs": forge.without_crcs(DEFLATED),
    "comment": CLEAN[:-2] + b"\5\0hello",
    "padded": CLEAN + bytes(60_000),
    "padded-legacy": LEGACY + bytes(100),
}

# torch.load refuses these, with all the data there. Each has a pattern for its message.
REPAIRABLE = {
    "finder": (zipped(MEMBERS + FINDER, ZIP_DEFLATED), "__MACOSX"),
    "finder-first": (zipped(FINDER + MEMBERS), "__MACOSX"),
    "no-top-folder": (zipped(RECORDS.items()), "no top folder"),
    "deep-folder": (zipped([("home/", b""), *under("home/model/", RECORDS)]), "not in a top"),
    "stray-file": (zipped([*MEMBERS, ("README.md", b"hi")]), "'README.md' lies outside"),
    "backslashes": (zipped((n.replace("/", "\\"), data) for n, data in MEMBERS), "backslash"),
    "bzip2-records": (zipped(MEMBERS, ZIP_BZIP2), "bzip2"),
    "gzip": (gzipped(CLEAN), "gzip"),
    "gzip-of-legacy": (gzipped(LEGACY), "gzip"),
    "gzip-in-two-streams": (gzipped(CLEAN[:300]) + gzipped(CLEAN[300:]), "gzip"),
    "tar": (TAR, r"tar archive with 'run/model\.pt'"),
    "tar-long-name": (tarred([("é" * 90, LEGACY)], tarfile.GNU_FORMAT), "tar archive"),
    "tar-gz": (gzipped(TAR), "tar archive compressed with gzip"),
    "tar-with-npz": (tarred([("stats.npz", NPZ), ("model.pt", CLEAN)]), r"model\.pt"),
    "tar-of-unzipped": (tarred(MEMBERS), "tar archive of an unzipped checkpoint"),
    "tar-gz-of-unzipped": (gzipped(tarred(under("./model/", RECORDS))), "compressed with gzip"),
    "tar-with-a-data-pkl": (tarred(BESIDE_A_PICKLE), r"run/model\.pt"),
    "zip-with-a-data-pkl": (zipped(BESIDE_A_PICKLE), r"run/model\.pt"),
    "zip": (zipped([("best.pt", CLEAN)], ZIP_DEFLATED), r"best\.pt"),
    "zip-by-finder": (zipped([("best.pt", DEFLATED), *FINDER], ZIP_DEFLATED), r"best\.pt"),
    "leading-bytes": (b"--boundary\r\n\r\n" + CLEAN + b"\r\n--boundary--", "14 leading bytes"),
    "after-a-pickle": (pickle.dumps(41, 4) + CLEAN, "5 leading bytes of plain pickle"),
    "legacy-after-pickles": (pickle.dumps(41, 4) * 2 + LEGACY, "pickle.dump and then torch.save"),
    "much-padding": (CLEAN + bytes(100_000), "100000 trailing bytes"),
    "cut-in-directory": (CLEAN[:-30], "truncated"),
    "zip64-cut-in-directory": (zipped(MEMBERS, zip64=True)[:-1], "truncated"),
    "lost-directory": (CLEAN[:-6] + b"\xff\xff\xff\x7f\0\0", "do not lead to the central"),
}

REFUSED = {
    "empty": (b"", "empty"),
    "cut": (CLEAN[: CLEAN.index(DATA) + 9], "truncated: it ends in record 'model/data/0'"),
    "cut-and-preallocated": (CLEAN[: CLEAN.index(DATA)] + bytes(5000), "truncated"),
    "cut-deflated": (DEFLATED[:-30], "truncated"),
    "cut-legacy-pickle": (LEGACY[:100], "truncated"),
    "cut-legacy-storage": (LEGACY[:-1], "truncated"),
    "cut-legacy-magic": (LEGACY[:7], "truncated"),
    "cut-gzip": (gzipped(CLEAN)[:-40], "truncated.*gzip"),
    "cut-tar": (TAR[:1700], "truncated.*tar"),
    "damaged-gzip": (gzipped(CLEAN)[:-8] + bytes(8), "gzip"),
    "damaged-legacy-magic": (LEGACY.replace(b"\xfc", b"\xfd", 1), "magic number"),
    "deflated-lost-directory": (DEFLATED[:-6] + b"\xff\xff\xff\x7f\0\0", "do not lead to"),
    "inflates-short": (forge.claiming(DEFLATED, "model/data.pkl", 9999), "shorter"),
    "inflates-long": (forge.claiming(DEFLATED, "model/byteorder", 3), "longer"),
    "bit-flipped": (CLEAN.replace(DATA, DATA[:-1] + b"\1"), "CRC"),
    "short-storage": (changed({"data/0": DATA[:-4]}), "too short"),
    "no-pickle": (zipped(MEMBERS[1:]), r"data\.pkl"),
    "lzma-records": (zipped(MEMBERS, ZIP_LZMA), "method 14"),
    "joined": (CLEAN + DEFLATED, "2 whole archives"),
    "distcp-shard": (CLEAN * 3, "3 whole archives.*distcp.*by its folder"),
    "restarted": (CLEAN[:-99] + CLEAN, r"a second archive.*tail -c"),
    "restarted-legacy": (LEGACY[:-9] + LEGACY, rf"starts again.*tail -c \+{len(LEGACY) - 8}"),
    "crlf": (CLEAN.replace(b"\n", b"\r\n"), "text mode"),
    "utf-8": (CLEAN.decode("latin-1").encode(), "text mode"),
    "crlf-legacy": (LEGACY.replace(b"\n", b"\r\n"), "line ends converted"),
    "utf-8-legacy": (LEGACY.decode("latin-1").encode(), "re-encoded as text"),
    "lossy-legacy": (LEGACY.decode(errors="replace").encode(), "re-encoded as text"),
    "data-pkl-alone": (RECORDS["data.pkl"], "data.pkl of an unzipped checkpoint"),
    "two-folders": (zipped(MEMBERS + under("other/", RECORDS)), "two checkpoints"),
    "two-in-a-zip": (zipped([("a.pt", CLEAN), ("b.pt", LEGACY)]), "both 'a.pt' and 'b.pt'"),
    "zeros": (bytes(4096), "only zeros"),
    "noise": (bytes(range(1, 200)), "unknown format.*01020304"),
    "lfs": (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "git lfs pull"),
    "html": (b"\xef\xbb\xbf\r\n<HTML><title>Sign in</title>", "HTML page"),
    "xml": (b'<?xml version="1.0"?><Error><Code>AccessDenied</Code></Error>', "XML"),
    "json": (b'{"error": "Invalid username or password."}', "JSON.*Invalid username"),
    "text": (b"Entry not found", "text that starts 'Entry not found'"),
    "shard-index": (b'{"metadata": {}, "weight_map": {}}', "sharded"),
    "safetensors": (struct.pack("<Q", 0x280) + b"{}".ljust(0x280), "safetensors"),
    "safetensors-like-gzip": (struct.pack("<Q", 0x8B1F) + b"{}".ljust(0x8B1F), "safetensors"),
    "gguf": (b"GGUF\3\0\0\0" + bytes(16), "GGUF"),
    "npy": (b"\x93NUMPY\1\0", "NumPy"),
    "npz": (NPZ, "npz"),
    "onnx": (b"\x08\x08\x12\x07pytorch\x1a\x032.1", "ONNX"),
    "hdf5": (b"\x89HDF\r\n\x1a\n", "HDF5"),
    "pickle": (pickle.dumps({"epoch": 1}, 4), "plain pickle"),
    "pickle-protocol-0": (pickle.dumps({"epoch": 1}, 0), "plain pickle"),
    "base64": (base64.b64encode(CLEAN), "base64"),
    "utf-16": (b"\xff\xfe" + CLEAN.decode("latin-1").encode("utf-16-le"), "UTF-16"),
    "gzip-of-text": (gzipped(b"<html>"), "gzip.*HTML"),
    "empty-zip": (zipped([]), "empty ZIP"),
    "zip-of-text": (zipped([("notes.txt", b"hi"), ("none", b"")]), "other files.*notes.txt"),
    "torchscript": (changed({"constants.pkl": b"\x80\x02)."}), "a TorchScript archive"),
    "pt2": (zipped([("model/archive_format", b"pt2")]), "torch.export"),
    "package": (changed({".data/extern_modules": b"torch\n"}), "torch.package"),
    "ancient-tar": (
        tarred((name, b"\x80\x02N.") for name in ("sys_info", "pickle", "tensors", "storages")),
        "ancient tar format",
    ),
}
