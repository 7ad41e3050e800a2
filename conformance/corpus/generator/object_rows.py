"""SPEC.md's "Tensors inside objects", stated over live objects.

It asks Python what each value is, where a reader of files has to go by the form of a call.
"""

import collections
import copyreg
import functools
import sys
import types
from typing import Any, Deque, Dict, Iterator, List, NamedTuple, Set, Tuple

import torch

from conformance.corpus.generator.rows import dtype_name, is_dense, logical_bytes, make_row

ITEM, MEMBER, ATTRIBUTE, UNNAMED = "item", "member", "attribute", "unnamed"
REGISTRIES = ("_parameters", "_buffers", "_modules")
# Pickled by name or as plain data.
LEAVES = (type, types.FunctionType, torch.dtype, torch.layout, torch.qscheme, torch.memory_format)
DATA = (type(None), bool, int, float, str, bytes, bytearray)

Path = Tuple[Any, ...]


class Step(NamedTuple):
    kind: str
    name: Any
    target: Any


def is_ndarray(value: Any) -> bool:
    """torch runs without numpy, and so must this."""
    return "numpy" in sys.modules and isinstance(value, sys.modules["numpy"].ndarray)


def is_array(value: Any) -> bool:
    return is_ndarray(value) and value.dtype.kind in "biufc"


def is_table(value: Any) -> bool:
    bare = type(value) is dict or (type(value) is collections.OrderedDict and not vars(value))
    return bare and all(type(key) is str for key in value)


def state_steps(state: Any, is_module: bool = False) -> Iterator[Step]:
    tables = [state]
    if type(state) is tuple and len(state) == 2:
        tables = [{} if state[0] is None else state[0], state[1]]
    if not all(map(is_table, tables)):
        yield Step(UNNAMED, "<state>", state)
        return
    registries = REGISTRIES if is_module and set(REGISTRIES) <= set(tables[0]) else ()
    for registry in registries:
        yield from (Step(MEMBER, *entry) for entry in tables[0][registry].items())
    for table in tables:
        yield from (Step(ATTRIBUTE, *item) for item in table.items() if item[0] not in registries)


def numbered(what: str, values: Any) -> Iterator[Step]:
    return (Step(UNNAMED, f"<{what} {index}>", value) for index, value in enumerate(values))


def item_steps(entries: List[Tuple[Any, Any]]) -> Iterator[Step]:
    return (Step(ITEM, *entry) for entry in entries if type(entry[0]) in (str, int))


def other_key_steps(entries: List[Tuple[Any, Any]]) -> Iterator[Step]:
    for index, (key, value) in enumerate(entries):
        if type(key) not in (str, int):
            yield Step(UNNAMED, f"<key {index}>", key)
            yield Step(UNNAMED, f"<value {index}>", value)


def tensor_steps(tensor: torch.Tensor, protocol: int) -> Iterator[Step]:
    if type(tensor) is torch.Tensor and not vars(tensor):
        return  # It has no state, and one that lacks its quantiser could not be reduced.
    function, args = tensor.__reduce_ex__(protocol)[:2]
    if function.__name__.startswith(("_rebuild_from_type", "_rebuild_parameter_with_state")):
        yield from state_steps(args[3])


def object_steps(value: Any, protocol: int) -> Iterator[Step]:
    reducer = copyreg.dispatch_table.get(type(value))
    recipe: Any = reducer(value) if reducer else value.__reduce_ex__(protocol)
    if isinstance(recipe, str):
        return
    function, args, state, items, pairs, setter = (*recipe, None, None, None, None)[:6]
    items, entries, kwargs = list(items or ()), list(pairs or ()), None
    name = getattr(function, "__name__", "")
    if name == "__newobj_ex__" and protocol < 4:  # There is no opcode for it.
        name, cls = "", args[0]
        function, args = functools.partial(cls.__new__, cls, *args[1], **args[2]), ()
    elif name == "__newobj_ex__":
        function, args, kwargs = args
    elif name == "__newobj__":
        function, args = args[0], args[1:]

    is_list = not isinstance(value, collections.deque)
    if name.startswith("__newobj") and not items and not entries:
        items, args = list(args), ()
    elif isinstance(value, dict) and (name == "_reconstructor" or function is collections.Counter):
        entries, args = list(value.items()), ()
    elif isinstance(value, (list, tuple)) and (
        name == "_reconstructor" or type(value).__module__ == "torch.return_types"
    ):
        items, args = list(value), ()
    elif is_ndarray(value) and value.dtype.hasobject:
        items, is_list = list(state[4]), False

    is_module = isinstance(value, torch.nn.Module)
    arguments = list(numbered("arg", args))
    if is_module and state is None and args and is_table(args[0]):
        state = arguments.pop(0).target

    yield from item_steps(entries)
    yield from (Step(ITEM if is_list else ATTRIBUTE, *item) for item in enumerate(items))
    yield from state_steps(state, is_module)
    yield from arguments
    yield Step(UNNAMED, "<kwargs>", kwargs)
    yield Step(UNNAMED, "<callable>", function)
    yield Step(UNNAMED, "<setter>", setter)
    yield from other_key_steps(entries)


def all_steps(value: Any, protocol: int) -> Iterator[Step]:
    if type(value) in DATA or isinstance(value, LEAVES) or torch.is_storage(value):
        return
    if isinstance(value, torch.Tensor):
        yield from tensor_steps(value, protocol)
    elif type(value) in (list, tuple):
        yield from item_steps(list(enumerate(value)))
    elif type(value) is dict:
        yield from item_steps(list(value.items()))
        yield from other_key_steps(list(value.items()))
    elif type(value) in (set, frozenset):
        yield from numbered("member", value)
    else:
        yield from object_steps(value, min(protocol, 4))  # At 5 an array gives a PickleBuffer.


class Walk:
    def __init__(self, root: Any, protocol: int) -> None:
        self.protocol = protocol
        self.found: List[Tuple[Path, Any]] = []
        self.seen: Set[int] = set()
        self.known: Dict[int, List[Step]] = {}  # It also keeps temporaries, and so their ids.
        self.queues: List[Deque[Tuple[Any, Path]]] = [collections.deque(), collections.deque()]
        self.visit(root, (), True, ())
        while any(self.queues):
            unnamed = not self.queues[0]
            holder, path = self.queues[unnamed].popleft()
            steps = [step for step in self.steps(holder) if (step.kind == UNNAMED) == unnamed]
            for step in [step for step in steps if id(step.target) not in self.seen]:
                self.visit(step.target, (*path, step.name), False, ())

    def steps(self, value: Any) -> List[Step]:
        if id(value) not in self.known:
            named: Dict[Any, Step] = {}
            for kind, name, target in all_steps(value, self.protocol):
                while name in named and named[name].target is not target:
                    name += "'"
                named.setdefault(name, Step(kind, name, target))
            self.known[id(value)] = [s for s in named.values() if type(s.target) not in DATA]
        return self.known[id(value)]

    def is_finite(self, value: Any, above: Tuple[int, ...] = ()) -> bool:
        members = [step.target for step in self.steps(value) if step.kind == MEMBER]
        return id(value) not in above and all(
            self.is_finite(member, (*above, id(value))) for member in members
        )

    def visit(self, value: Any, path: Path, only_items: bool, above: Tuple[int, ...]) -> None:
        if id(value) in above:
            return
        if is_dense(value) or is_array(value):
            self.found.append((path, value))
        if id(value) not in self.seen:
            self.seen.add(id(value))
            for queue in self.queues:
                queue.append((value, path))
        for kind, name, target in self.steps(value):
            if (kind == ITEM and only_items) or (kind == MEMBER and self.is_finite(target)):
                self.visit(target, (*path, name), kind == ITEM, (*above, id(value)))


def row_of(path: Path, value: Any, zeroed: bool) -> Dict[str, Any]:
    if is_array(value):
        array = sys.modules["numpy"].asarray(value)
        # Swapped and not converted, so that NaNs keep their bits.
        data = (array.byteswap() if array.dtype.str[0] == ">" else array).tobytes(order="C")
        dtype = array.dtype.name
    else:
        data, dtype = logical_bytes(value), dtype_name(value.dtype)
        data = bytes(len(data)) if zeroed else data
    return make_row(path, dtype, value.shape, data)


def object_rows(root: Any, protocol: int = 2, zeroed: bool = False) -> List[Dict[str, Any]]:
    """All rows, in the order of the walk, for `root` as it is saved at this protocol."""
    return [row_of(path, value, zeroed) for path, value in Walk(root, protocol).found]
