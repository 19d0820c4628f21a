"""One progress bar, for notebooks and terminals."""

import sys
from collections.abc import Iterable
from typing import Any

_IN_TERMINAL = "{l_bar}{bar}| {n_fmt}/{total_fmt} [{elapsed}<{remaining}{postfix}]"
# A kernel cannot know the window's width, so this fits the 40 columns of half a laptop's screen.
_IN_NOTEBOOK = "{l_bar}{bar:6}| {n_fmt}/{total_fmt} {remaining}{postfix}"


def progress_bar(iterable: Iterable[Any] | None = None, total: int | None = None, label: str = "") -> Any:
    """A tqdm bar: loop over it, or use it in a `with` and call `update`. It is silent if nobody is watching.

    In a notebook it is text on standard output, which follows the theme and is still there when the notebook
    is opened again. In a terminal it goes to standard error, clear of a command's results.
    """
    from tqdm import tqdm

    # Even a silent bar would start a watcher thread, and a process with threads is not safe to fork.
    tqdm.monitor_interval = 0

    in_notebook = type(sys.stdout).__module__.startswith("ipykernel")
    return tqdm(
        iterable,
        total=total,
        desc=label,
        file=sys.stdout if in_notebook else sys.stderr,
        disable=False if in_notebook else None,
        mininterval=0.2,
        bar_format=_IN_NOTEBOOK if in_notebook else _IN_TERMINAL,
    )
