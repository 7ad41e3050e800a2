"""The reader's mistakes. Each is a branch on `fault(NAME)` beside the right code."""

from __future__ import annotations

import contextlib
from typing import Iterator

FAULTS = {
    # The container
    "prefix-is-archive": "Assumes that the top folder is archive.",
    "prefix-cut-at-dot": "Ends the top folder's name at its first dot.",
    "pickle-by-suffix": "Takes the first name that ends in data.pkl.",
    "storage-by-suffix": "Takes the last record whose name ends in the key.",
    "storage-by-position": "Pairs the nth storage with the nth record under data/.",
    "key-as-number": "Turns a key into a number and back.",
    "fixed-record-list": "Refuses a record that torch 2.0 does not write.",
    "demands-byteorder": "Refuses an archive without byteorder.",
    "central-extra-length": "Finds the data by the central entry's extra length.",
    "assumes-alignment": "Finds the data by rounding up to 64 bytes.",
    "signed-extra-length": "Reads the local extra length as signed.",
    "local-sizes": "Takes a record's size from its local header.",
    "first-end-record": "Searches for the end record from the front.",
    "end-record-is-last": "Expects the end record in the last 22 bytes.",
    "ignores-zip64-end": "Reads the plain end record alone.",
    "demands-zip64-end": "Refuses an archive without the zip64 end record.",
    "ignores-zip64-field": "Takes 0xFFFFFFFF as a size or an offset.",
    "zip64-fixed-places": "Expects all three values in a zip64 field.",
    "zip64-field-first": "Looks at the first extra field alone.",
    "forgets-comments": "Steps over a central entry without its comment.",
    "refuses-zero-crc": "Checks a CRC field of 0.",
    "ignores-deflate": "Takes compressed bytes as the data.",
    "ignores-method": "Takes every method but deflate as stored.",
    "ignores-encryption": "Never looks at the flags.",
    "first-duplicate-wins": "Takes the first of two records with one name.",
    "last-duplicate-wins": "Takes the last of two records with one name.",
    "pads-short-storage": "Fills a short record with zeros.",
    "zeros-for-missing-storage": "Takes a missing record as zeros.",
    "reads-torchscript": "Ignores constants.pkl.",
    "sniffs-tar": "Refuses a file with ustar at offset 257.",
    # Opcodes
    "binint1-signed": "Reads BININT1 as signed.",
    "binint2-signed": "Reads BININT2 as signed.",
    "binint2-big-endian": "Reads BININT2 as big-endian.",
    "binint-unsigned": "Reads BININT as unsigned.",
    "binint-cut-to-16-bits": "Keeps the low 16 bits of a BININT.",
    "long-unsigned": "Reads LONG1 as unsigned.",
    "long-big-endian": "Reads LONG1 as big-endian.",
    "long-cut-to-32-bits": "Keeps the low 32 bits of a LONG1.",
    "long-cut-to-64-bits": "Keeps the low 64 bits of a LONG1.",
    "long-as-double": "Holds a LONG1 in a double.",
    "long-at-most-8-bytes": "Refuses a LONG1 that 64 bits cannot hold.",
    "binfloat-4-bytes": "Reads 4 bytes for a BINFLOAT.",
    "binfloat-little-endian": "Reads BINFLOAT as little-endian.",
    "text-bool-is-int": "Takes the INT 1 for True.",
    "latin-1-strings": "Decodes strings as Latin-1.",
    "strict-utf8": "Refuses a surrogate.",
    "lossy-utf8": "Replaces bytes that are not UTF-8.",
    "string-ends-at-nul": "Cuts a string at its first NUL.",
    "string-cut-to-64-bytes": "Keeps 64 bytes of a string.",
    "short-length-signed": "Reads a length of one byte as signed.",
    "python2-strings-are-bytes": "Keeps a Python 2 string as bytes.",
    "tuple2-reversed": "Builds TUPLE2 in the order of popping.",
    "tuple3-reversed": "Builds TUPLE3 in the order of popping.",
    "appends-reversed": "Appends a batch in the order of popping.",
    "appends-replaces": "Lets a batch replace the list's items.",
    "setitems-replaces": "Lets a batch replace the dict's items.",
    "refuses-empty-batch": "Demands an item above every MARK.",
    "first-key-wins": "Keeps the first value of a repeated key.",
    "pop-does-nothing": "Leaves the top of the stack at POP.",
    "build-merges-state": "Adds the state of BUILD to a mapping's items.",
    "build-returns-state": "Leaves the state of BUILD in place of the object.",
    "first-frame-only": "Stops reading at the end of the first frame.",
    "stack-global-swapped": "Takes the name for the module.",
    "result-is-bottom": "Returns the bottom of the stack.",
    "end-is-stop": "Takes the end of the data for STOP.",
    "skips-unknown-opcodes": "Goes on after a byte that is no opcode.",
    "refuses-unknown-calls": "Refuses a global that is not on its list.",
    "ordered-dict-ignores-pairs": "Drops the argument of OrderedDict.",
    "refuses-empty-arrays": "Refuses a numpy array with no elements.",
    "refuses-complex-scalars": "Refuses a complex numpy scalar.",
    **{
        f"lacks-{name.lower().replace('_', '-')}": f"Does not know {name}."
        for name in (
            *("APPEND", "SETITEM", "LONG1", "LONG4", "BINFLOAT", "NEWOBJ", "POP_MARK"),
            *("LONG_BINPUT", "LONG_BINGET", "FRAME", "BINBYTES8", "ADDITEMS"),
        )
    },
    # The memo
    "memo-copies": "Stores a copy of a list or a dict.",
    "memo-appends": "Ignores the index of a put.",
    "memo-index-8-bits": "Keeps 8 bits of an index.",
    "memo-index-16-bits": "Keeps 16 bits of an index.",
    "memo-first-put-wins": "Never replaces an entry.",
    "memo-get-removes": "Forgets a tensor once it has been fetched.",
    "memo-missing-is-none": "Pushes None for an index that was never put.",
    "memoize-from-one": "Numbers the entries of MEMOIZE from 1.",
    "memo-counts-each-use": "Refuses a file whose fetched tuples and lists hold 2^20 items in all.",
    # Paths
    "reports-once": "Skips an object that it has seen at another path.",
    "follows-cycles": "Enters a container again from inside itself.",
    "top-level-only": "Does not look inside nested containers.",
    "depth-limit": "Stops 16 levels down.",
    "skips-lists": "Looks inside mappings and tuples alone.",
    "skips-tuples": "Looks inside mappings and lists alone.",
    "skips-integer-keys": "Follows string keys alone.",
    "integer-keys-as-strings": "Reports an integer key as its digits.",
    "joins-paths-with-dots": "Keeps one tensor for each dotted name.",
    "skips-parameters": "Does not follow _rebuild_parameter.",
    "parameter-loses-view": "Takes the tensor of a Parameter to be contiguous, from offset 0.",
    "skips-subclasses": "Does not follow _rebuild_from_type_v2.",
    "skips-empty-tensors": "Leaves out a tensor with no elements.",
    # Views
    "ignores-strides": "Takes every tensor as contiguous.",
    "ignores-offset": "Starts every tensor at 0.",
    "offset-in-bytes": "Does not scale the offset.",
    "offset-times-four": "Scales the offset by 4 for every dtype.",
    "offset-16-bits": "Keeps 16 bits of the offset.",
    "whole-storage": "Returns the storage in place of the view.",
    "whole-storage-if-as-many": "Returns the storage for an expanded view with as many elements.",
    "reversed-strides": "Pairs the strides with the sizes in reverse.",
    "column-major": "Lists the elements with the first index varying fastest.",
    "strides-as-permutation": "Takes strides as an order of axes, with no gaps.",
    "contiguous-if-last-stride-1": "Takes a tensor as contiguous when its last stride is 1.",
    "zero-stride-is-one": "Turns a zero stride into 1.",
    "scalar-is-vector": "Reports rank 0 as shape [1].",
    "squeezes": "Drops dimensions of size 1.",
    "rank-at-most-5": "Refuses more than five dimensions.",
    "view-cached-by-key": "Reuses the first view of a storage for the later ones.",
    "view-cached-by-shape": "Reuses the first view for a later one with its offset and shape.",
    "extent-is-size-times-stride": "Refuses a view whose last step would leave the storage.",
    "bounds-by-count": "Checks the number of elements, not their extent.",
    "bounds-of-empty": "Checks the offset of a tensor with no elements.",
    "no-bounds-check": "Reads zeros outside the storage.",
    "ignores-conj": "Ignores the conjugate bit.",
    "ignores-neg": "Ignores the negative bit.",
    "conj-negates-real": "Conjugates by negating the real part.",
    "neg-flips-integer-sign": "Negates an integer by flipping its top bit.",
    "neg-bfloat16-as-integer": "Negates bfloat16 by two's complement.",
    "v3-bits-misplaced": "Looks for the bits of _rebuild_tensor_v3 where _v2 has them.",
    # Dtypes
    "bfloat16-as-float16": "Reports BFloat16Storage as float16.",
    "int8-as-uint8": "Reports CharStorage as uint8.",
    "bool-as-uint8": "Reports BoolStorage as uint8.",
    "long-is-32-bits": "Takes LongStorage as int32.",
    "complex-as-float": "Takes ComplexFloatStorage for FloatStorage.",
    "unknown-class-is-float": "Takes a class that it does not know as float32.",
    "dtype-by-prefix": "Reports a fnuz dtype as its namesake.",
    "v3-dtype-ignored": "Reports an untyped storage as uint8.",
    "dtype-cached-by-key": "Gives every tensor on a storage the dtype of the first.",
    "skips-int64": "Leaves out int64 tensors.",
    "quiets-nans": "Passes float32 through a double, which changes a signalling NaN.",
    "refuses-devices": "Accepts the location cpu alone.",
    # Byte order
    "ignores-byteorder": "Takes all data as little-endian.",
    "swaps-four-bytes": "Swaps words of four bytes for every dtype.",
    "swaps-whole-complex": "Swaps a complex element as one word.",
    "swaps-floats-only": "Leaves integers unswapped.",
    "swaps-at-each-use": "Swaps a shared storage again for each tensor.",
    "unknown-byteorder-is-little": "Takes any byte order but big as little.",
    # Legacy files
    "no-legacy": "Knows the ZIP container alone.",
    "legacy-count-is-data": "Forgets the count before each storage.",
    "legacy-count-in-bytes": "Takes the count as bytes.",
    "legacy-count-unchecked": "Skips the count unread.",
    "legacy-order-of-use": "Reads storages in the order that the object names them.",
    "legacy-numeric-order": "Sorts the keys as numbers.",
    "legacy-sorts-keys": "Sorts the keys as text, whatever the list says.",
    "legacy-shared-memo": "Keeps one memo for the five pickles.",
    "legacy-ignores-views": "Ignores the sixth item of a persistent id.",
    "legacy-no-modules": "Refuses the persistent id of a module's class.",
    "legacy-bare-storage-gives-zeros": "Gives zeros for all data when a storage has no tensor.",
    "legacy-trusts-sys-info": "Swaps the data when the third pickle says big-endian.",
    "legacy-version-unchecked": "Skips the second pickle unread.",
    "legacy-pads-short-data": "Fills a cut file with zeros.",
}

# Each makes the reader refuse, openly, what many real readers do not support.
NARROW_MODES = {
    "floats-only": "Refuses every dtype but float16, bfloat16, float32 and float64.",
    "contiguous-only": "Refuses strides that are not the row-major ones.",
    "flat-root-dict": "Refuses all but a dict that has tensors, and has them under string keys.",
}

_planted: set[str] = set()


class Refused(Exception):
    """The reader rejects the file."""


def need(condition: object, reason: str) -> None:
    if not condition:
        raise Refused(reason)


def fault(name: str) -> bool:
    return name in _planted


@contextlib.contextmanager
def planted(*names: str) -> Iterator[None]:
    """Turns on any number of faults and narrow modes."""
    added = set(filter(None, names)) - _planted
    _planted.update(added)
    try:
        yield
    finally:
        _planted.difference_update(added)
