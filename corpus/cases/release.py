"""The form that each release and each host gives a file. Writers must match these byte for byte."""

from __future__ import annotations

from typing import Any

from conformance.corpus.generator.assembly import Op
from conformance.corpus.generator.case import Edit, Topic, flanked
from conformance.corpus.generator.edits import add_record, altered, drop_records, recode, rezip
from corpus.cases.common import ONE, SIX

releases = Topic("release", rules="release.features")


def saved_by(release: str, name: str, value: str, form: str, rule: str, **more: Any) -> None:
    short = release.rpartition(".")[0]
    releases.carried(
        f"{short}-{name}",
        value,
        f"Lacks the form of torch {short}: {form}.",
        release=release,
        rules=f"release.features {rule}",
        **more,
    )


for release, form in {
    "1.6.0": "storage keys that are addresses, and no small record but version",
    "1.9.0": "keys that count from 0, and the prefix archive whatever the file's name",
    "1.13.1": "a prefix from the file's name, and no byteorder",
    "2.1.2": "byteorder and a serialization id, but no .format_version",
}.items():
    saved_by(release, "plain", SIX, form, "record.order", file_name="weights.pt")
saved_by("1.6.0", "legacy", f"{SIX} + 1", "its legacy container", "legacy.keys", legacy=True)

# Old releases have no subclass of their own that 2.14 still has, so they are given one.
SUBCLASS = f"""
if not hasattr(nn, 'Buffer'):
    nn.parameter.Buffer = type('Buffer', (torch.Tensor,), {{'__module__': 'torch.nn.parameter'}})
{SIX}.as_subclass(nn.parameter.Buffer)
"""
COO = "torch.sparse_coo_tensor([[0, 2]], [11., 12.], (3,)).coalesce()"
QUANTISED = f"torch.quantize_per_tensor({SIX}, 0.5, 3, torch.qint8)"
META = "torch.empty(2, 3, device='meta')"
for release, name, value, form, rule in (
    ("1.6.0", "parameter", f"nn.Parameter({SIX})", "a Parameter", "tensor.parameter"),
    ("1.6.0", "quantized", QUANTISED, "a quantised tensor", "tensor.quantized"),
    ("1.9.0", "subclass", SUBCLASS, "_rebuild_from_type", "tensor.subclass"),
    ("1.9.0", "coo", COO, "a COO tensor with no flag", "tensor.sparse"),
    ("1.13.1", "subclass", SUBCLASS, "an empty dict for no attributes", "tensor.subclass"),
    ("1.13.1", "meta", META, "a meta tensor", "tensor.meta"),
    ("1.13.1", "untyped", f"{SIX}.storage().untyped()", "an untyped storage", "storage.class"),
    ("2.0.0", "neg", f"torch._neg_view({SIX})", "the negative bit", "tensor.math-bits"),
    ("2.0.0", "attributes", f"t = {SIX}\nt.note = 7\nt", "attributes", "tensor.subclass"),
    ("2.0.0", "csr", f"{SIX}.reshape(2, 3).to_sparse_csr()", "a CSR tensor", "tensor.sparse"),
    ("2.1.2", "coo", COO, "the coalesced flag", "tensor.sparse"),
    ("2.4.1", "nested", f"torch.nested.nested_tensor([{SIX}])", "a nested tensor", "tensor.nested"),
):
    saved_by(release, name, value, form, rule)
for release in ("1.9.0", "1.13.1", "2.4.1", "2.6.0"):
    saved_by(
        release,
        "protocol-4",
        f"import sys\n[nn.Parameter({SIX}), torch.float16, 'torch', sys.intern('torch._utils')]",
        "which module names are one string",
        "pickle.identity",
        protocol=4,
    )
saved_by("2.6.0", "no-crc", SIX, "no CRCs, and no .format_version", "zip.crc", crc=False)

# No package of the releases before 1.6 can be installed here, so their files are imitated.
for name, version in {"1.4": b"1\n", "1.5": b"2\n"}.items():
    releases.carried(
        f"{name}-plain",
        SIX,
        f"Lacks the form of torch {name}: version {version.decode().strip()} in the first record.",
        drop_records("version"),
        add_record("archive/version", version, index=0),
        rules="release.features record.version record.order",
        release="1.6.0",
        imitates=True,
        tier="exotic",
    )


def without_hooks(function: str, flag: str, hooks: str) -> Edit:
    """Writes each tensor as an old release did, and numbers the memo anew."""

    def apply(file: bytes) -> bytes:
        indices: dict[int, int] = {}
        in_hooks = False

        def spell(op: Op) -> str | None:
            nonlocal in_hooks
            if op.name == "NEWFALSE":
                in_hooks = True
                return f"{flag}; {hooks}"
            in_hooks = in_hooks and op.name != "TUPLE"
            if in_hooks:
                return ""
            if op.name in ("BINPUT", "BINGET"):
                return f"{op.name} {indices.setdefault(op.argument, len(indices))}"
            is_rebuild = op.name == "GLOBAL" and "_rebuild" in op.argument
            return f"GLOBAL 'torch._utils {function}'" if is_rebuild else None

        return recode("", spell).apply(file)

    return Edit(f"each tensor became a call of {function} with no OrderedDict of hooks", apply)


for name, form, edit in (
    ("0.4", "None for the hooks", without_hooks("_rebuild_tensor_v2", "NEWFALSE", "NONE")),
    ("0.3", "_rebuild_tensor", without_hooks("_rebuild_tensor", "", "")),
):
    releases.carried(
        f"{name}-plain",
        SIX,
        f"Lacks the form of torch {name}: {form}, in the legacy container.",
        edit,
        rules="release.features tensor.arguments",
        features="old-rebuild",
        legacy=True,
        imitates=True,
    )

hosts = Topic("host", rules="record.serialization-id", imitates=True)
# The first half of the id, which depends on the names of the records alone, for 4 and 70 storages.
# They are computed as SPEC.md says. Files saved on real machines have the first, and WINDOWS_ONE.
HALVES = {
    "macos": {4: "14396739706536328738", 70: "01943482831980583411"},
    "windows": {4: "16967662773344788855", 70: "12168992364428255271"},
    "linux-gcc9": {4: "06556222120197041803", 70: "07674506174170910469"},
    "linux-gcc8": {4: "04355474568623758911", 70: "00814865180909644922"},
    "linux-s390x": {4: "15182913834733824616", 70: "15408377999080734863"},
}
WINDOWS_ONE = "11464427238493550415"


def as_on(host: str, half: str) -> Edit:
    return rezip(
        f"the first half of the serialization id became that of the host {host}",
        altered(".data/serialization_id", data=lambda old: half.encode() + old.data[20:]),
    )


for host, halves in HALVES.items():
    for count, half in halves.items():
        hosts.valid(
            f"{host}-{count}-storages",
            flanked(f"**{{f't{{i}}': {SIX} + 10 * i for i in range({count - 2})}}"),
            f"Checks the id as on Linux; or, as a writer, lacks the hash or the order of {host}.",
            as_on(host, half),
        )
hosts.valid(
    "windows-torch-2.1",
    ONE,
    "As a writer, hashes the names of records that the release does not write.",
    as_on("windows", WINDOWS_ONE),
    release="2.1.2",
)
