"""Downloads that are just files: one for each student, a folder for each, or nbgrader's submitted/."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import PurePosixPath

from course_utils.classroom.identity import Identity
from course_utils.lms.archive import Entry, unwrapped
from course_utils.lms.downloads import Attempts

_WORK = {".ipynb", ".zip"}
_WRONG_KIND = {".pdf", ".html", ".py", ".docx", ".rar", ".7z"}  # what students hand in by mistake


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
    loose = [(PurePosixPath(entry.parts[0]), entry) for entry in entries if len(entry.parts) == 1]
    # Beside folders alone, a loose PDF is more likely the assignment sheet than a student's work.
    by_file = any(path.suffix.lower() in _WORK for path, _ in loose) or not attempts
    kinds = _WORK | _WRONG_KIND if by_file else _WORK
    owners = {_owner(path.stem, lesson) for path, _ in loose if path.suffix.lower() in kinds} - {""}
    for path, entry in loose:
        if (owner := _owner(path.stem, lesson)) in owners:
            attempts[Identity(id=owner)].append(entry)
    return {who: files for who, files in attempts.items() if files}


def _owner(stem: str, lesson: str) -> str:
    """The name of a file without that of the lesson, so that a student stays one across lessons."""
    rest, found = re.subn(rf"[\s_-]*(?<![^\W_]){re.escape(lesson)}(?![^\W_])[\s_-]*", " ", stem, flags=re.I)
    return "" if found and re.fullmatch(r"\s*(\(\d+\))?", rest) else rest.strip()


def _without_wrappers(
    entries: list[Entry], download: str, lesson: str, lessons: Collection[str]
) -> list[Entry]:
    """A lone folder wraps the class, unless it holds what one student would hand in."""
    while True:
        tops = {e.parts[0] for e in entries if len(e.parts) > 1 or PurePosixPath(e.parts[0]).suffix in _WORK}
        inside = unwrapped([entry for entry in entries if entry.parts[0] in tops])
        if not inside:
            return entries
        work = [entry.parts for entry in inside if entry.is_notebook or entry.parts[-1].endswith(".zip")]
        owned = sum(len(parts) > 1 or bool(_owner(PurePosixPath(parts[0]).stem, lesson)) for parts in work)
        named = 2 * owned > len(work)
        wrapper = tops.pop().lower() in {download.lower(), lesson.lower(), "submitted", "submissions"}
        laid_out = any(len(entry.parts) > 1 and entry.parts[0] in lessons for entry in inside)
        several = len({parts[0] for parts in work}) > 1 or any(len(parts) > 1 for parts in work)
        if not named or not (wrapper or several) or (laid_out and not wrapper):
            return entries
        entries = inside
