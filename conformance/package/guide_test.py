"""docs/golden-files.md, followed from an unpacked archive in a folder outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from conformance.package.packages import ARCHIVE, run, unpack
from conformance.support import testing

CHECKPOINTS = (
    "checkpoint/walk-through legacy/state-dict gpu/lightning-checkpoint era/torch-1.6 view/offset"
)


class Guide(testing.TestCase):
    def shell(self, command, folder, *path):
        environment = {"PATH": os.pathsep.join([*map(str, path), os.defpath])}
        environment["PTSPEC_CORPUS"] = str(self.scratch / "few")
        return subprocess.run(
            ["sh", "-ec", command], cwd=folder, env=environment, capture_output=True, text=True
        )

    def test_it_leads_to_a_green_job_that_a_fault_turns_red(self):
        team, tool = self.scratch / "team", unpack(ARCHIVE, self.scratch / "tool")
        for folder in (team / "tools", team / "checkpoints"):
            folder.mkdir(parents=True)
        shutil.copy(ARCHIVE, team / "tools")
        self.assertTrue((tool / "share/ptspec/conformance/corpus/generator/jobs.py").exists())
        # A few of the shipped cases stand for all, which other tests run.
        run(
            tool / "bin/ptspec", "corpus", "export", self.scratch / "few", "--only", "valid/view/t*"
        )
        for name in CHECKPOINTS.split():
            shutil.copy(testing.ROOT / f"corpus/valid/{name}.pt", team / "checkpoints")
        (team / "adapter").write_text(f"#!/bin/sh\nexec '{tool}/bin/ptspec' tensors \"$@\"\n")
        (team / "adapter").chmod(0o755)

        page = (tool / "share/ptspec/docs/golden-files.md").read_text()
        for kind, text in re.findall("```(sh|python)\n(.*?)```", page, re.DOTALL):
            if kind == "python":
                (team / "cases.py").write_text(text)
                continue
            result = self.shell(text, team, tool / "bin", Path(sys.executable).parent)
            self.assertEqual((result.returncode, result.stderr), (0, ""), text + result.stdout)
        self.assertEqual(len(list(team.glob("golden/valid/own/*.pt"))), 5 + 3)

        # The job has the team's files, and neither ptspec nor torch on its PATH.
        steps = re.findall(r"- run: (.*(?:\n {10}.*)*)", page)
        steps = [" ".join(step.split()) for step in steps if not step.startswith("make adapter")]
        result = self.shell("\n".join(steps), team)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        with (team / "adapter").open("w") as adapter:
            adapter.write("#!/bin/sh\n")
        result = self.shell(f"{steps[-1]} --only own", team)
        self.assertEqual(result.returncode, 1, result.stdout + result.stderr)


if __name__ == "__main__":
    unittest.main()
