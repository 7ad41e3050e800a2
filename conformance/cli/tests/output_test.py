"""Whatever stops a write, the old file stays whole and no partial one is left."""

import os
import resource
import signal
import subprocess
import time
import unittest
from pathlib import Path

from conformance.support import awkward, forge
from conformance.support.testing import PTSPEC, TestCase, ptspec

OLD = b"the old file"


def one_storage(size):
    return forge.checkpoint(forge.tensor(forge.storage("0", size // 4), [1], [1]), bytes(size))


def small_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))


def default_signals():
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


class Output(TestCase):
    def setUp(self):
        super().setUp()
        self.source = self.scratch / "in.pt"
        self.source.write_bytes(awkward.CLEAN)
        (self.scratch / "out").mkdir()
        self.out = self.scratch / "out" / "model.pt"
        self.out.write_bytes(OLD)

    def assert_untouched(self):
        self.assertEqual(os.listdir(self.out.parent), [self.out.name])
        self.assertEqual(self.out.read_bytes(), OLD)

    def test_a_full_disk(self):
        description = self.scratch / "in.json"
        description.write_text(self.succeed("dump", "--data", self.source))
        for command in (
            ["rewrite", self.source, "-o", self.out],
            ["write", description, "-o", self.out],
            ["trace", self.source, "--html", self.out],
        ):
            with self.subTest(command[0]):
                result = ptspec(*command, preexec_fn=small_disk)
                self.assertEqual(result.returncode, 2)
                self.assertIn(f"{self.out}: cannot write", result.stderr)
                self.assert_untouched()

    @unittest.skipUnless(os.path.exists("/dev/full"), "needs /dev/full")
    def test_a_full_standard_output(self):
        for command in ("check", "tensors", "dump", "trace"):
            with self.subTest(command), open("/dev/full", "wb") as full:
                result = subprocess.run(
                    [PTSPEC, command, self.source], stdout=full, stderr=subprocess.PIPE
                )
                self.assertEqual(result.returncode, 2)
                self.assertIn(b"write", result.stderr)

    def test_damage_that_shows_only_at_the_end(self):
        damaged = bytearray(one_storage(1 << 20))
        damaged[1 << 20] ^= 1
        self.source.write_bytes(damaged)
        result = ptspec("rewrite", self.source, "-o", self.out)
        self.assertEqual(result.returncode, 1)
        self.assertIn("CRC", result.stderr)
        self.assert_untouched()

    def test_the_output_is_the_input(self):
        self.source.write_bytes(one_storage(1 << 20))
        before = self.succeed("tensors", self.source)
        self.succeed("rewrite", self.source, "-o", self.out)
        self.succeed("rewrite", self.source, "-o", self.source)
        self.assertEqual(self.source.read_bytes(), self.out.read_bytes())
        self.assertEqual(self.succeed("tensors", self.source), before)

    def test_the_output_is_the_input_and_the_disk_is_full(self):
        result = ptspec("rewrite", self.source, "-o", self.source, preexec_fn=small_disk)
        self.assertEqual(result.returncode, 2)
        self.assertEqual(self.source.read_bytes(), awkward.CLEAN)

    def test_the_output_is_a_pipe(self):
        self.succeed("rewrite", self.source, "-o", self.out)
        piped = subprocess.check_output([PTSPEC, "rewrite", self.source, "-o", "/dev/stdout"])
        self.assertEqual(piped, self.out.read_bytes())

    def is_writing(self, process):
        try:
            files = [os.readlink(link) for link in Path(f"/proc/{process.pid}/fd").iterdir()]
        except OSError:
            return False
        return any(name.startswith(str(self.out.parent.resolve())) for name in files)

    def interrupt(self, number):
        """Sends the signal to a rewrite that is stopped with its output open. False if too late."""
        command = [PTSPEC, "rewrite", self.source, "-o", self.out]
        with subprocess.Popen(command, preexec_fn=default_signals) as process:
            while process.poll() is None and not self.is_writing(process):
                time.sleep(0.0005)
            process.send_signal(signal.SIGSTOP)
            in_time = self.is_writing(process)
            process.send_signal(number)
            process.send_signal(signal.SIGCONT)
        return in_time and process.returncode == -number

    @unittest.skipUnless(os.path.exists("/proc/self/fd"), "needs /proc")
    def test_an_interrupt(self):
        self.source.write_bytes(one_storage(96 << 20))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            with self.subTest(number):
                for _ in range(20):
                    self.out.write_bytes(OLD)
                    if self.interrupt(number):
                        break
                self.assert_untouched()


if __name__ == "__main__":
    unittest.main()
