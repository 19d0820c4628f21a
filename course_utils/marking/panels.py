"""A question, and a student's answer to it, as inert HTML."""

import json
import re
from functools import cache
from typing import Any

from jinja2 import Environment
from markupsafe import Markup

from course_utils.marking.appraisals import version_of
from course_utils.marking.desk import Desk
from course_utils.notebook.cells import Cell, cells_of
from course_utils.notebook.questions import Question
from course_utils.pages.markup import markdown, python
from course_utils.pages.outputs import outputs_html
from course_utils.record.grades import Grade
from course_utils.templating import environment

_MARKER = re.compile(r"^.*\b(BEGIN|END) (SOLUTION|MARK SCHEME)\b.*\n?", re.MULTILINE)
_PASTED = re.compile(r"data:(image/(?:png|jpeg|gif));base64,([A-Za-z0-9+/=]+)")  # as Colab keeps an image


@cache
def templates() -> Environment:
    made = environment("course_utils.marking")
    made.auto_reload = False
    made.filters |= {"markdown": markdown, "python": python}
    return made


def question_panel(desk: Desk, key: str) -> str:
    question = desk.question(key)
    cells, section = desk.assignment.cells, desk.sections[key]
    cell = cells[question.answer][1] if question.answer in cells else None
    model = _MARKER.sub("", cell.source) if cell and (cell.is_answer or "MARK SCHEME" in cell.source) else ""
    test = cells[key][1].source if question.kind == "assert" else ""
    prompt = section.prompt or _prose_above(desk.assignment.notebooks[question.notebook], cell)
    values = {"prompt": prompt, "model": model, "is_code": section.is_code, "test": test}
    return templates().get_template("question.html").render(values)


def _prose_above(cells: list[Cell], answer: Cell | None) -> str:
    above = next((cells[n - 1] for n, cell in enumerate(cells) if cell is answer and n), None)
    is_prose = above and above.kind == "markdown" and not above.is_answer
    return re.split(r"(?m)^#{2,6} .*$", above.source)[-1] if above and is_prose else ""


def answer_panel(desk: Desk, key: str, alias: str, version: str) -> str:
    """Empty unless it is the answer that the page takes it for."""
    question, grade = desk.question(key), desk.grades.get(alias)
    if not grade or version_of(grade, question) != version:
        return ""
    text, is_code = grade.card.answers.get(question.answer, ""), desk.sections[key].is_code
    # A check's verdict and a plain written answer are in the record, which saves reading the notebook.
    has_more = question.kind == "assert" or question.id in grade.card.besides
    has_more = has_more or (is_code and not question.is_automatic)
    stored = _graded_cells(desk, grade, question) if has_more else []
    values = {
        "text": text if is_code else _PASTED.sub("pasted", text),
        "is_code": is_code,
        "result": grade.card.exercises.get(question.name) if question.is_automatic else None,
        "cells": _shown(desk, question, stored or [], text),
        "pasted": outputs_html([] if is_code else [_image(dict([one])) for one in _PASTED.findall(text)]),
        "is_gone": stored is None,
        "lesson": desk.lesson,
    }
    return templates().get_template("answer.html").render(values)


def _image(bundle: dict[str, str]) -> dict[str, Any]:
    return {"output_type": "display_data", "data": bundle, "metadata": {}}


def _graded_cells(desk: Desk, grade: Grade, question: Question) -> list[dict[str, Any]] | None:
    path = desk.course.autograded(grade.student, desk.lesson) / f"{question.notebook}.ipynb"
    try:
        return list(json.loads(path.read_bytes())["cells"])
    except (OSError, ValueError):  # autograded/ is a view, which anybody may delete
        return None


def _shown(
    desk: Desk, question: Question, stored: list[dict[str, Any]], text: str
) -> list[tuple[Any, Markup]]:
    """The answer's and its test's outputs. With no answer cell to go by, all that the student wrote."""
    clean = desk.assignment.notebooks[question.notebook]
    ours = {question.cell, question.answer.rpartition("/")[2]}
    given = {cell.source.strip() for cell in clean if not cell.is_managed}
    is_anywhere, shown = not question.is_automatic and not text, list[tuple[Any, Markup]]()
    for cell, raw in zip(cells_of({"cells": stored}), stored, strict=True):
        images = [_image(one) for one in cell.attachments.values()]
        outputs = [*raw.get("outputs", []), *images]
        if cell.grade_id in ours:
            shown += [(None, outputs_html(outputs))] if outputs else []
        elif is_anywhere and (cell.is_answer or not (cell.is_managed or cell.source.strip() in given)):
            shown.append((cell, outputs_html(outputs)))
    return shown
