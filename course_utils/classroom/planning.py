"""Making a course's plan for grading one assignment."""

import json
from contextlib import suppress
from glob import escape
from pathlib import Path

from course_utils.authoring.build import PUBLIC, build_suites
from course_utils.authoring.lesson import load_lesson
from course_utils.errors import CourseError
from course_utils.grading.by_check import warm_imports
from course_utils.grading.forking import meanwhile
from course_utils.grading.plan import Plan, Suites, Template, traits_of
from course_utils.grading.warming import settings_for, shell_imports
from course_utils.grading.work import Work
from course_utils.notebook.cells import UnreadableNotebook, cells_of, read_cells
from course_utils.notebook.questions import questions_in
from course_utils.record.assignment import Assignment, as_released
from course_utils.record.course import Course
from course_utils.record.ledger import secret_of
from course_utils.sandbox.launch import Setup


def templates_and_files(course: Course, lesson: str) -> tuple[list[Template], dict[str, bytes]]:
    from course_utils.classroom.release import generate

    files = generate(course, lesson, for_graders=True)
    templates = []
    for name in sorted(name for name in files if name.endswith(".ipynb")):
        notebook = json.loads(files.pop(name))
        language = notebook["metadata"].get("kernelspec", {}).get("language", "python")
        if language.lower() != "python":
            raise CourseError(f"{name} is in {language}. Only Python notebooks can be graded.")
        for stored, cell in zip(notebook["cells"], cells_of(notebook), strict=True):
            stored["source"] = cell.source
        released = [as_released(course, cell["source"]) for cell in notebook["cells"]]
        templates.append(Template(name.removesuffix(".ipynb"), notebook, released))
    return templates, files


def make_plan(assignment: Assignment, confined: bool = True, secret: str = "") -> Plan:
    """The cases are built while nbgrader's converters, which take as long, are imported and run."""
    course, lesson = assignment.course, assignment.name
    build = assignment.has_checks and meanwhile(_suites, course.source(lesson), secret or secret_of(course))
    try:
        from course_utils.classroom.execution import kernel_of, limits_and_rules

        templates, files = templates_and_files(course, lesson)
        limits, rules = limits_and_rules(course)
        python, variables = kernel_of(templates, rules)
    finally:  # of two errors, this one says more
        suites = build() if build else None
    if suites and templates[1:]:
        raise CourseError(f"A lesson is one notebook, but source/{lesson} holds {len(templates)}.")
    questions = questions_in({template.name: template.cells for template in templates}, bool(suites))
    solution = {
        f"{one.name}.ipynb": (course.source(lesson) / f"{one.name}.ipynb").read_bytes() for one in templates
    }
    imports = warm_imports(suites.public) if suites else ()
    if not suites or any(question.kind == "assert" for question in questions):
        cells = [cell for notebook in assignment.notebooks.values() for cell in notebook]
        imports = (*shell_imports(cells, files), *imports)
    exchange = course.config.Exchange.get("root")
    exchanges = [str(course.root / exchange)] if exchange else []
    return Plan(
        lesson,
        templates,
        questions,
        suites,
        Setup(
            limits,
            confined,
            imports,
            private=(str(course.root), *exchanges),
            python=python,
            env=(*settings_for(files), *variables),
            requirements=str(course.root / "requirements.txt"),
            source=str(course.source(lesson).parent),
        ),
        Work(solution),
        rules,
        place=str(course.autograded("student", lesson)),
        closed=(*_closed(course), *exchanges),
        files=files,
        editable=assignment.editable,
        others=_others(course, lesson),
        checks=assignment.checks,
    )


def _suites(folder: Path, secret: str) -> Suites:
    lesson = load_lesson(folder)
    public, hidden = build_suites(lesson, PUBLIC, secret)
    return Suites(public, hidden, lesson.program)


def _closed(course: Course) -> list[str]:
    """Wherever the course keeps solutions, grades or students' work."""
    steps = ("source", "source_with_tests", "solution", "submitted", "autograded", "feedback")
    names = [*(getattr(course.directory, f"{step}_directory") for step in steps), "history", "downloaded"]
    folders = [course.directory.format_path(name, "\0", "\0").partition("\0")[0] for name in names]
    database = Path(course.database.database or course.root / "gradebook.db")
    files = [*database.parent.glob(f"{escape(database.stem)}*"), *course.root.glob("nbgrader_config.*")]
    return [*folders, *map(str, files)]


def _others(course: Course, lesson: str) -> dict[str, set[str]]:
    others: dict[str, set[str]] = {name: set() for name in course.lessons() if name != lesson}
    for name, traits in others.items():
        for path in course.source(name).glob("*.ipynb"):
            with suppress(UnreadableNotebook):
                traits |= traits_of(read_cells(path.read_bytes()))
    return others
