"""Files that were saved once on a GPU machine, and are kept in recorded/gpu."""

from conformance.corpus.generator.case import Topic

topic = Topic("gpu", origin="torch 2.11.0+cu130 with Python 3.12 on Linux, on an H100")


def loaded(name: str, what: str, expect: str = "valid") -> str:
    """No expression makes such a file on a CPU, so the case says what it holds and loads it."""
    path = f"{expect}/gpu/{name}.pt"
    return f"# {what}\ntorch.load({path!r}, map_location='cpu', weights_only=False)"


def cuda(name: str, what: str, catches: str, rules: str = "", **more: object) -> None:
    topic.valid(
        name,
        loaded(name, what),
        catches,
        rules=f"storage.location {rules}",
        features="device",
        **more,
    )


def library(name: str, what: str, catches: str, rules: str) -> None:
    topic.valid(name, loaded(name, what), catches, rules=rules)


cuda("one", "A matrix on cuda:0.", "Refuses a storage whose location is not cpu.")
cuda(
    "two",
    "A list of two vectors on cuda:0.",
    "As a writer, shares the string 'cuda:0', which torch makes anew each time.",
    "pickle.identity",
)
cuda(
    "views",
    "Several views of one storage on cuda:0.",
    "Treats views differently when they come from a GPU.",
    "storage.sharing tensor.strides",
)
cuda(
    "channels-last",
    "A channels_last tensor on cuda:0.",
    "Scrambles the layout that GPU convolutions prefer.",
    "tensor.strides",
)
cuda(
    "dtypes",
    "One vector for each of several dtypes, on cuda:0.",
    "Knows the location of typed storages only.",
    "tensor.dtype",
)
cuda(
    "lstm-flat-weights",
    "The state_dict of an LSTM, whose weights cuDNN has put in one storage.",
    "Gives every weight of a recurrent layer the same values.",
    "storage.sharing tensor.offset",
)
cuda(
    "legacy",
    "The state_dict of an LSTM, in the legacy container.",
    "Expects data for each of the views that cuDNN makes.",
    "legacy.data storage.sharing",
    legacy=True,
)
cuda(
    "sparse",
    "Sparse tensors on cuda:0.",
    "Refuses sparse parts whose location is not cpu.",
    "tensor.sparse",
)
library(
    "lightning-checkpoint",
    "A checkpoint of PyTorch Lightning.",
    "Cannot find the weights among a trainer's loops and callbacks.",
    "pickle.containers",
)
library(
    "transformers-gpt2-tied",
    "The state_dict of a tiny GPT-2 from transformers.",
    "Loses lm_head.weight, which is tied to the embedding.",
    "storage.sharing",
)
library(
    "trainer-optimizer",
    "The optimizer.pt of a transformers Trainer.",
    "Fails on a long pickle with integer keys and many scalars.",
    "pickle.containers pickle.memo",
)
library(
    "trainer-scheduler",
    "The scheduler.pt of a transformers Trainer.",
    "Refuses a file with no tensors.",
    "pickle.float",
)

for name, what, fault, features in (
    (
        "torchvision-module",
        "A whole residual block from torchvision.",
        "Its class needs torchvision.",
        "modules sets unknown-classes",
    ),
    (
        "dtensor-state",
        "A state_dict of DTensors.",
        "Its classes need torch.distributed.",
        "objects subclass torch-values wrapper-subclass",
    ),
):
    topic.either(
        name,
        loaded(name, what, "either"),
        fault,
        "Crashes on classes that it does not know, or imports them.",
        rules="pickle.no-execution",
        features=f"float32 ordered-dict plain-values {features}",
    )
