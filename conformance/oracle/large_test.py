"""Files that need zip64: ours equal torch's, and are read and written in little memory.

It needs 9 GiB in the temporary folder. torch runs in a process of its own, because a child's peak
memory starts at its parent's.
"""

import hashlib
import json
import os
import subprocess
import sys
import unittest

from conformance.support.testing import PTSPEC, TestCase

MOST_MEMORY = 200 * 2**20
CHUNK = 2**22
HUGE = 2**32 + 1000

# Pages of an anonymous mapping read as zeros, and cost no memory until they are written.
HUGE_RECORD = f"""
import mmap
huge = torch.frombuffer(mmap.mmap(-1, {HUGE}, flags=mmap.MAP_PRIVATE), dtype=torch.uint8)
huge[-1] = 7
value = {{"before": torch.ones(3), "huge": huge, "after": torch.arange(5)}}
"""
MANY_RECORDS = "value = [torch.tensor([i], dtype=torch.int32) for i in range(66_000)]"


class LargeFileTest(TestCase):
    def save_with_torch(self, statements):
        file = self.scratch / "m.pt"
        program = f"import sys, torch\n{statements}\ntorch.save(value, sys.argv[1])"
        subprocess.run([sys.executable, "-c", program, file], check=True)
        return file

    def succeed_in_little_memory(self, *arguments):
        with subprocess.Popen([PTSPEC, *arguments], stdout=subprocess.PIPE, text=True) as process:
            output = process.stdout.read()
            _, process.returncode, usage = os.wait4(process.pid, 0)
        self.assertEqual(process.returncode, 0, arguments)
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(f"{arguments[0]}: {peak / 2**20:.0f} MiB")
        self.assertLess(peak, MOST_MEMORY, arguments)
        return output

    def rewrite_and_list(self, theirs):
        """Expects torch's bytes back from rewrite, and gives the rows that `tensors` prints."""
        ours = self.scratch / "ours.pt"
        self.succeed_in_little_memory("rewrite", theirs, "-o", ours)
        self.assertEqual(ours.stat().st_size, theirs.stat().st_size)
        with ours.open("rb") as left, theirs.open("rb") as right:
            while chunk := left.read(CHUNK):
                self.assertTrue(chunk == right.read(CHUNK), f"they differ before {left.tell()}")
        ours.unlink()
        return [
            json.loads(row) for row in self.succeed_in_little_memory("tensors", theirs).splitlines()
        ]

    def test_record_over_4_gib(self):
        _, huge, after = self.rewrite_and_list(self.save_with_torch(HUGE_RECORD))
        expected = hashlib.sha256()
        zeros = bytes(CHUNK)
        for _ in range(HUGE // CHUNK):
            expected.update(zeros)
        expected.update(bytes(HUGE % CHUNK - 1) + b"\7")
        self.assertEqual((huge["shape"], huge["sha256"]), ([HUGE], expected.hexdigest()))
        numbers = b"".join(i.to_bytes(8, "little") for i in range(5))
        self.assertEqual(after["sha256"], hashlib.sha256(numbers).hexdigest())

    def test_more_than_65535_records(self):
        rows = self.rewrite_and_list(self.save_with_torch(MANY_RECORDS))
        self.assertEqual(len(rows), 66_000)
        for i, row in enumerate(rows):
            self.assertEqual(row["sha256"], hashlib.sha256(i.to_bytes(4, "little")).hexdigest())


if __name__ == "__main__":
    unittest.main()
