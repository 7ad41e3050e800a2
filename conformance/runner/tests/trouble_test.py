"""Adapters that crash, hang, flood or never start, and the ways to pace a run."""

import json
import os
import pty
import shlex
import signal
import subprocess
import time
import unittest

from conformance.runner.tests.harness import FEW, PYTHON, RunnerTest, only
from conformance.support import testing

TROUBLES = {
    "os.abort()": "crash",
    "sys.exit(2)": "crash",
    "print('loading...')": "crash",
    "print('[1, 2]')": "crash",
    "print('[' * 100_000)": "crash",
    "sys.stdout.buffer.write(b'\\xff\\0\\n')": "crash",
    "[sys.stdout.write('x' * 2**20) for _ in iter(int, 1)]": "crash",
    "import time; time.sleep(600)": "timeout",
    "import time; os.close(1); os.close(2); time.sleep(600)": "timeout",
}


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


class Trouble(RunnerTest):
    def test_trouble_costs_one_case(self):
        for long_lived in (False, True):
            for trouble, verdict in TROUBLES.items():
                with self.subTest(trouble, long_lived=long_lived):
                    reader = self.mock(f"if case == 'offset':\n    {trouble}", long_lived)
                    timeout = "--timeout=2" if verdict == "timeout" else "--timeout=60"
                    verdicts = self.verdicts(
                        *only(*FEW), "--jobs=1", "--experiments=0", timeout, *reader
                    )
                    self.assertEqual(verdicts, ["pass", verdict, "pass"])

    def test_much_on_standard_error_is_no_fault(self):
        case = self.one(FEW[0], *self.mock("sys.stderr.write('x' * 2**22)"))
        self.assertEqual(case["verdict"], "pass")
        self.assertLess(len(case["message"]), 5000)

    def test_a_long_lived_exit_is_no_refusal(self):
        reader = self.mock("sys.exit(1)", long_lived=True)
        self.assertEqual(self.one("invalid/file/empty", *reader)["verdict"], "crash")

    def test_a_long_lived_adapter_starts_once(self):
        reader = self.mock("print(os.getpid(), file=sys.stderr, flush=True)", long_lived=True)
        cases = self.validate(*only(*FEW), "--jobs=1", *reader)["cases"]
        self.assertEqual(len({int(case["message"]) for case in cases}), 1)

    def serving(self, change, at_the_end="pass"):
        """A long-lived mock that runs `at_the_end` when its input is over."""
        options = self.mock(change, long_lived=True)
        with (self.scratch / "adapter.py").open("a") as script:
            print(at_the_end, file=script)
        return [*only(*FEW), "--jobs=1", *options]

    def test_dying_in_the_middle_of_a_row_is_a_crash_even_if_a_second_try_would_pass(self):
        once = f"""
            marker = {str(self.scratch / "died")!r}
            if case == 'offset' and not os.path.exists(marker):
                open(marker, 'w').close()
                print('{{"path": ["w"], "hex": "00', end='')
                sys.exit(0)
        """
        self.assertEqual(self.verdicts(*self.serving(once)), ["pass", "crash", "pass"])
        self.assertIn("in the middle of its answer", self.printed)

    def test_a_bad_exit_status_at_the_end_fails_the_run(self):
        report = self.validate(*self.serving("pass", "sys.exit('leaked 8 bytes')"))
        self.assertEqual((report["ok"], report["counts"]["pass"]), (False, 3))
        self.assertIn("exit code 1 after its last answer", self.printed)
        self.assertIn("leaked 8 bytes", self.printed)

    def test_a_stray_end_line_is_the_fault_of_the_case_that_prints_it(self):
        stray = """if case == 'float32': print('{"end": "ok"}', flush=True)"""
        for pause in (0, 0.3):
            with self.subTest(pause=pause):
                report = self.validate(*self.serving(f"{stray}\nimport time; time.sleep({pause})"))
                verdicts = [case["verdict"] for case in report["cases"]]
                self.assertEqual(verdicts, ["crash", "pass", "pass"])
                self.assertIn('more "end" lines', report["cases"][0]["cause"])

    def test_an_adapters_text_never_starts_a_line(self):
        text = "::error::one\n::error::two\r::error::three"
        self.validate(*only(*FEW), *self.mock(f"refuse({text!r})"))
        self.assertIn("::error::three", self.printed)
        self.assertNotRegex(self.printed, r"(?m)^\s*::")

    def test_rerun_works_for_a_command_of_several_lines(self):
        reader = shlex.join(["sh", "-c", 'printf "%s" "it\'s \x1b\\n" >&2\n\texit 3'])
        first = self.one(FEW[0], "--reader", reader)
        self.assertIn(f" {first['rerun']}\n", self.printed)
        again = self.scratch / "again.json"
        subprocess.run(f"{first['rerun']} --json {again}", shell=True, capture_output=True)
        (second,) = json.loads(again.read_bytes())["cases"]
        self.assertEqual((second["verdict"], second["message"]), ("crash", "it's \x1b\\n"))

    def leaving_children(self, then):
        """An adapter with two sleeping children, of which one has left the process group."""
        self.pids = self.scratch / "pids"
        return self.mock(f"""
            import subprocess, time
            children = [subprocess.Popen(['sleep', '600'], start_new_session=new) for new in (0, 1)]
            with open({str(self.pids)!r} + '.new', 'w') as file:
                print(os.getpid(), *(child.pid for child in children), file=file)
            os.rename(file.name, {str(self.pids)!r})
            {then}
        """)

    def assert_none_is_left(self):
        pids = list(map(int, self.pids.read_text().split()))
        self.assertEqual([is_running(pid) for pid in pids], [False] * 3)

    def test_no_process_is_left(self):
        for then, verdict in (("pass", "pass"), ("os.abort()", "crash")):
            self.assertEqual(self.one(FEW[0], *self.leaving_children(then))["verdict"], verdict)
            self.assert_none_is_left()

    def test_an_interrupt_leaves_no_process_and_no_report(self):
        reader = self.leaving_children("time.sleep(600)")
        command = [
            testing.PTSPEC,
            "validate",
            "--only",
            FEW[0],
            "--json",
            self.scratch / "r",
            *reader,
        ]
        with subprocess.Popen(command) as runner:
            while not self.pids.exists() and runner.poll() is None:
                time.sleep(0.02)
            runner.terminate()
        self.assertEqual(runner.returncode, -signal.SIGTERM)
        self.assert_none_is_left()
        self.assertEqual(sorted(os.listdir(self.scratch)), ["adapter.py", "pids"])


class Starting(RunnerTest):
    def test_an_adapter_that_cannot_start_gets_one_message(self):
        self.script("")
        for command, words in (
            ("no-such-program", "put the program on PATH"),
            (str(self.scratch / "adapter.py"), "make it executable"),
            ("A=1 reader", "without a shell"),
            ("'open", "leaves a quote open"),
            (" ", "is empty"),
        ):
            with self.subTest(command):
                self.assertIn(words, self.usage_error("validate", "--reader", command))

    def test_an_empty_command_does_not_test_our_own_code(self):
        for option in ("--reader", "--writer"):
            self.assertIn("empty", self.usage_error("validate", option, ""))

    def test_a_long_lived_adapter_must_say_that_it_is_ready(self):
        message = self.usage_error(
            "validate", "--long-lived", "--reader", self.script("import nix")
        )
        self.assertIn("No module named", message)
        self.assertIn('{"ready": 1}', message)

    def test_a_script_that_never_gets_going_is_one_group(self):
        for command in (self.script("import nix"), f"{PYTHON} no-such-script.py"):
            report = self.validate("--only=valid/dtype/*float*", "--reader", command)
            self.assertIn("may not be starting", report["advice"][0])
            self.assertEqual(self.printed.count("    rerun "), 1)


class Pace(RunnerTest):
    def ids(self, *arguments):
        return [case["id"] for case in self.validate("--only=valid/view", *arguments)["cases"]]

    def test_shards_share_out_the_cases(self):
        shards = [self.ids(f"--shard={index}/3") for index in (1, 2, 3)]
        self.assertEqual(sorted(sum(shards, [])), self.ids("--jobs=7"))
        self.assertLessEqual(len(shards[0]) - len(shards[2]), 1)

    def test_bad_numbers_are_refused(self):
        for option in [
            "--shard=0/2",
            "--shard=3/2",
            "--shard=1",
            "--shard=1/2x",
            "--jobs=0",
            "--timeout=0",
        ]:
            self.assertIn(option.split("=")[0], self.usage_error("validate", option))

    def test_a_run_that_the_time_limit_cuts_short_is_not_ok(self):
        slow = self.mock("import time; time.sleep(0.6)")
        report = self.validate(*only(*FEW), "--jobs=1", "--time-limit=0.5", *slow)
        self.assertGreaterEqual(report["not_run"], 2)
        self.assertFalse(report["ok"])

    def test_colour_and_progress_are_for_terminals(self):
        piped = testing.ptspec("validate", *only(*FEW))
        self.assertNotIn("\033", piped.stdout)
        self.assertEqual(piped.stderr, "")
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        environment = {**os.environ, "TERM": "xterm", "NO_COLOR": ""}
        command = [testing.PTSPEC, "validate", *only(*FEW)]
        subprocess.run(command, stdout=theirs, stderr=theirs, env=environment, check=True)
        shown = b""
        while b" s)" not in shown:
            shown += os.read(ours, 4096)
        self.assertIn(b"3/3\r", shown)
        self.assertIn(b"\033[1;32m3 cases", shown)


if __name__ == "__main__":
    unittest.main()
