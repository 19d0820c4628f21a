"""Linux system calls that Python does not wrap."""

import ctypes
import os
from typing import Any

_libc = ctypes.CDLL(None, use_errno=True)
_FUNCTIONS = {
    name: getattr(_libc, name) for name in ("capget", "capset", "mount", "prctl", "syscall", "unshare")
}


def call(function: str, *args: Any) -> int:
    """Call a C function with integers and buffers, and raise OSError if it fails."""
    result = _FUNCTIONS[function](*[ctypes.c_long(arg) if isinstance(arg, int) else arg for arg in args])
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return int(result)
