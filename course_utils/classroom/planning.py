"""Making a course's plan for grading one assignment."""

import json
from contextlib import suppress

from course_utils.authoring.build import PUBLIC, build_suites
from course_utils.authoring.lesson import load_lesson
from course_utils.classroom.release import generate
from course_utils.errors import CourseError
from course_utils.grading.by_check import warm_imports
from course_utils.grading.plan import Plan, Suites, Template, marks_of
from course_utils.notebook.cells import UnreadableNotebook, cells_of, read_cells
from course_utils.notebook.questions import questions_in
from course_utils.notebook.statements import split_statements
from course_utils.record.assignment import Assignment, as_released
from course_utils.record.course import Course
from course_utils.record.ledger import secret_of
from course_utils.sandbox.launch import WARM_SHELL, Setup
from course_utils.sandbox.limits import Limits, read_limits

# Slow to import, and safe to fork after.
_WORTH_WARMING = {"numpy": "numpy", "matplotlib": "matplotlib.pyplot", "pandas": "pandas", "scipy": "scipy"}


def limits_of(course: Course) -> Limits:
    return read_limits(course.root / "limits.toml")


def templates_and_files(course: Course, lesson: str) -> tuple[list[Template], dict[str, bytes]]:
    files = generate(course, lesson, for_graders=True)
    templates = []
    for name in sorted(name for name in files if name.endswith(".ipynb")):
        notebook = json.loads(files.pop(name))
        language = notebook["metadata"].get("kernelspec", {}).get("language", "python")
        if language.lower() != "python":
            raise CourseError(f"{name} is in {language}. Only Python notebooks can be graded.")
        for stored, cell in zip(notebook["cells"], cells_of(notebook), strict=True):
            stored["source"] = cell.source
        released = [cell["source"] for cell in as_released(course, notebook)["cells"]]
        templates.append(Template(name.removesuffix(".ipynb"), notebook, released))
    return templates, files


def make_plan(course: Course, lesson: str, confined: bool = True, secret: str = "") -> Plan:
    assignment = Assignment(course, lesson)
    suites = _suites(assignment, secret or secret_of(course)) if assignment.has_checks else None
    templates, files = templates_and_files(course, lesson)
    if suites and templates[1:]:
        raise CourseError(f"A lesson is one notebook, but source/{lesson} holds {len(templates)}.")
    questions = questions_in({template.name: template.cells for template in templates}, bool(suites))
    exchange = course.config.Exchange.get("root")
    private = (str(course.root), *([str(course.root / exchange)] if exchange else []))
    imports = warm_imports(suites.public) if suites else (WARM_SHELL, *_heavy_imports(templates))
    setup = Setup(limits_of(course), confined, imports, private)
    editable, others = assignment.editable, _others(course, lesson)
    return Plan(lesson, templates, questions, suites, setup, files, editable, others, assignment.checks)


def _suites(assignment: Assignment, secret: str) -> Suites:
    lesson = load_lesson(assignment.course.source(assignment.name))
    public, hidden = build_suites(lesson, PUBLIC, secret)
    return Suites(public, hidden, lesson.program)


def _heavy_imports(templates: list[Template]) -> tuple[str, ...]:
    cells = [cell for template in templates for cell in template.cells if cell.kind == "code"]
    text = " ".join(s.text for cell in cells for s in split_statements(cell.source) if s.kind == "import")
    return tuple(f"import {module}" for package, module in _WORTH_WARMING.items() if package in text)


def _others(course: Course, lesson: str) -> dict[str, set[str]]:
    others: dict[str, set[str]] = {name: set() for name in course.lessons() if name != lesson}
    for name, marks in others.items():
        for path in course.source(name).glob("*.ipynb"):
            with suppress(UnreadableNotebook):
                marks |= marks_of(read_cells(path.read_bytes()))
    return others
