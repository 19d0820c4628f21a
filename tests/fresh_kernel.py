"""Many fresh kernels for the price of one: a warm IPython shell, forked before it has run any cell."""

import gc
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path


@dataclass(frozen=True)
class Shown:
    """What the last cell of a session showed."""

    text: str
    html: str
    tracebacks: list[str]
    failed: bool

    @property
    def has_button(self):
        return "<button" in self.html


def run_sessions(folder, sessions, first=()):
    """`sessions` maps labels to lists of cells. Each has its own kernel, which has run only `first`."""
    done = subprocess.run(
        [sys.executable, __file__],
        input=json.dumps([list(first), list(sessions.values())]),
        cwd=folder,
        env=os.environ | {"MPLBACKEND": "module://matplotlib_inline.backend_inline", "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return dict(zip(sessions, (Shown(**json.loads(line)) for line in done.stdout.splitlines()), strict=True))


def _warm(code):
    """Load once what every kernel would, and cut the plays to their openings."""
    from course_utils.student import cards, library
    from course_utils.toolkit import datasets, text

    cards._cards()
    library.nearby_suite(Path.cwd())
    if "plots" in code:
        import_module("matplotlib.pyplot").rcParams["figure.dpi"] = 20
    if "load_plays" in code:
        openings = {title: play[:4000] for title, play in datasets.load_plays().items()}
        datasets.load_plays = lambda: openings
        sys.modules.update(dict.fromkeys(["scipy", "sklearn"]))  # nltk would import them, for other work
        text.tokenize("loads nltk")
        del sys.modules["scipy"], sys.modules["sklearn"]


def _serve():
    from IPython.core.interactiveshell import InteractiveShell
    from IPython.utils.capture import capture_output
    from traitlets.config import Config

    tracebacks = []

    class Shell(InteractiveShell):
        kernel = None

        def _showtraceback(self, kind, error, lines):
            tracebacks.append(f"{kind.__name__}: {error}")

        def enable_gui(self, gui=None):
            pass

    shell = Shell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.extension_manager.load_extension("course_utils.student.guide")

    first, sessions = json.load(sys.stdin)
    _warm(json.dumps([first, sessions]))

    def run(cell):
        tracebacks.clear()
        with capture_output() as captured:
            result = shell.run_cell(cell, store_history=True)
        data = [output.data for output in captured.outputs]
        return {
            "text": "\n".join(filter(None, [captured.stdout, *(one.get("text/plain") for one in data)])),
            "html": "".join(one.get("text/html", "") for one in data),
            "tracebacks": tracebacks,
            "failed": not result.success,
        }

    for cell in first:
        run(cell)
    gc.freeze()
    for cells in sessions:
        if child := os.fork():
            assert os.waitpid(child, 0)[1] == 0
        else:
            print(json.dumps([run(cell) for cell in cells][-1]), flush=True)
            os._exit(0)


if __name__ == "__main__":
    _serve()
