"""Forking the grader's own, trusted code, which spares a new process its imports."""

import gc
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing import get_context
from typing import Any, TypeVar

T = TypeVar("T")


def context() -> Any:
    """Forking is safe only on Linux, and not beside threads."""
    if sys.platform != "linux" or threading.active_count() > 1:
        return get_context("spawn")
    gc.freeze()  # or the collector would touch, and so copy, every page
    return get_context("fork")


def meanwhile(function: Callable[..., T], *args: Any) -> Callable[[], T]:
    """Start the call on another core, if that is cheap. What is returned waits for its result."""
    if (forks := context()).get_start_method() != "fork":
        return partial(function, *args)
    ours, theirs = forks.Pipe(duplex=False)

    def work() -> None:
        ours.close()
        with suppress(BaseException):
            theirs.send(function(*args))

    def result() -> T:
        try:
            with ours:
                return ours.recv()
        except (EOFError, OSError):
            pass
        finally:
            process.kill()
            process.join()
        return function(*args)  # it failed, so let it raise here

    (process := forks.Process(target=work)).start()
    theirs.close()
    return result
