"""Grading many submissions on this machine's cores."""

import os
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import chain, islice
from multiprocessing import get_context, parent_process
from typing import Any

from threadpoolctl import threadpool_limits

from course_utils.grading.grader import Graded, Grader, failure
from course_utils.grading.plan import Plan
from course_utils.grading.work import Work

Job = tuple[str, Work]
_QUEUED = 4  # jobs read ahead for each worker, which keeps memory flat however large the class
_grader: Grader  # in a worker process


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def grade_here(plan: Plan, jobs: Iterable[Job]) -> Iterator[Graded]:
    with Grader(plan) as grader:
        yield from (grader.grade(*job) for job in jobs)


def grade_in_parallel(plan: Plan, jobs: Iterable[Job], workers: int) -> Iterator[Graded]:
    """If a worker dies, what was under way is tried again, one at a time, so that only the cause can fail."""
    remaining = iter(jobs)
    while first := next(remaining, None):
        lost: list[Job] = []
        yield from _until_broken(plan, chain([first], remaining), workers, lost)
        for job in lost:
            again: list[Job] = []
            yield from _until_broken(plan, iter([job]), 1, again)
            if again:
                yield failure(plan, *job, BrokenProcessPool("its worker died twice"))


def _until_broken(plan: Plan, jobs: Iterator[Job], workers: int, lost: list[Job]) -> Iterator[Graded]:
    # Workers are trusted, so they may be forked, which saves their imports. That is not safe beside threads.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context: Any = get_context("fork" if can_fork else "spawn")
    free_cores: Any = context.SimpleQueue() if sys.platform == "linux" and workers == cores() else None
    for core in os.sched_getaffinity(0) if free_cores else ():
        free_cores.put(core)
    pool = ProcessPoolExecutor(workers, context, _start_worker, (plan, free_cores))
    pending: dict[Future[Graded], Job] = {}
    try:
        while True:
            for job in islice(jobs, 0 if lost else _QUEUED * workers - len(pending)):
                try:
                    pending[pool.submit(_grade, *job)] = job
                except BrokenProcessPool:
                    lost.append(job)
            if not pending:
                return
            for future in wait(pending, return_when=FIRST_COMPLETED).done:
                job = pending.pop(future)
                if future.exception():
                    lost.append(job)
                else:
                    yield future.result()
    finally:
        pool.shutdown(wait=not pending, cancel_futures=True)


def _start_worker(plan: Plan, free_cores: Any) -> None:
    global _grader
    if free_cores:  # a worker and its sandbox take turns, and do so faster on one core
        os.sched_setaffinity(0, {free_cores.get()})
    _grader = Grader(plan)
    threadpool_limits(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _grade(student: str, work: Work) -> Graded:
    return _grader.grade(student, work)
