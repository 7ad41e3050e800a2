"""What `ptspec trace` prints."""

import collections
import json
import pickletools
import re
import unittest
import zipfile

from conformance.support import testing

WALK_THROUGH = testing.ROOT / "corpus/valid/checkpoint/walk-through.pt"
Line = collections.namedtuple("Line", "offset depth name text data memo")


def parse(trace):
    lines = []
    for line in trace.splitlines()[3:]:
        offset, indent, text, data = re.fullmatch(
            r" *(\d+)  ( *)(.*?)(?:  \[(.*)\])?", line
        ).groups()
        memo = re.search(r" memo (\d+)$", text)
        name = text.split()[0]
        lines.append(Line(int(offset), len(indent) // 2, name, text, data, memo and int(memo[1])))
    return lines


def lineage(lines, index):
    """The names of the steps around a line, outermost first."""
    names, depth = [], lines[index].depth
    for line in reversed(lines[:index]):
        if line.depth < depth:
            names.insert(0, line.name)
            depth = line.depth
    return names


class WalkThrough(testing.TestCase):
    def setUp(self):
        self.trace = self.succeed("trace", WALK_THROUGH)
        self.lines = parse(self.trace)

    def test_the_steps_come_in_order_under_the_names_of_pickle_py(self):
        outline = """
            dump PROTO
            save save_dict EMPTY_DICT memoize BINPUT batch_setitems
            save save_str BINUNICODE memoize BINPUT
            save dispatch reduce_ex save_reduce
            save save_type save_global GLOBAL memoize BINPUT
            save save_tuple EMPTY_TUPLE REDUCE memoize BINPUT
            batch_setitems MARK
            save save_str BINUNICODE memoize BINPUT
            save dispatch reduce_ex save_reduce
            save save_type save_global GLOBAL memoize BINPUT
            save save_tuple MARK
            save persistent_id save_pers save save_tuple MARK
            save save_str BINUNICODE memoize BINPUT
            save save_type save_global GLOBAL memoize BINPUT
            save save_str BINUNICODE memoize BINPUT
            save save_str BINUNICODE memoize BINPUT
            save save_long BININT2 TUPLE memoize BINPUT BINPERSID
        """
        expected = outline.split()
        names = [line.name for line in self.lines]
        start = names.index("dump")
        self.assertEqual(names[start : start + len(expected)], expected)
        self.assertIn("miss", self.lines[names.index("dispatch")].text)
        self.assertEqual(
            " ".join(lineage(self.lines, names.index("BINPERSID"))),
            "write_record dump save save_dict batch_setitems save save_reduce batch_setitems "
            "save save_reduce save save_tuple save save_pers",
        )

    def test_the_bytes_and_memo_indices_are_those_of_the_walk_through(self):
        names = [line.name for line in self.lines]
        pickled = self.lines[names.index("dump") : names.index("BINPERSID") + 1]
        self.assertEqual(
            b"".join(bytes.fromhex(line.data or "") for line in pickled),
            b"\x80\x02}q\x00X\x10\x00\x00\x00model_state_dictq\x01ccollections\nOrderedDict\nq\x02"
            b")Rq\x03(X\x10\x00\x00\x00embedding.weightq\x04ctorch._utils\n_rebuild_tensor_v2\n"
            b"q\x05((X\x07\x00\x00\x00storageq\x06ctorch\nFloatStorage\nq\x07X\x01\x00\x00\x000"
            b"q\x08X\x03\x00\x00\x00cpuq\x09M\x10'tq\x0aQ",
        )
        self.assertEqual([line.memo for line in pickled if line.memo is not None], [*range(11)])

    def test_the_writes_cover_the_file_exactly(self):
        self.assertIn(": canonical for profile", self.trace)
        file, offset = WALK_THROUGH.read_bytes(), 0
        for line in self.lines:
            self.assertEqual(line.offset, offset)
            shown, _, size = (line.data or "").partition(" ... ")
            self.assertTrue(file.startswith(bytes.fromhex(shown), offset), line)
            offset += int(size.split()[0]) if size else len(shown.split())
        self.assertEqual(offset, len(file))


class OtherFiles(testing.TestCase):
    def opcodes(self, pickle, start):
        return [(start + at, op.name) for op, _, at in pickletools.genops(pickle)]

    def listed(self, trace):
        return [(line.offset, line.name) for line in parse(trace) if line.data]

    def rezip(self, edit, compression=zipfile.ZIP_STORED):
        path = self.scratch / "rezipped.pt"
        with zipfile.ZipFile(WALK_THROUGH) as old, zipfile.ZipFile(path, "w", compression) as new:
            for name in old.namelist():
                data = old.read(name)
                if name.endswith("data.pkl"):
                    pickle = data = edit(data)
                new.writestr(name, data)
        return path, pickle

    def written(self, value, profile="2.14"):
        (self.scratch / "in.json").write_text(json.dumps({"profile": profile, "value": value}))
        self.succeed("write", self.scratch / "in.json", "-o", self.scratch / "out.pt")
        return self.scratch / "out.pt"

    def test_a_file_that_is_not_canonical_gets_its_own_opcodes(self):
        for compression in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            path, pickle = self.rezip(lambda data: data, compression)
            trace = self.succeed("trace", path)
            self.assertIn("not canonical", trace)
            start = max(0, path.read_bytes().find(pickle))
            self.assertEqual(self.listed(trace), self.opcodes(pickle, start))

    def test_a_damaged_pickle_is_listed_up_to_the_fault(self):
        for bad, rule, last in [
            (b"\xff", "pickle.opcode", "BINPUT"),
            (b"h\xfa", "pickle.memo", "BINGET"),
        ]:
            path, _ = self.rezip(lambda data, bad=bad: data[:5] + bad + data[5:])
            result = testing.ptspec("trace", path)
            self.assertEqual(result.returncode, 1)
            self.assertRegex(result.stdout.splitlines()[0], f"invalid: .*{rule}")
            self.assertEqual(self.listed(result.stdout)[-1][1], last)
            self.assertLessEqual(len(self.listed(result.stdout)), 4)

    def test_a_cut_file_and_a_wrong_crc_are_damage(self):
        file = WALK_THROUGH.read_bytes()
        flipped = bytearray(file)
        flipped[len(file) // 2] ^= 1
        _, pickle = self.rezip(lambda data: data)
        for data, rule in [(file[: len(file) // 2], "file.complete"), (flipped, "zip.crc")]:
            (self.scratch / "bad.pt").write_bytes(data)
            result = testing.ptspec("trace", self.scratch / "bad.pt")
            self.assertEqual(result.returncode, 1)
            self.assertIn(rule, result.stderr)
            self.assertEqual(self.listed(result.stdout), self.opcodes(pickle, file.find(pickle)))

    def test_a_cut_legacy_file_lists_each_pickle_before_the_cut(self):
        path = self.written(["first", "second"], "2.14,legacy")
        self.assertIn("canonical", self.succeed("trace", path))
        path.write_bytes(path.read_bytes().partition(b"cond")[0])
        result = testing.ptspec("trace", path)
        self.assertEqual(result.returncode, 1)
        self.assertEqual([line.name for line in parse(result.stdout)].count("STOP"), 3)
        self.assertIn("'first'", parse(result.stdout)[-2].text)

    def test_a_long_integer_that_is_fetched_without_end_is_past_the_limit(self):
        size = 100_000
        integer = b"\x8b" + size.to_bytes(4, "little") + b"7" * size
        path, _ = self.rezip(lambda _: b"\x80\x02(" + integer + b"q\x00" + b"h\x00" * size + b"t.")
        result = testing.ptspec("trace", path)
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn("limit", result.stderr)

    def test_long_deep_and_hostile_values_give_short_plain_lines(self):
        value = ["x" * 100_000, "\x1b[2J\n"]
        for _ in range(200):
            value = [value]
        trace = self.succeed("trace", self.written(value, "2.14,protocol=4"))
        self.assertLess(max(map(len, trace.splitlines())), 400)
        self.assertNotIn("\x1b", trace)
        self.assertIn("100000 bytes]", trace)


if __name__ == "__main__":
    unittest.main()
