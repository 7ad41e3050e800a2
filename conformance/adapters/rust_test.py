"""The Rust adapter and native test, by the commands of docs/native-tests.md."""

import json
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from conformance.support import testing

CRATES = Path("/usr/share/cargo/registry")
CARGO_CONFIG = f"""\
[source.crates-io]
replace-with = "debian"
[source.debian]
directory = "{CRATES}"
[profile.dev]
debug = false
"""


class Rust(testing.TestCase):
    def shell(self, command):
        path = f"{testing.BIN}{os.pathsep}{os.environ['PATH']}"
        return subprocess.run(
            ["sh", "-ec", command],
            cwd=self.scratch,
            env={**os.environ, "PATH": path, "CARGO_TARGET_DIR": "target"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def change(self, name, old, new):
        path = self.scratch / name
        self.assertIn(old, path.read_text())
        path.write_text(path.read_text().replace(old, new))

    def test_the_native_test_gives_the_runners_verdicts(self):
        shutil.copytree(Path(__file__).with_name("rust"), self.scratch, dirs_exist_ok=True)
        (self.scratch / ".cargo").mkdir()
        (self.scratch / ".cargo/config.toml").write_text(CARGO_CONFIG)
        page = (testing.ROOT / "docs/native-tests.md").read_text().partition("## Rust")[2]
        commands = re.search("```sh\n(.*?)```", page, re.DOTALL)[1]
        result = self.shell(commands.replace("validate", "validate --experiments 0"))
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertIn("test ptspec_corpus ... ok", result.stdout)

        # One fault planted, and one known failure fixed.
        self.change(
            "src/lib.rs", "let mut place = nodes[offset].count()?", "let mut place = 0usize"
        )
        self.change(
            "src/pickle.rs",
            "0x80 => drop(machine.take(1)?),",
            "0x80 if machine.take(1)?[0] < 6 => {}",
        )
        native = self.shell("cargo test --test ptspec")
        self.assertIn("valid/view/offset wrong", native.stdout)
        self.assertIn("invalid/opcode/protocol-6 passes", native.stdout)
        options = "--only view --only invalid/opcode --experiments 0 --json report.json"
        self.shell(f"{commands.partition('--update-baseline')[0]} {options}")
        cases = json.loads((self.scratch / "report.json").read_bytes())["cases"]
        listed = (self.scratch / "known-failures.txt").read_text().splitlines()
        verdicts = {f"{case['id']} {case['verdict']}" for case in cases}
        new = {
            line for line in verdicts - set(listed) if not line.endswith((" pass", " unsupported"))
        }
        pattern = r"^(\w+/view/\S+ \w+|invalid/opcode/\S+ (?!passes)\w+):"
        self.assertEqual(set(re.findall(pattern, native.stdout, re.MULTILINE)), new)


if __name__ == "__main__":
    if not (shutil.which("cargo") and list(CRATES.glob("serde_json-*"))):
        if "PTSPEC_RUST" in os.environ:
            raise SystemExit("PTSPEC_RUST is set, and the packages of env/rust.apt are missing")
        testing.skip_file("the packages of env/rust.apt are not installed")
    unittest.main()
