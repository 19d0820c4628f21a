"""Which of a student's attempts counts."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC

from course_utils.errors import CourseError
from course_utils.grading.work import Work, is_notebook
from course_utils.record.facts import Attempt, Import, Store, Undo, by_student
from course_utils.record.identity import Identity
from course_utils.record.timestamps import TIMESTAMP, read_time


def attempt_of(student: str, work: Work, identity: Identity | None = None, source: int = 0) -> Attempt:
    stamp = work.files.get(TIMESTAMP)
    return Attempt(
        student,
        work.digest,
        identity or Identity(),
        None if stamp is None else stamp[:200].decode("utf-8-sig", "replace"),
        any(is_notebook(name, content) for name, content in work.files.items()),
        source,
    )


def standing_imports(store: Store) -> list[Import]:
    undone = {undo.number for undo in store.read(Undo)}
    return [one for one in store.read(Import) if one.number not in undone]


def read_attempts(store: Store) -> dict[str, list[Attempt]]:
    """By student, less those of imports that were taken back."""
    sources = {0} | {one.number for one in standing_imports(store)}
    return by_student(attempt for attempt in store.read(Attempt) if attempt.source in sources)


@dataclass
class Attempts:
    """One student's attempts, taken in the order that they reached us."""

    current: Attempt | None = None
    is_behind: bool = False  # submitted/ was put back to an attempt that a later one had replaced
    passed_over: str = ""  # why the last attempt that was imported does not count, if it does not
    _imported: dict[str, Attempt] = field(default_factory=dict)  # by work, the latest last
    _superseded: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, attempts: Iterable[Attempt]) -> "Attempts":
        log = cls()
        for attempt in attempts:
            log.take(attempt)
        return log

    def take(self, attempt: Attempt) -> None:
        if attempt.source:
            self._take_imported(self._with_owner(attempt))
        else:
            self._take_found(self._imported.get(attempt.work) or self._with_owner(attempt))

    def _with_owner(self, attempt: Attempt) -> Attempt:
        """Work that comes by e-mail is still that LMS student's, but its time is not the LMS's."""
        if attempt.identity.lms or not (self.current and self.current.identity.lms):
            return attempt
        who = replace(self.current.identity, late=None, handed_in="", notes=attempt.identity.notes)
        return replace(attempt, identity=who)

    def _take_found(self, attempt: Attempt) -> None:
        """What is in submitted/ always counts, since a person may have put it there on purpose."""
        if self.current and _is_earlier(self.current, attempt):
            self._superseded.add(self.current.work)
        self.current, self.is_behind, self.passed_over = attempt, attempt.work in self._superseded, ""

    def _take_imported(self, attempt: Attempt) -> None:
        current, last = self.current, next(reversed(self._imported.values()), None)
        self.passed_over = ""
        if current and not _is_earlier(current, attempt):
            if _is_earlier(attempt, current) or attempt.work in self._superseded:
                self.passed_over = "older"
                return
            if last and last.work == attempt.work != current.work and not self.is_behind:
                return  # the same download again, after the instructor has repaired a file
        if current and current.has_notebook and not attempt.has_notebook:
            self.passed_over = "no notebook"
            return
        if current:
            self._superseded.add(current.work)
        self._superseded.discard(attempt.work)
        self._imported.pop(attempt.work, None)
        self._imported[attempt.work] = self.current = attempt
        self.is_behind = False


def _is_earlier(one: Attempt, other: Attempt) -> bool:
    if one.timestamp and other.timestamp:
        try:
            return read_time(one.timestamp, UTC) < read_time(other.timestamp, UTC)
        except CourseError:  # it is reported with the grade
            return False
    return one.identity.lms == other.identity.lms and 0 < one.identity.attempt < other.identity.attempt
