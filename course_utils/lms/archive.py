"""A zip or a folder as a list of files, none of which is read until it is wanted."""

import os
import stat
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from course_utils.errors import CourseError
from course_utils.grading.work import is_clutter

MAX_ENTRIES = 100_000
# What reading a damaged, encrypted or exotic zip can raise.
UNREADABLE = (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_UTF8_FLAG = 0x800


@dataclass(frozen=True)
class Entry:
    origin: str  # its path in the download, for reports
    parts: tuple[str, ...]  # what is left of that path, as wrappers and prefixes come off
    size: int
    read: Callable[[], bytes]
    refusal: str = ""  # why it must not be read

    @property
    def is_notebook(self) -> bool:
        return self.parts[-1].lower().endswith(".ipynb")

    def at(self, *parts: str) -> "Entry":
        return replace(self, parts=parts)


@contextmanager
def open_download(path: Path) -> Iterator[list[Entry]]:
    if path.is_dir():
        yield _folder_entries(path)
    elif path.suffix.lower() == ".ipynb":
        yield [Entry(path.name, (path.name,), path.stat().st_size, path.read_bytes)]
    else:
        try:
            archive = ZipFile(path)
        except (BadZipFile, NotImplementedError, ValueError):
            raise CourseError(f"{path.name} is not a zip, or was cut off. Download it again.") from None
        with archive:
            yield zip_entries(archive)


def zip_entries(archive: ZipFile) -> list[Entry]:
    _limit(len(archive.infolist()))
    entries = []
    for info in archive.infolist():
        name = info.filename
        if not info.flag_bits & _UTF8_FLAG:
            with suppress(UnicodeError):  # macOS and Info-ZIP write UTF-8 without saying so
                name = name.encode("cp437").decode()
        name = unicodedata.normalize("NFC", name).replace("\\", "/")
        parts = tuple(part for part in name.split("/") if part not in ("", "."))
        if not parts or name.endswith("/") or any(map(is_clutter, parts)):
            continue
        refusal = ""
        if ".." in parts or name.startswith("/") or name[1:3] == ":/":
            refusal = "its path leads out of the zip"
        elif stat.S_ISLNK(info.external_attr >> 16):
            refusal = "it is a link"
        entries.append(Entry(name, parts, info.file_size, partial(_read_member, archive, info), refusal))
    return entries


def _read_member(archive: ZipFile, info: ZipInfo) -> bytes:
    # Only for these two methods, and only when given a size, does zipfile bound what it unpacks.
    if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BadZipFile("unusual compression")
    with archive.open(info) as member:
        return member.read(info.file_size + 1)


def _folder_entries(root: Path) -> list[Entry]:
    entries, count = [], 0
    pending: list[tuple[str, tuple[str, ...]]] = [(str(root), ())]
    while pending:
        folder, above = pending.pop()
        for item in list(os.scandir(folder)):
            _limit(count := count + 1)
            parts = (*above, unicodedata.normalize("NFC", item.name))
            if is_clutter(item.name):
                continue
            if item.is_dir(follow_symlinks=False):
                pending.append((item.path, parts))
            else:
                refusal = "" if item.is_file(follow_symlinks=False) else "it is a link or a device"
                size = item.stat(follow_symlinks=False).st_size
                entries.append(Entry("/".join(parts), parts, size, Path(item).read_bytes, refusal))
    return sorted(entries, key=lambda entry: entry.parts)


def _limit(count: int) -> None:
    if count > MAX_ENTRIES:
        raise CourseError(f"The download holds over {MAX_ENTRIES:,} files. Grade it in parts.")


def unwrapped(entries: list[Entry]) -> list[Entry] | None:
    """The contents of the one folder that holds all of `entries`, or None if there is no such folder."""
    if len({entry.parts[0] for entry in entries}) != 1 or any(len(entry.parts) == 1 for entry in entries):
        return None
    return [entry.at(*entry.parts[1:]) for entry in entries]
