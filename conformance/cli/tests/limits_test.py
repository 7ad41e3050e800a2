"""Past each limit, every command ends by an exit code and a message, in 1 GiB of address space.

Each run's processor time is printed; docs/limits.md gives those of an optimised build.
"""

import json
import os
import resource
import struct
import unittest
import zipfile
import zlib
from zipfile import ZIP_DEFLATED, ZipFile

from conformance.support import awkward, forge
from conformance.support.testing import TestCase, ptspec

MIB = 1 << 20
COMMANDS = ("check", "tensors", "dump", "trace", "rewrite")
ONE_VALUE = forge.storage("0", 1)
SCALAR = forge.tensor(ONE_VALUE, [], [])


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))
    resource.setrlimit(resource.RLIMIT_FSIZE, (1024 * MIB, 1024 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))  # Catches a hang, even in a debug build.


def doubled(body, times):
    """Pairs of the same object, `times` deep."""
    return body + b"2\x86" * times


def chain(length: int) -> bytes:
    """Objects that each hold a tensor and the next one."""
    link = b"cm\nNode\n)\x81}(" + forge.text("t") + SCALAR + forge.text("next")
    return link * length + b"N" + b"ub" * length


def between_two_tensors(body: bytes) -> bytes:
    a, middle, z = map(forge.text, "alz")
    return b"}(" + a + SCALAR + middle + body + z + SCALAR + b"u"


def deflated_zeros(mebibytes):
    packer = zlib.compressobj(9, wbits=-15)
    block = packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH)
    return block * mebibytes + packer.flush()


def end_records(count, offset, size):
    end64 = struct.pack("<4sQ12x4Q", b"PK\6\6", 44, count, count, size, offset)
    locator = struct.pack("<4s4xQI", b"PK\6\7", offset + size, 1)
    return end64 + locator + b"PK\5\6" + bytes(4) + b"\xff" * 12 + bytes(2)


def headers(name, offset, stored, size, method=0):
    """A record's local header and its central entry, with no CRC."""
    shared = struct.pack("<4xH8xIIH2x", method, stored, size, len(name))
    central = b"PK\1\2\0\0" + shared + struct.pack("<10xI", offset) + name
    return b"PK\3\4" + shared + name, central


class Limits(TestCase):
    def write_archive(self, *records):
        """Each record is a name, its bytes, its stored length, its size and its method."""
        directory = b""
        with open(self.scratch / "in.pt", "wb") as file:
            for name, data, *sizes in [(b"version", b"3\n", 2, 2), *records]:
                local, central = headers(b"m/" + name, file.tell(), *sizes)
                file.write(local + data)
                file.seek(sizes[0] - len(data), os.SEEK_CUR)
                directory += central
            file.write(directory + end_records(len(records) + 1, file.tell(), len(directory)))

    def run_each(self, data=None):
        if data is not None:
            (self.scratch / "in.pt").write_bytes(data)
        results, seconds = {}, []
        for command in COMMANDS:
            options = ["-o", "out.pt"] if command == "rewrite" else []
            before = sum(os.times()[2:4])
            results[command] = ptspec(
                command, "in.pt", *options, cwd=self.scratch, preexec_fn=capped
            )
            seconds.append(f"{command} {sum(os.times()[2:4]) - before:.2f}")
        print(f"{self._testMethodName:40}", *seconds)
        return results

    def assert_refusal(self, command, result, pattern):
        self.assertEqual(result.returncode, 1, f"{command}: {result.stderr}")
        text = result.stderr + result.stdout[:2000]
        self.assertRegex(text, pattern, command)
        if "limit of" in text:
            self.assertRegex(text, r"--limit [a-z-]+=none", command)

    def assert_all_refuse(self, pattern, data=None):
        for command, result in self.run_each(data).items():
            self.assert_refusal(command, result, pattern)
        self.assertEqual(os.listdir(self.scratch), ["in.pt"])

    def assert_cheap(self, data, refusers=("tensors",), most_output=4 * MIB):
        """`refusers` name a limit. The others succeed, with output of the file's order."""
        results = self.run_each(data)
        self.assertEqual([name for name in COMMANDS if results[name].returncode], list(refusers))
        for command, result in results.items():
            if command in refusers:
                self.assert_refusal(command, result, "limit")
            self.assertLess(len(result.stdout), most_output, command)

    def test_nested_tuples(self):
        self.assert_all_refuse("nested.*limit", forge.checkpoint(b"N" + b"\x85" * 1_000_000))

    def test_nested_lists(self):
        self.assert_all_refuse("nested.*limit", forge.checkpoint(b"]" * 65_000 + b"a" * 64_999))

    def test_nested_dicts(self):
        self.assert_all_refuse(
            "nested.*limit", forge.checkpoint(b"}N" * 70_000 + b"N" + b"s" * 70_000)
        )

    def test_nested_calls(self):
        self.assert_all_refuse("nested.*limit", forge.checkpoint(b"cm\nf\n" + b")R" * 100_000))

    def test_nested_keys(self):
        body = b"}N" + b"\x85" * 100_000 + b"Ns"
        self.assert_all_refuse("nested.*limit", forge.checkpoint(body))

    def test_nesting_that_python_allows(self):
        data = forge.checkpoint(b"]" * 1000 + SCALAR + b"a" * 1000, bytes(4))
        for command, result in self.run_each(data).items():
            self.assertEqual(result.returncode, 0, f"{command}: {result.stderr}")

    def test_ten_times_the_chain_of_objects_that_python_allows(self):
        link = b"h\0)\x81}" + forge.text("next")
        body = b"cm\nNode\nq\x000" + link * 30_000 + SCALAR + b"sb" * 30_000
        for command, result in self.run_each(forge.checkpoint(body, bytes(4))).items():
            self.assertEqual(result.returncode, 0, f"{command}: {result.stderr}")

    def test_pickle_size(self):
        with open(self.scratch / "in.pt", "wb") as file:
            file.write(forge.LEGACY_HEADER + b"\x80\x04\x8e" + struct.pack("<Q", 21_000 * MIB))
            file.truncate(22_000 * MIB)
        self.assert_all_refuse("pickle.*limit")

    def test_many_objects(self):
        data = forge.checkpoint(b"](" + b"]" * 17_000_000 + b"e", method=ZIP_DEFLATED)
        self.assert_all_refuse("limit", data)

    def test_a_large_file_may_hold_more_values(self):
        batch = b"(" + b"\x88" * 1000 + b"e"
        (self.scratch / "in.pt").write_bytes(forge.checkpoint(b"]q\0" + batch * 17_000))
        self.succeed("rewrite", "in.pt", "-o", "out.pt", cwd=self.scratch)
        with ZipFile(self.scratch / "out.pt") as archive:
            (name,) = (name for name in archive.namelist() if name.endswith("data.pkl"))
            self.assertTrue(archive.read(name) == forge.pickle(b"]q\0" + batch * 17_000))

    def test_a_wrapper_does_not_raise_the_limit_on_values(self):
        data = forge.gzipped(forge.checkpoint(b"(" * 17_000_000 + b"N"))
        self.assert_refusal("rewrite", self.run_each(data)["rewrite"], "limit of 16000000 values")

    def test_many_marks(self):
        data = forge.checkpoint(b"(" * 17_000_000 + b"N", method=ZIP_DEFLATED)
        self.assert_all_refuse("limit", data)

    def test_record_count(self):
        local, central = headers(b"m/data.pkl", 0, 0, 0)
        count = 12_000_001
        with open(self.scratch / "in.pt", "wb") as file:
            file.write(local + central)
            file.seek(len(local) + len(central) * count)
            file.write(end_records(count, len(local), len(central) * count))
        self.assert_all_refuse("records.*limit")

    def test_inflated_size(self):
        pickle = forge.pickle(forge.storage("0", 512 * MIB))
        bomb = deflated_zeros(2048)
        self.write_archive(
            (b"data.pkl", pickle, len(pickle), len(pickle)),
            (b"data/0", bomb, len(bomb), 2048 * MIB, 8),
        )
        self.assert_all_refuse("inflate.*limit")

    def test_inflated_pickle(self):
        bomb = deflated_zeros(1024)
        self.write_archive((b"data.pkl", bomb, len(bomb), 1024 * MIB, 8))
        self.assert_all_refuse("inflate.*limit")

    def test_gzip_size(self):
        data = forge.gzipped(awkward.CLEAN) + forge.gzipped(bytes(MIB)) * 300
        results = self.run_each(data)
        self.assert_refusal("rewrite", results.pop("rewrite"), "inflate.*limit")
        for command, result in results.items():
            self.assert_refusal(command, result, "gzip")

    def test_wrappers(self):
        data = awkward.CLEAN
        for _ in range(20):
            data = forge.gzipped(data)
        self.assert_refusal("rewrite", self.run_each(data)["rewrite"], "wrapped.*limit")

    def test_rank(self):
        body = forge.tensor(ONE_VALUE, [1] * 5000, [1] * 5000)
        self.assert_all_refuse("limit", forge.checkpoint(body, bytes(4)))

    def test_decimal_digits(self):
        self.assert_all_refuse("limit", forge.checkpoint(b"L" + b"7" * 1_000_000 + b"L\n"))

    def test_a_huge_integer_key(self):
        key = b"\x8b" + struct.pack("<I", MIB) + b"\x55" * MIB
        self.assert_cheap(forge.checkpoint(b"}" + key + SCALAR + b"s", bytes(4)))

    def test_paths_to_a_tensor(self):
        self.assert_cheap(forge.checkpoint(doubled(SCALAR, 60), bytes(4)))

    def listed_paths(self, body: bytes, *options: str, refused: bool = False) -> list[list]:
        (self.scratch / "in.pt").write_bytes(forge.checkpoint(body, bytes(4)))
        result = ptspec("tensors", *options, "in.pt", cwd=self.scratch, preexec_fn=capped)
        if refused:
            self.assert_refusal("tensors", result, "some rows are left out.*--limit paths=none")
        else:
            self.assertEqual(result.returncode, 0, result.stderr)
        return [json.loads(line)["path"] for line in result.stdout.splitlines()]

    def test_each_tensor_keeps_its_first_path(self) -> None:
        body = between_two_tensors(doubled(SCALAR, 40))
        for options in ([], ["--objects"]):
            paths = self.listed_paths(body, *options, refused=True)
            self.assertEqual(paths, [["a"], ["l", *[0] * 40], ["z"]])

    def test_long_paths_do_not_hide_short_ones(self) -> None:
        paths = self.listed_paths(between_two_tensors(chain(5000)), "--objects", refused=True)
        self.assertEqual(paths[:3], [["a"], ["z"], ["l", "t"]])
        self.assertGreater(len(paths), 3000)

    def test_a_key_that_cannot_be_spelt_hides_no_other_row(self) -> None:
        key = b"\x8b" + struct.pack("<I", MIB) + b"\x55" * MIB
        body = between_two_tensors(b"}" + key + SCALAR + b"s")
        self.assertEqual(self.listed_paths(body, refused=True), [["a"], ["z"]])

    def test_a_tensor_in_each_object_of_the_chain_that_python_allows(self) -> None:
        self.assertEqual(len(self.listed_paths(chain(3000), "--objects")), 3000)

    def test_a_history_of_one_state_dict(self) -> None:
        entries = b"".join(forge.text(f"{i}.weight") + SCALAR for i in range(1000))
        self.assertEqual(
            len(self.listed_paths(b"(}(" + entries + b"u" + b"2" * 499 + b"l")), 500_000
        )

    def test_many_objects_do_not_buy_more_paths(self) -> None:
        body = b"(" + b"]" * 3_000_000 + doubled(SCALAR, 20) + b"l"
        data = forge.checkpoint(body, bytes(4), method=ZIP_DEFLATED)
        (self.scratch / "in.pt").write_bytes(data)
        result = ptspec("tensors", "in.pt", cwd=self.scratch, preexec_fn=capped)
        self.assert_refusal("tensors", result, "some rows are left out")

    def test_paths_to_a_tensor_of_high_rank(self) -> None:
        body = doubled(forge.tensor(ONE_VALUE, [1] * 1000, [1] * 1000), 14)
        self.assert_cheap(forge.checkpoint(body, bytes(4)))

    def test_paths_to_nothing(self):
        self.assert_cheap(forge.checkpoint(doubled(b"]", 60)), refusers=())

    def test_paths_in_a_key(self):
        key = doubled(b"N", 60)
        self.assert_cheap(forge.checkpoint(b"}(" + key + b"N" + key + b"Nu"), refusers=())

    def test_paths_under_a_long_key(self):
        body = b"}" + forge.text("k" * 500_000) + doubled(SCALAR, 14) + b"s"
        self.assert_cheap(forge.checkpoint(body, bytes(4), method=ZIP_DEFLATED))

    def test_a_long_key_many_times(self):
        keys = forge.text("k" * MIB) + b"q\0N" + forge.text("k" * MIB) + b"q\1N"
        body = b"}(" + keys + b"h\1N" * 20_000 + b"u"
        self.assert_cheap(forge.checkpoint(body), most_output=20 * MIB)

    def test_a_long_class_name_many_times(self):
        body = b"cm\n" + b"C" * MIB + b"\nq\0" + b"0](" + b"h\0)\x81" * 2000 + b"e"
        (self.scratch / "in.pt").write_bytes(forge.checkpoint(body))
        self.assertIn(
            "valid", self.succeed("check", self.scratch / "in.pt", preexec_fn=capped)[:200]
        )

    def test_many_mappings_from_one_list(self):
        pairs = b"ccollections\nOrderedDict\nq\0](K\0N\x86" + b"2" * 20_000 + b"e\x85q\1"
        body = pairs + b"00](" + b"h\0h\1R" * 20_000 + b"e"
        self.assert_cheap(forge.checkpoint(body), most_output=20 * MIB)

    def test_many_tensors_from_one_long_shape(self):
        call = forge.tensor(ONE_VALUE, [1] * 1000, [1] * 1000).replace(b"v2\n", b"v2\nq\0")
        body = call[:-1] + b"q\1" + b"00](" + b"h\0h\1R" * 100_000 + b"e"
        self.assert_all_refuse("limit", forge.checkpoint(body, bytes(4)))

    def test_one_element_expanded(self):
        self.assert_cheap(forge.checkpoint(forge.tensor(ONE_VALUE, [1 << 40], [0]), bytes(4)))

    def test_diff_of_expanded_tensors(self):
        def file(name, stride):
            body = forge.tensor(ONE_VALUE, [1 << 40, 1], [0, stride])
            (self.scratch / name).write_bytes(forge.checkpoint(body, bytes(4)) + name.encode())
            return self.scratch / name

        same = self.succeed("diff", file("a.pt", 1), file("b.pt", 1), preexec_fn=capped)
        self.assertIn("the same values", same)
        result = ptspec("diff", file("a.pt", 1), file("b.pt", 0), preexec_fn=capped)
        self.assert_refusal("diff", result, r"a\.pt and .*b\.pt: .*limit of \d+ bytes")

    def test_a_large_tuple_in_many_keys(self):
        body = b"(" + b"N" * 100_000 + b"tq\0" + b"0}(" + b"h\0\x85N" * 50_000 + b"u"
        self.assert_cheap(forge.checkpoint(body), refusers=(), most_output=100 * MIB)

    def test_overlapping_windows(self):
        body = forge.tensor(forge.storage("0", 41), [2] * 40, [1] * 40)
        self.assert_cheap(forge.checkpoint(body, bytes(164)))

    def test_overlapping_windows_that_lie_far_apart(self):
        storage = forge.storage("0", 500_000).replace(b"Float", b"Byte")
        body = forge.tensor(storage, [3] * 17 + [2], [20_011 - 997 * i for i in range(18)])
        self.assert_cheap(forge.checkpoint(body, bytes(500_000)), refusers=())

    def test_an_expansion_of_what_was_inflated(self):
        body = forge.tensor(forge.storage("0", 16 * MIB), [64, 16 * MIB], [0, 1])
        self.assert_cheap(forge.checkpoint(body, bytes(64 * MIB), method=zipfile.ZIP_DEFLATED))

    def test_an_expansion_along_many_paths(self):
        body = doubled(forge.tensor(ONE_VALUE, [1 << 24], [0]), 14)
        self.assert_cheap(forge.checkpoint(body, bytes(4)), refusers=())

    def test_an_empty_tensor_with_huge_sides(self):
        body = forge.tensor(ONE_VALUE, [1 << 40, 0], [0, 1])
        self.assert_cheap(forge.checkpoint(body, bytes(4)), refusers=())

    def test_lengths_that_the_file_does_not_honour(self):
        for opcode in (b"X\xff\xff\xff\x7f", b"\x8b\xff\xff\xff\x7f", b"\x8e" + b"\x7f" * 8):
            self.assert_all_refuse(r"pickle\.stop|limit", forge.checkpoint(opcode))

    def test_a_huge_memo_index(self):
        self.assert_cheap(forge.checkpoint(b"]r\xff\xff\xff\xff"), refusers=())

    def test_a_huge_bytearray(self):
        body = b"c__builtin__\nbytearray\n" + forge.integer(1 << 40) + b"\x85R"
        self.assert_cheap(forge.checkpoint(body), refusers=())

    def test_storage_sizes_that_the_file_does_not_honour(self):
        for count in (1 << 40, 1 << 62, (1 << 64) + 1):
            self.assert_all_refuse(
                r"storage\.(size|persistent-id)",
                forge.checkpoint(forge.storage("0", count), bytes(4)),
            )

    def test_a_legacy_size_that_the_file_does_not_honour(self):
        head = forge.LEGACY_HEADER + forge.pickle(forge.storage("0", 1 << 40, legacy=True))
        self.assert_all_refuse("truncated", head + awkward.LEGACY_KEYS + struct.pack("<Q", 1 << 40))

    def test_extents_that_wrap(self):
        for size, stride, offset in (
            ([5], [1 << 62], 0),
            ([2], [1], (1 << 63) - 1),
            ([1], [1], 1 << 62),
        ):
            body = forge.tensor(ONE_VALUE, size, stride, offset)
            self.assert_all_refuse(r"tensor\.bounds", forge.checkpoint(body, bytes(4)))


if __name__ == "__main__":
    unittest.main()
