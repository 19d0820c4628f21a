"""What feedback needs a sandbox for is worked out once, and kept in a folder that can be deleted."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from course_utils.classroom.planning import make_plan
from course_utils.errors import CourseError
from course_utils.files import write_atomically
from course_utils.grading.plan import Plan
from course_utils.record.assignment import Assignment

T = TypeVar("T")
Job = TypeVar("Job")


def key_for(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Cache(Generic[T]):
    """A file for each value: an interrupted run loses nothing, and a class's figures need not fit memory."""

    assignment: Assignment
    name: str
    kind: type[T]

    def _path(self, key: str) -> Path:
        return self.assignment.course.root / ".course" / self.name / self.assignment.name / f"{key}.json"

    def get(self, key: str) -> T | None:
        try:
            return msgspec.json.decode(self._path(key).read_bytes(), type=self.kind)
        except (FileNotFoundError, msgspec.DecodeError):
            return None

    def put(self, key: str, value: T) -> None:
        write_atomically(self._path(key), msgspec.json.encode(value))

    def fill(self, jobs: Mapping[str, Job], work: Callable[[Plan, dict[str, Job], "Cache[T]"], None]) -> str:
        """Have `work` put in what is missing. Returns why it could not: a page is still worth having."""
        if missing := {key: job for key, job in jobs.items() if self.get(key) is None}:
            try:
                work(make_plan(self.assignment), missing, self)
            except CourseError as error:
                return str(error)
        return ""
