"""Runs as each Python in the sandbox starts, a pool's workers included, so that pools work when confined."""

import _multiprocessing
import os
import sys
from typing import Any

_Native: Any = _multiprocessing.SemLock
_SEMAPHORE_BYTES = 32


class SemLock(_Native):
    """Where /dev/shm is everybody's, and so is closed, a semaphore lives in the temporary folder."""

    name = None

    def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Any:
        try:
            return _Native(kind, value, maxvalue, name, unlink)
        except PermissionError:
            import ctypes
            from pathlib import Path

            Path(_file(name)).write_bytes(bytes(_SEMAPHORE_BYTES))
            lock = cls._rebuild(0, kind, maxvalue, name)
            ctypes.CDLL(None).sem_init(ctypes.c_void_p(lock.handle), 1, value)
            if unlink:
                os.remove(_file(name))
                lock.name = None
            return lock

    @classmethod
    def _rebuild(cls, handle: int, kind: int, maxvalue: int, name: str) -> Any:
        if not os.path.exists(_file(name)):
            return _Native._rebuild(handle, kind, maxvalue, name)
        import ctypes
        import mmap

        with open(_file(name), "r+b") as file:
            memory = ctypes.c_char.from_buffer(mmap.mmap(file.fileno(), 0))
        lock = super()._rebuild(ctypes.addressof(memory), kind, maxvalue, None)
        lock.memory, lock.name = memory, name
        return lock


def _file(name: str) -> str:
    return os.environ["TMPDIR"] + name


if sys.platform == "linux":
    vars(_multiprocessing)["SemLock"] = SemLock
    if any(".loky." in word for word in sys.orig_argv):
        vars(sys)["modules"]["psutil"] = None  # or joblib's worker would look itself up in /proc, and fail


def cpu_count() -> int:
    """A pool's default size must neither pass the limit on processes nor depend on the machine."""
    return 2


vars(os).update(cpu_count=cpu_count, process_cpu_count=cpu_count)
