"""Prints, as a CMake list, what it takes to embed this Python: executable, headers, libraries."""

from __future__ import annotations

import importlib.util
import sys
import sysconfig
from pathlib import Path


def setting(name: str) -> str:
    return str(sysconfig.get_config_var(name) or "")


def libraries() -> list[str]:
    # Conda's Python is linked statically and says so, yet comes with the shared library too.
    stem = f"libpython{setting('LDVERSION')}"
    folders = [Path(sys.base_prefix, "lib"), Path(setting("LIBDIR")), Path(setting("LIBPL"))]
    folders.insert(2, Path(setting("LIBDIR"), setting("MULTIARCH")))
    for suffix in (".so", ".so.1.0", ".dylib", ".a"):
        for library in (folder / (stem + suffix) for folder in folders):
            if library.exists():
                needs = f"{setting('LIBS')} {setting('SYSLIBS')}" if suffix == ".a" else ""
                return [str(library), *needs.split()]
    sys.exit(f"it has no {stem}; on Debian, install python3-dev")


if __name__ == "__main__":
    if importlib.util.find_spec("torch") is None:
        sys.exit("it has no torch")
    print(";".join([sys.executable, sysconfig.get_paths()["include"], *libraries()]), end="")
