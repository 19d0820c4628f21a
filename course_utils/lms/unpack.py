"""Reading one student's files out of a download, within the limits of a submission."""

import io
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import count
from pathlib import PurePosixPath
from zipfile import ZipFile

from course_utils.errors import CourseError
from course_utils.grading.work import MAX_BYTES, MAX_FILES
from course_utils.lms.archive import UNREADABLE, Entry, unwrapped, zip_entries
from course_utils.lms.names import safe_file_name
from course_utils.record.timestamps import TIMESTAMP
from course_utils.wording import some_of

_ROOM = MAX_BYTES - 2**16  # leaves some for a timestamp
_MAX_DEPTH = 8
_MAX_NESTING = 3  # of zips in zips


@dataclass
class Unpacked:
    files: dict[str, bytes] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def unpack(entries: list[Entry], lesson_files: Collection[str]) -> Unpacked:
    """What fits: notebooks, then what is nearest the top. The rest is named in a note."""
    result = Unpacked()
    wanted = without_zips(entries, lesson_files, result.notes, _ROOM)
    left_out: dict[str, list[str]] = {}
    used: dict[str, bool] = {TIMESTAMP: True}  # in lower case, and whether each is a file
    room = _ROOM
    for entry in sorted(wanted, key=lambda e: (not e.is_notebook, e.size > 2**20 and e.size, len(e.parts))):
        why = entry.refusal
        if not why and (entry.size > room or len(used) + _MAX_DEPTH > MAX_FILES):
            why = f"a submission may hold {MAX_BYTES >> 20} MB and {MAX_FILES} files"
        if not why:
            room -= entry.size
            try:
                content = entry.read()
                result.files[_free_path(entry.parts, used)] = content
            except UNREADABLE:
                why = "it is damaged, encrypted or compressed in an unusual way"
        if why:
            left_out.setdefault(why, []).append("/".join(entry.parts)[:100])
    for why, names in left_out.items():
        result.notes.append(f"left out {some_of([repr(name) for name in names], 3)}: {why}")
    return result


def without_zips(
    entries: list[Entry],
    keep: Collection[str],
    notes: list[str],
    room: int = _ROOM,
    nesting: int = _MAX_NESTING,
) -> list[Entry]:
    """Each zip that holds a notebook, at any depth, gives way to its contents. The zips share `room`."""
    zips = {
        e for e in entries if nesting and e.parts[-1].lower().endswith(".zip") and e.parts[-1] not in keep
    }
    share = (room - sum(entry.size for entry in zips if entry.size <= room)) // max(1, len(zips))
    found = []
    for entry in entries:
        inside = []
        if entry in zips and not entry.refusal and entry.size <= room:
            room -= entry.size
            try:
                inside = zip_entries(ZipFile(io.BytesIO(entry.read())))
            except (*UNREADABLE, CourseError):
                notes.append(f"{entry.parts[-1]!r} cannot be opened: it is damaged, or holds too many files")
            inside = without_zips(inside, keep, notes, share, nesting - 1)
        if not any(file.is_notebook for file in inside):
            found.append(entry)
            continue
        found += [file for file in inside if file.refusal]
        inside = [file for file in inside if not file.refusal]
        while deeper := unwrapped(inside):
            inside = deeper
        found += [file.at(*entry.parts[:-1], *file.parts) for file in inside]
    return found


def _free_path(parts: tuple[str, ...], used: dict[str, bool]) -> str:
    """A safe path that collides with none in `used`, even where letter case does not count."""
    names = [safe_file_name(part) for part in parts[-_MAX_DEPTH:]]
    if len("/".join(names).encode()) > 400:
        names = names[-1:]
    if names[0].casefold() == TIMESTAMP:  # a student's own must not pass for the time of handing in
        names[0] = f"uploaded-{names[0]}"
    path = ""
    for depth, name in enumerate(names, 1):
        is_file, plain = depth == len(names), PurePosixPath(name)
        for n in count(2):
            key = (path + name).casefold()
            if key not in used or not (is_file or used[key]):
                break
            name = f"{plain.stem} ({n}){plain.suffix}"
        used[key] = is_file
        path += name if is_file else f"{name}/"
    return path
