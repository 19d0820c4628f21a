"""Whose work a file or a folder is, going by a name that somebody has typed."""

import copy
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePosixPath

from course_utils.lms.archive import Entry
from course_utils.lms.names import safe_id
from course_utils.record.course import Course
from course_utils.record.ledger import read_identities

COPY = re.compile(r"^Copy of |( ?\(\d\d?\)|( - |[ -])[Cc]opy ?\d?)+$")  # what a second saving adds
_ONLY_A_COPY = re.compile(r"(?i)(copy( of|\d*))?\s*(\(\d+\))?")
_NUMBERED = "hw|homework|assignment|lesson|week|lab|ps"  # only with the lesson's number: `hw34` is a login
_ABOUT_THE_WORK = (
    r"(homework|assignment|notebook|untitled|part|draft|final)\d{0,2}|(week|v)\d\d?|hw"
    r"|solutions?|(re)?submi(ssions?|tted)|late|corrected|fixed|revised"
)
_GAP = r"[\s_.-]*"
_MOST_WORDS = 8

Words = tuple[str, ...]


class Owners:
    def __init__(
        self,
        lesson: str,
        lessons: Collection[str],
        notebooks: Collection[str] = (),
        students: Mapping[str, Collection[str]] | None = None,
    ):
        """`notebooks` are the lesson's. `students` are the course's, with their names in downloads."""
        self.lesson, self.lessons = lesson, lessons
        own = sorted(filter(_has_letter, (lesson, *notebooks)), key=len, reverse=True)
        titles = [_GAP.join(map(re.escape, re.findall(r"\d+|[^\d\s_.-]+", name))) for name in own]
        numbered = [f"({_NUMBERED}){_GAP}0*{int(number)}" for number in re.findall(r"\d+", lesson)]
        self._titles = _anywhere("|".join([*titles, *numbered, _ABOUT_THE_WORK]))
        self._number, self._numbered = _anywhere(re.escape(lesson)), 0
        self._notebooks = {name.casefold() for name in notebooks}
        self._ids = {student.casefold(): student for student in students or ()}
        self._named: dict[Words, set[str]] = defaultdict(set)
        self._partly_named: dict[Words, set[str]] = defaultdict(set)
        self._spelt: dict[str, str] = {}  # an LMS's sheet is matched by that, and not by the safe id
        for student, names in (students or {}).items():
            self._spelt[student] = min((name for name in names if safe_id(name) == student), default=student)
            for words in filter(None, map(_words, (student, *names))):
                self._named[words].add(student)
                for part in _parts(words):
                    self._partly_named[part].add(student)

    @classmethod
    def of(cls, course: Course, lesson: str) -> "Owners":
        lessons, notebooks = course.lessons(), [path.stem for path in course.source(lesson).glob("*.ipynb")]
        students: dict[str, set[str]] = {one: set() for name in lessons for one in course.students(name)}
        for identities in read_identities(course).values():
            for student, who in identities.items():
                lasting = who.id if who.lms != "Moodle" else ""  # Moodle's holds for one lesson
                students.setdefault(student, set()).update((who.name, who.login, lasting))
        return cls(lesson, lessons, notebooks, students)

    @property
    def has_students(self) -> bool:
        return bool(self._ids)

    def student(self, name: str) -> str:
        """The one student of the course who has this id, or this name, login or id in an LMS; or else ""."""
        for spelling in (COPY.sub("", name), name):
            if exact := self._ids.get(safe_id(spelling).casefold()):
                return exact
            if len(found := self._named.get(_words(spelling), set())) == 1:
                return min(found)
        return ""

    def alike(self, name: str) -> set[str]:
        """The students whose name is a part of this one, or has it as a part."""
        words = _words(COPY.sub("", name))
        within = (self._named.get(part, ()) for part in _parts(words) if _has_letter("".join(part)))
        return set(self._partly_named.get(words, ())).union(*within)

    def among(self, entries: list[Entry]) -> "Owners":
        """For one download. A lesson called `2` is left out of names only if most of them have it."""
        names = {self._titles.sub(" ", _name_of(entry)) for entry in entries}
        count, owners = sum(bool(self._number.search(name)) for name in names), copy.copy(self)
        owners._numbered = count if 2 * count > len(names) else 0
        return owners

    def of_name(self, name: str) -> str:
        """Less all that it says of the work, so that a student stays one across lessons. "" if nobody's."""
        spellings = [name, rest := self._titles.sub(" ", name).strip()]
        if self._numbered and (found := list(self._number.finditer(rest))):
            rest = f"{rest[: found[-1].start()]} {rest[found[-1].end() :]}".strip()
            spellings.insert(0 if self._numbered > 1 else 2, rest)  # a lone `s_2` is that student, if any is
        for spelling in spellings:
            if student := self.student(spelling):
                # Where `Ann` and `ann` came as two, only the spelling tells them apart.
                return spelling if len(self._named.get(_words(spelling), ())) > 1 else self._spelt[student]
        return "" if (name in self.lessons and _has_letter(name)) or _ONLY_A_COPY.fullmatch(rest) else rest

    def of_entry(self, entry: Entry) -> str:
        name = _name_of(entry)
        return "" if not entry.parts[1:] and name.casefold() in self._notebooks else self.of_name(name)


def _name_of(entry: Entry) -> str:
    """Its first folder's, or its own if it is in none."""
    first = entry.parts[0]
    return first if entry.parts[1:] else re.sub(r"(?i)\.ipynb", "", PurePosixPath(first).stem)


def _anywhere(words: str) -> re.Pattern[str]:
    return re.compile(rf"[\s_-]*(?<![^\W_])(?:{words})(?![^\W_])[\s_-]*", re.IGNORECASE)


def _has_letter(text: str) -> bool:
    return any(map(str.isalpha, text))


def _words(name: str) -> Words:
    return tuple(filter(None, re.split(r"[\s_.,@()-]+", name.casefold())))


def _parts(words: Words) -> Iterator[Words]:
    ends = range(min(len(words), _MOST_WORDS) + 1)
    return (words[start:end] for end in ends for start in range(end))
