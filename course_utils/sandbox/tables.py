"""A large table is parsed once, before the fork, which gives each student a copy for their first reading."""

import functools
import importlib
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

# Each gives a value that depends only on the file's name and bytes, and on its options.
READERS = dict.fromkeys(("read_csv", "read_table", "read_json", "read_excel"), "pandas")
READERS |= dict.fromkeys(("loadtxt", "genfromtxt"), "numpy")


def parse_ahead(reader: str, path: str, options: dict[str, Any]) -> None:
    module = importlib.import_module(READERS[reader])
    usual: Callable[..., Any] = getattr(module, reader)
    parsed, name, size, checksum = (
        [usual(path, **options)],
        os.path.basename(path),
        os.path.getsize(path),
        _sum(path),
    )

    @functools.wraps(usual)
    def read(*args: Any, **kwargs: Any) -> Any:
        with suppress(OSError, TypeError, ValueError):  # the reader itself words what is wrong
            is_alike = parsed and len(args) == 1 and os.path.basename(args[0]) == name and kwargs == options
            if is_alike and os.path.getsize(args[0]) == size and _sum(args[0]) == checksum:
                return parsed.pop()
        return usual(*args, **kwargs)

    read.__module__ = module.__name__  # where pickle will look for it
    setattr(module, reader, read)


def _sum(path: str) -> int:
    checksum = 0
    with open(path, "rb") as file:
        while chunk := file.read(2**18):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
