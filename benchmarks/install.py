"""The install's size, and the time from `git clone` to a lesson served by JupyterLab.

pip's cache is used, so run it twice for a figure that leaves out the download.
"""

import argparse
import os
import resource
import secrets
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

ROOT = Path(__file__).parents[1]
LESSON = "01_gradient_descent/01_gradient_descent.ipynb"


def open_lesson(clone: Path) -> None:
    token = secrets.token_hex()
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = spare.getsockname()
    lab = subprocess.Popen(
        [clone / ".venv/bin/course", "lab", "--no-browser", f"--port={address[1]}"],
        cwd=clone,
        env=os.environ | {"JUPYTER_TOKEN": token},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        while lab.poll() is None and not _is_listening(address):
            time.sleep(0.1)
        for page in ("lab", f"api/contents/{LESSON}"):
            urllib.request.urlopen(f"http://127.0.0.1:{address[1]}/{page}?token={token}").read()
    finally:
        lab.kill()
        lab.wait()


def _is_listening(address: tuple[str, int]) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


def measure(commit: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        clone, start, cpu = Path(scratch, "course"), time.perf_counter(), _cpu_seconds()
        commit = subprocess.check_output(["git", "rev-parse", "--short", commit], cwd=ROOT, text=True).strip()
        subprocess.run(["git", "clone", "-q", "--no-checkout", ROOT, clone], check=True)
        subprocess.run(["git", "checkout", "-q", commit], cwd=clone, check=True)
        subprocess.run(["make", "-s", f"PYTHON={sys.executable}", ".venv/installed"], cwd=clone, check=True)
        open_lesson(clone)
        seconds, cpu = time.perf_counter() - start, _cpu_seconds() - cpu
        size = subprocess.check_output(["du", "-sm", clone / ".venv"], text=True).split()[0]
        packages = len(list(clone.glob(".venv/lib/*/site-packages/*.dist-info")))
        return f"| {commit} | {size} MB | {packages} | {seconds:.0f} s | {cpu:.0f} s |"


def _cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commits", nargs="*", default=["HEAD"])
    commits = parser.parse_args().commits
    print("| Commit | Size | Packages | Clone to open lesson | Processor time |\n|---|---|---|---|---|")
    for one in commits:
        print(measure(one), flush=True)
