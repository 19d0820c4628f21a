"""A real JupyterLab server, and a real browser to look at it."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from courses import BIN
from playwright.sync_api import sync_playwright


@contextmanager
def browser_page(**options):
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not path and not os.environ.get("CI"):
        pytest.skip("needs Chromium or Chrome on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])
        page = browser.new_page(**{"viewport": {"width": 1280, "height": 900}, **options})
        page.set_default_timeout(60_000)
        yield page
        browser.close()


@contextmanager
def server(folder, *command, port=0):
    """Runs `command` with settings of its own, and yields a function from a path to its address."""
    with tempfile.TemporaryDirectory() as home:
        folders = {f"JUPYTER_{kind}_DIR": f"{home}/{kind}" for kind in ("CONFIG", "DATA", "RUNTIME")}
        environment = os.environ | folders | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
        with subprocess.Popen(
            [*command, "--no-browser", f"--port={port}"], cwd=folder, env=environment
        ) as process:
            try:
                while not list(Path(home).glob("RUNTIME/jpserver-*-open.html")):
                    assert process.poll() is None
                    time.sleep(0.1)
                details = json.loads(next(Path(home).glob("RUNTIME/jpserver-*.json")).read_text())
                yield lambda path="": f"http://127.0.0.1:{details['port']}/{path}?token={details['token']}"
            finally:
                process.terminate()
