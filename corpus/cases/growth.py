"""Three kinds of file at two sizes each, on which `validate --growth` measures a reader.

Each is a flat dict of float32 tensors. The files are not kept: conformance/corpus/on_demand.cpp
writes the same bytes again.
"""

from conformance.corpus.generator.case import Topic

topic = Topic("growth", on_demand=True)

for count in (2_000, 20_000):
    topic.valid(
        f"tensors-{count}",
        f"{{f'w{{i}}': torch.arange(i + 1., i + 5.) for i in range({count})}}",
        "Searches or copies all the records, or all the tensors, for each tensor.",
        rules="storage.record",
        series=("tensors", count),
    )

# Each key takes an entry. The second tensor's is in the middle, far from either end of the memo.
for count in (5_000, 50_000):
    topic.valid(
        f"memo-entries-{count}",
        f"""
        pair = torch.arange(1., 5.), torch.arange(2., 6.)
        {{f'w{{i}}': pair[2 * i // {count}] for i in range({count})}}
        """,
        "Searches or copies the whole memo at each put or get.",
        rules="pickle.memo",
        series=("memo-entries", count),
    )

for count in (1_600_000, 16_000_000):
    topic.valid(
        f"elements-{count}",
        f"{{'w0': torch.arange(1., {count} + 1.)}}",
        "Holds several copies of a storage.",
        rules="storage.record",
        series=("elements", count),
    )
