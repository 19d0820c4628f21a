"""Searching in a process of its own, so that nothing that an edit does can reach the learner's kernel."""

import inspect
import json
import linecache
import os
import pickle
import sys
import time
from contextlib import suppress
from subprocess import DEVNULL, PIPE
from typing import Any

import cloudpickle
import psutil

from course_utils.judge.invoke import names_read
from course_utils.judge.result import Result
from course_utils.judge.suite import Checks
from course_utils.locate import worker
from course_utils.locate.advice import with_findings
from course_utils.locate.answer import is_worth_searching, told

MAX_BYTES = 20 * 2**20  # of the notebook's variables that an answer reads
SEARCH_SECONDS = 0.8  # of processor time, starting up included, for a machine too slow to do all the work
# The search stops itself well within these, unless it is stuck.
_PROCESSOR_SECONDS, _SECONDS, _MEMORY = 1.5, 15, 2**30
_ENVIRONMENT = {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1", "MPLBACKEND": "agg"}


def with_lines(result: Result, checks: Checks, answer: Any, namespace: dict[str, Any]) -> Result:
    """`result`, with the faulty lines of the cell that defines `answer`, if it can be tried elsewhere."""
    if checks.is_sealed or not is_worth_searching(result):
        return result
    try:
        source = "".join(linecache.getlines(inspect.getfile(_definition(answer))))
        names = [*sorted(names_read(answer, namespace)), *told(checks, namespace).helpers]
        notebook = _Bounded()
        cloudpickle.dump({n: namespace[n] for n in names if n in namespace} | {checks.name: answer}, notebook)
        reply = _ask(pickle.dumps((checks, source, result.behaviour, bytes(notebook), SEARCH_SECONDS)))
        return with_findings(result, checks, json.loads(reply), source)
    except Exception:  # the card is worth showing without its lines, whatever the notebook holds
        return result


def _definition(answer: Any) -> Any:
    """A class does not know which cell it came from, but its methods do."""
    if inspect.isclass(answer):
        return next(filter(inspect.isfunction, vars(answer).values()))
    return inspect.unwrap(answer)


class _Bounded(bytearray):
    def write(self, data: Any) -> None:
        if len(self) + memoryview(data).nbytes > MAX_BYTES:
            raise OverflowError
        self.extend(memoryview(data).tobytes("A"))


def _ask(job: bytes) -> bytes:
    environment = os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    command = [sys.executable, "-P", "-m", worker.__name__]
    deadline = time.monotonic() + _SECONDS
    with psutil.Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment) as process:
        try:
            process.stdin.write(job)
            process.stdin.close()
            while time.monotonic() < deadline and not _is_stuck(process):
                with suppress(psutil.TimeoutExpired):
                    process.wait(0.05)
                    return bytes(process.stdout.read())
            raise TimeoutError
        finally:
            with suppress(psutil.Error):
                process.kill()


def _is_stuck(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        # On Windows, a virtual environment's python.exe only starts the real one.
        family = [process, *process.children()] if sys.platform == "win32" else [process]
        return any(
            sum(one.cpu_times()[:2]) > _PROCESSOR_SECONDS or one.memory_info().rss > _MEMORY for one in family
        )
    return False
