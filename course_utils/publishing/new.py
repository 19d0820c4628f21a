"""`course new`: a small working lesson for an instructor to edit."""

import re
from importlib.resources import files
from pathlib import Path

from course_utils.authoring.lesson import DECLARATIONS
from course_utils.classroom.release import release_lesson
from course_utils.errors import CourseError
from course_utils.record.course import Course


def new_lesson(course: Course, name: str) -> Path:
    """Make source/<name>/ and its first release. Returns the folder, relative to the course."""
    if not re.fullmatch(r"\w[\w-]{0,63}", name):
        raise CourseError(f"{name!r} cannot be a lesson's name. Use up to 64 letters, digits, _ and -.")
    folder = course.source(name)
    for taken in (folder, course.release(name)):
        if taken.exists():
            raise CourseError(f"{taken} exists already. Choose another name.")
    starter = files(__package__) / "starter"
    folder.mkdir(parents=True)
    (folder / f"{name}.ipynb").write_bytes((starter / "lesson.ipynb").read_bytes())
    (folder / DECLARATIONS).write_bytes((starter / f"{DECLARATIONS}.txt").read_bytes())
    release_lesson(course, name)
    return folder.relative_to(course.root)
