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
