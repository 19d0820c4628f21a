"""Building release/ through nbgrader, and noticing when it is out of date."""

import copy
import json
import logging
import shutil
import tempfile
from pathlib import Path
from typing import Any

from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory

from course_utils.authoring.build import PUBLIC, build_suites
from course_utils.authoring.lesson import DECLARATIONS, load_lesson
from course_utils.classroom.connect import connect
from course_utils.errors import CourseError
from course_utils.files import write_atomically
from course_utils.grading.work import read_work
from course_utils.judge.compare import difference
from course_utils.judge.stored import dump_suite
from course_utils.judge.suite import CHECKS
from course_utils.judge.wire import decode
from course_utils.record.assignment import ANY_RUBRIC, Assignment
from course_utils.record.course import Course
from course_utils.record.ledger import open_ledger
from course_utils.record.nbgrader.cells import write_layout
from course_utils.record.settle import dropped, waiting


class _Errors(logging.Handler):
    """nbgrader logs the cause of a failure, and raises only "see above"."""

    cause = ""

    def emit(self, record: logging.LogRecord) -> None:
        if not self.cause and "Traceback" in (text := record.getMessage()):
            lines = [line for line in text.splitlines() if line and not line[0].isspace()]
            self.cause = next((line for line in lines if "Error" in line.partition(":")[0]), lines[-1])


class _Elsewhere(CourseDirectory):
    """Finds lessons under `scratch`. Its root stays the course's, which headers and hooks are relative to.

    nbgrader escapes only a root before it matches paths, so no other setting can hold one of Windows' paths.
    """

    scratch = ""

    def format_path(self, *args: Any, **kwargs: Any) -> str:
        return CourseDirectory(root=self.scratch).format_path(*args, **kwargs)


def withheld(course: Course, lesson: str) -> list[str]:
    """Patterns for the files that students never get. Editors and merges leave copies, such as hw.ipynb~."""
    private = [f"*{DECLARATIONS.replace('.', '*.')}*", "__pycache__", ".ipynb_checkpoints"]
    ours = [ANY_RUBRIC, "*.ipynb?*", *(private if Assignment(course, lesson).has_checks else [])]
    return [*course.directory.ignore, *ours]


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
        # nbgrader takes a course's path and a lesson's name for patterns, so it is given plain ones.
        directory = _Elsewhere(config=config, root=str(course.root), assignment_id="lesson", notebook_id="*")
        directory.scratch = scratch
        directory.source_directory, directory.release_directory = "source", "release"
        source = Path(scratch, "source", "lesson")
        shutil.copytree(
            course.source(lesson), source, ignore=shutil.ignore_patterns(*withheld(course, lesson))
        )
        try:
            GenerateAssignment(directory, config=config, log=log, no_database=True).start()
        except NbGraderException as error:
            cause = (errors.cause or str(error)).replace(str(source), str(course.source(lesson)))
            raise CourseError(f"nbgrader cannot release {lesson}: {cause}") from None
        made = read_work(Path(scratch, "release", "lesson"), is_bounded=False)
    if made.refusal:
        raise CourseError(f"{lesson} cannot be released: {made.refusal}.")
    return made.files


def build_release(course: Course, lesson: str) -> dict[str, bytes]:
    files = {}
    if Assignment(course, lesson).has_checks:
        files[CHECKS] = dump_suite(build_suites(load_lesson(course.source(lesson)), PUBLIC)[0]).encode()
    return files | generate(course, lesson)


def tell_of_changes(course: Course, lesson: str) -> list[str]:
    """What the lesson, as it now is, does to the scores and marks that there are."""
    with open_ledger(Assignment(course, lesson)) as ledger:
        write_layout(ledger.store.db, ledger.assignment)  # also for cells that carry no points
        return [*dropped(ledger), *waiting(lesson, ledger.grades(), ("points", "regrade"))]


def release_lesson(course: Course, lesson: str, write: bool = True) -> bool:
    """Whether release/<lesson>/ differed from its source. It is touched only once the new one is built."""
    folder, fresh = course.release(lesson), build_release(course, lesson)
    if write and CHECKS in fresh:
        connect(course)  # or nbgrader's own command would hand exercises.py out
    present = read_work(folder, is_bounded=False).files if folder.is_dir() else {}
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
