"""Headless Chromium under Selenium, with real mouse and key events."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait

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
PATIENCE = 110  # In seconds. Selenium itself gives up on the driver after 120.
DRAW = "(async () => { for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame); })()"


def find_browser() -> str:
    """$PTSPEC_BROWSER, or Chromium on PATH. With neither, the calling test file is skipped."""
    if named := os.environ.get("PTSPEC_BROWSER"):
        return shutil.which(named) or named
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if not program or not shutil.which("chromedriver"):
        testing.skip_file("no chromium and chromedriver on PATH, and PTSPEC_BROWSER is not set")
    return program


class Browser:
    """One tab."""

    def __init__(self, program: str, profile: Path) -> None:
        options = webdriver.ChromeOptions()
        options.binary_location = program
        for flag in [*QUIET_FLAGS, "--window-size=1500,1000", f"--user-data-dir={profile}"]:
            options.add_argument(flag)
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        # Given no path, Selenium would download a driver.
        service = Service(shutil.which("chromedriver") or "chromedriver")
        self._driver = webdriver.Chrome(options=options, service=service)
        self._driver.set_script_timeout(PATIENCE)

    def close(self) -> None:
        self._driver.quit()

    @property
    def errors(self) -> list[Any]:
        """The exceptions that pages have thrown since this was last read."""
        return [line for line in self._driver.get_log("browser") if line["source"] == "javascript"]

    def evaluate(self, expression: str) -> Any:
        return self._driver.execute_script(f"return {expression}")

    def wait_for(self, expression: str) -> None:
        wait = WebDriverWait(self._driver, PATIENCE, poll_frequency=0.03)
        wait.until(lambda _: self.evaluate(f"!!({expression})"), expression)

    def command(self, name: str, **parameters: Any) -> Any:
        """Sends a command of the DevTools protocol."""
        return self._driver.execute_cdp_cmd(name, parameters)

    def open(self, page: Path | str) -> None:
        self._driver.get(page.resolve().as_uri() if isinstance(page, Path) else page)

    def give_files(self, expression: str, files: list[Path]) -> None:
        """Chooses files for the <input> that a JavaScript expression gives."""
        self.evaluate(expression).send_keys("\n".join(map(str, files)))

    def point_at(self, expression: str, click: bool = False) -> None:
        """Moves the mouse to the element that a JavaScript expression gives."""
        element = self.evaluate(expression)
        self._driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        self.evaluate(DRAW)
        actions = webdriver.ActionChains(self._driver, duration=0).move_to_element(element)
        (actions.click() if click else actions).perform()
        self.evaluate(DRAW)

    def press(self, key: str) -> None:
        """`key` is one of selenium.webdriver.Keys."""
        webdriver.ActionChains(self._driver).send_keys(key).perform()
