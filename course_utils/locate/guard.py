"""Keeping thousands of runs of a learner's code, most of them broken on purpose, from being seen."""

import gc
import os
import signal
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from course_utils.judge.local import quietly
from course_utils.locate.trial import Abandoned, Runner

# The families of Python's audit events that reach beyond the process, and the members that only look.
_OUTWARD = {"os", "shutil", "socket", "subprocess", "sqlite3", "tempfile", "webbrowser", "winreg", "syslog"}
_OUTWARD |= {"_posixsubprocess", "_winapi", "msvcrt", "pty", "fcntl", "signal", "_thread"}
_HARMLESS = {"os.listdir", "os.scandir", "os.walk", "os.putenv", "os.unsetenv", "os.add_dll_directory"}
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
_MEMORY = 2**26  # bytes beyond what the process has when the search begins
_STUCK = 0.02  # seconds of processor time without a step


def forbid_outward_acts() -> None:
    """From now on, abandon whatever would write a file, start a program or use the network.

    This is against accidents, in code that its author has just run unconfined. It is no sandbox.
    """

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if _is_outward(event, arguments):
            raise Abandoned

    sys.dont_write_bytecode = True
    time.sleep = lambda _seconds: None
    sys.addaudithook(audit)


@contextmanager
def guarded(runner: Runner) -> Iterator[None]:
    with quietly(), warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"), _unstuck(runner):
        gc.disable()  # it would spend its time looking through the trees
        try:
            yield
        finally:
            gc.enable()


def _is_outward(event: str, arguments: tuple[Any, ...]) -> bool:
    if event == "open":
        return bool(arguments[2] & _WRITING)
    return event.partition(".")[0] in _OUTWARD and event not in _HARMLESS


@contextmanager
def _unstuck(runner: Runner) -> Iterator[None]:
    """One step, such as a power of two integers, can take hours. Windows has no timer to interrupt it."""
    if sys.platform == "win32":
        yield
        return
    last = None

    def look(*_: object) -> None:
        nonlocal last
        if runner.is_running and not runner.is_importing and last == (runner.work, runner.steps):
            runner.work += 1.5e6 * _STUCK
            raise Abandoned
        last = runner.work, runner.steps

    handler = signal.signal(signal.SIGVTALRM, look)
    signal.setitimer(signal.ITIMER_VIRTUAL, _STUCK, _STUCK)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)


@contextmanager
def little_memory() -> Iterator[None]:
    """One step can ask for all that the machine has. Where this cannot be refused, the parent watches."""
    with ExitStack() as stack:
        if sys.platform == "linux":
            import resource

            np.ones((64, 64)) @ np.ones((64, 64))  # BLAS ends the process if it cannot make its buffer
            with suppress(OSError, ValueError):
                pages = int(Path("/proc/self/statm").read_text().split()[0])
                soft, hard = resource.getrlimit(resource.RLIMIT_AS)
                resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + _MEMORY, hard))
                stack.callback(resource.setrlimit, resource.RLIMIT_AS, (soft, hard))
        yield
