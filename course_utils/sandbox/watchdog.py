"""Watches one student's process from outside, and ends it when it goes past a limit."""

import ctypes
import errno
import os
import select
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import psutil

from course_utils.judge.local import out_of_time
from course_utils.sandbox import meters
from course_utils.sandbox.backend import Process
from course_utils.sandbox.limits import Limits
from course_utils.sandbox.scratch import MAX_FILES, MAX_FOLDERS, Scratch
from course_utils.sandbox.usage import Cause, Usage

TICK = 0.05
_PATIENCE = 10  # times the limit, by the clock, for a process that seems only to be waiting for a core


class Stopped(Exception):
    """The student's process crashed or went past a limit. The text completes "It failed because ..."."""

    def __init__(self, reason: str, cause: Cause | None = None):
        super().__init__(reason)
        self.cause = cause  # None for a crash or an overrun of time, which stock nbgrader fails too


@dataclass
class Task:
    seconds: float
    first_cpu: float | None = None
    asleep: float = 0
    elapsed: float = 0  # less any long gap between looks, in which the grader itself may have been held up
    clock: float = 0
    spent: float = 0


def out_of_memory(limits: Limits) -> Stopped:
    return Stopped(f"it went past the memory limit of {limits.memory_mb:g} MB", Cause("memory"))


class Watchdog:
    """Time is processor time plus time asleep, so waiting for a core on a busy machine costs no marks."""

    def __init__(
        self, process: Process, scratch: Scratch, limits: Limits, usage: Usage, meet: Callable[[Cause], None]
    ):
        """It keeps `usage` up to date, and tells `meet` of each thing that it refuses."""
        self.process, self.scratch, self.limits, self.usage, self.meet = process, scratch, limits, usage, meet
        self.stopped: Stopped | None = None  # why it was ended, if it was
        self.failure: Exception | None = None  # the watchdog's own
        self.task: Task | None = None
        self.is_awaited = False  # otherwise, if it sleeps, it is waiting for the grader
        self._has_started_others = self._is_over = False
        self._shared = 0  # bytes of memory that it has asked to share, which need not show in any process
        self._folders_left = 0
        self._sleep_meter = meters.SleepMeter()
        self._lock = threading.Lock()
        threading.Thread(target=self._watch, daemon=True).start()

    def end(self, stopped: Stopped | None = None) -> None:
        with self._lock:
            if not self._is_over:
                self._is_over, self.stopped = True, stopped
                self.process.kill()

    def _watch(self) -> None:
        last = time.monotonic()
        try:
            while not self._is_over:
                self._wait()
                if not self._is_over and (passed := time.monotonic() - last) >= TICK:
                    last, family = time.monotonic(), self._family()
                    if stopped := self._excess(family) or self._overrun(family, passed):
                        self.end(stopped)
        except Exception as error:
            self.failure = error
            self.end()
        finally:
            with self._lock:
                for descriptor in filter(None, (self.process.listener, self.process.temporary)):
                    os.close(descriptor)

    def _wait(self) -> None:
        if self.process.listener is None:
            time.sleep(TICK)
            return
        from course_utils.sandbox.seccomp import answer

        poll = select.poll()
        poll.register(self.process.listener, select.POLLIN)
        for _, event in poll.poll(TICK * 1000):
            if event & select.POLLIN:
                answer(self.process.listener, self._refusal)
            elif not self._is_over:
                time.sleep(TICK)

    def _refusal(self, call: str, args: tuple[int, ...]) -> int:
        """The error that a system call must fail with, or 0 if it may go ahead."""
        match call:
            case "fork" | "vfork" | "clone":
                self._has_started_others = True
                count = sum(meters.each(self._family(), psutil.Process.num_threads)) + 1
                self.usage.processes = max(self.usage.processes, count)
                is_allowed, cause, error = count <= self.limits.processes, Cause("processes"), errno.EAGAIN
            case "mkdir" | "mkdirat":
                if self._folders_left <= 0:  # some may have been removed since they were counted
                    self._folders_left = MAX_FOLDERS - self.scratch.written().folders
                self._folders_left -= 1
                is_allowed = self._folders_left >= 0
                cause, error = Cause("disk", f"{MAX_FOLDERS} folders"), errno.EDQUOT
            case "mmap":
                is_allowed = self._shared + args[1] <= self.limits.memory_mb * 2**20
                self._shared += args[1] if is_allowed else 0
                cause, error = Cause("memory"), errno.ENOMEM
            case "kill" | "tkill" | "tgkill":
                target, leader = ctypes.c_int(args[0]).value, self.process.pid
                try:
                    is_allowed = target in (0, -leader) or (target > 0 and os.getpgid(target) == leader)
                except ProcessLookupError:
                    return errno.ESRCH
                cause, error = Cause("system", call), errno.EPERM
            case _:
                is_allowed, cause, error = False, Cause("system", call), errno.EPERM
        if is_allowed:
            return 0
        self.meet(cause)
        return error

    def _family(self) -> meters.Family:
        if self._has_started_others:
            return meters.group(self.process.pid)
        with suppress(psutil.Error):
            first = psutil.Process(self.process.pid)
            return [first] if self.process.listener else [first, *first.children(recursive=True)]
        return []

    def look(self) -> None:
        """Bring `usage` up to date now."""
        self._excess(self._family())

    def _excess(self, family: meters.Family) -> Stopped | None:
        """Measure its memory and disk. Returns what must end it, if either is past its limit."""
        limits, usage = self.limits, self.usage
        memory = meters.memory_bytes(family, limits.memory_mb * 2**20) / 2**20
        size, files, _ = self.scratch.written()
        size += sum(meters.each(family, lambda process: meters.deleted_bytes(process, self.scratch.root)))
        with self._lock:
            if self.process.temporary and not self._is_over:
                more, more_files = meters.used(self.process.temporary)
                size, files = size + more, files + more_files
        usage.memory_mb, usage.disk_mb = max(usage.memory_mb, memory), max(usage.disk_mb, size / 2**20)
        if files > MAX_FILES or size > limits.disk_mb * 2**20:
            reason = f"it went past the disk limit of {limits.disk_mb:g} MB or {MAX_FILES} files"
            return Stopped(reason, Cause("disk", f"{MAX_FILES} files" if files > MAX_FILES else ""))
        return out_of_memory(limits) if memory > limits.memory_mb else None

    def _overrun(self, family: meters.Family, passed: float) -> Stopped | None:
        if not (task := self.task):
            return None
        cpu = meters.cpu_seconds(family)
        task.first_cpu = cpu if task.first_cpu is None else task.first_cpu
        task.clock += passed
        passed = min(passed, 4 * TICK)
        task.elapsed += passed
        if self._sleep_meter.is_asleep(family, cpu, passed) and self.is_awaited:
            task.asleep += passed
        task.spent = max(task.spent, min(cpu - task.first_cpu + task.asleep, task.clock))
        if task.spent > task.seconds:
            return Stopped(out_of_time(task.seconds))
        if task.elapsed > _PATIENCE * task.seconds:
            task.spent = task.elapsed
            return Stopped(out_of_time(task.seconds), Cause("clock"))
        return None
