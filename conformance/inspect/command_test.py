"""`ptspec inspect` on what real torch saves."""

import argparse
import contextlib
import json
import pickletools
import random
import re
import unittest
import warnings
import zipfile

import cloudpickle
import dill
import jsonschema
import numpy as np
import torch
from torch import nn

from conformance.support.testing import ROOT, TestCase, ptspec

SCHEMA = jsonschema.Draft202012Validator(
    json.loads((ROOT / "docs/schemas/inspect.schema.json").read_text(encoding="utf-8"))
)


def paths(nodes):
    found = [()]
    for node in nodes[1:]:
        found.append(
            (*found[node["parent"]], int(node["name"]) if "integer" in node else node["name"])
        )
    return found


def language_model(layers):
    parts = [f"{block}.{name}" for block in ("attn", "mlp") for name in "abcde"]
    weights = {"embed.weight": torch.zeros(50, 8)}
    weights.update(
        {f"layers.{i}.{part}": torch.zeros(8, 8) for i in range(layers) for part in parts}
    )
    return {**weights, "head.weight": weights["embed.weight"].detach()}


class Inspect(TestCase):
    def save(self, value, **options):
        path = self.scratch / "saved.pt"
        torch.save(value, path, **options)
        return path

    def facts(self, path):
        facts = json.loads(self.succeed("inspect", "--json", path))
        SCHEMA.validate(facts)
        return facts

    def text(self, value, *options):
        """With one space between columns."""
        return re.sub(" +", " ", self.succeed("inspect", *options, self.save(value)))

    def tree(self, value, *options):
        return [line.strip() for line in self.text(value, *options).split("\n\n")[1].splitlines()]


class Tree(Inspect):
    def test_a_small_file_is_shown_whole(self):
        value = {
            "epoch": 3,
            "lr": 1e-8,
            "best": np.float32(0.5),
            "losses": [0.25] * 2000,
            "args": argparse.Namespace(device=torch.device("cuda", 1), size=(2, 3)),
            "model": nn.Linear(2, 3, bias=False),
            (1, 2): np.zeros((2, 500), np.int16),
        }
        self.assertEqual(
            self.tree(value),
            [
                "dict of 7: 2 tensors, 2.02 kB",
                "epoch 3",
                "lr 1e-08",
                "best numpy.float32(0.5)",
                f"losses [{'0.25, ' * 8}...] (2,000 items)",
                "args Namespace",
                "device device('cuda:1')",
                "size (2, 3)",
                "model Linear: 1 tensor, 24 B",
                "weight float32 [3, 2], 24 B",
                "in_features 2",
                "out_features 3",
                "[(1, 2)] numpy int16 [2, 500], 2.00 kB",
            ],
        )
        self.assertIn("1999 0.25", self.tree(value, "--all"))

    def test_entries_under_tensors_have_the_names_that_tensors_gives(self) -> None:
        state = {nn.Parameter(torch.ones(n)): torch.ones(n) for n in (1, 2)}
        labels = [line.partition(" float32")[0] for line in self.tree(state)[1:]]
        rows = self.succeed("tensors", "--objects", self.save(state)).splitlines()
        self.assertEqual(labels, [json.loads(row)["path"][0] for row in rows])

    def test_like_layers_are_folded_and_an_option_opens_them(self):
        weights = language_model(100)
        tree = self.tree(weights)
        self.assertEqual(len(tree), 14)
        self.assertIn("layers.[0-99].attn.a 100 x float32 [8, 8], 256 B each", tree)
        self.assertEqual([line.split()[0] for line in self.tree(weights, "--all")[1:]], [*weights])

    def test_an_entry_that_differs_is_not_folded(self):
        value = [torch.zeros(2 if i != 70 else 3) for i in range(100)]
        self.assertEqual(
            self.tree(value)[1:3],
            ["[0,1,..,99] 99 x float32 [2], 8 B each", "70 float32 [3], 12 B"],
        )

    def test_any_tree_keeps_to_its_lines_and_accounts_for_every_tensor(self):
        chance = random.Random(1)
        words = ["a", "b", "c", "0", "1", "2", "3"]
        weights = {".".join(chance.choices(words, k=4)): torch.zeros(i % 3) for i in range(400)}
        for lines in (3, 5, 12, 30, 200):
            tree = self.tree(weights, "--lines", lines)[1:-1]
            self.assertLess(len(tree), lines)
            shown = 0
            for line in tree:
                times, count = re.match(r"\S+ (?:(\d+) x )?(\d+)?", line).groups()
                shown += int(times or 1) * int(count or 1)
            self.assertEqual(shown, len(weights), tree)

    def test_tensors_have_the_paths_of_their_rows(self):
        model = nn.Sequential(nn.Linear(2, 2), nn.LSTM(2, 2))
        optimizer = torch.optim.SGD(model.parameters())
        optimizer.state[model[0].bias]["momentum"] = np.ones(2)
        path = self.save(argparse.Namespace(optimizer=optimizer, model=model))
        nodes = self.facts(path)["nodes"]
        rows = map(json.loads, self.succeed("tensors", "--objects", path).splitlines())
        self.assertCountEqual(
            [
                (list(place), node["tensor"]["shape"])
                for place, node in zip(paths(nodes), nodes, strict=True)
                if "tensor" in node and "same_as" not in node
            ],
            [(row["path"], row["shape"]) for row in rows],
        )

    def test_cycles_and_endless_sharing_are_shown_once(self):
        value = [torch.zeros(1)]
        for _ in range(60):
            value = [value, value]
        value.append(value)
        tree = self.tree(value, "--all")
        self.assertEqual(len(tree), 123)
        self.assertEqual(
            tree[-2:], ["1 list, the same as 0", "2 list, the same as the saved object"]
        )

    def test_text_from_the_file_cannot_steer_the_terminal(self):
        value = {"\x1b[2J\nTied": "\x07\u202e", "\ud800": torch.zeros(1)}
        self.assertRegex(self.text(value), r"\A[ -~\n]*\Z")
        self.assertNotIn("\nTied", self.text(value))
        self.assertEqual(self.facts(self.save(value))["nodes"][1]["name"], "\x1b[2J\nTied")

    def test_every_form_of_tensor_is_named(self):
        with warnings.catch_warnings(action="ignore"):
            value = [
                torch.eye(3).to_sparse(),
                torch.quantize_per_tensor(torch.ones(4), 1, 0, torch.quint8),
                torch.empty(5, device="meta"),
                torch.nested.nested_tensor([torch.ones(1), torch.ones(2)]),
                torch.zeros(2).untyped_storage(),
            ]
            tree = self.tree(value)
        self.assertEqual(
            tree[1:],
            [
                "0 sparse_coo float32 [3, 3], 60 B",
                "1 quantized quint8 [4], 4 B",
                "2 meta float32 [5]",
                "3 nested float32 [3], 60 B",
                "4 storage uint8 [8], 8 B",
            ],
        )


class Sizes(Inspect):
    def test_tied_weights_are_named_and_count_once(self):
        weights = language_model(1)
        self.assertIn("\nTied head.weight = embed.weight\n", self.text(weights))
        total = {
            "form": "dense",
            "dtype": "float32",
            "tensors": 11,
            "elements": 1040,
            "bytes": 4160,
        }
        self.assertEqual(self.facts(self.save(weights))["totals"], [total])

    def test_a_slice_shows_why_the_file_is_large(self):
        text = self.text({"small": torch.zeros(1), "row": torch.zeros(1000, 100)[3]})
        self.assertIn("row float32 [100], 400 B, a view of 400 kB\n", text)
        self.assertIn(
            "400 kB (99%) is unused by any tensor\n 400 kB unused in the storage of row", text
        )

    def test_unused_bytes_are_those_that_no_view_reaches(self):
        chance = random.Random(2)
        groups, expected = [], []
        for _ in range(200):
            storage, views = torch.arange(120, dtype=torch.int16), []
            for _ in range(chance.randint(1, 3)):
                size = [chance.randint(0, 4) for _ in range(chance.randint(0, 3))]
                stride = [chance.randint(0, 9) for _ in size]
                views.append(storage.as_strided(size, stride, chance.randint(0, 30)))
            groups.append(views)
            expected.append(2 * (120 - len({i for v in views for i in v.flatten().tolist()})))
        storages = self.facts(self.save(groups))["storages"]
        self.assertEqual(
            [(use["unused"], use["exact"]) for use in storages], [(n, True) for n in expected]
        )

    def test_too_many_strides_to_follow_give_a_lower_bound(self):
        text = self.text(torch.zeros(300_000, 4, dtype=torch.int8)[:, 0])
        self.assertIn("at least 900 kB (75%) is unused", text)

    def test_a_record_that_nothing_uses_is_named(self):
        path = self.save(torch.zeros(1))
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr("saved/data/9", bytes(5000))
        self.assertEqual(self.facts(path)["unused_records"], [{"name": "data/9", "bytes": 5000}])


class Needs(Inspect):
    def test_the_globals_are_those_of_the_pickle(self):
        path = self.save(
            {"m": nn.Linear(1, 1).half(), "a": np.ones(1), "f": print, "t": torch.int8}
        )
        with zipfile.ZipFile(path) as archive:
            opcodes = pickletools.genops(archive.read("saved/data.pkl"))
        named = {arg.replace(" ", ".") for op, arg, _ in opcodes if op.name == "GLOBAL"}
        facts = self.facts(path)
        self.assertEqual(
            facts["globals"], sorted(n.replace("__builtin__", "builtins") for n in named)
        )
        self.assertLessEqual({"modules", "numpy", "float16"}, set(facts["features"]))
        text = self.succeed("inspect", path)
        self.assertEqual([n for n in facts["globals"] + facts["features"] if n not in text], [])

    def test_the_release_that_wrote_a_file_is_in_its_range(self):
        def release(text):
            return tuple(map(int, text.split(".")))

        files = sorted((ROOT / "corpus/valid/era").glob("torch-*.pt"))
        self.assertGreater(len(files), 10)
        for path in files:
            writer = self.facts(path)["writer"]
            real = release(re.match(r"torch-(\d+\.\d+)", path.name)[1])
            self.assertTrue(release(writer["oldest"]) <= real <= release(writer["newest"]), path)
        legacy = self.succeed("inspect", ROOT / "corpus/valid/legacy/python2.pt")
        self.assertRegex(legacy, r"Written by  torch .*1\.\d+.*, host unknown, Python 2")

    def test_dill_is_named(self):
        class Net(nn.Linear):
            pass

        facts = self.facts(self.save(Net(1, 1), pickle_module=dill))
        self.assertEqual((facts["writer"]["pickler"], facts["nodes"][0]["type"]), ("dill", "Net"))

    def test_a_class_that_cloudpickle_saved_is_named(self) -> None:
        class Net(nn.Linear):
            pass

        facts = self.facts(self.save(Net(1, 1), pickle_module=cloudpickle))
        self.assertEqual(facts["nodes"][0]["type"], "Net")

    def test_a_file_that_is_no_checkpoint_is_named_as_what_it_is(self):
        path = self.scratch / "page.pt"
        path.write_bytes(b"<!DOCTYPE html><html></html>")
        result = ptspec("inspect", path)
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertRegex(result.stderr, "page.pt.*(?i:html|web page)")


class Guide(TestCase):
    def test_its_examples_print_what_it_shows(self):
        page = (ROOT / "docs/inspecting.md").read_text(encoding="utf-8")
        with contextlib.chdir(self.scratch):
            exec(re.search("```python\n(.*?)```", page, re.DOTALL)[1], {})
        self.assertEqual(self.run_examples(page), 3)


if __name__ == "__main__":
    unittest.main()
