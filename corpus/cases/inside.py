"""Tensors inside objects. Their rows are a case's `object_tensors`."""

from conformance.corpus.generator.case import Topic
from corpus.cases.common import FILL, SIX, STEP

topic = Topic("inside", rules="pickle.build pickle.no-execution")
UNKNOWN = "The classes live in the script that saved the file."
LINEAR = "filled(nn.Linear(3, 2))"
TWO_LAYERS = "nn.Sequential(nn.Linear(3, 2), nn.ReLU(), nn.Sequential(nn.Linear(2, 1)))"

for name, value, catches in (
    ("module", LINEAR, "Misses a module's parameters, or keeps _parameters in their paths."),
    ("submodules", f"filled({TWO_LAYERS})", "Does not descend through _modules."),
    ("buffers", "filled(nn.BatchNorm1d(2))", "Reports parameters but not buffers."),
    ("no-bias", "filled(nn.Linear(3, 2, bias=False))", "Stops at a parameter that is None."),
    (
        "module-containers",
        "filled(nn.ModuleDict({'layers': nn.ModuleList([nn.Linear(1, 1), nn.Linear(1, 2)]), "
        "'extra': nn.ParameterList([torch.zeros(2)])}))",
        "Takes the keys of a ModuleList for integers, or misses a ParameterList.",
    ),
    (
        "module-attribute",
        f"m = {LINEAR}\nm.anchors = {SIX}\nm.cache = [{SIX} + 10]\nm",
        "Reports only what state_dict() has, and misses a plain attribute.",
    ),
    (
        "tied-weights",
        "m = nn.Sequential(nn.Embedding(3, 2), nn.Linear(2, 3))\n"
        "m[1].weight = m[0].weight\nfilled(m)",
        "Reports a tied weight under its first name alone.",
    ),
    (
        "layer-twice",
        f"layer = {LINEAR}\nnn.Sequential(layer, layer)",
        "Enters a layer once, though it has two names.",
    ),
    (
        "optimizer",
        STEP + f"m = {LINEAR}\noptimizer = stepped(torch.optim.SGD(m.parameters(), 0.5, 0.5))\n"
        "argparse.Namespace(model=m, optimizer=optimizer)",
        "Misses state whose keys are tensors, or multiplies rows through an optimizer.",
    ),
):
    topic.carried(name, FILL + value, catches, control="valid/plain/modules")
topic.carried(
    "legacy-module",
    FILL + f"filled({TWO_LAYERS})",
    "Does not know a module whose class is a persistent id.",
    rules="legacy.module pickle.build",
    legacy=True,
    control="submodules",
)
for protocol in (1, 4):
    topic.carried(
        f"module-at-protocol-{protocol}",
        FILL + LINEAR,
        "Finds the state of an object only as protocol 2 spells it.",
        protocol=protocol,
        control="module",
    )

for name, value, catches in (
    ("namespace", f"argparse.Namespace(w={SIX})", "Looks inside modules alone."),
    (
        "nested-objects",
        f"argparse.Namespace(inner=[argparse.Namespace(d={{'w': {SIX}}})])",
        "Does not look for objects in the containers of an object.",
    ),
    (
        "view",
        f"argparse.Namespace(w={SIX}.reshape(2, 3)[:, 1:].t())",
        "Loses the offset or the strides of a tensor inside an object.",
    ),
    (
        "objects-in-a-cycle",
        f"a, b = argparse.Namespace(w={SIX}), argparse.Namespace(w={SIX} + 10)\n"
        "a.peer, b.peer = b, a\na",
        "Recurses for ever on objects that point at each other.",
    ),
    ("deque", f"collections.deque([{SIX}, {SIX} + 10])", "Misses the items of a deque."),
    ("set", f"{{{SIX}}}", "Misses a tensor in a set."),
    ("tuple-key", f"{{(1, 2): {SIX}}}", "Misses a tensor under a key that is no string."),
    ("tensor-attribute", f"t = {SIX}\nt.scale = {SIX} + 10\nt", "Misses a tensor on a tensor."),
    (
        "numpy-array",
        "argparse.Namespace(mean=np.arange(11., 17.).reshape(2, 3).T)",
        "Misses a numpy array, or gives its bytes in the stored order.",
    ),
    (
        "array-of-tensors",
        f"items = np.empty(1, object)\nitems[0] = {SIX}\nitems",
        "Misses a tensor in a numpy array of objects.",
    ),
):
    topic.carried(name, value, catches)

for name, decorator in {"dataclass": "dataclass", "slots": "dataclass(slots=True)"}.items():
    topic.carried(
        name,
        f"import dataclasses\n@dataclasses.{decorator}\n"
        f"class Batch:\n    inputs: object\n    step: int\nBatch({SIX}, 7)",
        f"Misses a tensor in the fields of a {decorator}.",
        fault=UNKNOWN,
    )
for name, method, catches in (
    ("arguments", "__reduce__(self): return Box, (self.w, 7)", "in the arguments of a call"),
    ("state-is-a-tuple", "__getstate__(self): return 1, 7, self.w", "in a state that is no dict"),
):
    topic.carried(
        name,
        f"class Box:\n    def {method}\nbox = Box()\nbox.w = {SIX}\nbox",
        f"Misses a tensor {catches}.",
        fault=UNKNOWN,
    )

# A detector as Ultralytics saves one: whole, twice, in half precision, beside its settings.
DETECTOR = """\
def block(inputs, outputs):
    module = Block()
    module.conv, module.bn = nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs)
    module.act = activation
    return module
def detector():
    head, model = Head(), Detector()
    head.m = nn.ModuleList([block(2, 1), block(2, 1)])
    head.stride = model.stride = torch.tensor([8., 16.])
    model.model = nn.Sequential(block(3, 2), nn.Upsample(scale_factor=2), head)
    for index, layer in enumerate(model.model):
        layer.i, layer.f = index, -1
    model.names, model.yaml = {0: 'cat', 1: 'dog'}, {'nc': 2, 'backbone': [[-1, 1, 'Conv']]}
    return filled(model).half()
activation = nn.SiLU(inplace=True)
{'epoch': -1, 'best_fitness': np.float64(0.75), 'model': detector(), 'ema': detector(),
 'updates': 12, 'optimizer': None, 'train_args': {'imgsz': 640, 'lr0': 0.01}}
"""
CLASSES = "".join(f"class {name}(nn.Module): pass\n" for name in ("Block", "Head", "Detector"))
DETECTED = "Reports nothing for a checkpoint whose tensors are all inside modules."
topic.valid("yolo-like", FILL + "Block = Head = Detector = nn.Module\n" + DETECTOR, DETECTED)
topic.either(
    "yolo-like-with-classes", FILL + CLASSES + DETECTOR, UNKNOWN, DETECTED, control="yolo-like"
)

# A learner as fastai exports one: the root is an object, and all its parts point back at it.
LEARNER = f"""\
learner = Learner()
learner.model = filled({TWO_LAYERS})
learner.opt = Part()
learner.opt.param_lists = Items([Items(learner.model.parameters())])
learner.dls = Part()
learner.dls.mean, learner.dls.splits = {SIX}, np.arange(1, 5)
learner.cbs = Items(Part() for _ in range(12))
for index, callback in enumerate(learner.cbs):
    callback.learn, callback.peers, callback.model = learner, learner.cbs, learner.model
    setattr(learner, f'callback{{index}}', callback)
learner
"""
LEARNT = "Multiplies the rows, or never ends, where the parts of an object point at each other."
topic.valid(
    "fastai-like",
    FILL + "Learner = Part = argparse.Namespace\nItems = list\n" + LEARNER,
    LEARNT,
    rules="pickle.build pickle.identity",
)
topic.either(
    "fastai-like-with-classes",
    FILL + "class Learner: pass\nclass Part: pass\nclass Items(list): pass\n" + LEARNER,
    UNKNOWN,
    LEARNT,
    control="fastai-like",
    rules="pickle.build pickle.identity",
)
