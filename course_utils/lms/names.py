"""Names for students and their files that are safe on every system, and that stay the same."""

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import count
from pathlib import PurePosixPath

from course_utils.lms.archive import is_clutter
from course_utils.record.course import Course
from course_utils.record.identity import Identity
from course_utils.record.ledger import read_identities

_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.I)  # which Windows reserves


def safe_file_name(name: str) -> str:
    name = "".join(c if c.isprintable() and c not in '<>:"/\\|?*' else "_" for c in name).rstrip(". ") or "_"
    if len(name.encode()) > 150:
        suffix = PurePosixPath(name).suffix[:10]
        name = _cut(name, 100) + suffix
    return f"_{name}" if _DEVICE.match(name) or is_clutter(name) else name


def safe_id(text: str) -> str:
    """Letters of any script, digits, `_`, `-`, `.` and `@`, starting with a letter or a digit."""
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" or c in "-.@" else " " for c in text)
    name = _cut("_".join(kept.split()), 80).strip("-.@_")
    if not name:
        return "student_" + hashlib.sha256(ascii(text).encode()).hexdigest()[:8]
    return f"student_{name}" if _DEVICE.match(name) else name


def canvas_slug(name: str, user: str) -> str:
    """A quiz's download runs the two together, so where a name ends in a digit only the whole is known."""
    return re.sub(r"[^a-z0-9]", "", name.lower()) + user


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")


def assign_ids(course: Course, lesson: str, people: Iterable[Identity]) -> dict[Identity, str]:
    """A student id for each: the one they had before, or one that is nobody else's in any letter case.

    A plain file that is named with a student's id is that student's.
    """
    people = sorted(people, key=lambda who: (safe_id(who.id) != who.id, len(who.id), who.id))
    everywhere = read_identities(course)
    here = everywhere.get(lesson, {})
    spelling = {student.casefold(): student for name in everywhere for student in course.students(name)}
    known: dict[tuple[str, str], str] = {}
    owners, namesakes = defaultdict(set), _namesakes([*here.values(), *people])
    for identities in (*everywhere.values(), here):
        namesakes |= _namesakes(identities.values())
        for student, who in identities.items():
            spelling.setdefault(student.casefold(), student)
            # A Moodle id holds for one lesson, and a plain file's name proves nothing about another's.
            if identities is here or who.lms not in ("Moodle", ""):
                known |= dict.fromkeys(_aliases(who), student)
                owners[student.casefold(), who.lms].add(who.id)
    ids = {}
    for who in people:
        if student := next((known[key] for key in _aliases(who, sought=True) if key in known), ""):
            ids[who] = student
    taken = {student.casefold() for student in ids.values()}
    for who in people:
        if who not in ids:
            first = _natural_id(who, namesakes)
            options = (first if n == 1 else f"{first}-{n}" for n in count(1))
            free = next(
                s
                for s in options
                if s.casefold() not in taken
                and (not owners[s.casefold(), who.lms] or (s == first and not who.lms))
            )
            ids[who] = spelling.get(free.casefold(), free)
            taken.add(free.casefold())
    return ids


def _aliases(who: Identity, sought: bool = False) -> list[tuple[str, str]]:
    """A Canvas quiz, which has no late flag, gives only a slug. Two sure ids never meet by theirs."""
    if who.lms != "Canvas":
        return [(who.lms, who.id)]
    slug = canvas_slug(who.name, who.id)
    if who.late is None:
        return [("quiz", slug), ("slug", slug)] if sought else [("quiz", slug)]
    return [(who.lms, who.id), ("quiz" if sought else "slug", slug)]


def _namesakes(people: Iterable[Identity]) -> set[str]:
    """The names that several of one lesson's Moodle participants share."""
    names = {who.id: safe_id(who.name.lower()) for who in people if who.lms == "Moodle"}
    return {name for name, times in Counter(names.values()).items() if times > 1}


def _natural_id(who: Identity, namesakes: set[str]) -> str:
    if not who.name or who.lms == "Blackboard":
        return safe_id(who.id)
    name = safe_id(who.name.lower())
    if who.lms == "Moodle" and name not in namesakes and name != "participant":
        return name
    return f"{name}_{who.id[:20]}"
