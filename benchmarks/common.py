"""Sample classes, and timing whole commands."""

import json
import os
import select
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from course_utils.authoring.lesson import load_lesson
from course_utils.demo.students import copy_course, fill_in, sample_class

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float  # the peak of all its processes' resident memory, shared pages counted for each


def timed(folder: Path, *command: object, cores: int | None = None, status: int = 0) -> Timing:
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    start, peak = time.perf_counter(), 0
    with (folder / "log.txt").open("w") as log:
        process = psutil.Popen(
            list(map(str, command)),
            cwd=folder,
            env=environment,
            stdout=log,
            stderr=log,
            preexec_fn=lambda: os.sched_setaffinity(0, allowed),
        )
        handle = os.pidfd_open(process.pid)
        while not select.select([handle], [], [], 0.25)[0]:
            peak = max(peak, _resident(process))
        seconds = time.perf_counter() - start
        os.close(handle)
    if process.wait() != status:
        raise subprocess.SubprocessError(f"{command} failed:\n{(folder / 'log.txt').read_text()}")
    return Timing(seconds, peak / 2**20)


def _resident(process: psutil.Process) -> int:
    total = 0
    for member in [process, *process.children(recursive=True)]:
        with suppress(psutil.Error):
            total += member.memory_info().rss
    return total


def class_notebooks(folder: Path, lesson: str, size: int, seed: int) -> dict[str, dict[str, Any]]:
    """Make `folder` a course, and return a class's notebooks by student."""
    folder.mkdir(parents=True)
    copy_course(ROOT, folder, [lesson])
    released = folder / "release" / lesson / f"{lesson}.ipynb"
    samples = sample_class(load_lesson(folder / "source" / lesson), size, seed)
    return {sample.student: fill_in(released, sample.answers) for sample in samples}


def hand_in(folder: Path, lesson: str, notebooks: dict[str, dict[str, Any]]) -> None:
    for student, notebook in notebooks.items():
        path = folder / "submitted" / student / lesson / f"{lesson}.ipynb"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(notebook, indent=1))
