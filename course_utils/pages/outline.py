"""An assignment's questions in order, read from the version that students got."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from course_utils.authoring.lesson import is_lesson
from course_utils.classroom.course import Course
from course_utils.classroom.release import generate
from course_utils.notebook.cells import Cell, read_cells

_HEADING = re.compile(r"^#{1,6} +(.+)$", re.MULTILINE)


@dataclass(frozen=True)
class Question:
    """An answer cell or a task, with the cells that give it points."""

    id: str  # its key in `record.answers` and in `grade.comments`
    title: str
    is_code: bool = True
    prompt: str = ""  # Markdown; only where a human marks it
    cells: list[str] = field(default_factory=list)  # keys in `grade.cells`


@dataclass(frozen=True)
class Outline:
    lesson: str
    title: str
    questions: list[Question]
    is_lesson: bool  # if not, a failure's text comes from the instructor's tests, and students see none

    def titles(self, cells: list[str]) -> list[str]:
        """In the lesson's order. One that is no question keeps its name, and comes last."""
        known = {question.id: question.title for question in self.questions if question.id in cells}
        return [*known.values(), *(cell for cell in cells if cell not in known)]


def read_outline(course: Course, lesson: str) -> Outline:
    files, ours = generate(course, lesson), is_lesson(course.source(lesson))
    notebooks = {
        name.removesuffix(".ipynb"): read_cells(files[name]) for name in files if name.endswith(".ipynb")
    }
    questions = [
        question
        for name, cells in sorted(notebooks.items())
        for question in _questions(cells, f"{name}/" if len(notebooks) > 1 else "", ours)
    ]
    heading = _HEADING.match(notebooks[lesson][0].source) if ours else None
    return Outline(lesson, heading[1] if heading else lesson, questions, ours)


def _questions(cells: list[Cell], prefix: str, ours: bool) -> list[Question]:
    questions: dict[str, Question] = {}
    latest = ""  # an ordinary test belongs to the code answer above it
    for above, cell in zip([Cell("raw", ""), *cells], cells, strict=False):
        key = prefix + cell.grade_id
        if cell.is_manual:
            asking = above if cell.is_answer else cell
            is_prose = asking.kind == "markdown" and not asking.is_answer
            title, prompt = _last_section(asking.source if is_prose else "")
            title = prefix.replace("/", ": ") + title if title else key
            questions[key] = Question(key, title, cell.kind == "code", prompt, [key])
        elif cell.is_answer:
            questions[key] = Question(key, key, cell.kind == "code")
        elif cell.is_test:
            owner = (_checked(cell, questions) if ours else latest) or key
            questions.setdefault(owner, Question(owner, owner)).cells.append(key)
        if cell.is_answer and cell.kind == "code":
            latest = key
    return list(questions.values())


def _checked(test: Cell, functions: Iterable[str]) -> str:
    return next((name for name in functions if f"check({name})" in test.source), "")


def _last_section(text: str) -> tuple[str, str]:
    """The last heading, and what follows it. In a block of code, `#` starts no heading."""
    headings = [match for match in _HEADING.finditer(text) if text.count("```", 0, match.start()) % 2 == 0]
    return (headings[-1][1], text[headings[-1].end() :]) if headings else ("", text)
