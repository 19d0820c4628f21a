"""Landlock, which says what a process may open and signal. The numbers are those of linux/landlock.h."""

import os
import stat
import struct
from collections.abc import Iterable

from course_utils.sandbox.libc import call

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_CHAR, _MAKE_SOCK, _MAKE_BLOCK, _TRUNCATE = 1 << 6, 1 << 9, 1 << 11, 1 << 14
_EVERYTHING = (1 << 15) - 1  # all that version 3 knows
_KNOWN = {1: (1 << 13) - 1, 2: (1 << 14) - 1}  # version 1 lets no file move between folders
_SCOPE_SOCKETS_AND_SIGNALS = 3

COVERS_TRUNCATION, SCOPES_SIGNALS = 3, 6  # versions, before which seccomp sees to each

Rule = tuple[int, int]  # (an open path, what is allowed beneath it)


def version() -> int:
    """The kernel's version of Landlock, or 0 if it has none."""
    try:
        return call("syscall", _CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def _rule(path: str, on_folder: int, on_file: int) -> Rule:
    descriptor = os.open(path, os.O_PATH | os.O_CLOEXEC)
    return descriptor, on_folder if stat.S_ISDIR(os.fstat(descriptor).st_mode) else on_file


def readable(path: str) -> Rule:
    return _rule(path, _EXECUTE | _READ_FILE | _READ_DIR, _EXECUTE | _READ_FILE)


def writable(path: str) -> Rule:
    on_folder = _EVERYTHING & ~(_MAKE_CHAR | _MAKE_BLOCK | _MAKE_SOCK)
    return _rule(path, on_folder, _READ_FILE | _WRITE_FILE | _TRUNCATE)


def restrict(rules: Iterable[Rule], abi: int) -> None:
    """From now on, this process and all that it starts can open only what `rules` allow."""
    known = _KNOWN.get(abi, _EVERYTHING)
    attributes = struct.pack("QQQ", known, 0, _SCOPE_SOCKETS_AND_SIGNALS if abi >= SCOPES_SIGNALS else 0)
    ruleset = call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for descriptor, access in rules:
        call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", access & known, descriptor), 0)
        os.close(descriptor)
    call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
