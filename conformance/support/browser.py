"""Drives headless Chromium over its DevTools pipe, with real mouse and key events."""

from __future__ import annotations

import json
import os
import select
import shutil
import subprocess
from pathlib import Path
from typing import Any

from conformance.support import testing

QUIET_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE_SECONDS = 120
DRAW = "for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame);"


def find_browser() -> str:
    """$PTSPEC_BROWSER, or Chromium on PATH. With neither, the calling test file is skipped."""
    names = ("chromium", "chromium-browser", "google-chrome")
    program = os.environ.get("PTSPEC_BROWSER") or next(filter(None, map(shutil.which, names)), None)
    if not program:
        testing.skip_file("no chromium on PATH, and PTSPEC_BROWSER is not set")
    return program


class Browser:
    """One tab. `errors` collects the exceptions that its pages throw."""

    def __init__(self, program: str, profile: Path) -> None:
        flags = [*QUIET_FLAGS, "--window-size=1500,900", f"--user-data-dir={profile}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        # The browser reads descriptor 3 and writes descriptor 4.
        redirect = 'exec "$@" --remote-debugging-pipe 3<&0 4>&1 </dev/null >/dev/null 2>&1'
        self._process = subprocess.Popen(
            ["sh", "-c", redirect, "sh", program, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self._received = b""
        self._calls = 0
        self._session: dict[str, str] = {}
        self.errors: list[Any] = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Runtime.enable")

    def close(self) -> None:
        """The browser quits when its pipe closes."""
        self._process.communicate(timeout=PATIENCE_SECONDS)

    def call(self, method: str, **params: Any) -> Any:
        assert self._process.stdin
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        while (message := self._receive()).get("id") != self._calls:
            if message.get("method") == "Runtime.exceptionThrown":
                self.errors.append(message["params"])
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def _receive(self) -> Any:
        assert self._process.stdout
        while b"\0" not in self._received:
            ready = select.select([self._process.stdout], [], [], PATIENCE_SECONDS)[0]
            more = self._process.stdout.read(1 << 16) if ready else b""
            if not more:
                self._process.kill()
                raise RuntimeError("the browser stopped answering")
            self._received += more
        message, _, self._received = self._received.partition(b"\0")
        return json.loads(message)

    def evaluate(self, script: str) -> Any:
        reply = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        if "exceptionDetails" in reply:
            raise RuntimeError(f"{script}: {reply['exceptionDetails']}")
        return reply["result"].get("value")

    def open(self, page: Path) -> None:
        self.call("Page.navigate", url=page.resolve().as_uri())
        self.evaluate(
            "new Promise(go => document.readyState == 'complete' ? go() : onload = () => go())"
        )

    def point_at(self, element: str, click: bool = False) -> None:
        """Moves the mouse to the element that a JavaScript expression gives."""
        x, y = self.evaluate(f"""(async element => {{
            element.scrollIntoView({{block: "center"}});
            {DRAW}
            const box = element.getBoundingClientRect();
            return [box.left + 3, box.top + box.height / 2];
        }})({element})""")
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
        for kind in ("mousePressed", "mouseReleased") if click else ():
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)
        self.evaluate(f"(async () => {{ {DRAW} }})()")

    def press(self, key: str) -> None:
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key)
