"""Grading on a Dask cluster. Each job carries its own files, so no file system is shared."""

import os
import pickle
import threading
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from course_utils.errors import CourseError
from course_utils.grading.grader import Grader, failure
from course_utils.grading.plan import Plan, engine_digest
from course_utils.grading.pool import Job, has_room
from course_utils.grading.rehearsal import SolutionFails
from course_utils.grading.scorecard import Scorecard

_WAIT = 20  # seconds, for the scheduler and for a first worker
_graders: dict[tuple[str, int], Grader] = {}  # on a worker: by run and thread


def grade_on_cluster(plan: Plan, jobs: Iterable[Job], address: str) -> Iterator[Scorecard]:
    run, remaining = uuid.uuid4().hex, iter(jobs)
    with _connect(address) as client:
        from distributed import as_completed

        # As a task's result, and not scattered, so that it can be made again if its worker dies.
        shared = client.submit(bytes, pickle.dumps(plan))
        pending: dict[Any, list[Job]] = {}
        finished = as_completed()

        def submit(jobs: list[Job], **options: Any) -> Any:
            return client.submit(
                _grade, run, engine_digest(), shared, pickle.dumps(jobs), pure=False, **options
            )

        try:
            # Each machine tries the solution before anyone is scored.
            for first in [submit([], workers=[one], allow_other_workers=True) for one in client.nthreads()]:
                if isinstance(error := first.exception(), SolutionFails):
                    raise error
            while True:
                threads = max(1, sum(client.nthreads().values()))
                while has_room(pending.values(), threads) and (job := next(remaining, None)):
                    future = submit([job])
                    pending[future] = [job]
                    finished.add(future)
                if not pending:
                    return
                for future in finished.next_batch():
                    (job,) = pending.pop(future)
                    try:
                        yield from future.result()
                    except SolutionFails:
                        raise
                    except Exception as error:
                        yield failure(plan, *job, error)
        finally:
            with suppress(OSError):
                client.run(_finish, run, on_error="ignore")


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise CourseError(
            '--scheduler needs Dask. In the course folder, run: pip install ".[dask]"'
        ) from None
    try:
        client = Client(address, timeout=_WAIT)
    except (OSError, ValueError) as error:
        raise CourseError(f"No Dask scheduler answers at {address}: {error}") from None
    try:
        client.wait_for_workers(1, timeout=_WAIT)
    except TimeoutError:
        client.close()
        raise CourseError(f"The Dask scheduler at {address} has no workers.") from None
    return client


def _grade(run: str, engine: str, pickled_plan: bytes, pickled_jobs: bytes) -> list[Scorecard]:
    """Both pickles come from the instructor's own command, never from a student."""
    if engine != engine_digest():
        raise CourseError("this Dask worker has another version of course_utils installed")
    key = run, threading.get_ident()
    if key not in _graders:
        plan = pickle.loads(pickled_plan)
        _graders[key] = Grader(
            replace(plan, setup=replace(plan.setup, private=(*plan.setup.private, os.getcwd())))
        )
    return _graders[key].grade_all(pickle.loads(pickled_jobs))


def _finish(run: str) -> None:
    for key in [key for key in _graders if key[0] == run]:
        _graders.pop(key).close()
