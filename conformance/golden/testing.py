"""What the tests of a user's own corpus share."""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from conformance.support import testing

SHIPPED = testing.ROOT / "corpus"
FAULTY = f"'{sys.executable}' -S '{testing.ROOT}/conformance/faulty/reader.py'"


def snapshot(folder: Path) -> dict[Path, bytes | None]:
    """Everything under the folder, hidden files and empty folders too."""
    return {
        path.relative_to(folder): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }


class TestCase(testing.TestCase):
    """Gives each test `self.folder`, which does not exist yet."""

    def setUp(self) -> None:
        super().setUp()
        self.folder = self.scratch / "golden"

    def corpus(self, command: str, *arguments: object, **options: Any) -> str:
        return self.succeed("corpus", command, self.folder, *arguments, **options)

    def changes_nothing(
        self, code: int, message: str, command: str, *arguments: object, **options: Any
    ) -> subprocess.CompletedProcess[str]:
        before = snapshot(self.scratch)
        result = testing.ptspec("corpus", command, self.folder, *arguments, **options)
        self.assertEqual(result.returncode, code, result.stdout + result.stderr)
        self.assertIn(message, result.stdout + result.stderr)
        self.assertEqual(snapshot(self.scratch), before)
        return result

    def cases(self) -> dict[str, dict[str, Any]]:
        """The JSON file of each case, by id."""
        listed = json.loads((self.folder / "manifest.json").read_bytes())["cases"]
        return {c["id"]: json.loads((self.folder / f"{c['id']}.json").read_bytes()) for c in listed}

    def assert_sound(self) -> None:
        self.corpus("verify")
        self.succeed("validate", "--corpus", self.folder)
