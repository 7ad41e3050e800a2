"""Files of real big-endian torch. conformance/corpus/generator/record_s390x records them."""

from conformance.corpus.generator.case import Topic

topic = Topic("s390x", machine="s390x", release="2.6.0", rules="record.byteorder")
FLOATS = "torch.tensor([1., -2.5, 3.25, 100.])"
COMPLEX = "torch.tensor([1 + 2j, -3.5 + 0.25j])"
LAYER = """\
layer = nn.Linear(2, 2)
layer.weight.data = torch.tensor([[1., -2.5], [3.25, 100.]])
layer.bias.data = torch.tensor([1., -2.5])
"""
SWAPPED = "def swapped(t): return torch.from_numpy(t.detach().numpy().byteswap())\n"


def alone(tensor: str) -> str:
    return f"{{'x': {tensor}}}"


def big(name: str, expression: str, catches: str, **more: object) -> None:
    file_name = name.replace("-", "_") + ".pt"
    topic.valid(name, expression, catches, features="big-endian", file_name=file_name, **more)


big("float32", alone(FLOATS), "Ignores the byteorder record of a real big-endian file.")
big("bfloat16", alone(f"{FLOATS}.bfloat16()"), "Widens a big-endian bfloat16 before it swaps.")
big("int64", alone("torch.tensor([1, -2, 258, 30000])"), "Swaps the floats of such a file alone.")
big("complex64", alone(COMPLEX), "Exchanges the parts of a big-endian complex number.")
big("state-dict", LAYER + "layer.state_dict()", "Swaps the first storage of a state_dict alone.")
big(
    "views",
    "base = torch.arange(12.).reshape(3, 4)\n"
    "{'base': base, 't': base.t(), 'row': base[1], 'step': base[:, ::2]}",
    "Swaps a big-endian storage again for each view of it.",
    rules="record.byteorder storage.sharing",
)
big(
    "python",
    "{'int': 258, 'big': 2**70, 'float': 1.5, 's': 'h\\xe9', 'size': torch.Size([2, 3]),"
    " 'x': torch.tensor(7)}",
    "Swaps the numbers of the pickle too, which are the same on every machine.",
)
big(
    "many40",
    "{f'k{i}': torch.tensor([i, 258], dtype=torch.int32) for i in range(40)}",
    "Checks the serialization id by the rule of a little-endian host.",
    rules="record.byteorder record.serialization-id",
)
for name, release in (("float32-legacy", "2.6.0"), ("torch-1.13-legacy", "1.13")):
    topic.valid(
        name,
        alone(FLOATS),
        f"Believes little_endian False, although torch {release} writes little-endian data.",
        release=release,
        legacy=True,
        tier="exotic",
        rules="legacy.header",
    )

# No little-endian torch gets back what these saved. Each expression gives what the file holds.
topic.either(
    "uint16",
    SWAPPED + alone("swapped(torch.tensor([1, 2, 258, 60000], dtype=torch.uint16))"),
    "Its uint16 data is big-endian, and an untyped storage is never swapped.",
    "Swaps an untyped storage by the tensor's dtype, and so disagrees with torch.load.",
    saved=alone("torch.tensor([1, 2, 258, 60000], dtype=torch.uint16)"),
    features="big-endian",
    file_name="uint16.pt",
    rules="record.byteorder torch-load.wrong-values",
)
for dtype, holds, fault in (
    ("complex64", "torch.tensor([2 + 1j, 0.25 - 3.5j])", "exchanged the parts of each number"),
    ("complex128", "torch.zeros(2, dtype=torch.complex128)", "wrote zeros for its numbers"),
):
    topic.either(
        f"{dtype}-legacy",
        alone(holds),
        f"Big-endian torch {fault}.",
        f"Swaps {dtype} data because the third pickle says little_endian False.",
        saved=alone(f"{COMPLEX}.to(torch.{dtype})"),
        legacy=True,
        rules="torch-load.wrong-values legacy.header",
    )
for name, saved, holds in (
    ("float32", alone(FLOATS), alone(f"swapped({FLOATS})")),
    (
        "state-dict",
        LAYER + "layer.state_dict()",
        LAYER + "for p in layer.parameters(): p.data = swapped(p)\nlayer.state_dict()",
    ),
):
    topic.either(
        f"torch-1.13-{name}",
        SWAPPED + holds,
        "Its data is big-endian, and nothing in the file says so.",
        f"Guesses the byte order of this {name} from its values, where no record gives one.",
        saved=saved,
        release="1.13",
        file_name=name.replace("-", "_") + ".pt",
    )
