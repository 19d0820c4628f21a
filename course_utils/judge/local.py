"""Calling a function in this process, for the learner's own checks and for verifying a lesson."""

import _thread
import io
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

from course_utils.judge.invoke import Plain, invoke
from course_utils.judge.observe import Call

SECONDS = 5.0  # of processor time, for all the cases of one exercise


class _Nowhere(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def quietly() -> Iterator[None]:
    with redirect_stdout(_Nowhere()), redirect_stderr(_Nowhere()):
        yield


def out_of_time(seconds: float) -> str:
    return f"it was still running at the time limit of {seconds:g} s"


@contextmanager
def local_call(function: Callable[..., Any], namespace: dict[str, Any]) -> Iterator[Call]:
    """A way to call `function` that hides what it prints, and interrupts it if it does not end."""
    done, calling, expired = threading.Event(), threading.Event(), threading.Event()
    start = time.process_time()

    def watch() -> None:
        while not done.wait(0.25):
            if calling.is_set() and time.process_time() - start > SECONDS:
                expired.set()
                _thread.interrupt_main()

    def call(request: Plain) -> Plain:
        try:
            try:
                calling.set()
                return invoke(function, namespace, request)
            finally:
                calling.clear()
        except KeyboardInterrupt:
            if not expired.is_set():
                raise
            return {"kind": "stopped", "error": out_of_time(SECONDS)}

    if threading.current_thread() is threading.main_thread():
        threading.Thread(target=watch, daemon=True).start()
    try:
        with quietly():
            yield call
    finally:
        done.set()
