"""Building release/ through nbgrader, and noticing when it is out of date."""

import copy
import json
import logging
import tempfile
from pathlib import Path
from typing import Any

from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory

from course_utils.authoring.build import PUBLIC, build_suites
from course_utils.authoring.lesson import DECLARATIONS, is_lesson, load_lesson
from course_utils.classroom.course import Course
from course_utils.errors import CourseError
from course_utils.files import write_atomically
from course_utils.grading.work import read_work
from course_utils.judge.compare import difference
from course_utils.judge.suite import CHECKS, dump_suite
from course_utils.judge.wire import decode


class _Errors(logging.Handler):
    """nbgrader logs the cause of a failure, and raises only "see above"."""

    cause = ""

    def emit(self, record: logging.LogRecord) -> None:
        if not self.cause and "Traceback" in (text := record.getMessage()):
            lines = [line for line in text.splitlines() if line and not line[0].isspace()]
            self.cause = next((line for line in lines if "Error" in line.partition(":")[0]), lines[-1])


def generate(course: Course, lesson: str, for_graders: bool = False) -> dict[str, bytes]:
    """What nbgrader makes of the source folder. It touches neither release/ nor the gradebook.

    The graders' version keeps hidden tests and mark schemes.
    """
    config = copy.deepcopy(course.config)
    config.SaveCells.enabled = config.PrepareRelease.enabled = False
    config.ClearHiddenTests.enabled = config.ClearMarkScheme.enabled = not for_graders
    log, errors = logging.Logger("release"), _Errors()
    log.addHandler(errors)
    with tempfile.TemporaryDirectory() as scratch:
        directory = CourseDirectory(config=config, assignment_id=lesson, notebook_id="*")
        directory.release_directory = scratch
        if is_lesson(course.source(lesson)):
            directory.ignore = [*directory.ignore, DECLARATIONS]
        try:
            GenerateAssignment(directory, config=config, log=log, no_database=True).start()
        except NbGraderException as error:
            raise CourseError(f"nbgrader cannot release {lesson}: {errors.cause or error}") from None
        made = read_work(Path(directory.format_path(scratch, ".", lesson)))
    if made.refusal:
        raise CourseError(f"{lesson} cannot be released: {made.refusal}.")
    return made.files


def public_checks(folder: Path) -> bytes:
    return dump_suite(build_suites(load_lesson(folder), PUBLIC)[0]).encode()


def release_lesson(course: Course, lesson: str, write: bool = True) -> bool:
    """Whether release/<lesson>/ differed from its source. It is touched only once the new one is built."""
    source, folder = course.source(lesson), course.release(lesson)
    fresh = {CHECKS: public_checks(source)} if is_lesson(source) else {}
    fresh |= generate(course, lesson)
    present = read_work(folder).files if folder.is_dir() else {}
    if CHECKS in fresh and CHECKS in present and _same_checks(present[CHECKS], fresh[CHECKS]):
        fresh[CHECKS] = present[CHECKS]
    if write and fresh != present:
        for name in present.keys() - fresh.keys():
            (folder / name).unlink()
        for name, content in fresh.items():
            write_atomically(folder / name, content)
    return fresh != present


def _same_checks(old: bytes, new: bytes) -> bool:
    """Equal but for rounding and the wording of Python's errors, which differ between machines."""
    try:
        stored, fresh = (_comparable(json.loads(text)) for text in (old, new))
    except ValueError:
        return False
    return difference(stored, fresh, rtol=1e-5, atol=1e-7) is None


def _comparable(plain: Any) -> Any:
    if isinstance(plain, dict):
        if plain.keys() == {"array"}:
            return decode(plain)
        return {
            key: repr(item) if key in ("rtol", "atol") else _comparable(item) for key, item in plain.items()
        }
    if isinstance(plain, list):
        return plain[0] if plain[:1] in (["raised"], ["unusable"]) else [_comparable(item) for item in plain]
    return plain
