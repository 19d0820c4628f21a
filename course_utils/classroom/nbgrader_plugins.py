"""The classes that nbgrader_config.py names, which put nbgrader's own commands and buttons on our engine."""

from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbformat import NotebookNode
from nbgrader.converters import Autograde, NbGraderException
from nbgrader.preprocessors import NbGraderPreprocessor

from course_utils.authoring.lesson import is_lesson
from course_utils.classroom.course import CONFIG, Course, open_course
from course_utils.classroom.gradebook import open_gradebook
from course_utils.classroom.planning import as_released, templates_and_files
from course_utils.classroom.release import public_checks
from course_utils.classroom.run import Options, grade_class
from course_utils.classroom.schema import sync_assignment
from course_utils.errors import CourseError
from course_utils.grading.by_assert import HIDDEN_OUTPUT
from course_utils.judge.suite import CHECKS

Resources = dict[str, Any]


class Engine(NotebookExporter):
    """Takes over the loop of `nbgrader autograde`, which builds its exporter just before it starts that loop.

    A preprocessor would come too late: by then nbgrader has skipped renamed files, failed on a BOM, and
    recorded zeros for them.
    """

    def __init__(self, parent: Autograde, **options: Any):
        super().__init__(parent=parent, **options)
        parent.convert_notebooks = partial(_autograde, parent)


def _autograde(converter: Autograde) -> None:
    directory, course = converter.coursedir, Course(converter.coursedir)
    try:
        if (course.root / CONFIG).exists():
            open_course(course.root)  # raises if nbgrader has passed over a broken configuration
        if directory.notebook_id != "*" or converter.config.Execute.get("enabled") is False:
            raise CourseError(
                "This course grades whole submissions: --notebook and --no-execute do not apply."
            )
        lessons = [name for name in course.lessons() if fnmatchcase(name, directory.assignment_id)]
        for lesson in lessons or [course.find_lesson(directory.assignment_id)]:
            if students := _wanted(converter, course, lesson):
                run = grade_class(course, lesson, Options(students, converter.force))
                converter.log.info("%s", run.describe())
                if run.statuses.total() > run.statuses["graded"]:
                    raise CourseError("Some work has no score; the causes are listed above.")
    except CourseError as error:
        converter.log.error("%s", error)
        raise NbGraderException(str(error)) from None


def _wanted(converter: Autograde, course: Course, lesson: str) -> list[str]:
    directory = converter.coursedir
    students = {
        s
        for s in course.students(lesson)
        if s == directory.student_id or fnmatchcase(s, directory.student_id)
    }
    students -= set(directory.student_id_exclude.split(","))
    if not converter.create_student:
        with open_gradebook(course) as gradebook:
            if unknown := students - {student.id for student in gradebook.students}:
                raise CourseError(f"The gradebook has no student {min(unknown)!r}.")
    return sorted(students)


class PrepareRelease(NbGraderPreprocessor):
    """Gives `nbgrader generate_assignment` the public checks, and lets it add cells after grading."""

    def preprocess(self, nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
        converter, lesson = self.parent.parent, resources["nbgrader"]["assignment"]
        course = Course(converter.coursedir)
        if is_lesson(course.source(lesson)):
            resources.setdefault("outputs", {})[CHECKS] = public_checks(course.source(lesson))
        if course.students(lesson) and not converter.no_database:
            with course.lock(), open_gradebook(course) as gradebook:
                sync_assignment(gradebook, lesson, templates_and_files(course, lesson)[0])
        return nb, resources


class HideHidden(NbGraderPreprocessor):
    """Keeps hidden tests, mark schemes and whatever could repeat them out of nbgrader's feedback."""

    def preprocess(self, nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
        for cell in nb.cells:
            if cell.metadata.get(HIDDEN_OUTPUT):
                cell.outputs = []
        return as_released(self.config, nb), resources
