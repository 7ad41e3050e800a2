"""The stack machine that runs a pickle. It imports and calls nothing that the file names."""

from __future__ import annotations

import copy
from typing import Any, Callable

from conformance.faulty.reading.calls import build, call
from conformance.faulty.reading.faults import Refused, fault, need
from conformance.faulty.reading.scanner import LITERALS, Scanner
from conformance.faulty.reading.values import Global, Opaque, Tensor

_MAKERS: dict[str, Callable[[], Any]] = {
    "NONE": lambda: None,
    "NEWTRUE": lambda: True,
    "NEWFALSE": lambda: False,
    "EMPTY_TUPLE": tuple,
    "EMPTY_LIST": list,
    "EMPTY_DICT": dict,
    "EMPTY_SET": Opaque,
}
_SAME_AS = {
    **dict.fromkeys(("BINPUT", "LONG_BINPUT"), "PUT"),
    **dict.fromkeys(("BINGET", "LONG_BINGET"), "GET"),
    **dict.fromkeys(("EXT2", "EXT4"), "EXT1"),
    "NEWOBJ": "REDUCE",
}


def _memo_index(index: int) -> int:
    if fault("memo-index-8-bits"):
        return index & 0xFF
    return index & 0xFFFF if fault("memo-index-16-bits") else index


class Machine:
    """Has a method op_NAME for each opcode that does more than push a value."""

    def __init__(self, scanner: Scanner, persistent: Callable[[Any], Any], memo: dict) -> None:
        self.scanner, self.persistent, self.memo = scanner, persistent, memo
        self.stack: list[Any] = []
        self.below_marks: list[list[Any]] = []
        self.argument: Any = None
        self.fetched = 0

    def run(self) -> Any:
        while True:
            name, self.argument = self.scanner.next()
            if name == "STOP":
                return self.stack[0] if self.stack and fault("result-is-bottom") else self.top()
            if name in LITERALS or name in _MAKERS:
                self.push(_MAKERS[name]() if name in _MAKERS else self.argument)
                continue
            action = getattr(self, "op_" + _SAME_AS.get(name, name).lower(), None)
            if action is None:
                raise Refused(f"{name} has no meaning in a checkpoint")
            action()

    def push(self, value: Any) -> None:
        self.stack.append(value)

    def top(self) -> Any:
        need(self.stack, "the stack is empty")
        return self.stack[-1]

    def pop(self, count: int) -> list[Any]:
        need(len(self.stack) >= count, "the stack has too few items")
        items = self.stack[-count:]
        del self.stack[-count:]
        return items

    def pop_to_mark(self) -> list[Any]:
        need(self.below_marks, "there is no mark")
        need(self.stack or not fault("refuses-empty-batch"), "nothing follows the mark")
        items, self.stack = self.stack, self.below_marks.pop()
        return items

    def extend(self, items: list[Any]) -> None:
        target = self.top()
        need(isinstance(target, (list, Opaque)), "only a list takes items")
        if isinstance(target, list):
            target[0 if fault("appends-replaces") else len(target) :] = items

    def update(self, items: list[Any]) -> None:
        target = self.top()
        need(isinstance(target, dict), "only a mapping takes pairs")
        need(len(items) % 2 == 0, "a key has no value")
        if fault("setitems-replaces"):
            target.clear()
        for key, value in zip(items[::2], items[1::2]):
            need(type(key) not in (list, dict), "a key cannot be hashed")
            # No other key is a step of a path, or equal to one.
            if isinstance(key, (str, int, float)) and not (
                key in target and fault("first-key-wins")
            ):
                target[key] = value

    def store(self, index: int) -> None:
        index = len(self.memo) if fault("memo-appends") else _memo_index(index)
        if index not in self.memo or not fault("memo-first-put-wins"):
            copies = fault("memo-copies") and isinstance(self.top(), (list, dict))
            self.memo[index] = copy.copy(self.top()) if copies else self.top()

    def op_proto(self) -> None:
        need(self.argument <= 5, "the protocol is unknown")

    def op_frame(self) -> None:
        need(self.argument <= self.scanner.end - self.scanner.at, "a frame is cut")
        if fault("first-frame-only"):
            self.scanner.end = self.scanner.at + self.argument

    def op_mark(self) -> None:
        self.below_marks.append(self.stack)
        self.stack = []

    def op_pop(self) -> None:
        if not self.stack:
            self.pop_to_mark()
        elif not fault("pop-does-nothing"):
            self.pop(1)

    def op_pop_mark(self) -> None:
        self.pop_to_mark()

    def op_dup(self) -> None:
        self.push(self.top())

    def op_put(self) -> None:
        self.store(self.argument)

    def op_memoize(self) -> None:
        self.store(len(self.memo) + fault("memoize-from-one"))

    def op_get(self) -> None:
        index = _memo_index(self.argument)
        need(index in self.memo or fault("memo-missing-is-none"), f"nothing was put at {index}")
        self.push(self.memo.get(index))
        if fault("memo-counts-each-use") and isinstance(self.top(), (list, tuple)):
            self.fetched += len(self.top())
            need(self.fetched < 2**20, "the pickle expands too much")
        if fault("memo-get-removes") and isinstance(self.top(), Tensor):
            del self.memo[index]

    def op_tuple(self) -> None:
        self.push(tuple(self.pop_to_mark()))

    def op_tuple1(self) -> None:
        self.push(tuple(self.pop(1)))

    def op_tuple2(self) -> None:
        self.push(tuple(self.pop(2)[:: -1 if fault("tuple2-reversed") else 1]))

    def op_tuple3(self) -> None:
        self.push(tuple(self.pop(3)[:: -1 if fault("tuple3-reversed") else 1]))

    def op_list(self) -> None:
        self.push(self.pop_to_mark())

    def op_append(self) -> None:
        self.extend(self.pop(1))

    def op_appends(self) -> None:
        self.extend(self.pop_to_mark()[:: -1 if fault("appends-reversed") else 1])

    def op_additems(self) -> None:
        self.extend(self.pop_to_mark())

    def op_frozenset(self) -> None:
        self.pop_to_mark()
        self.push(Opaque())

    def op_dict(self) -> None:
        items = self.pop_to_mark()
        self.push({})
        self.update(items)

    def op_setitem(self) -> None:
        self.update(self.pop(2))

    def op_setitems(self) -> None:
        self.update(self.pop_to_mark())

    def op_global(self) -> None:
        self.push(Global(*self.argument))

    def op_stack_global(self) -> None:
        names = self.pop(2)
        need(all(isinstance(name, str) for name in names), "a global is named by two strings")
        self.push(Global(*names[:: -1 if fault("stack-global-swapped") else 1]))

    def op_ext1(self) -> None:
        self.push(Opaque())

    def op_reduce(self) -> None:
        self.push(call(*self.pop(2)))

    def op_newobj_ex(self) -> None:
        self.push(call(*self.pop(3)[:2]))

    def op_inst(self) -> None:
        self.push(call(Global(*self.argument), tuple(self.pop_to_mark())))

    def op_obj(self) -> None:
        items = self.pop_to_mark()
        need(items, "OBJ has no class")
        self.push(call(items[0], tuple(items[1:])))

    def op_build(self) -> None:
        target, state = self.pop(2)
        target = build(target, state)
        if fault("refuses-empty-arrays") and getattr(target, "name", "").endswith("._reconstruct"):
            need(0 not in state[1], "an array has no data")
        if fault("build-merges-state") and isinstance(target, dict) and isinstance(state, dict):
            target.update(state)
        self.push(state if fault("build-returns-state") else target)

    def op_binpersid(self) -> None:
        self.push(self.persistent(*self.pop(1)))
