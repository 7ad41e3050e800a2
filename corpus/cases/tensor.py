"""The calls that rebuild a dense tensor, and their arguments."""

from conformance.corpus.generator.assembly import NO_HOOKS, storage, vector
from conformance.corpus.generator.case import Topic
from conformance.corpus.generator.edits import new_pickle, replace
from corpus.cases.common import ONE, WINDOW, between

topic = Topic("tensor", rules="tensor.arguments")
valid, invalid, either = topic.valid, topic.invalid, topic.either
PARAMETER, BITS, SUBCLASS = "tensor.parameter", "tensor.math-bits", "tensor.subclass"
COMPLEX = "z = torch.tensor([1 + 2j, -3 + 4j, 5 - 6j])\n"
VECTOR = "{'w': torch.arange(1., 7.)}"
V2 = "GLOBAL 'torch._utils _rebuild_tensor_v2'"

valid(
    "requires-grad",
    "{'w': torch.arange(1., 7.).requires_grad_()}",
    "Expects NEWFALSE, or takes the flag for something else.",
)
valid(
    "non-leaf",
    "{'w': torch.arange(1., 7.).requires_grad_() * 2}",
    "Mishandles a tensor that was saved without detach().",
)
valid(
    "parameter",
    "{'w': nn.Parameter(torch.arange(1., 7.))}",
    "Does not follow _rebuild_parameter.",
    rules=PARAMETER,
)
valid(
    "parameter-frozen",
    "{'w': nn.Parameter(torch.arange(1, 7), requires_grad=False)}",
    "Leaves out a Parameter that is not trained.",
    rules=PARAMETER,
)
valid(
    "parameter-view",
    "{'w': nn.Parameter(torch.arange(1., 21.).reshape(4, 5)[1:, 1:3].t())}",
    "Loses the offset or strides of the tensor inside a Parameter.",
    rules="tensor.parameter tensor.strides",
)
valid(
    "parameter-twice",
    "p = nn.Parameter(torch.arange(1., 7.))\n{'a': p, 'b': p}",
    "Memoises the call and not its result.",
    rules="tensor.parameter pickle.memo",
)
valid(
    "parameter-float8",
    "{'w': nn.Parameter(torch.arange(1., 7.).to(torch.float8_e4m3fn), requires_grad=False)}",
    "Expects _rebuild_tensor_v2 inside every Parameter.",
    rules="tensor.parameter tensor.dtype",
)
valid(
    "parameter-attributes",
    "p = nn.Parameter(torch.arange(1., 7.))\np.scale = torch.tensor([9., 8.])\n{'w': p}",
    "Lacks _rebuild_parameter_with_state, or takes the attribute for the data.",
    rules=PARAMETER,
)
valid(
    "parameter-uninitialized",
    between("nn.UninitializedParameter()"),
    "Fails on the placeholder of a lazy module.",
    rules=PARAMETER,
)
valid(
    "attributes",
    "t = torch.arange(1., 7.)\nt.note = 'kept'\n{'w': t}",
    "Does not follow _rebuild_from_type_v2.",
    rules=SUBCLASS,
)
valid(
    "attributes-on-a-view",
    "t = torch.arange(1., 13.).reshape(3, 4)[1:].t()\nt.mask = torch.tensor([True, False])\n"
    "{'w': t}",
    "Drops arguments of the inner call, or takes the attribute for the data.",
    rules="tensor.subclass tensor.strides",
)
valid(
    "attributes-on-uint16",
    "t = torch.arange(1, 7).to(torch.uint16)\nt.note = 'kept'\n{'w': t}",
    "Assumes that the inner function is _rebuild_tensor_v2.",
    rules="tensor.subclass tensor.dtype",
)
valid(
    "attribute-is-itself",
    "t = torch.arange(1., 7.)\nt.me = t\n{'w': t}",
    "Lacks POP, which follows a reduction that reaches itself.",
    rules="tensor.subclass pickle.identity",
)
valid(
    "buffer",
    "{'w': nn.Buffer(torch.arange(1., 7.))}",
    "Loses an nn.Buffer, which is a tensor with attributes.",
    rules=SUBCLASS,
)
valid(
    "subclass",
    "{'w': torch.arange(1., 7.).as_subclass(nn.Buffer)}",
    "Expects the class to be torch.Tensor, or the state to be a dict.",
    rules=SUBCLASS,
)
either(
    "subclass-unknown",
    "class Image(torch.Tensor): pass\n{'w': torch.arange(1., 7.).as_subclass(Image)}",
    "The class lives in the script that saved the file.",
    "Leaves out the tensor in silence when it does not know the class.",
    rules="tensor.subclass pickle.no-execution",
)
either(
    "wrapper-subclass",
    """
    class Scaled(torch.Tensor):
        __torch_function__ = torch._C._disabled_torch_function_impl
        __torch_dispatch__ = classmethod(lambda *arguments: NotImplemented)
    wrapper = torch.Tensor._make_wrapper_subclass(Scaled, (2, 3))
    wrapper.inner = torch.arange(11, 17, dtype=torch.int8)
    {'x': wrapper, 'w': torch.arange(1., 7.)}
    """,
    "The class lives in the script that saved the file.",
    "Takes the first argument of _rebuild_wrapper_subclass for a storage.",
    rules=SUBCLASS,
)
valid(
    "conj",
    COMPLEX + "{'w': z.conj()}",
    "Ignores the conjugate bit, or negates the real part.",
    rules=BITS,
)
valid(
    "conj-complex128",
    "{'w': torch.tensor([1 + 2j, -3 + 0j, 5 - 6j], dtype=torch.complex128).conj()}",
    "Flips the sign at the place that complex64 has it.",
    rules=BITS,
)
valid(
    "conj-complex32",
    "{'w': torch.arange(1., 7.).half().view(torch.complex32).conj()}",
    "Looks for the bits in the seventh argument, where _rebuild_tensor_v3 has the dtype.",
    rules=BITS,
)
valid(
    "conj-transposed",
    "{'w': torch.view_as_complex(torch.arange(1., 13.).reshape(2, 3, 2)).mH}",
    "Applies the conjugate bit to contiguous tensors only.",
    rules="tensor.math-bits tensor.strides",
)
valid(
    "conj-offset",
    COMPLEX + "{'w': z[1:].conj()}",
    "Conjugates from the start of the storage for the length of the view.",
    rules="tensor.math-bits tensor.offset",
)
valid(
    "conj-shared",
    COMPLEX + "{'conj': z.conj(), 'plain': z}",
    "Conjugates the storage in place, and spoils the other view.",
    rules="tensor.math-bits storage.sharing",
)
valid(
    "conj-with-attributes",
    COMPLEX + "t = z.conj()\nt.note = 'kept'\n{'w': t}",
    "Passes only six arguments to the inner call.",
    rules="tensor.math-bits tensor.subclass",
)
valid(
    "neg",
    COMPLEX + "{'w': z.conj().imag}",
    "Ignores the negative bit, which ordinary code sets.",
    rules=BITS,
)
valid(
    "neg-zero",
    "{'w': torch._neg_view(torch.tensor([0., -0., 1.5, -2.5], dtype=torch.float64))}",
    "Negates by subtracting from zero, which loses the sign of zero.",
    rules=BITS,
)
valid(
    "neg-float16",
    "{'w': torch._neg_view(torch.tensor([1.5, -2.5, 3.5]).half())}",
    "Negates only the types that its language has.",
    rules=BITS,
)
valid(
    "neg-integer",
    "{'w': torch._neg_view(torch.tensor([1, -2, 300], dtype=torch.int32))}",
    "Negates an integer by flipping its top bit.",
    rules=BITS,
)
valid(
    "neg-bfloat16",
    "{'w': torch._neg_view(torch.tensor([1.5, -2.5, 3.5]).bfloat16())}",
    "Negates bfloat16 as the 16-bit integer that holds it.",
    rules=BITS,
)
valid(
    "neg-int64",
    "{'w': torch._neg_view(torch.tensor([1, -2, 2**53 + 1]))}",
    "Negates integers through a double, or 32 bits at a time.",
    rules=BITS,
)
valid(
    "neg-complex",
    COMPLEX + "{'w': torch._neg_view(z)}",
    "Negates one part of a complex number only.",
    rules=BITS,
)
valid(
    "neg-and-conj",
    COMPLEX + "{'w': torch._neg_view(z.conj())}",
    "Applies only one of the two bits, or lets them cancel.",
    rules=BITS,
)
valid(
    "neg-shared",
    COMPLEX + "{'neg': z.conj().imag, 'plain': z.imag}",
    "Negates the storage in place, or keeps the bit for the next tensor.",
    rules="tensor.math-bits storage.sharing",
)
valid(
    "conj-in-a-parameter",
    COMPLEX + "{'w': nn.Parameter(z.conj())}",
    "Loses the bits of the tensor inside a Parameter.",
    rules="tensor.math-bits tensor.parameter",
)
valid(
    "no-bits-set",
    VECTOR,
    "Takes any seventh argument to mean that a bit is set.",
    replace("TUPLE; BINPUT 12", "EMPTY_DICT; TUPLE; BINPUT 12"),
    rules=BITS,
    features="unusual-pickle",
)
valid(
    "rebuild-v1",
    "{'w': torch.arange(1., 13.).reshape(3, 4)[1:].t()}",
    "Lacks _rebuild_tensor, which torch 0.3 wrote with four arguments.",
    replace(V2, "GLOBAL 'torch._utils _rebuild_tensor'"),
    replace(
        "NEWFALSE; GLOBAL 'collections OrderedDict'; BINPUT 10; EMPTY_TUPLE; REDUCE; BINPUT 11", ""
    ),
    features="old-rebuild",
)
valid(
    "hooks-none",
    ONE,
    "Demands an OrderedDict of hooks, where torch 0.4 wrote None.",
    replace("GLOBAL 'collections OrderedDict'; BINPUT 10; EMPTY_TUPLE; REDUCE; BINPUT 11", "NONE"),
    features="old-rebuild",
)
valid(
    "parameter-by-class",
    "{'w': nn.Parameter(torch.arange(1., 7.))}",
    "Lacks the call of the Parameter class itself, which torch 0.4.0 wrote.",
    new_pickle(
        "EMPTY_DICT; BINUNICODE 'w'; GLOBAL 'torch.nn.parameter Parameter'; "
        f"{vector(storage('0', 6), 6)}; NEWTRUE; TUPLE2; REDUCE; SETITEM"
    ),
    rules=PARAMETER,
    features="old-rebuild",
)
either(
    "size-is-a-torch-size",
    VECTOR,
    "The size is a torch.Size, which torch.load accepts and torch.save never writes.",
    "Takes a size that is no plain tuple as empty.",
    replace("BININT1 6; TUPLE1", "GLOBAL 'torch Size'; BININT1 6; TUPLE1; TUPLE1; REDUCE"),
    features="unusual-pickle torch-values",
)
valid(
    "from-cpu-tensor",
    VECTOR,
    "Lacks the call that torch writes for a tensor on an XLA or MTIA device.",
    new_pickle(
        "EMPTY_DICT; BINUNICODE 'w'; "
        "GLOBAL 'torch._utils _rebuild_device_tensor_from_cpu_tensor'; MARK; "
        f"{vector(storage('0', 6), 6)}; GLOBAL 'torch float32'; BINUNICODE 'xla:0'; NEWFALSE; "
        "TUPLE; REDUCE; SETITEM"
    ),
    rules="storage.location tensor.arguments",
    features="device cpu-copy",
)

BOUNDS = "tensor.bounds"
OFFSET, SIZES, STRIDES = (
    "BINPERSID; BININT1 0",
    "BININT1 3; BININT1 4; TUPLE2",
    "BININT1 4; BININT1 1; TUPLE2",
)
invalid(
    "offset-past-storage",
    WINDOW,
    "The offset is 40, in a storage of 12.",
    "Reads whatever follows the storage, or gives an empty slice.",
    replace("BINPERSID; BININT1 4", "BINPERSID; BININT1 40"),
    rules=BOUNDS,
)
invalid(
    "one-past-the-end",
    ONE,
    "An offset of 1 puts the last element just outside the storage.",
    "Leaves the offset out of its bounds check, or is off by one.",
    replace(OFFSET, "BINPERSID; BININT1 1"),
    rules=BOUNDS,
)
invalid(
    "size-past-storage",
    ONE,
    "The shape is 4 by 4, in a storage of 12.",
    "Pads the tensor with zeros, or cuts it short.",
    replace(SIZES, "BININT1 4; BININT1 4; TUPLE2"),
    rules=BOUNDS,
)
invalid(
    "stride-past-storage",
    ONE,
    "A row stride of 5 puts the last row outside the storage.",
    "Checks the number of elements and not their extent.",
    replace(STRIDES, "BININT1 5; BININT1 1; TUPLE2"),
    rules=BOUNDS,
)
invalid(
    "scalar-past-storage",
    "{'w': torch.arange(1., 7.)[5]}",
    "A scalar sits at offset 6, in a storage of 6.",
    "Skips the bounds check when there are no dimensions.",
    replace("BINPERSID; BININT1 5", "BINPERSID; BININT1 6"),
    rules=BOUNDS,
)
invalid(
    "untyped-past-storage",
    "{'w': torch.arange(1, 7).to(torch.uint16)}",
    "Eight uint16 elements sit in a storage of 12 bytes.",
    "Compares elements with the bytes of an untyped storage.",
    replace("BININT1 6; TUPLE1", "BININT1 8; TUPLE1"),
    rules=BOUNDS,
)
invalid(
    "second-view-past-storage",
    "base = torch.arange(1., 13.)\n{'a': base[:6], 'b': base[6:]}",
    "The second view starts at 7 and has 6 elements, in a storage of 12.",
    "Checks bounds only when it first loads a storage.",
    replace("BINPERSID; BININT1 6", "BINPERSID; BININT1 7"),
    rules=BOUNDS,
)
invalid(
    "offset-wraps-32-bits",
    WINDOW,
    "The offset is 2^32 + 4.",
    "Cuts the offset to 32 bits, and reads from 4.",
    replace("BINPERSID; BININT1 4", f"BINPERSID; LONG1 {2**32 + 4}"),
    rules=BOUNDS,
    tier="extended",
)
invalid(
    "extent-overflows",
    ONE,
    "The row stride is 2^62, so the extent in bytes wraps around 2^64.",
    "Lets the extent overflow, and passes its own bounds check.",
    replace(STRIDES, f"LONG1 {2**62}; BININT1 1; TUPLE2"),
    rules=BOUNDS,
    tier="extended",
)
invalid(
    "element-count-overflows",
    ONE,
    "The shape is 2^32 by 2^32, with strides of 0.",
    "Lets the number of elements wrap around to 0, or tries to allocate them.",
    replace(SIZES, f"LONG1 {2**32}; LONG1 {2**32}; TUPLE2"),
    replace(STRIDES, "BININT1 0; BININT1 0; TUPLE2"),
    rules=BOUNDS,
    tier="exotic",
)
invalid(
    "negative-offset",
    WINDOW,
    "The offset is -4.",
    "Counts a negative offset from the end, or reads before the storage.",
    replace("BINPERSID; BININT1 4", "BINPERSID; BININT -4"),
    rules="tensor.offset",
)
invalid(
    "negative-stride",
    WINDOW,
    "The stride is -1, which torch has never allowed.",
    "Walks backwards as numpy would.",
    replace("BININT1 1; TUPLE1", "BININT -1; TUPLE1"),
    rules="tensor.strides",
    tier="extended",
)
invalid(
    "negative-size",
    ONE,
    "The first size is -3.",
    "Takes a negative size as empty, as unsigned, or as one to infer.",
    replace(SIZES, "BININT -3; BININT1 4; TUPLE2"),
    rules="tensor.strides",
)
invalid(
    "too-few-strides",
    ONE,
    "There are two sizes and one stride.",
    "Pairs sizes with strides until one list ends.",
    replace(STRIDES, "BININT1 1; TUPLE1"),
    rules="tensor.strides",
)
invalid(
    "too-many-strides",
    ONE,
    "There are two sizes and three strides.",
    "Never compares the lengths of the two tuples.",
    replace(STRIDES, "BININT1 4; BININT1 1; BININT1 1; TUPLE3"),
    rules="tensor.strides",
    tier="extended",
)
invalid(
    "too-few-arguments",
    VECTOR,
    "_rebuild_tensor_v2 has three arguments.",
    "Indexes the arguments without counting them.",
    new_pickle(f"{V2}; {storage('0', 6)}; BININT1 0; BININT1 6; TUPLE1; TUPLE3; REDUCE"),
)
invalid(
    "too-many-arguments",
    VECTOR,
    "_rebuild_tensor_v2 has eight arguments.",
    "Ignores an argument that it does not know, though such a one changed the values before.",
    replace("TUPLE; BINPUT 12", "EMPTY_DICT; NEWTRUE; TUPLE; BINPUT 12"),
    tier="extended",
)
invalid(
    "storage-is-none",
    VECTOR,
    "The storage argument is None.",
    "Casts the first argument without checking its type.",
    new_pickle(vector("NONE", 6)),
)
invalid(
    "offset-is-a-string",
    ONE,
    "The offset is the string '0'.",
    "Takes 0 for an offset that is no integer.",
    replace(OFFSET, "BINPERSID; BINUNICODE '0'"),
    tier="extended",
)
invalid(
    "size-is-a-float",
    ONE,
    "The first size is 2.5.",
    "Rounds a size that is no integer.",
    replace(SIZES, "BINFLOAT 2.5; BININT1 4; TUPLE2"),
    tier="extended",
)
invalid(
    "unknown-dtype",
    "{'w': torch.arange(1, 7).to(torch.uint16)}",
    "The dtype is torch.uint24, which does not exist.",
    "Falls back to bytes for a dtype that it does not know.",
    replace("GLOBAL 'torch uint16'", "GLOBAL 'torch uint24'"),
    rules="tensor.dtype",
)
invalid(
    "parameter-of-a-number",
    VECTOR,
    "_rebuild_parameter is given 5 in place of a tensor.",
    "Unwraps a Parameter without checking what is inside.",
    new_pickle(
        f"GLOBAL 'torch._utils _rebuild_parameter'; BININT1 5; NEWTRUE; {NO_HOOKS}; TUPLE3; REDUCE"
    ),
    rules=PARAMETER,
    tier="extended",
)
