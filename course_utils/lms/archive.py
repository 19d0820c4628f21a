"""A zip or a folder as a list of files, none of which is read until it is wanted."""

import stat
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from io import FileIO
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from course_utils.errors import CourseError
from course_utils.files import walk
from course_utils.grading.work import is_clutter, is_notebook

MAX_ENTRIES = 100_000
# What reading a damaged, encrypted or exotic zip can raise.
UNREADABLE = (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_UTF8_FLAG = 0x800


@dataclass(frozen=True)
class Entry:
    origin: str  # its path in the download, for reports
    parts: tuple[str, ...]  # what is left of that path, as wrappers and prefixes come off
    size: int
    open: Callable[[], IO[bytes]]
    refusal: str = ""  # why it must not be read

    def read(self, size: int | None = None) -> bytes:
        with self.open() as file:
            return file.read(size or self.size + 1)

    @cached_property
    def is_notebook(self) -> bool:
        with suppress(*UNREADABLE):
            return is_notebook(self.parts[-1], b"") or (
                not self.refusal and is_notebook("", self.read(2**16))
            )
        return False

    def at(self, *parts: str) -> "Entry":
        return replace(self, parts=parts)


@contextmanager
def open_download(path: Path) -> Iterator[list[Entry]]:
    name = unicodedata.normalize("NFC", path.name)
    if path.is_dir():
        yield _folder_entries(path)
    elif (lone := Entry(name, (name,), path.stat().st_size, partial(FileIO, path))).is_notebook:
        yield [lone]
    else:
        try:
            archive = ZipFile(path)
        except (BadZipFile, NotImplementedError, ValueError):
            raise CourseError(f"{path.name} is not a zip, or was cut off. Download it again.") from None
        with archive:
            yield zip_entries(archive)


def zip_entries(archive: ZipFile) -> list[Entry]:
    entries = []
    for info in archive.infolist():
        name = info.filename
        if not info.flag_bits & _UTF8_FLAG:
            with suppress(UnicodeError):  # macOS and Info-ZIP write UTF-8 without saying so
                name = name.encode("cp437").decode()
        name = unicodedata.normalize("NFC", name).replace("\\", "/")
        parts = tuple(part for part in name.split("/") if part not in ("", "."))
        if not parts or name.endswith("/") or is_clutter(name):
            continue
        refusal = ""
        if ".." in parts or name.startswith("/") or name[1:3] == ":/":
            refusal = "its path leads out of the zip"
        elif stat.S_ISLNK(info.external_attr >> 16):
            refusal = "it is a link"
        entries.append(Entry(name, parts, info.file_size, partial(_open_member, archive, info), refusal))
        _limit(len(entries))
    return entries


def _open_member(archive: ZipFile, info: ZipInfo) -> IO[bytes]:
    # Only for these two methods, and only when given a size, does zipfile bound what it unpacks.
    if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BadZipFile("unusual compression")
    return archive.open(info)


def _folder_entries(root: Path) -> list[Entry]:
    entries = []
    for count, (path, item) in enumerate(walk(root, is_clutter), 1):
        _limit(count)
        if not item.is_dir(follow_symlinks=False):
            name, size = unicodedata.normalize("NFC", path), item.stat(follow_symlinks=False).st_size
            refusal = "" if item.is_file(follow_symlinks=False) else "it is a link or a device"
            entries.append(Entry(name, tuple(name.split("/")), size, partial(FileIO, item.path), refusal))
    return sorted(entries, key=lambda entry: entry.parts)


def _limit(count: int) -> None:
    if count > MAX_ENTRIES:
        raise CourseError(f"The download holds over {MAX_ENTRIES:,} files. Grade it in parts.")


def unwrapped(entries: list[Entry]) -> list[Entry] | None:
    """The contents of the one folder that holds all of `entries`, or None if there is no such folder."""
    if len({entry.parts[0] for entry in entries}) != 1 or any(len(entry.parts) == 1 for entry in entries):
        return None
    return [entry.at(*entry.parts[1:]) for entry in entries]
