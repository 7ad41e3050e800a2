"""Real torch on the awkward forms: on what `rewrite` makes of them, and on what we refuse."""

import io
import unittest

import torch

from conformance.support import awkward, forge
from conformance.support.testing import TestCase, ptspec


def weights_of(data):
    return torch.load(io.BytesIO(data), weights_only=False)["weight"].flatten().tolist()


class Torch(TestCase):
    def test_it_reads_every_repaired_form(self):
        path = self.scratch / "model.pt"
        for name, (data, _) in awkward.REPAIRABLE.items():
            with self.subTest(name):
                path.write_bytes(data)
                self.succeed("rewrite", path, "-o", path)
                self.assertEqual(weights_of(path.read_bytes()), awkward.VALUES)

    def test_it_reads_the_first_of_two_legacy_checkpoints(self):
        self.assertEqual(weights_of(awkward.LEGACY * 2), awkward.VALUES)

    def test_it_misreads_a_restarted_download(self):
        self.assertNotEqual(weights_of(awkward.REFUSED["restarted-legacy"][0]), awkward.VALUES)

    def test_it_too_refuses_values_that_python_cannot_hold(self):
        integers = forge.tensor(forge.storage("0", 1).replace(b"Float", b"Int"), [1], [1])
        parameter = b"ctorch._utils\n_rebuild_parameter\n" + integers + b"\x88N\x87R"
        path = self.scratch / "model.pt"
        for body, theirs, ours in (
            (b"}]\x85Ns", "unhashable", "pickle.containers"),
            (b"c__builtin__\nset\n(]l\x85R", "unhashable", "pickle.containers"),
            (parameter, "require gradients", "tensor.parameter"),
        ):
            with self.subTest(body):
                path.write_bytes(forge.checkpoint(body, bytes(4)))
                with self.assertRaisesRegex((TypeError, RuntimeError), theirs):
                    torch.load(path, weights_only=False)
                self.assertIn(f"[{ours}]", ptspec("tensors", path).stderr)


if __name__ == "__main__":
    unittest.main()
