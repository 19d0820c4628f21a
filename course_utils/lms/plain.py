"""Downloads that are just files: one for each student, a folder for each, or nbgrader's submitted/.

Their names are typed by hand. Where they could invent a student or merge two, the download is refused.
"""

import re
from collections import Counter, defaultdict
from pathlib import PurePosixPath

from course_utils.errors import CourseError
from course_utils.lms.archive import Entry, unwrapped
from course_utils.lms.downloads import Attempts, best_sorting
from course_utils.lms.owners import COPY, Owners
from course_utils.lms.unpack import without_zips
from course_utils.record.identity import Identity
from course_utils.wording import some_of

_WRONG_KIND = {".pdf", ".html", ".py", ".docx", ".rar", ".7z"}  # what students hand in by mistake
_SPARE = re.compile(r"(?i)[ _-](old|new|scratch|backup|test)\d?$")  # a second file, or a surname
_SECTIONS = 10  # more zips than this are students', and are not opened twice
_SHORTEST_ID = 3  # characters. In a student's folder, a shorter name is more likely a question's number

Files = dict[str, list[Entry]]  # by owner


def sort_plain(entries: list[Entry], download: str, owners: Owners) -> Attempts:
    """Each student's files. Those in nbgrader's layout keep the lesson as their first folder."""
    entries = _without_wrappers(entries, download, owners)
    work = list(filter(_is_work, entries))
    owners = owners.among(work)
    nameless = [entry for entry in work if not owners.of_entry(entry)]
    for entry in nameless[:_SECTIONS]:
        _refuse_a_class(entry.parts[0], without_zips([entry], (), []))
    if work and 2 * len(nameless) >= len(work):
        raise CourseError(
            f"In {download!r}, {nameless[0].origin!r} is named after no student, so it may be anybody's. "
            "Name each notebook after its student, or give each a folder inside the one that you name."
        )
    files = _by_owner(entries, owners)
    opened = {
        name: without_zips(own, (), []) if len(files) <= _SECTIONS else own for name, own in files.items()
    }
    for name, own in opened.items():
        _refuse_a_class(name, own)
    strangers = {
        name: own
        for name, own in opened.items()
        if not owners.student(name) and not _is_laid_out(own, owners)
    }
    _refuse_groups(strangers, len(files), owners)
    _refuse_near_misses(strangers, set(map(owners.student, files)), owners)
    return _with_copies(files)


def _without_wrappers(entries: list[Entry], download: str, owners: Owners) -> list[Entry]:
    """A lone folder wraps the class, unless it holds what one student would hand in."""
    sender = owners.student(owners.of_name(download))
    if sender and any(not e.parts[1:] or owners.student(owners.of_entry(e)) != sender for e in entries):
        entries = [entry.at(download, *entry.parts) for entry in entries]
    while True:
        tops = {e.parts[0] for e in entries if len(e.parts) > 1 or _is_work(e)}
        inside = unwrapped([entry for entry in entries if entry.parts[0] in tops])
        if not inside:
            return entries
        folder, work = tops.pop(), [entry for entry in inside if _is_work(entry)]
        owner = owners.of_name(folder)
        is_laid_out = 2 * sum(_top(entry) in owners.lessons for entry in work) >= len(work)
        if student := owners.student(owner):
            if not is_laid_out:
                _refuse_others(folder, student, work, owners)
            return entries
        several = len({entry.parts[0] for entry in work}) > 1 or any(entry.parts[1:] for entry in work)
        is_class = folder.lower() in (download.lower(), owners.lesson.lower()) or (
            several and not is_laid_out
        )
        named = sum(bool(owners.of_entry(entry)) for entry in work)
        if owner and not (is_class and 2 * named > len(work)):
            return entries
        entries = inside


def _by_owner(entries: list[Entry], owners: Owners) -> Files:
    folders: Files = defaultdict(list)
    files: Files = defaultdict(list)
    for entry in entries:
        if entry.parts[1:]:
            folders[entry.parts[0]].append(entry.at(*entry.parts[1:]))
    for name, inside in folders.items():
        this_lesson = [entry for entry in inside if _top(entry) == owners.lesson]
        no_lesson = [entry for entry in inside if _top(entry) not in owners.lessons]
        files[owners.of_name(name)] += this_lesson or no_lesson
    loose = [entry for entry in entries if len(entry.parts) == 1]
    work = [entry for entry in loose if _is_work(entry)]
    # Beside folders alone, a loose PDF is more likely the assignment sheet than a student's work.
    if work or not folders:
        work += [entry for entry in loose if PurePosixPath(entry.parts[0]).suffix.lower() in _WRONG_KIND]
    names = set(map(owners.of_entry, work))
    for entry in loose:
        if (name := owners.of_entry(entry)) in names:
            files[name].append(entry)
    return {name: own for name, own in files.items() if name and own}


def _top(entry: Entry) -> str:
    """Its first folder, or "" if it is in none."""
    return entry.parts[0] if entry.parts[1:] else ""


def _is_work(entry: Entry) -> bool:
    return entry.parts[-1].lower().endswith(".zip") or entry.is_notebook


def _is_laid_out(files: list[Entry], owners: Owners) -> bool:
    """As nbgrader's STUDENT/LESSON/, which leaves no doubt."""
    return all(_top(file) == owners.lesson for file in files)


def _students_in(files: list[Entry], owners: Owners) -> set[str]:
    """The course's students after whom a piece of work is named, or a folder that holds one."""
    steps = (file.at(*file.parts[n:]) for file in files if _is_work(file) for n in range(len(file.parts)))
    return {owners.student(name) for name in map(owners.of_entry, steps) if len(name) >= _SHORTEST_ID} - {""}


def _refuse_a_class(name: str, files: list[Entry]) -> None:
    found = best_sorting(files, ()).attempts
    people = {who.id for who, entries in found.items() if any(map(_is_work, entries))}
    if len(people) > 1:
        raise CourseError(
            f"{name!r} is not one student's work, but {next(iter(found)).lms}'s download of {len(people)}. "
            "Name that folder or zip by itself."
        )


def _refuse_others(folder: str, student: str, work: list[Entry], owners: Owners) -> None:
    """A student's lone folder may hold neither a classmate's work, nor mostly other names."""
    others = {name for name in map(owners.of_entry, work) if name and owners.student(name) != student}
    is_many = len(others) > 1 and 2 * len(others) > len(work)
    if odd := _students_in(work, owners) - {student} or (is_many and others):
        raise CourseError(
            f"{folder!r} is named after a student, but holds what may be another's: {min(odd)!r}. If "
            f"all is {student}'s, put it in {student}/{owners.lesson}/. If not, rename {folder!r}."
        )


def _refuse_groups(strangers: Files, size: int, owners: Owners) -> None:
    """Sections, say. What many folders have, such as `extra.ipynb`, is no student's name."""
    inside = {
        name: {one for one in map(owners.of_entry, filter(_is_work, own)) if one and name not in one}
        for name, own in strangers.items()
    }
    counts = Counter(one for names in inside.values() for one in names)
    unique = {name: {one for one in names if counts[one] == 1} for name, names in inside.items()}
    groups = {name: names for name, names in unique.items() if len(names) > 1}
    for name, own in strangers.items():
        if names := _students_in(own, owners) or (groups.get(name) if 2 * len(groups) > size else None):
            raise CourseError(
                f"{name!r} would be a new student, but holds what may be another's work: {min(names)!r}. "
                f"Name it by itself. If it is one student's, give it as {name}/{owners.lesson}/ in a folder."
            )


def _refuse_near_misses(strangers: Files, present: set[str], owners: Owners) -> None:
    doubts = {}
    for name in strangers:
        if alike := owners.alike(name) - (set() if _SPARE.search(name) else present):
            doubts[name] = f"{name!r} may be {min(alike)}"
    if doubts:
        raise CourseError(
            f"New students, or not: {some_of(list(doubts.values()))}. Name the work after its student or, "
            f"for one who is new, give it as {min(doubts)}/{owners.lesson}/ in a folder."
        )


def _with_copies(files: Files) -> Attempts:
    """`s001 (1)` is s001's. But `team (1)` and `team (2)`, with no `team`, are two."""
    originals = {name: COPY.sub("", name) or name for name in files}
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
