"""A cell's outputs as inert HTML, and which of them a student may see."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from course_utils.grading.by_assert import HIDDEN_OUTPUT
from course_utils.grading.work import digest_of
from course_utils.notebook.cells import Cell, cells_of
from course_utils.notebook.inert import IMAGES, inert_html, is_base64, svg_as_image
from course_utils.notebook.questions import key_of
from course_utils.pages.markup import markdown, plain
from course_utils.record.assignment import Assignment

_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_DISPLAY_STYLE = re.compile(r"\$\\displaystyle(.*)\$", re.DOTALL)  # as SymPy and `Math` write a formula

Output = dict[str, Any]


@dataclass(frozen=True)
class Shown:
    """What a student may see of a run: each answer's outputs, the figures below it and its tests' errors."""

    outputs: dict[str, list[Output]]
    withheld: set[str]  # the answers that had more, after a hidden test
    digest: str  # of the run's notebooks


def outputs_html(outputs: list[Output]) -> Markup:
    """They are cleaned again here, as stock nbgrader may have stored them."""
    return Markup("").join(Markup('<div class="output">{}</div>').format(_output(one)) for one in outputs)


def _output(output: Output) -> Markup:
    data = {kind: "".join(text) for kind, text in output.get("data", {}).items() if "json" not in kind}
    for kind in IMAGES:
        if is_base64(data.get(kind)):
            return Markup('<img alt="A figure" src="data:{};base64,{}">').format(kind, data[kind])
    if "image/svg+xml" in data:
        return Markup(svg_as_image(data["image/svg+xml"]))
    if html := inert_html(data.get("text/html", "")):
        return Markup(html)
    if latex := data.get("text/latex", "").strip():
        formula = _DISPLAY_STYLE.fullmatch(latex)
        return markdown(
            f"$$\n{formula[1] if formula else latex}\n$$" if formula or "$" not in latex else latex
        )
    if "text/markdown" in data:
        return markdown(data["text/markdown"])
    text = output.get("text") or data.get("text/plain") or "\n".join(output.get("traceback", []))
    return plain(_COLOURS.sub("", "".join(text)))


def as_graded(assignment: Assignment, student: str) -> Shown:
    """The cells that a `check` scores have no outputs, which saves reading a lesson's notebook."""
    folder, files = assignment.course.autograded(student, assignment.name), {}
    for name in assignment.notebooks if _runs_cells(assignment) else ():
        with suppress(OSError):  # autograded/ is a view, which anybody may delete
            files[f"{name}.ipynb"] = (folder / f"{name}.ipynb").read_bytes()
    return shown_to_student(assignment, files)


def _runs_cells(assignment: Assignment) -> bool:
    return not assignment.has_checks or any(question.kind == "assert" for question in assignment.questions)


def shown_to_student(assignment: Assignment, files: Mapping[str, bytes]) -> Shown:
    """`files` holds the notebooks as the grader left them."""
    shown = Shown({}, set(), digest_of(files))
    for name in assignment.notebooks:
        try:
            stored, answer = json.loads(files[f"{name}.ipynb"])["cells"], ""
        except (KeyError, ValueError):
            continue
        for cell, raw in zip(cells_of({"cells": stored}), stored, strict=True):
            if cell.is_answer and cell.kind == "code":
                answer = key_of(name, cell.grade_id, len(assignment.notebooks))
            telling = [one for one in raw.get("outputs", []) if _is_telling(cell, one)]
            if cell.metadata.get(HIDDEN_OUTPUT) is False:
                shown.outputs.setdefault(answer, []).extend(telling)
            elif telling:
                shown.withheld.add(answer)
    return shown


def _is_telling(cell: Cell, output: Output) -> bool:
    return cell.is_answer or len(output.get("data", ())) > 1 or (cell.is_test and "traceback" in output)
