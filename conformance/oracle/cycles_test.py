"""An object whose arguments lead back to it keeps its contents, or the file is refused."""

import argparse
import collections
import gzip
import itertools
import unittest
import zipfile

import dill
import torch

from conformance.support import testing


class Group(set):
    pass


class Member:
    pass


class Bag:
    """It builds one argument at each reduction, and keeps the other."""

    def __init__(self, notes, members):
        self.notes, self.members = notes, list(members)

    def __iter__(self):
        return iter(self.members)

    def __reduce__(self):
        return Bag, (self.notes, list(self.members))


class Keyed:
    def __new__(cls, first=None):
        self = super().__new__(cls)
        self.first = first
        return self

    def __getnewargs_ex__(self):
        return (), {"first": self.first}

    def __getstate__(self):
        return None


class Nested(Bag):
    def __reduce__(self):
        return nested, ([list(self.members)],)


class Boxed(Bag):
    def __reduce__(self):
        return boxed, (argparse.Namespace(members=self.members),)


def nested(lists):
    return Nested([], lists[0])


def boxed(box):
    return Boxed([], box.members)


class Tagged(torch.Tensor):
    def __getstate__(self):
        return dict(self.__dict__)


def in_a_cycle(make, count=3):
    members = [Member() for _ in range(count)]
    group = make(members)
    for member in members:
        member.group, member.weight = group, torch.ones(2)
    return group


class Cycles(testing.TestCase):
    def rewritten(self, value, same_bytes=True, **options):
        """What torch loads after `rewrite`. `dump` and `write` must give the same file."""
        file, text = self.scratch / "in.pt", self.scratch / "in.json"
        out = self.scratch / "out" / "in.pt"
        out.parent.mkdir(exist_ok=True)
        torch.save(value, file, **options)
        text.write_text(self.succeed("dump", "--data", file))
        self.succeed("write", text, "-o", out)
        written = out.read_bytes()
        self.succeed("rewrite", file, "-o", out)
        self.assertTrue(out.read_bytes() == written, "not through a description")
        self.assertTrue(written == file.read_bytes() or not same_bytes, "other bytes")
        return torch.load(out, weights_only=False)

    def test_a_container_that_each_reduction_builds_comes_back(self):
        makers = (Group, collections.Counter, lambda members: Bag(["kept"], members))
        for make, protocol in itertools.product(makers, (2, 4)):
            with self.subTest(make=make, protocol=protocol):
                group = self.rewritten(in_a_cycle(make), pickle_protocol=protocol)
                self.assertEqual([member.group is group for member in group], [True] * 3)

    def test_so_do_the_sets_of_dill(self):
        for make in (set, frozenset):
            self.assertEqual(len(self.rewritten(in_a_cycle(make), pickle_module=dill)), 3)

    def test_so_do_keyword_arguments(self):
        for protocol in (2, 4):
            value = in_a_cycle(lambda members: Keyed(members[0]), count=1)
            loaded = self.rewritten(value, pickle_protocol=protocol)
            self.assertIs(loaded.first.group, loaded)

    def test_a_tensor_keeps_a_state_that_it_builds(self):
        tensor = torch.ones(2).as_subclass(Tagged)
        tensor.owner = Member()
        tensor.owner.weight = tensor
        loaded = self.rewritten(tensor, same_bytes=False)
        self.assertIs(loaded.owner.weight, loaded)

    def test_a_cycle_through_a_deeper_new_object_is_refused(self):
        file = self.scratch / "in.pt"
        for kind in (Nested, Boxed):
            torch.save(in_a_cycle(lambda members, kind=kind: kind([], members), count=1), file)
            self.assertEqual(len(self.succeed("tensors", "--objects", file).splitlines()), 1)
            for command in (("dump", file), ("rewrite", file, "-o", self.scratch / "out.pt")):
                result = testing.ptspec(*command)
                self.assertEqual(result.returncode, 1)
                self.assertIn("is in a cycle", result.stderr)

    def test_check_does_not_advise_a_rewrite_that_is_refused(self) -> None:
        value = in_a_cycle(lambda members: Nested([], members), count=1)
        padded, packed, newer, folder = (self.scratch / name for name in "abcd")
        torch.save(value, newer, pickle_protocol=4)
        torch.save(value, padded)
        with zipfile.ZipFile(padded) as archive:
            archive.extractall(folder)
        packed.write_bytes(gzip.compress(padded.read_bytes()))
        padded.write_bytes(padded.read_bytes() + bytes(10))
        for file in (padded, packed, newer, folder):
            with self.subTest(file.name):
                refusal = testing.ptspec("rewrite", file, "-o", self.scratch / "out.pt")
                self.assertIn("is in a cycle", refusal.stderr)
                text = testing.ptspec("check", file).stdout
                self.assertNotIn("ptspec rewrite", text)
                self.assertRegex(text, "cannot be rewritten: .*is in a cycle")


if __name__ == "__main__":
    unittest.main()
