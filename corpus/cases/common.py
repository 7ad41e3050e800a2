"""Objects that several topics start from."""

from conformance.corpus.generator.assembly import storage, vector
from conformance.corpus.generator.case import Edit
from conformance.corpus.generator.edits import new_pickle

ONE = "{'w': torch.arange(1., 13.).reshape(3, 4)}"
TWO = "{'a': torch.arange(1., 4.), 'b': torch.arange(4., 9.)}"
WINDOW = "{'w': torch.arange(1., 13.)[4:7]}"
# Storages of one size, so that mixing them up gives wrong values and no error.
TWELVE = "{f't{i}': torch.arange(1., 4.) + 10 * i for i in range(12)}"

# Random initial weights differ between processors, so a model gets its own.
FILL = """\
def filled(model):
    start = 1
    for tensor in model.state_dict().values():
        count = tensor.numel()
        values = torch.arange(start, start + count).reshape(tensor.shape)
        tensor.copy_(values / 64. if tensor.is_floating_point() else values)
        start += count
    return model
"""

# One step of an optimizer, on gradients that every processor treats alike.
STEP = """\
def stepped(optimizer):
    for index, parameter in enumerate(p for g in optimizer.param_groups for p in g['params']):
        values = torch.arange(1., parameter.numel() + 1) + 16 * index
        parameter.grad = values.reshape(parameter.shape)
    optimizer.step()
    return optimizer
"""


def between(value: str) -> str:
    """Puts a value between two tensors. A reader that stumbles on it loses the second."""
    return f"{{'a': torch.arange(1., 4.), 'x': {value}, 'b': torch.arange(4., 9.)}}"


def has_plain_ends(expression: str) -> bool:
    """Whether it is a dict that starts and ends with a plain tensor, like the carrier."""
    start, end = between("\0").split("\0")
    return expression in (TWO, TWELVE) or (start in expression and expression.endswith(end))


def byte_ramp(count: int) -> str:
    """A uint8 tensor whose period, a prime, hides no error of a power of two in an index."""
    return f"(torch.arange({count}) % 251 + 1).to(torch.uint8)"


def ramp(count: int) -> str:
    """The same in float32, which every reader has."""
    return f"(torch.arange({count}) % 251 + 1.)"


# The usual value in the carrier, and the same assembled by hand. Its storage is the second.
SIX = "torch.arange(11., 17.)"
SIX_ASSEMBLED = vector(storage("1", 6), 6)


def entries_are(assembly: str, last_key: str = "2") -> Edit:
    """Assembles the carrier anew, with these opcodes in place of its keys and values."""
    first, last = vector(storage("0", 3), 3), vector(storage(last_key, 5), 5)
    return new_pickle(
        f"EMPTY_DICT; MARK; BINUNICODE 'before'; {first}; {assembly}; "
        f"BINUNICODE 'after'; {last}; SETITEMS"
    )


def value_is(assembly: str, last_key: str = "2") -> Edit:
    return entries_are(f"BINUNICODE 'x'; {assembly}", last_key)
