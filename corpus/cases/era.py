"""Files that older releases of torch wrote. conformance/corpus/generator/record.py records them."""

from conformance.corpus.generator.case import Topic
from corpus.cases.common import FILL, STEP, TWO, between

topic = Topic("era", rules="record.order release.features")
valid = topic.valid
# More than ten storages, so that text order and numeric order differ.
TRAINING = (
    FILL
    + STEP
    + """\
model = filled(nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2), nn.Linear(2, 2)))
optimizer = stepped(torch.optim.SGD(model.parameters(), lr=0.5, momentum=0.5))
{'epoch': 3, 'model': filled(model).state_dict(), 'optimizer': optimizer.state_dict()}
"""
)

for release, catches in {
    "1.6.0": "Expects small storage keys, where torch 1.6 writes addresses.",
    "1.9.0": "Expects storages in numeric order, where they are sorted as text.",
    "1.13.1": "Demands byteorder or .data/serialization_id, which came in torch 2.1.",
    "2.1.2": "Refuses the records that torch 2.1 added.",
    "2.6.0": "Demands .format_version, which came in torch 2.7.",
    "2.7.1": "Refuses the records that torch 2.7 added, or takes .format_version for version.",
}.items():
    valid(
        f"torch-{release.rpartition('.')[0]}",
        TRAINING,
        catches,
        release=release,
        file_name="model.pt",
    )

valid(
    "torch-1.6-legacy",
    TRAINING,
    "Cannot read the legacy container as its last years wrote it.",
    release="1.6.0",
    legacy=True,
    rules="legacy.keys legacy.data",
)
valid(
    "torch-1.6-shared",
    "base = torch.arange(1., 13.)\n{'a': base[:6], 'b': base[6:]}",
    "Matches storage keys by memo entry, where torch 1.6 writes each anew.",
    release="1.6.0",
    rules="storage.sharing storage.keys",
)
topic.either(
    "torch-1.9-from-type",
    "class Image(torch.Tensor): pass\n{'w': torch.arange(1., 7.).as_subclass(Image)}",
    "The class lives in the script that saved the file.",
    "Lacks _rebuild_from_type, and leaves the tensor out in silence.",
    release="1.9.0",
    rules="tensor.subclass",
)
valid(
    "torch-1.13-coo",
    between("torch.sparse_coo_tensor([[0, 1], [2, 0]], [3., 4.], (2, 4))"),
    "Demands the coalesced flag, which came in torch 2.1.",
    release="1.13.1",
    rules="tensor.sparse",
)
topic.either(
    "torch-1.13-csr",
    between("torch.sparse_csr_tensor([0, 1, 2], [2, 0], [3., 4.], (2, 4))"),
    "It calls _rebuild_sparse_csr_tensor, which torch has since removed.",
    "Loses its place at a rebuild function that it does not know.",
    release="1.13.1",
    rules="tensor.sparse",
)
valid(
    "torch-1.13-numpy-1",
    between("np.arange(1., 4.)"),
    "Knows numpy._core but not numpy.core.",
    release="1.13.1",
    rules="pickle.global",
)
valid(
    "torch-2.0-non-ascii-prefix",
    TWO,
    "Decodes record names as code page 437 in one place and as UTF-8 in another.",
    release="2.0.0",
    file_name="mod\xe8le.pt",
    rules="zip.prefix",
    features="non-ascii",
)
valid(
    "torch-2.4-float8",
    "{'w': torch.arange(1., 9.).to(torch.float8_e5m2)[2:]}",
    "Cannot read _rebuild_tensor_v3 as its first releases wrote it.",
    release="2.4.1",
    rules="tensor.dtype",
)
valid(
    "torch-2.10-protocol-4",
    TRAINING,
    "Depends on which strings one Python shares; this file is from Python 3.14.",
    release="2.10.0",
    protocol=4,
    rules="pickle.identity pickle.protocol",
)
