"""Watches one student's process from outside, and ends it when it goes past a limit."""

import os
import select
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import psutil

from course_utils.files import walk
from course_utils.judge.local import out_of_time
from course_utils.sandbox.limits import Limits

TICK = 0.05
MAX_FILES, MAX_FOLDERS = 5000, 200
_PATIENCE = 10  # times the limit, by the clock, for a process that seems only to be waiting for a core


@dataclass
class Task:
    seconds: float
    first_cpu: float | None = None
    asleep: float = 0
    elapsed: float = 0
    spent: float = 0


def out_of_memory(limits: Limits) -> str:
    return f"it went past the memory limit of {limits.memory_mb:g} MB"


class Watchdog:
    """Time is processor time plus time asleep, so waiting for a core on a busy machine costs no marks."""

    def __init__(
        self,
        pid: int,
        scratch: str,
        given: int,
        limits: Limits,
        listener: int | None,
        kill: Callable[[], None],
    ):
        self.pid, self.scratch, self.limits, self.listener, self.kill = pid, scratch, limits, listener, kill
        self.given = given  # bytes that were in the folder from the start, and do not count
        self.reason = ""  # why it was ended, if it was
        self.failure: Exception | None = None  # the watchdog's own
        self.task: Task | None = None
        self.is_awaited = False  # otherwise, if it sleeps, it is waiting for the grader
        self.is_full = False
        self.has_started_others = False
        self.over = False
        self.lock = threading.Lock()
        threading.Thread(target=self._watch, daemon=True).start()

    def end(self, reason: str = "") -> None:
        with self.lock:
            if not self.over:
                self.over, self.reason = True, reason
                self.kill()

    def _watch(self) -> None:
        last = time.monotonic()
        try:
            while not self.over:
                self._wait()
                if not self.over and (passed := time.monotonic() - last) >= TICK:
                    last = time.monotonic()
                    with suppress(psutil.NoSuchProcess):
                        if reason := self._breach(min(passed, 4 * TICK)):
                            self.end(reason)
        except Exception as error:
            self.failure = error
            self.end()
        finally:
            if self.listener is not None:
                os.close(self.listener)

    def _wait(self) -> None:
        if self.listener is None:
            time.sleep(TICK)
            return
        from course_utils.sandbox.seccomp import answer

        poll = select.poll()
        poll.register(self.listener, select.POLLIN)
        for _, event in poll.poll(TICK * 1000):
            if event & select.POLLIN:
                answer(self.listener, self._may_start, self._may_make_folder)
            elif not self.over:
                time.sleep(TICK)

    def _may_start(self) -> bool:
        self.has_started_others = True
        return sum(_each(self._family(), psutil.Process.num_threads)) < self.limits.processes

    def _may_make_folder(self) -> bool:
        return _measure(self.scratch)[2] < MAX_FOLDERS

    def _family(self) -> list[psutil.Process]:
        """A confined process cannot leave its group, so this finds even those that have detached."""
        family = []
        for pid in psutil.pids() if self.has_started_others else [self.pid]:
            with suppress(OSError, psutil.Error):
                if pid == self.pid or os.getpgid(pid) == self.pid:
                    family.append(psutil.Process(pid))
        return family

    def _breach(self, passed: float) -> str:
        limits, family = self.limits, self._family()
        if (task := self.task) and self._is_late(task, passed):
            return out_of_time(task.seconds)
        if sum(_each(family, lambda process: process.memory_info().rss)) > limits.memory_mb * 2**20:
            return out_of_memory(limits)
        size, files, _ = _measure(self.scratch)
        size += sum(_each(family, lambda process: _deleted_bytes(process, self.scratch))) - self.given
        if files > MAX_FILES or size > limits.disk_mb * 2**20:
            self.is_full = True
            return f"it went past the disk limit of {limits.disk_mb:g} MB or {MAX_FILES} files"
        return ""

    def _is_late(self, task: Task, passed: float) -> bool:
        process = psutil.Process(self.pid)
        cpu = float(sum(process.cpu_times()[:2]))
        task.first_cpu = cpu if task.first_cpu is None else task.first_cpu
        task.elapsed += passed
        if self.is_awaited and process.status() != psutil.STATUS_RUNNING:
            task.asleep += passed
        task.spent = min(cpu - task.first_cpu + task.asleep, task.elapsed)
        if task.elapsed > _PATIENCE * task.seconds:
            task.spent = task.elapsed
        return task.spent > task.seconds


def _each(family: list[psutil.Process], measure: Callable[[psutil.Process], int]) -> list[int]:
    found = []
    for process in family:
        with suppress(psutil.Error, OSError):
            found.append(measure(process))
    return found


def _deleted_bytes(process: psutil.Process, scratch: str) -> int:
    """Deleted files take up room while they are open or mapped. One that is only mapped could be any size."""

    def mapped() -> set[int]:
        with open(f"/proc/{process.pid}/maps", errors="replace") as maps:
            return {int(line.split()[4]) for line in maps if scratch in line and line.endswith("(deleted)\n")}

    before, sizes = mapped(), {}
    for entry in list(os.scandir(f"/proc/{process.pid}/fd")):
        with suppress(FileNotFoundError):
            if (stat := entry.stat()).st_nlink == 0:
                sizes[stat.st_ino] = stat.st_size
    return sys.maxsize if (unseen := before - sizes.keys()) and unseen & mapped() else sum(sizes.values())


def _measure(folder: str) -> tuple[int, int, int]:
    """Bytes, entries and folders under `folder`. One that is made unreadable counts as too many entries."""
    size, entries, folders = 0, 0, 0
    try:
        for _, entry in islice(walk(folder), MAX_FILES + 1):
            entries += 1
            if entry.is_dir(follow_symlinks=False):
                folders += 1
            else:
                with suppress(FileNotFoundError):
                    size += entry.stat(follow_symlinks=False).st_size
    except FileNotFoundError:  # the run is over
        pass
    except OSError:
        entries += MAX_FILES + 1
    return size, entries, folders
