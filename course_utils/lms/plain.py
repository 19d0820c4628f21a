"""Downloads that are just files: one for each student, a folder for each, or nbgrader's submitted/."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

from course_utils.errors import CourseError
from course_utils.lms.archive import Entry, unwrapped
from course_utils.lms.downloads import Attempts, best_sorting
from course_utils.lms.names import safe_id
from course_utils.lms.unpack import without_zips
from course_utils.record.identity import Identity

_WRONG_KIND = {".pdf", ".html", ".py", ".docx", ".rar", ".7z"}  # what students hand in by mistake
_SECTIONS = 10  # more zips than this are students', and are not opened twice
_COPY = re.compile(r"^Copy of |( ?\(\d\d?\)|( - |[ -])[Cc]opy ?\d?)+$")  # what a second saving adds


@dataclass(frozen=True)
class Known:
    """The names that the course has already, by which a download's are told apart."""

    lesson: str
    lessons: Collection[str]
    notebooks: Collection[str] = ()  # the lesson's, without .ipynb
    students: Collection[str] = ()  # casefolded

    def is_student(self, name: str) -> bool:
        return safe_id(_COPY.sub("", name)).casefold() in self.students

    def owner(self, entry: Entry) -> str:
        """Whose it is by its name, less the lesson's, so that a student stays one across lessons."""
        if entry.parts[1:]:
            return entry.parts[0]
        stem = re.sub(r"(?i)\.ipynb", "", PurePosixPath(entry.parts[0]).stem)
        rests = [_without(name, stem) for name in (self.lesson, *self.notebooks)]
        return rests[0] if all(rests) else ""

    def others(self, folder: str, entries: list[Entry]) -> list[str]:
        """The owners that the entries' names give, but for the student whose folder it is."""
        own = folder.casefold() if self.is_student(folder) else ""
        return [one for one in map(self.owner, entries) if _COPY.sub("", one).casefold() not in ("", own)]


def _without(name: str, stem: str) -> str:
    rest, found = re.subn(rf"[\s_-]*(?<![^\W_]){re.escape(name)}(?![^\W_])[\s_-]*", " ", stem, flags=re.I)
    return "" if found and re.fullmatch(r"(?i)\s*(copy( of |\d*))?\s*(\(\d+\))?", rest) else rest.strip()


def sort_plain(entries: list[Entry], download: str, known: Known) -> Attempts:
    """Each student's files. Those in nbgrader's layout keep the lesson as their first folder."""
    if known.is_student(download) and not any(map(known.is_student, known.others(download, entries))):
        entries = [entry.at(download, *entry.parts) for entry in entries]
    entries = _without_wrappers(entries, download, known)
    attempts: Attempts = defaultdict(list)
    for entry in entries:
        if len(entry.parts) > 1:
            attempts[Identity(id=entry.parts[0])].append(entry.at(*entry.parts[1:]))
    for who, files in attempts.items():
        folders = [(file.parts[0] if len(file.parts) > 1 else "", file) for file in files]
        this_lesson = [file for folder, file in folders if folder == known.lesson]
        attempts[who] = this_lesson or [file for folder, file in folders if folder not in known.lessons]
    loose = [entry for entry in entries if len(entry.parts) == 1]
    work = [entry for entry in loose if _is_work(entry)]
    # Beside folders alone, a loose PDF is more likely the assignment sheet than a student's work.
    if work or not attempts:
        work += [entry for entry in loose if PurePosixPath(entry.parts[0]).suffix.lower() in _WRONG_KIND]
    owners = {known.owner(entry) for entry in work} - {""}
    for entry in loose:
        if (owner := known.owner(entry)) in owners:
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


def _without_wrappers(entries: list[Entry], download: str, known: Known) -> list[Entry]:
    """A lone folder wraps the class, unless it holds what one student would hand in."""
    wrappers = {download.lower(), known.lesson.lower(), "submitted", "submissions"}
    while True:
        tops = {e.parts[0] for e in entries if len(e.parts) > 1 or _is_work(e)}
        inside = unwrapped([entry for entry in entries if entry.parts[0] in tops])
        if not inside:
            return entries
        folder, work = tops.pop(), [entry for entry in inside if _is_work(entry)]
        is_student, owners = known.is_student(folder), known.others(folder, work)
        wrapper = folder.lower() in wrappers and not is_student
        laid_out = any(len(entry.parts) > 1 and entry.parts[0] in known.lessons for entry in inside)
        several = len({entry.parts[0] for entry in work}) > 1 or any(entry.parts[1:] for entry in work)
        if 2 * len(owners) <= len(work) or not (wrapper or (several and not laid_out)):
            return entries
        if is_student and not any(map(known.is_student, owners)):
            raise CourseError(
                f"{folder!r} is a student's id, but what it holds is named as if for others, such as "
                f"{owners[0]!r}. If it is that student's work, put it in submitted/ and grade with no "
                "download. If it is a class's, rename it."
            )
        entries = inside
