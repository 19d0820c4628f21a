"""Making a course's plan for grading one assignment."""

import copy
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, from_dict
from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme
from nbgrader.utils import find_all_files
from traitlets.config import Config

from course_utils.authoring.build import PUBLIC, build_suites
from course_utils.authoring.lesson import DECLARATIONS, is_lesson, load_lesson
from course_utils.classroom.course import Course
from course_utils.classroom.release import generate
from course_utils.errors import CourseError
from course_utils.grading.by_check import warm_imports
from course_utils.grading.plan import Plan, Suites, Template, engine_digest, marks_of
from course_utils.grading.work import digest_of
from course_utils.notebook.cells import UnreadableNotebook, cells_of, read_cells
from course_utils.notebook.questions import questions_in
from course_utils.notebook.statements import split_statements
from course_utils.sandbox.launch import WARM_SHELL, Setup
from course_utils.sandbox.limits import Limits, read_limits

# Slow to import, and safe to fork after.
_WORTH_WARMING = {"numpy": "numpy", "matplotlib": "matplotlib.pyplot", "pandas": "pandas", "scipy": "scipy"}


def limits_of(course: Course) -> Limits:
    return read_limits(course.root / "limits.toml")


def checks_digest(course: Course, lesson: str) -> str:
    """Changes whenever the same work could earn another grade."""
    settings = [course.secret(), engine_digest(), limits_of(course), _editable(course, lesson)]
    source = course.source(lesson)
    ignored = [pattern for pattern in course.directory.ignore if pattern != DECLARATIONS]
    files = {
        Path(path).relative_to(source).as_posix(): Path(path).read_bytes()
        for path in find_all_files(str(source), ignored)
    }
    return digest_of({**files, "": repr(settings).encode()})


def _editable(course: Course, lesson: str) -> tuple[str, ...]:
    setting = course.config.Autograde.get("exclude_overwriting", {})
    return tuple(setting.get(lesson, ())) if isinstance(setting, dict) else ()


def as_released(config: Config, notebook: dict[str, Any]) -> NotebookNode:
    """A copy of `notebook` with hidden tests and mark schemes cut out, as nbgrader cuts them."""
    node = from_dict(copy.deepcopy(notebook))
    for step in (ClearHiddenTests, ClearMarkScheme):
        node, _ = step(config=config, enforce_metadata=False).preprocess(node, {})
    return node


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
        released = [cell["source"] for cell in as_released(course.config, notebook)["cells"]]
        templates.append(Template(name.removesuffix(".ipynb"), notebook, released))
    return templates, files


def make_plan(course: Course, lesson: str, confined: bool = True) -> Plan:
    digest, suites = checks_digest(course, lesson), _suites(course, lesson)
    templates, files = templates_and_files(course, lesson)
    if suites and templates[1:]:
        raise CourseError(f"A lesson is one notebook, but source/{lesson} holds {len(templates)}.")
    questions = questions_in({template.name: template.cells for template in templates}, bool(suites))
    exchange = course.config.Exchange.get("root")
    private = (str(course.root), *([str(course.root / exchange)] if exchange else []))
    imports = warm_imports(suites.public) if suites else (WARM_SHELL, *_heavy_imports(templates))
    setup = Setup(limits_of(course), confined, imports, private)
    editable, others = _editable(course, lesson), _others(course, lesson)
    return Plan(lesson, templates, questions, suites, setup, files, editable, others, digest)


def _suites(course: Course, name: str) -> Suites | None:
    if not is_lesson(course.source(name)):
        return None
    lesson = load_lesson(course.source(name))
    public, hidden = build_suites(lesson, PUBLIC, course.secret())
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
