"""shrink with commands that misbehave, with interrupts, and near files that it must not replace."""

import signal
import unittest

from conformance.runner.tests.harness import CORPUS, RunnerTest, faulty
from conformance.support import testing

READ = "import os, signal, sys, time\ndata = open(sys.argv[1], 'rb').read()\n"


class ShrinkCommand(RunnerTest):
    def setUp(self):
        super().setUp()
        self.file, self.out = self.scratch / "mine.pt", self.scratch / "small.pt"
        case = CORPUS / "valid/view/transposed.pt"
        self.succeed("rewrite", case, "-o", self.file, "--profile=prefix=transposed")
        self.before = self.file.read_bytes()
        self.addCleanup(lambda: self.assertEqual(self.file.read_bytes(), self.before))

    def shrink(self, source, *options):
        command = self.script(READ + source)
        return testing.ptspec("shrink", self.file, "-o", self.out, "--while", command, *options)

    def written(self):
        return sorted(path.name for path in self.scratch.glob("small*"))

    def expect_refusal(self, result, cause):
        self.assertEqual((result.returncode, self.written()), (2, []), result.stdout)
        self.assertIn(cause, result.stderr)

    def test_a_command_that_always_holds(self):
        self.expect_refusal(self.shrink("pass"), "in every file")

    def test_a_command_that_does_not_hold(self):
        self.expect_refusal(self.shrink("sys.exit('bad file')"), "--matching")
        self.expect_refusal(self.shrink("print('fine')", "--matching=bad"), "does not print 'bad'")

    def test_a_reader_that_is_right(self):
        result = testing.ptspec("shrink", self.file, "-o", self.out, *faulty("ignores-neg"))
        self.expect_refusal(result, "gets this file right")

    def test_shell_syntax_is_not_taken_for_arguments(self):
        result = testing.ptspec("shrink", self.file, "-o", self.out, "--while", "cat {} | grep x")
        self.expect_refusal(result, "without a shell")

    def test_the_text_may_be_deep_in_standard_error(self):
        source = "sys.exit('.' * 99999 + ('found' if b'_rebuild' in data else '') + '.' * 99999)"
        result = self.shrink(source, "--matching=found")
        self.assertIn("{'w': torch.arange(1., 3.)}", result.stdout, result.stderr)

    def test_a_command_that_rejects_empty_files_keeps_a_tensor(self):
        result = self.shrink("sys.exit(b'_rebuild' in data and b'transposed/' not in data)")
        self.assertIn("{'w': torch.arange(1., 3.)}", result.stdout, result.stderr)
        self.assertIn("the top folder 'transposed'", result.stdout)

    def test_a_command_that_destroys_its_file(self):
        result = self.shrink("open(sys.argv[1], 'w'); sys.exit(b'_rebuild' not in data)")
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_a_cause_that_no_save_keeps(self):
        data = bytearray(self.before)
        data[10] = 0x21  # The time in the first header.
        self.before = bytes(data)
        self.file.write_bytes(data)
        result = self.shrink("sys.exit(data[10] != 0x21)")
        self.assertEqual((result.returncode, self.written()), (1, []), result.stderr)
        self.assertIn("The cause is in the bytes", result.stdout)
        self.assertIn("offset 10", result.stdout)

    def test_a_command_that_goes_by_the_name_of_the_file(self):
        self.out = self.scratch / "small.bin"
        for ending, name in ((".pt", "small.pt"), ("mine.pt", "mine.pt")):
            source = f"sys.exit(not sys.argv[1].endswith({ending!r}) or b'_rebuild' not in data)"
            result = self.shrink(source)
            self.assertEqual(result.returncode, 1, result.stderr)
            self.assertIn(f"Rename it to {name}, or give -o that name", result.stdout)

    def interrupt_at(self, run, condition):
        return self.shrink(f"""
with open({str(self.scratch / "runs")!r}, 'a') as runs:
    if runs.tell() == {run}:
        os.kill(os.getppid(), signal.SIGINT)
        time.sleep(30)
    runs.write('.')
sys.exit(not ({condition}))""")

    def test_an_interrupt_keeps_a_neutral_file(self):
        result = self.interrupt_at(5, "b'_rebuild' in data")
        self.assertEqual(result.returncode, -signal.SIGINT)
        self.assertEqual(self.written(), ["small.json", "small.pt", "small.py"])
        self.assertNotIn(b"transposed", self.out.read_bytes())

    def test_an_interrupt_marks_a_private_file(self):
        result = self.interrupt_at(5, "b'transposed' in data")
        self.assertEqual(result.returncode, -signal.SIGINT)
        self.assertEqual(self.written(), ["small.private.pt"])
        self.assertIn("do not post it", result.stdout)

    def test_the_same_command_goes_on_from_the_private_file(self):
        self.interrupt_at(5, "b'transposed' in data")
        private = self.scratch / "small.private.pt"
        before, original, self.file = private.read_bytes(), self.file, private
        self.addCleanup(setattr, self, "file", original)
        (self.scratch / "runs").unlink()
        self.interrupt_at(3, "b'transposed' in data")
        self.assertEqual(self.written(), ["small.private-2.pt", "small.private.pt"])
        self.assertEqual(self.shrink("sys.exit(b'transposed' not in data)").returncode, 0)
        self.assertEqual(private.read_bytes(), before)

    def test_it_replaces_only_its_own_files(self):
        self.assertIn("is the input", self.usage_error("shrink", self.file, "-o", self.file))
        self.succeed("shrink", self.file, "-o", self.out)
        self.succeed("shrink", self.file, "-o", self.out)
        for suffix in (".py", ".json"):
            self.out.with_suffix(suffix).write_text("{}")
            self.assertIn(
                "would be replaced", self.usage_error("shrink", self.file, "-o", self.out)
            )
            self.out.with_suffix(suffix).unlink()


if __name__ == "__main__":
    unittest.main()
