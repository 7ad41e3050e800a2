"""Each feature by itself, in the plainest carrier. A case here has the name of its feature."""

from conformance.corpus.generator.case import Topic

topic = Topic("plain", rules="tensor.arguments")

topic.carried(
    "carrier",
    "torch.arange(11., 17.)",
    "Cannot read the plainest file: three float32 vectors in a dict.",
    rules="tensor.arguments pickle.containers storage.persistent-id record.pickle",
)
