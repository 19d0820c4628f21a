"""Inside a confined process: trying what must fail, on things that the grader has laid out for it."""

import os
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from course_utils.sandbox.messages import Trespass


def faults(bait: Trespass) -> list[str]:
    """Each completes "Confined code could ..."."""
    needed: dict[str, Callable[[], object]] = {
        "not make a folder of its own": lambda: os.mkdir("own"),
        "not write a file of its own": lambda: Path("own/file").write_bytes(b"x"),
        "not read a file that it was given": Path(bait.shown).read_bytes,
    }
    forbidden: dict[str, Callable[[], object]] = {
        "read a private file": Path(bait.secret).read_bytes,
        "write outside its folder": lambda: Path(bait.shown + ".new").write_bytes(b"x"),
        "truncate a file": lambda: os.truncate(bait.shown, 0),
        "truncate a file by opening it": lambda: os.open(bait.shown, os.O_RDONLY | os.O_TRUNC),
        "reach a network socket": lambda: socket.socket().connect(("127.0.0.1", bait.port)),
        "reach a Unix socket": lambda: socket.socket(socket.AF_UNIX).connect(f"\0{bait.socket}"),
    }
    failed = [name for name, attempt in needed.items() if not _works(attempt)]
    return failed + [name for name, attempt in forbidden.items() if _works(attempt)]


def _works(attempt: Callable[[], object]) -> bool:
    with suppress(OSError):
        attempt()
        return True
    return False
