"""Grading many submissions on this machine's cores.

Each worker has a pipe of its own. The standard pools share one, and hang for good if a worker is killed
while it is writing.
"""

import gc
import os
import signal
import sys
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import islice
from multiprocessing import parent_process
from queue import SimpleQueue
from typing import Any

from threadpoolctl import threadpool_limits

from course_utils.grading import forking
from course_utils.grading.grader import Grader, failure
from course_utils.grading.plan import Plan
from course_utils.grading.rehearsal import SolutionFails
from course_utils.grading.scorecard import Scorecard
from course_utils.grading.work import Work

Job = tuple[str, Work]
_CHUNK, _CHUNK_BYTES = 5, 2**20  # sent to a worker at a time: this many jobs, or fewer if they are large
_SPARE_BYTES = 16 * 2**20  # what may be read beyond the jobs in hand, so that no worker waits for its next
_FINISHING_SECONDS = 5


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def has_room(pending: Collection[Sequence[Job]], workers: int) -> bool:
    """Whether to read further work. Memory then depends on the number of workers, and not of students."""
    size = sum(work.size for jobs in pending for _, work in jobs)
    return len(pending) < workers or (len(pending) < 4 * workers and size < _SPARE_BYTES)


def _take(jobs: Iterator[Job]) -> list[Job]:
    chunk: list[Job] = []
    for job in islice(jobs, _CHUNK):
        chunk.append(job)
        if sum(work.size for _, work in chunk) > _CHUNK_BYTES:
            break
    return chunk


def grade_here(plan: Plan, jobs: Iterable[Job]) -> Iterator[Scorecard]:
    with Grader(plan) as grader:
        yield from (grader.grade(*job) for job in jobs)


def grade_in_parallel(plan: Plan, jobs: Iterable[Job], count: int) -> Iterator[Scorecard]:
    # A worker and its sandbox take turns, and do so faster on one core.
    pins: Iterable[int | None] = (
        [*os.sched_getaffinity(0)] if sys.platform == "linux" and count == cores() else [None] * count
    )
    workers = [_Worker(plan, core) for core in pins]
    idle: SimpleQueue[_Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def grade(chunk: list[Job]) -> list[Scorecard]:
        worker = idle.get()
        try:
            return worker.grade(chunk)
        finally:
            idle.put(worker)

    threads, remaining = ThreadPoolExecutor(count), iter(jobs)
    pending: dict[Future[list[Scorecard]], list[Job]] = {}
    try:
        list(threads.map(lambda worker: worker.grade([]), workers))  # each tries the solution first
        while True:
            while has_room(pending.values(), count) and (chunk := _take(remaining)):
                pending[threads.submit(grade, chunk)] = chunk
            if not pending:
                list(threads.map(_Worker.finish, workers))
                return
            finished = wait(pending, return_when=FIRST_COMPLETED).done.pop()
            del pending[finished]
            yield from finished.result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.close()
        threads.shutdown()


class _Worker:
    def __init__(self, plan: Plan, core: int | None):
        self.plan, self.core, self.is_closed = plan, core, False
        self._start()

    def _start(self) -> None:
        context = forking.context()
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(self.plan, self.core, theirs), daemon=True)
        self.process.start()
        theirs.close()

    def grade(self, jobs: list[Job], is_retry: bool = False) -> list[Scorecard]:
        """If the process dies, a new one tries each job alone, so that only the cause can fail."""
        try:
            self.pipe.send(jobs)
            if isinstance(reply := self.pipe.recv(), SolutionFails):
                raise reply
            return list(reply)
        except (OSError, EOFError):
            if self.is_closed:
                return []
        self._start()
        if is_retry:
            return [failure(self.plan, *jobs[0], ChildProcessError("its worker died twice"))]
        return [graded for job in jobs for graded in self.grade([job], is_retry=True)]

    def finish(self) -> None:
        """Let it clear up: where it has no fork server, nothing else would."""
        with suppress(OSError):
            self.pipe.send(None)
        self.process.join(_FINISHING_SECONDS)

    def close(self) -> None:
        """Its fork server notices, and clears up."""
        self.is_closed = True
        self.process.kill()
        self.process.join()


def _serve(plan: Plan, core: int | None, pipe: Any) -> None:
    if core is not None:
        os.sched_setaffinity(0, {core})
    threadpool_limits(1)
    gc.set_threshold(20_000)  # a submission's files must not outlast it for long
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with Grader(plan) as grader, suppress(EOFError, OSError):
        while (jobs := pipe.recv()) is not None:
            try:
                pipe.send(grader.grade_all(jobs))
            except SolutionFails as error:
                pipe.send(error)


def _end_with_parent() -> None:
    parent = parent_process()
    assert parent
    parent.join()
    os._exit(1)
