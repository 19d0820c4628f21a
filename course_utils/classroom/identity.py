"""What an LMS's download said about each submission. It is kept where no student can write."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from course_utils.classroom.course import Course
from course_utils.errors import CourseError
from course_utils.files import write_atomically

Lms = Literal["Canvas", "Moodle", "Blackboard", "Brightspace", ""]


@dataclass(frozen=True)
class Identity:
    lms: Lms = ""  # "" for plain files and for nbgrader's exchange
    id: str = ""  # Canvas's or Brightspace's user id, Moodle's participant id, or Blackboard's username
    name: str = ""  # as the download spells it
    late: bool = False  # the LMS's own flag
    handed_in: str = ""  # by the LMS's clock, whose zone is not known
    attempt: int = 0  # larger for a later attempt; 0 where the format cannot tell
    notes: tuple[str, ...] = ()  # what was chosen or left out on the way in
    digest: str = ""  # of the files, once they are in place


def _path(course: Course, lesson: str) -> Path:
    return course.state / "identities" / f"{lesson}.json"


def read_identities(course: Course, lesson: str) -> dict[str, Identity]:
    """By student id. Work that came by no download has none."""
    path = _path(course, lesson)
    try:
        stored = json.loads(path.read_bytes())
        return {student: Identity(**{**it, "notes": tuple(it["notes"])}) for student, it in stored.items()}
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise CourseError(f"{path} is damaged. Delete it, and grade the download again.") from None


def write_identities(course: Course, lesson: str, identities: Mapping[str, Identity]) -> None:
    stored = {student: vars(identity) for student, identity in sorted(identities.items())}
    write_atomically(_path(course, lesson), json.dumps(stored))
