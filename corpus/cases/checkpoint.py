"""Checkpoints as training code writes them."""

from conformance.corpus.generator.case import Topic
from corpus.cases.common import FILL, STEP

topic = Topic("checkpoint", rules="pickle.reduce pickle.build tensor.arguments")
valid = topic.valid
CONV = "nn.Sequential(nn.Conv2d(2, 3, 2), nn.BatchNorm2d(3), nn.ReLU())"
LINEAR = FILL + STEP + "model = filled(nn.Linear(3, 2))\n"

valid(
    "walk-through",
    FILL
    + """\
model = nn.Module()
model.embedding = nn.Embedding(10000, 1)
model.rnn = nn.RNN(1, 2)
model.fc = nn.Linear(2, 1)
{'model_state_dict': filled(model).state_dict()}
""",
    "Departs from the worked example of SPEC.md.",
    rules="pickle.reduce pickle.memo pickle.global pickle.build "
    "storage.persistent-id tensor.arguments zip.headers record.order",
)
valid(
    "linear",
    FILL + "filled(nn.Linear(3, 2)).state_dict()",
    "Cannot read a state_dict: an OrderedDict, with _metadata set by BUILD.",
)
valid(
    "batch-norm",
    FILL + f"filled({CONV}).state_dict()",
    "Loses num_batches_tracked, an int64 scalar among float32 weights.",
)
valid(
    "lstm",
    FILL + "filled(nn.LSTM(2, 2, num_layers=2, bidirectional=True)).state_dict()",
    "Mixes up many storages of equal size.",
    rules="storage.keys",
)
valid(
    "tied-transformer",
    FILL
    + """\
model = nn.Module()
model.embed = nn.Embedding(5, 4)
model.layer = nn.TransformerEncoderLayer(4, 2, dim_feedforward=6)
model.head = nn.Linear(4, 5, bias=False)
model.head.weight = model.embed.weight
filled(model).state_dict()
""",
    "Loses the output weights, which share the embedding's storage.",
    rules="storage.sharing",
)
valid(
    "half-precision",
    FILL + "filled(nn.Sequential(nn.Linear(3, 2).bfloat16(), nn.LayerNorm(2))).state_dict()",
    "Cannot read bfloat16 weights beside float32 norms.",
    rules="storage.class",
)
valid(
    "fused-projection",
    "fused = torch.arange(1., 37.).reshape(3, 12).half()\n"
    "collections.OrderedDict(zip(('q.weight', 'k.weight', 'v.weight'), fused.chunk(3, dim=1)))",
    "Scrambles weights that a conversion script split without copying.",
    rules="tensor.strides tensor.offset storage.sharing",
)
valid(
    "named-parameters",
    FILL + f"dict(filled({CONV}).named_parameters())",
    "Cannot read a model that was saved as its Parameters.",
    rules="tensor.parameter",
)
valid(
    "adam",
    LINEAR + "stepped(torch.optim.Adam(model.parameters())).state_dict()",
    "Cannot read an optimizer's state: integer keys, scalar steps, floats and tuples.",
    rules="pickle.containers pickle.float",
)
valid(
    "training",
    LINEAR
    + """\
optimizer = stepped(torch.optim.AdamW([{'params': [model.weight]}, {'params': [model.bias]}]))
scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 10)
{'epoch': 7, 'tokens_seen': 3 * 10**9, 'loss': 0.125, 'name': 'run-1',
 'model': filled(model).state_dict(), 'optimizer': optimizer.state_dict(),
 'scheduler': scheduler.state_dict()}
""",
    "Cannot find the weights among the rest of a training checkpoint.",
    file_name="checkpoint.pth.tar",
    rules="pickle.containers pickle.identity pickle.int zip.prefix",
)
valid(
    "multi-step-scheduler",
    LINEAR
    + "scheduler = torch.optim.lr_scheduler.MultiStepLR(torch.optim.SGD(model.parameters()), [3, "
    "6])\n{'scheduler': scheduler.state_dict(), 'model': model.state_dict()}",
    "Fails on the Counter that holds a scheduler's milestones.",
)
valid(
    "random-states",
    FILL
    + """\
{'numpy': np.random.RandomState(1).get_state(), 'seed': np.random.PCG64(1).state,
 'model': filled(nn.Linear(3, 2)).state_dict()}
""",
    "Fails on the numpy arrays and 128-bit integers of a resumable run.",
    rules="pickle.build pickle.int weights-only.globals",
)
valid(
    "float8-with-scales",
    "collections.OrderedDict([('weight', torch.arange(1., 9.).reshape(2, "
    "4).to(torch.float8_e4m3fn)), ('weight_scale', torch.tensor(0.5))])",
    "Cannot mix _rebuild_tensor_v3 and _rebuild_tensor_v2 in one file.",
    rules="tensor.dtype",
)
valid(
    "whole-module",
    FILL + f"{{'model': filled({CONV}), 'anchors': torch.arange(1., 5.)}}",
    "Fails on a model that was saved whole.",
    rules="pickle.no-execution pickle.build weights-only.globals",
)
valid(
    "module-at-the-root",
    FILL + "filled(nn.Linear(3, 2))",
    "Refuses a file whose root is an object.",
    rules="pickle.no-execution pickle.build",
)
