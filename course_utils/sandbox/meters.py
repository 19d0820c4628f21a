"""Measuring a student's processes from outside."""

import os
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

import psutil

T = TypeVar("T")
Family = list[psutil.Process]

SHOWS_SLEEP = sys.platform == "linux"
_IDLE_SHARE = 0.02  # of a core. Even on a busy machine, a process that wants one gets more
_LOOKS = 10
_GRAIN = 1 / 64  # of a second: the step in which Windows counts processor time


def each(family: Family, measure: Callable[[psutil.Process], T]) -> list[T]:
    found = []
    for process in family:
        with suppress(psutil.Error, OSError):
            found.append(measure(process))
    return found


def group(leader: int) -> Family:
    """A confined process cannot leave its group, so this finds even those that have detached."""
    family = []
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getpgid(pid) == leader:
                family.append(psutil.Process(pid))
    return family


def cpu_seconds(family: Family) -> float:
    return sum(each(family, lambda process: sum(process.cpu_times()[:4])))


class _Look(NamedTuple):
    cpu: float
    passed: float  # since the look before
    is_our_own: bool  # Wine gives the asker's processor time, whichever process is asked about


class SleepMeter:
    """Only Linux says whether a process sleeps. Elsewhere it is always "running", so progress must tell.

    One whose processor time cannot be read shows none, and so is timed by the clock.
    """

    def __init__(self) -> None:
        self._looks: deque[_Look] = deque(maxlen=_LOOKS)

    def is_asleep(self, family: Family, cpu: float, passed: float) -> bool:
        if SHOWS_SLEEP:
            return not any(each(family, _is_at_work))
        looks = self._looks
        looks.append(_Look(cpu, passed, abs(cpu - len(family) * time.process_time()) < _GRAIN * len(family)))
        if len(looks) < _LOOKS:
            return False
        progress = 0 if all(look.is_our_own for look in looks) else cpu - looks[0].cpu
        return progress < _IDLE_SHARE * sum(look.passed for look in looks)


def _is_at_work(process: psutil.Process) -> bool:
    """Whether any of its threads is running, or is waiting for a core or for the disk."""
    threads = [process]
    if process.num_threads() > 1:
        threads = [psutil.Process(int(name)) for name in os.listdir(f"/proc/{process.pid}/task")]
    return not {psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP}.isdisjoint(
        each(threads, psutil.Process.status)
    )


def memory_bytes(family: Family, limit: float) -> int:
    """A pool's workers share most of their pages. Counting those once is slow, so it is done only at need."""
    resident = sum(each(family, lambda process: process.memory_info().rss))
    if len(family) == 1 or resident <= limit or sys.platform != "linux":
        return resident
    return sum(each(family, _share))


def _share(process: psutil.Process) -> int:
    try:
        return process.memory_full_info().pss
    except psutil.AccessDenied:
        return process.memory_info().rss


def deleted_bytes(process: psutil.Process, scratch: str) -> int:
    """Deleted files take up room while they are open or mapped. One that is only mapped could be any size."""
    name, device = f"/{os.path.basename(scratch)}/", os.stat(scratch).st_dev

    def mapped() -> set[int]:
        with open(f"/proc/{process.pid}/maps", errors="replace") as maps:
            return {int(line.split()[4]) for line in maps if name in line and line.endswith("(deleted)\n")}

    before, sizes = mapped(), {}
    for entry in list(os.scandir(f"/proc/{process.pid}/fd")):
        with suppress(FileNotFoundError):
            if (stat := entry.stat()).st_nlink == 0 and stat.st_dev == device:
                sizes[stat.st_ino] = stat.st_size
    return sys.maxsize if (unseen := before - sizes.keys()) and unseen & mapped() else sum(sizes.values())


def used(file_system: int) -> tuple[int, int]:
    """The bytes and the files in it."""
    stat = os.fstatvfs(file_system)
    return (stat.f_blocks - stat.f_bfree) * stat.f_frsize, stat.f_files - stat.f_ffree
