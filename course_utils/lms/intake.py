"""Putting a download's submissions in submitted/."""

import os
import shutil
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC
from pathlib import Path
from uuid import uuid4

from course_utils.classroom import history
from course_utils.classroom.course import Course
from course_utils.classroom.deadlines import read_timestamp
from course_utils.classroom.identity import Identity, read_identities, write_identities
from course_utils.classroom.timestamps import TIMESTAMP, read_time
from course_utils.errors import CourseError
from course_utils.grading.work import MAX_BYTES, Work, read_work
from course_utils.lms.archive import UNREADABLE, Entry, open_download
from course_utils.lms.downloads import RECEIPT, Attempts, recognise
from course_utils.lms.names import assign_ids
from course_utils.lms.plain import sort_plain
from course_utils.lms.unpack import unpack

MAX_TOTAL = 10 * 2**30


@dataclass
class Intake:
    """What one import did."""

    source: str
    outcomes: dict[str, str] = field(default_factory=dict)  # new, replaced, unchanged or older, by student
    notes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    unplaced: list[str] = field(default_factory=list)
    late: int = 0
    size: int = 0  # unpacked so far

    def describe(self) -> str:
        counts = [f"{count} {outcome}" for outcome, count in sorted(Counter(self.outcomes.values()).items())]
        late = f"; {self.late} flagged late" if self.late else ""
        total = f"{len(self.outcomes)} submission{'s' * (len(self.outcomes) != 1)}"
        lines = [f"Read {total} from {self.source}: {', '.join(counts)}{late}."]
        lines += [f"  {student}: {note}" for student, notes in sorted(self.notes.items()) for note in notes]
        if self.unplaced:
            lines += ["Not placed with any student:", *(f"  {line}" for line in self.unplaced)]
        return "\n".join(lines)


def import_download(course: Course, lesson: str, path: Path) -> Intake:
    """Bring submitted/ up to date with an LMS's download, or with a plain zip or folder."""
    if course.root.is_relative_to(path.resolve()):
        raise CourseError(f"{path} holds the course itself. Name the download, or nothing for submitted/.")
    if path.resolve() == (course.root / course.directory.submitted_directory).resolve():
        return Intake("submitted/", dict.fromkeys(course.students(lesson), "unchanged"))
    lesson_files = set(os.listdir(course.source(lesson)))
    with course.lock(), open_download(path) as entries:
        usable = [entry for entry in entries if not entry.refusal]
        attempts = recognise(usable, lesson_files) or sort_plain(usable, path.stem, lesson, course.lessons())
        if not attempts:
            raise CourseError(
                f"{path.name} holds no student's work for {lesson}. It should be an LMS's download, or hold "
                "a notebook or a folder named after each student."
            )
        lms = next(iter(attempts)).lms
        report = Intake(f"{path.name} ({lms or 'plain files'})", unplaced=_unplaced(entries, attempts))
        _limit(sum(min(MAX_BYTES, sum(file.size for file in files)) for files in attempts.values()))
        _import(course, lesson, attempts, lesson_files, report)
    return report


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


def _import(course: Course, lesson: str, attempts: Attempts, lesson_files: set[str], report: Intake) -> None:
    people = defaultdict(list)
    for who in sorted(attempts, key=lambda who: (who.attempt, who.handed_in), reverse=True):
        people[who.id].append(who)
    ids = assign_ids(course, lesson, [tries[0] for tries in people.values()])
    before = read_identities(course, lesson)
    # First who is who, so that a run killed midway leaves no folder without its owner.
    identities = {student: who for who, student in ids.items()} | before
    write_identities(course, lesson, identities)
    try:
        for latest, student in ids.items():
            (who, work), *others = _read_attempts(people[latest.id], attempts, lesson, lesson_files, report)
            for _, other in others:
                history.keep(course, student, lesson, other)
            old = before.get(student, Identity())
            report.outcomes[student] = outcome = _place(course, student, lesson, work, who, old)
            if outcome == "older":
                folder = os.path.relpath(course.submitted(student, lesson), course.root)
                report.notes[student] = (f"a newer attempt stays; to grade this one, delete {folder} first",)
                continue
            # A file sent by e-mail replaces the work, but the LMS still knows its student.
            identities[student] = who if who.lms or not old.lms else replace(old, notes=who.notes)
            report.notes[student] = who.notes
            report.late += who.late
    finally:
        write_identities(course, lesson, identities)


def _read_attempts(
    tries: list[Identity], attempts: Attempts, lesson: str, lesson_files: set[str], report: Intake
) -> list[tuple[Identity, Work]]:
    """One student's attempts, the one to grade first: the latest that holds a notebook."""
    read = []
    for who in tries:
        entries, stamp = _take_timestamp(attempts[who], lesson) if not who.lms else (attempts[who], {})
        if who.lms == "Blackboard":  # the receipt changes with the grade, so it is kept only if alone
            entries = [entry for entry in entries if entry.parts != (RECEIPT,)] or entries
        unpacked = unpack(entries, lesson_files)
        work = Work(unpacked.files | stamp)
        report.size += sum(map(len, work.files.values()))
        _limit(report.size)
        read.append((replace(who, notes=tuple(unpacked.notes), digest=work.digest), work))
    read.sort(key=lambda pair: not any(name.lower().endswith(".ipynb") for name in pair[1].files))
    who, work = read[0]
    if len(read) > 1:
        if not all(one.attempt for one in tries):
            why = "their dates cannot be read, so it may not be the latest"
        else:
            why = "the latest" if who.attempt == tries[0].attempt else "the latest with a notebook"
        note = f"of {len(read)} attempts, that of {who.handed_in} counts: {why}"
        read[0] = replace(who, attempt=tries[0].attempt, notes=(note, *who.notes)), work
    return read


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


def _place(course: Course, student: str, lesson: str, work: Work, who: Identity, old: Identity) -> str:
    folder = course.submitted(student, lesson)
    if not folder.is_dir():
        _stage(folder, work).rename(folder)
        return "new"
    if (who.lms == old.lms and 0 < who.attempt < old.attempt) or _collected_earlier(work, folder):
        history.keep(course, student, lesson, work)
        return "older"
    if old.digest == work.digest and who.lms == old.lms:  # even if the instructor has since repaired a file
        return "unchanged"
    present = read_work(folder)
    if present.digest == work.digest and not present.refusal:
        return "unchanged"
    history.keep(course, student, lesson, present)
    staged, aside = _stage(folder, work), course.history(student, lesson) / f"replaced-{uuid4().hex[:8]}"
    aside.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(folder, aside)
    staged.rename(folder)
    # The old folder stays whole if it holds anything that `keep` does not take, such as checkpoints.
    if sum(len(files) for _, _, files in os.walk(aside)) == len(present.files):
        shutil.rmtree(aside)
    return "replaced"


def _collected_earlier(work: Work, folder: Path) -> bool:
    with suppress(CourseError):  # a time that cannot be read is reported when the work is graded
        if TIMESTAMP in work.files and (present := read_timestamp(folder, None)):
            return read_time(work.files[TIMESTAMP].decode("utf-8-sig", "replace"), UTC) < present
    return False


def _stage(folder: Path, work: Work) -> Path:
    """Write `work` beside `folder`, so that it can take its place in one step."""
    staged = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(staged, ignore_errors=True)
    staged.mkdir(parents=True)
    for name, content in work.files.items():
        if "/" in name:
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
        (staged / name).write_bytes(content)
    return staged
