"""Puts the page's folder together: assemble.py BUILD SOURCES ENVIRONMENT OUT.

The engine and the examples go inside the page's script, so that the page fetches nothing. It can
then forbid every connection, and works from a disk as well as from a server.
"""

import base64
import hashlib
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def citations() -> dict[str, list[tuple[str, str]]]:
    """For each rule, the cases that `ptspec explain` lists."""
    manifest = json.loads((ROOT / "corpus/manifest.json").read_bytes())
    by_rule: dict[str, list[tuple[str, str]]] = {}
    for case in manifest["cases"] + manifest["on_demand"]:
        for rule in dict.fromkeys(case["rules"]):
            by_rule.setdefault(rule, []).append((case["id"], case["catches"]))
    return by_rule


def bundle(entry: str, built: Path, output: Path) -> None:
    options = ["--bundle", "--target=es2022", "--log-level=warning", "--alias:built=."]
    loaders = ["--loader:.wasm=binary", "--loader:.pt=binary"]
    command = ["esbuild", str(HERE / "page" / entry), *options, *loaders, f"--outfile={output}"]
    # Without --minify-whitespace, comments would name the folders of the build.
    subprocess.run([*command, "--minify-whitespace", "--minify-identifiers"], cwd=built, check=True)


def policy_hash(name: str) -> str:
    """The trace is shown in a frame, which is bound by the page's Content Security Policy."""
    inline = b"\n" + (HERE.parent / "trace" / name).read_bytes()
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline).digest()).decode()}'"


def opening_comment(header: Path) -> str:
    return re.split(r"^#", header.read_text(encoding="utf-8"), maxsplit=1, flags=re.MULTILINE)[0]


def licences(sources: Path, environment: Path) -> str:
    emscripten = next(environment.glob("lib/emscripten-*"))
    files = {
        "ptspec": ROOT / "LICENSE",
        "The example files": ROOT / "corpus/LICENSE",
        **{name: sources / name / "debian/copyright" for name in ("bzip2", "libdeflate", "zlib")},
        "emscripten": emscripten / "LICENSE",
        "musl": emscripten / "system/lib/libc/musl/COPYRIGHT",
        "libc++": emscripten / "system/lib/libcxx/LICENSE.TXT",
    }
    texts = {name: path.read_text(encoding="utf-8") for name, path in files.items()}
    texts["fmt"] = opening_comment(environment / "include/fmt/format.h")
    texts["nlohmann_json"] = opening_comment(environment / "include/nlohmann/json.hpp")
    return "\n".join(f"======== {name}\n\n{text}" for name, text in texts.items())


def main(build: Path, sources: Path, environment: Path, out: Path) -> None:
    built, draft = build / "bin", build / "draft"
    shutil.rmtree(draft, ignore_errors=True)
    (built / "citations.json").write_text(json.dumps(citations()), encoding="utf-8")
    bundle("worker.js", built, built / "worker.txt")
    bundle("main.js", built, draft / "ptspec.js")
    page = (HERE / "page/index.html").read_text(encoding="utf-8")
    page = page.replace("@TRACE_SCRIPT@", policy_hash("page.js"))
    page = page.replace("@TRACE_STYLE@", policy_hash("page.css"))
    (draft / "index.html").write_text(page, encoding="utf-8")
    shutil.copy(HERE / "page/ptspec.css", draft)
    (draft / "licences.txt").write_text(licences(sources, environment), encoding="utf-8")
    shutil.copytree(draft, out, dirs_exist_ok=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
