"""What one submission may use. limits.toml, in the course folder, changes any of it."""

import math
import re
from dataclasses import dataclass, fields
from pathlib import Path

from course_utils.errors import CourseError, did_you_mean
from course_utils.files import read_toml
from course_utils.judge.local import SECONDS


@dataclass(frozen=True)
class Limits:
    exercise_seconds: float = SECONDS
    cell_seconds: float = 30  # in an ordinary nbgrader assignment
    submission_seconds: float = 600
    memory_mb: float = 1024
    disk_mb: float = 100
    output_mb: float = 5
    processes: float = 64  # threads count too
    readable: tuple[str, ...] = ()  # further folders that students' code may read
    base_image: str = ""  # what a container's image is built on, if not Python's own


def read_limits(path: Path) -> Limits:
    settings = {key.lower(): value for key, value in read_toml(path).items()}
    known = [field.name for field in fields(Limits)]
    for key, value in settings.items():
        if key not in known:
            raise CourseError(f"{path.name} has an unknown setting, {key!r}.{did_you_mean(key, known)}")
        if key == "readable":
            if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
                raise CourseError(f"In {path.name}, readable must be a list of folders.")
            settings[key] = tuple(str(path.parent / Path(item).expanduser()) for item in value)
        elif key == "base_image":
            if not isinstance(value, str) or not re.fullmatch(r"\w[\w./:@-]*", value):
                raise CourseError(f'In {path.name}, base_image must name an image, such as "python:3.12".')
        elif type(value) not in (int, float) or not 0 < value < math.inf:
            raise CourseError(f"In {path.name}, {key} must be a number above 0, not {value!r}.")
    return Limits(**settings)
