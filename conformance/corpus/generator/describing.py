"""The full description of a case."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path
from typing import Any

import ptspec_oracle

from conformance.corpus.generator.case import Options


def _profile(options: Options) -> str:
    settings = {
        "legacy": options.legacy,
        f"protocol={options.protocol}": options.protocol != 0,  # No profile has protocol 0.
        "pickler=python": options.python_pickler,
        "crc=off": not options.crc,
        f"alignment={options.alignment}": options.alignment != Options.alignment,
        "skip_data=on": options.skip_data,
        "late_byteorder=on": options.late_byteorder,
    }
    return ",".join(setting for setting, chosen in settings.items() if chosen)


def captured(value: Any, options: Options) -> dict[str, Any]:
    """From the live object, which is all that torch.save was given besides the options."""
    description = json.loads(ptspec_oracle.describe(value, _profile(options)))
    if options.location != Options.location:
        for storage in description["storages"].values():
            storage["location"] = options.location
    if not options.legacy:
        description["prefix"] = Path(options.file_name).stem or "archive"
    return description


def dumped(file: Path, ptspec: str, data: bool = True) -> dict[str, Any]:
    """From the file, when it is another torch's and no live object here stands for it."""
    command = [ptspec, "dump", *(["--data"] if data else []), str(file)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        raise ValueError(result.stderr.strip())
    return json.loads(result.stdout)
