"""Reading a download's attempts into the record."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from course_utils.errors import CourseError
from course_utils.grading.work import MAX_BYTES, Work
from course_utils.lms.archive import UNREADABLE, Entry, open_download
from course_utils.lms.downloads import RECEIPT, Attempts, recognise
from course_utils.lms.likeness import require_this_lesson
from course_utils.lms.names import assign_ids
from course_utils.lms.owners import Owners
from course_utils.lms.plain import sort_plain
from course_utils.lms.unpack import unpack
from course_utils.record import history
from course_utils.record.assignment import Assignment
from course_utils.record.attempts import attempt_of
from course_utils.record.course import Course
from course_utils.record.facts import Attempt
from course_utils.record.identity import Identity
from course_utils.record.imports import follow, record_import
from course_utils.record.timestamps import TIMESTAMP
from course_utils.wording import some_of

MAX_TOTAL = 10 * 2**30
_SAMPLE = 25  # students, whose notebooks tell which lesson a download is for


@dataclass
class Intake:
    """What one import did."""

    source: str
    outcomes: dict[str, str] = field(default_factory=dict)  # new, replaced, unchanged, older or no notebook
    attempts: list[Attempt] = field(default_factory=list)
    unplaced: list[str] = field(default_factory=list)
    newcomers: list[str] = field(default_factory=list)  # to the course, and known only by a file's name
    undo: str = ""  # the command that takes it back
    size: int = 0  # unpacked so far

    def describe(self) -> str:
        counts = [f"{count} {outcome}" for outcome, count in sorted(Counter(self.outcomes.values()).items())]
        late = sum(bool(attempt.identity.late) for attempt in self.attempts)
        total = f"{len(self.outcomes)} submission{'' if len(self.outcomes) == 1 else 's'}"
        lines = [
            f"Read {total} from {self.source}: {', '.join(counts)}{f'; {late} flagged late' if late else ''}."
        ]
        lines += sorted(f"  {one.student}: {note}" for one in self.attempts for note in one.identity.notes)
        if self.unplaced:
            lines += ["Not placed with any student:", *(f"  {line}" for line in self.unplaced)]
        if self.newcomers:
            lines.append(f"New to this course, by their files' names: {some_of(sorted(self.newcomers))}.")
        if self.newcomers or "replaced" in self.outcomes.values():
            lines.append(f"To take this import back: {self.undo}")
        return "\n".join(lines)


def import_download(course: Course, lesson: str, path: Path) -> Intake:
    """Bring the record and submitted/ up to date with an LMS's download, or with a plain zip or folder."""
    if course.root.is_relative_to(path.resolve()):
        raise CourseError(f"{path} holds the course itself. Name the download, or nothing for submitted/.")
    if path.resolve() == (course.root / course.directory.submitted_directory).resolve():
        return Intake("submitted/", dict.fromkeys(course.students(lesson), "unchanged"))
    assignment, lesson_files = Assignment(course, lesson), set(os.listdir(course.source(lesson)))
    with course.lock(), open_download(path) as entries:
        usable, owners = [entry for entry in entries if not entry.refusal], None
        name = unicodedata.normalize("NFC", path.resolve().name if path.is_dir() else path.stem)
        attempts = recognise(usable, lesson_files)
        if not attempts and path.is_dir():  # it may itself be one student's folder out of an LMS's download
            attempts = recognise([entry.at(name, *entry.parts) for entry in usable], lesson_files)
        if not attempts:
            owners = Owners.of(course, lesson)
            attempts = sort_plain(usable, name, owners)
        if not attempts:
            raise CourseError(
                f"{path.name} holds no student's work for {lesson}. It should be an LMS's download, or hold "
                "a notebook or a folder named after each student."
            )
        lms = next(iter(attempts)).lms
        report = Intake(f"{path.name} ({lms or 'plain files'})", unplaced=_unplaced(entries, attempts))
        _limit(sum(min(MAX_BYTES, sum(file.size for file in files)) for files in attempts.values()))
        sample = list(attempts)[:: len(attempts) // _SAMPLE + 1]
        require_this_lesson(
            assignment, path.name, (_read(who, attempts, lesson, lesson_files)[1] for who in sample)
        )
        follow(assignment)
        report.attempts = list(_keep_attempts(course, lesson, attempts, lesson_files, report))
        number, report.outcomes = record_import(assignment, report.source, report.attempts)
    if owners and owners.has_students:
        report.newcomers = [student for student in report.outcomes if not owners.student(student)]
    return replace(report, undo=f"course undo {lesson} {number}")


def _unplaced(entries: list[Entry], attempts: Attempts) -> list[str]:
    placed = {file.origin for files in attempts.values() for file in files}
    return [
        f"{entry.origin!r}: {entry.refusal or 'its name does not tie it to a student and this lesson'}"
        for entry in entries
        if entry.refusal or entry.origin not in placed
    ]


def _limit(size: int) -> None:
    if size > MAX_TOTAL:
        raise CourseError(f"The download unpacks to over {MAX_TOTAL >> 30} GB. Grade it in parts.")


def _keep_attempts(
    course: Course, lesson: str, attempts: Attempts, lesson_files: set[str], report: Intake
) -> Iterator[Attempt]:
    """Put every attempt in history/. Yields each student's latest that holds a notebook."""
    people = defaultdict(list)
    for who in sorted(attempts, key=lambda who: (who.attempt, who.handed_in), reverse=True):
        people[who.id].append(who)
    for latest, student in assign_ids(course, lesson, [tries[0] for tries in people.values()]).items():
        kept = []
        for who in people[latest.id]:
            who, work = _read(who, attempts, lesson, lesson_files)
            report.size += sum(map(len, work.files.values()))
            _limit(report.size)
            history.keep(course, student, lesson, work)
            kept.append(attempt_of(student, work, who))
        chosen = max(kept, key=lambda attempt: attempt.has_notebook)
        if kept[1:]:
            why = "the latest" if chosen is kept[0] else "the latest with a notebook"
            if not all(attempt.identity.attempt for attempt in kept):
                why = "their dates cannot be read, so it may not be the latest"
            who = chosen.identity
            note = f"of {len(kept)} attempts, that of {who.handed_in} counts: {why}"
            chosen = replace(chosen, identity=replace(who, notes=(note, *who.notes)))
        yield chosen


def _read(who: Identity, attempts: Attempts, lesson: str, lesson_files: set[str]) -> tuple[Identity, Work]:
    entries, stamp = _take_timestamp(attempts[who], lesson) if not who.lms else (attempts[who], {})
    if who.lms == "Blackboard":  # the receipt changes with the grade, so it is kept only if alone
        entries = [entry for entry in entries if entry.parts != (RECEIPT,)] or entries
    unpacked = unpack(entries, lesson_files)
    return replace(who, notes=(*who.notes, *unpacked.notes)), Work(unpacked.files | stamp)


def _take_timestamp(entries: list[Entry], lesson: str) -> tuple[list[Entry], dict[str, bytes]]:
    """In nbgrader's layout, and only there, timestamp.txt is the collector's and not the student's."""
    stamp, rest = {}, []
    for entry in entries:
        if entry.parts == (lesson, TIMESTAMP) and entry.size < 1000:
            try:
                stamp[TIMESTAMP] = entry.read()
            except UNREADABLE:
                stamp[TIMESTAMP] = b"damaged in the download"
        else:
            rest.append(entry.at(*entry.parts[1:]) if entry.parts[0] == lesson and entry.parts[1:] else entry)
    return rest, stamp
