"""The classes that nbgrader_config.py names, which put nbgrader's own commands and buttons on our engine.

nbgrader has no setting for a converter's loop. But it builds the exporter and the preprocessors just before
it starts that loop, which lets each of these take it over. A step within the loop would come too late: by
then nbgrader has skipped renamed files, failed on a BOM, or deleted the last release.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbformat import NotebookNode
from nbgrader.converters import BaseConverter, GenerateAssignment, GenerateFeedback, NbGraderException
from nbgrader.preprocessors import NbGraderPreprocessor
from nbgrader.utils import temp_attrs

from course_utils.classroom.release import build_release, tell_of_changes, withheld
from course_utils.classroom.run import Options, grade_class
from course_utils.errors import CourseError
from course_utils.judge.suite import CHECKS
from course_utils.record.assignment import Assignment
from course_utils.record.course import CONFIG, Course, open_course
from course_utils.record.ledger import load_grades, open_ledger
from course_utils.record.nbgrader.rows import read_names

Resources = dict[str, Any]


class Engine(NotebookExporter):
    """As a converter's exporter, it takes that converter over. `nbgrader autograde` is `course grade`."""

    def __init__(self, parent: BaseConverter, **options: Any):
        super().__init__(parent=parent, **options)
        if isinstance(parent, GenerateAssignment):
            self.register_preprocessor(PrepareRelease)
        elif isinstance(parent, GenerateFeedback):
            self.register_preprocessor(HideHidden)
        else:
            parent.convert_notebooks = partial(_autograde, parent)


class PrepareRelease(NbGraderPreprocessor):
    """`nbgrader generate_assignment` adds the public checks, and starts only once it is known to succeed."""

    def __init__(self, parent: Any, **options: Any):
        super().__init__(parent=parent, **options)
        self.checks: dict[str, bytes] = {}
        converter = parent.parent
        if self.enabled and "convert_notebooks" not in vars(converter):  # nbgrader may list this twice
            converter.convert_notebooks = partial(self._release, converter, converter.convert_notebooks)

    def _release(self, converter: BaseConverter, convert: Callable[[], None]) -> None:
        with _lessons(converter) as (course, lessons):
            for lesson in lessons:
                files = build_release(course, lesson)
                if Assignment(course, lesson).has_checks:
                    self.checks[lesson] = files[CHECKS]
                for line in [] if converter.no_database else tell_of_changes(course, lesson):
                    converter.log.warning("%s", line)
        copy_files = converter.init_assignment

        def copy_public_files(lesson: str, student: str) -> None:
            with temp_attrs(converter.coursedir, ignore=withheld(course, lesson)):
                copy_files(lesson, student)

        converter.init_assignment = copy_public_files
        convert()

    def preprocess(self, nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
        if checks := self.checks.get(resources["nbgrader"]["assignment"]):
            resources.setdefault("outputs", {})[CHECKS] = checks
        return nb, resources


class HideHidden(NbGraderPreprocessor):
    """`nbgrader generate_feedback` writes our pages, which show no hidden test and no unmarked 0."""

    def __init__(self, parent: Any, **options: Any):
        super().__init__(parent=parent, **options)
        parent.parent.convert_notebooks = partial(_write_feedback, parent.parent)


@contextmanager
def _lessons(converter: BaseConverter) -> Iterator[tuple[Course, list[str]]]:
    """Those that the converter was asked for. An error of ours becomes one of nbgrader's."""
    course, wanted = Course(converter.coursedir, converter.config), converter.coursedir.assignment_id
    try:
        converter.coursedir.db_url = course.database.render_as_string(hide_password=False)
        if (course.root / CONFIG).exists():
            open_course(course.root)  # raises if nbgrader has passed over a broken configuration
        yield course, _matching(course.lessons(), wanted) or [course.find_lesson(wanted)]
    except CourseError as error:
        converter.log.error("%s", error)
        raise NbGraderException(str(error)) from None


def _matching(names: list[str], pattern: str) -> list[str]:
    return [pattern] if pattern in names else [name for name in names if fnmatchcase(name, pattern)]


def _autograde(converter: BaseConverter) -> None:
    directory = converter.coursedir
    with _lessons(converter) as (course, lessons):
        if directory.notebook_id != "*" or converter.config.Execute.get("enabled") is False:
            raise CourseError(
                "This course grades whole submissions: --notebook and --no-execute do not apply."
            )
        for lesson in lessons:
            students = sorted({*_matching(course.students(lesson), directory.student_id)} - course.excluded)
            if not converter.create_student:
                with open_ledger(Assignment(course, lesson), ()) as ledger:
                    if unknown := set(students) - read_names(ledger.store.db, None).keys():
                        raise CourseError(f"The gradebook has no student {min(unknown)!r}.")
            if students:
                run = grade_class(course, lesson, Options(students, converter.force))
                converter.log.info("%s", run.describe())
                if run.statuses.total() > run.statuses["graded"]:
                    raise CourseError("Some work has no score; the causes are listed above.")


def _write_feedback(converter: BaseConverter) -> None:
    from course_utils.classroom.feedback import give_feedback

    with _lessons(converter) as (course, lessons):
        for lesson in lessons:
            grades = {grade.student: grade for grade in load_grades(course, lesson)}
            students = _matching(list(grades), converter.coursedir.student_id)
            give_feedback(course, lesson, [grades[student] for student in students], converter.log.warning)
            converter.log.info("%s: wrote a page for each of %d.", lesson, len(students))
