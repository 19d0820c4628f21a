"""All that it takes to grade one assignment, as data that can be sent to another process or machine."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from course_utils.grading.recall import Recall
from course_utils.grading.work import Work
from course_utils.judge.suite import Suite
from course_utils.notebook.cells import Cell, cells_of
from course_utils.notebook.program import Program
from course_utils.notebook.questions import Question, key_of
from course_utils.notebook.statements import split_statements
from course_utils.sandbox.launch import Setup

_ENGINE = ("authoring", "grading", "judge", "notebook", "sandbox", "toolkit")


@dataclass(frozen=True)
class Template:
    """A clean copy of one notebook, with stubs for answers, but with its hidden tests and mark schemes."""

    name: str
    notebook: dict[str, Any]
    released: list[str]  # each cell's source as students got it

    @cached_property
    def cells(self) -> list[Cell]:
        return cells_of(self.notebook)

    @cached_property
    def answer_names(self) -> set[str]:
        return answer_names_of(self.cells)

    @cached_property
    def traits(self) -> set[str]:
        return traits_of(self.cells)

    @cached_property
    def functions(self) -> dict[int, set[str]]:
        """What each answer cell's stub defines, by the cell's position."""
        return {i: defined_in(cell) for i, cell in enumerate(self.cells) if cell.is_answer}


def defined_in(cell: Cell) -> set[str]:
    statements = split_statements(cell.source) if cell.kind == "code" else ()
    return {name for s in statements if s.kind in ("definition", "broken") for name in s.binds}


def answer_names_of(cells: list[Cell]) -> set[str]:
    """The names by which an assignment's answers can be told from another's."""
    return {name for cell in cells if cell.is_answer for name in (cell.grade_id, *defined_in(cell))}


def traits_of(cells: Iterable[Cell]) -> set[str]:
    """Two assignments may use the same ids, such as q1, so their text counts too."""
    cells = list(cells)
    return (answer_names_of(cells) | prose_of(cells)) - {""}


def prose_of(cells: list[Cell]) -> set[str]:
    return {cell.source.strip() for cell in cells if cell.kind == "markdown" and not cell.is_answer} - {""}


@dataclass(frozen=True)
class Suites:
    """What the questions that are scored by `check` need."""

    public: Suite
    hidden: Suite
    solutions: list[str]  # code cells

    @cached_property
    def recall(self) -> Recall:
        return Recall()

    @cached_property
    def program(self) -> Program:
        return Program([Cell("code", source) for source in self.solutions], list(self.public.exercises))


@dataclass(frozen=True)
class Rules:
    """The course's own settings, nbgrader's among them."""

    chosen_limits: tuple[str, ...] = ()  # those that the instructor has set, which never grow
    is_untimed: bool = False  # whether nbgrader would let a cell run for ever
    ignored_files: tuple[str, ...] = ()  # patterns
    ignored_stderr: str = ""  # a regular expression
    skip_tag: str = "skip-execution"
    kernel: str = ""  # if not the one that the notebooks name


@dataclass(frozen=True)
class Plan:
    lesson: str
    templates: list[Template]
    questions: list[Question]
    suites: Suites | None
    setup: Setup
    solution: Work  # the source notebooks, as if they had been handed in
    rules: Rules
    place: str  # the folder in which stock nbgrader would run a submission
    closed: tuple[str, ...]  # what students' code may never read, even if the solution does
    files: dict[str, bytes] = field(default_factory=dict)  # the assignment's data
    editable: tuple[str, ...] = ()  # those of `files` for which the student's own copy counts
    others: dict[str, set[str]] = field(default_factory=dict)  # the other assignments' traits
    checks: str = ""  # digest of all that can change a grade

    @property
    def max_score(self) -> float:
        return sum(question.points for question in self.questions if question.is_automatic)

    def key(self, notebook: str, grade_id: str) -> str:
        return key_of(notebook, grade_id, len(self.templates))


@cache
def engine_digest() -> str:
    """Changes with any code that could change a grade."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for path in sorted(path for part in _ENGINE for path in (package / part).glob("*.py")):
        digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()
