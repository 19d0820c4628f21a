"""Downloads that are just files: one for each student, a folder for each, or nbgrader's submitted/."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import PurePosixPath

from course_utils.errors import CourseError
from course_utils.lms.archive import Entry, unwrapped
from course_utils.lms.downloads import Attempts, best_sorting
from course_utils.lms.unpack import without_zips
from course_utils.record.identity import Identity

_WRONG_KIND = {".pdf", ".html", ".py", ".docx", ".rar", ".7z"}  # what students hand in by mistake
_SECTIONS = 10  # more zips than this are students', and are not opened twice
_COPY = re.compile(r"^Copy of |( ?\(\d\d?\)|( - |[ -])[Cc]opy ?\d?)+$")  # what a second saving adds


def sort_plain(entries: list[Entry], download: str, lesson: str, lessons: Collection[str]) -> Attempts:
    """Each student's files. Those in nbgrader's layout keep `lesson` as their first folder."""
    entries = _without_wrappers(entries, download, lesson, lessons)
    attempts: Attempts = defaultdict(list)
    for entry in entries:
        if len(entry.parts) > 1:
            attempts[Identity(id=entry.parts[0])].append(entry.at(*entry.parts[1:]))
    for who, files in attempts.items():
        folders = [(file.parts[0] if len(file.parts) > 1 else "", file) for file in files]
        this_lesson = [file for folder, file in folders if folder == lesson]
        attempts[who] = this_lesson or [file for folder, file in folders if folder not in lessons]
    loose = [entry for entry in entries if len(entry.parts) == 1]
    work = [entry for entry in loose if _is_work(entry)]
    # Beside folders alone, a loose PDF is more likely the assignment sheet than a student's work.
    if work or not attempts:
        work += [entry for entry in loose if PurePosixPath(entry.parts[0]).suffix.lower() in _WRONG_KIND]
    owners = {_owner(entry, lesson) for entry in work} - {""}
    for entry in loose:
        if (owner := _owner(entry, lesson)) in owners:
            attempts[Identity(id=owner)].append(entry)
    for who, files in attempts.items():
        _refuse_a_class(who.id, without_zips(files, (), []) if len(attempts) <= _SECTIONS else files)
    return _with_copies({who.id: files for who, files in attempts.items() if files})


def _refuse_a_class(name: str, files: list[Entry]) -> None:
    found = best_sorting(files, ()).attempts
    people = {who.id for who, entries in found.items() if any(map(_is_work, entries))}
    if len(people) > 1:
        raise CourseError(
            f"{name!r} is not one student's work, but {next(iter(found)).lms}'s download of {len(people)}. "
            "Name that folder or zip by itself."
        )


def _with_copies(files: dict[str, list[Entry]]) -> Attempts:
    """`s001 (1)` is s001's. But `team (1)` and `team (2)`, with no `team`, are two."""
    originals = {name: _COPY.sub("", name) or name for name in files}
    sizes = Counter(originals.values())
    attempts: Attempts = defaultdict(list)
    for name, original in originals.items():
        if original in files and (sizes[original] > 3 or sizes[original] == len(files) > 2):
            raise CourseError(
                f"{sizes[original]} files are named like {original!r}, and may be several students'. "
                "Name each after its student, or give each student a folder."
            )
        attempts[Identity(id=original if original in files or sizes[original] == 1 else name)] += files[name]
    return attempts


def _is_work(entry: Entry) -> bool:
    return entry.parts[-1].lower().endswith(".zip") or entry.is_notebook


def _owner(entry: Entry, lesson: str) -> str:
    """The name of a file without that of the lesson, so that a student stays one across lessons."""
    stem = re.sub(r"(?i)\.ipynb", "", PurePosixPath(entry.parts[0]).stem)
    rest, found = re.subn(rf"[\s_-]*(?<![^\W_]){re.escape(lesson)}(?![^\W_])[\s_-]*", " ", stem, flags=re.I)
    return "" if found and re.fullmatch(r"(?i)\s*(copy( of |\d*))?\s*(\(\d+\))?", rest) else rest.strip()


def _without_wrappers(
    entries: list[Entry], download: str, lesson: str, lessons: Collection[str]
) -> list[Entry]:
    """A lone folder wraps the class, unless it holds what one student would hand in."""
    while True:
        tops = {e.parts[0] for e in entries if len(e.parts) > 1 or _is_work(e)}
        inside = unwrapped([entry for entry in entries if entry.parts[0] in tops])
        if not inside:
            return entries
        work = [entry for entry in inside if _is_work(entry)]
        owned = sum(len(entry.parts) > 1 or bool(_owner(entry, lesson)) for entry in work)
        named = 2 * owned > len(work)
        wrapper = tops.pop().lower() in {download.lower(), lesson.lower(), "submitted", "submissions"}
        laid_out = any(len(entry.parts) > 1 and entry.parts[0] in lessons for entry in inside)
        several = len({entry.parts[0] for entry in work}) > 1 or any(entry.parts[1:] for entry in work)
        if not named or not (wrapper or several) or (laid_out and not wrapper):
            return entries
        entries = inside
