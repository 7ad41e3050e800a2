"""Mock adapters for the runner's tests. They answer from the JSON file beside each case."""

from __future__ import annotations

import json
import shlex
import sys
import textwrap
from pathlib import Path
from typing import Any

from conformance.support import testing

CORPUS = testing.ROOT / "corpus"
PYTHON = f"{shlex.quote(sys.executable)} -B -S"
FEW = ("valid/dtype/float32", "valid/view/offset", "valid/view/transposed")
MARKUP = '</td><script>alert("1")</script>]]>&amp; | `a` [b](c) ![d](e) **f** @g \x1b[31m\x01\u202e'

_MOCK = """\
import json, os, sys

def refuse(message):
    print(message, file=sys.stderr)
    sys.exit(1)

def answer(file):
    case = os.path.basename(file)[:-3]
    rows = json.load(open(file[:-3] + ".json", encoding="utf-8"))["tensors"]
{change}
    for row in rows:
        print(json.dumps(row))
"""
_ONCE = "answer(sys.argv[1])\n"
_LONG_LIVED = """\
print('{"ready": 1}', flush=True)
for line in sys.stdin:
    answer(json.loads(line)["file"])
    print('{"end": "ok"}', flush=True)
"""


def only(*patterns: str) -> list[str]:
    return [f"--only={pattern}" for pattern in patterns]


def faulty(*faults: str) -> list[str]:
    """The options for the reader with these planted faults or narrow modes."""
    script = shlex.quote(str(Path(__file__).with_name("long_lived_faulty.py")))
    folders = shlex.quote(f"{testing.ROOT}:{testing.ROOT / 'conformance' / 'adapters'}")
    command = f"env PYTHONPATH={folders} {PYTHON} {script} {' '.join(faults)}"
    return ["--long-lived", "--reader", command]


class RunnerTest(testing.TestCase):
    def script(self, source: str) -> str:
        """The command that runs `source`."""
        path = self.scratch / "adapter.py"
        path.write_text(textwrap.dedent(source), encoding="utf-8")
        return f"{PYTHON} {shlex.quote(str(path))}"

    def mock(self, change: str = "pass", long_lived: bool = False) -> list[str]:
        """The options for a right reader, in which `change` may edit `rows` for this `case`."""
        body = _MOCK.format(change=textwrap.indent(textwrap.dedent(change), "    "))
        if long_lived:
            return ["--long-lived", "--reader", self.script(body + _LONG_LIVED)]
        return ["--reader", self.script(body + _ONCE)]

    def validate(self, *arguments: object) -> dict[str, Any]:
        """Gives the JSON report, and leaves what was printed in `self.printed`."""
        path = self.scratch / "report.json"
        result = testing.ptspec("validate", "--json", path, *arguments)
        self.assertIn(result.returncode, (0, 1), result.stderr)
        report = json.loads(path.read_bytes())
        self.assertEqual(report["ok"], result.returncode == 0)
        self.printed = result.stdout
        return report

    def verdicts(self, *arguments: object) -> list[str]:
        return [case["verdict"] for case in self.validate(*arguments)["cases"]]

    def one(self, case: str, *arguments: object) -> dict[str, Any]:
        (result,) = self.validate("--only", case, *arguments)["cases"]
        return result

    def usage_error(self, *arguments: object) -> str:
        result = testing.ptspec(*arguments)
        self.assertEqual((result.returncode, result.stdout), (2, ""), result.stderr)
        self.assertEqual(result.stderr.count("\n"), 1, result.stderr)
        return result.stderr
