"""PtspecAdapter.cmake, as an implementer's project uses it."""

import shutil
import subprocess
import sys
import unittest

from conformance.support import testing

PROJECT = """\
cmake_minimum_required(VERSION 3.25)
project(theirs NONE)
enable_testing()
include("{root}/cmake/PtspecAdapter.cmake")
ptspec_add_adapter_test(NAME conformance READER "{python}" -B -S "it's here/reader.py"
  BASELINE known.txt UNSUPPORTED legacy OPTIONS --corpus corpus)
"""


class Function(testing.TestCase):
    def run_tool(self, *command):
        return subprocess.run(command, cwd=self.scratch, capture_output=True, text=True)

    def test_the_test_is_red_until_the_baseline_target_has_run(self):
        self.succeed("corpus", "export", self.scratch / "corpus", "--only=valid/view/offset")
        (self.scratch / "it's here").mkdir()
        (self.scratch / "it's here/reader.py").write_text("raise SystemExit('cannot read yet')")
        (self.scratch / "known.txt").touch()
        project = PROJECT.format(root=testing.ROOT, python=sys.executable)
        (self.scratch / "CMakeLists.txt").write_text(project)
        generator = ["-GNinja"] if shutil.which("ninja") else []
        made = self.run_tool(
            "cmake", "-Bbuild", f"-DPTSPEC_EXECUTABLE={testing.PTSPEC}", *generator
        )
        self.assertEqual(made.returncode, 0, made.stderr)

        self.assertNotEqual(self.run_tool("ctest", "--test-dir", "build").returncode, 0)
        self.assertIn("cannot read yet", (self.scratch / "build/conformance.junit.xml").read_text())
        self.run_tool("cmake", "--build", "build", "--target", "conformance-update-baseline")
        self.assertIn("valid/view/offset refused", (self.scratch / "known.txt").read_text())
        self.assertEqual(self.run_tool("ctest", "--test-dir", "build").returncode, 0)


if __name__ == "__main__":
    unittest.main()
