"""Running an author's code in other processes, any of which may die."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import get_context
from multiprocessing.connection import wait
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Died:
    exit_code: int | None


def in_workers(function: Callable[..., T], jobs: Sequence[tuple[Any, ...]]) -> Iterator[T | Died]:
    """`function(*job)` for each job, in order. A worker that dies loses its own job and no other."""
    context, waiting = get_context("spawn"), deque(enumerate(jobs))
    processes: dict[Any, Any] = {}  # by the pipe that leads to each
    busy: dict[Any, int] = {}
    done: dict[int, Any] = {}
    try:
        for turn in range(len(jobs)):
            while turn not in done:
                while waiting and len(busy) < (os.cpu_count() or 1):
                    if (pipe := next((p for p in processes if p not in busy), None)) is None:
                        pipe, theirs = context.Pipe()
                        processes[pipe] = context.Process(target=_serve, args=(function, theirs))
                        processes[pipe].start()
                        theirs.close()
                    busy[pipe], job = waiting.popleft()
                    with suppress(OSError):  # reading from the pipe tells of the death
                        pipe.send(job)
                for pipe in filter(wait(list(busy)).__contains__, list(busy)):
                    done[busy.pop(pipe)] = _receive(pipe, processes)
            if isinstance(result := done.pop(turn), Exception):
                raise result
            yield result
    finally:
        for process in processes.values():
            if process.pid:
                process.kill()
                process.join()


def _receive(pipe: Any, processes: dict[Any, Any]) -> Any:
    try:
        return pipe.recv()
    except (EOFError, OSError):
        process = processes.pop(pipe)
        process.join()
        return Died(process.exitcode)


def _serve(function: Callable[..., Any], pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl+C, and ends its workers
    with suppress(EOFError, BrokenPipeError):
        while True:
            job = pipe.recv()
            try:
                result = function(*job)
            except Exception as error:
                result = error
            pipe.send(result)
