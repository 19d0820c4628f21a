"""A cell's outputs as inert HTML, and which of them a student may see."""

import json
import re
from pathlib import Path
from typing import Any

from markupsafe import Markup

from course_utils.grading.by_assert import HIDDEN_OUTPUT
from course_utils.notebook.cells import Cell, cells_of
from course_utils.notebook.inert import IMAGES, inert_html, is_base64, svg_as_image
from course_utils.pages.markup import markdown, plain

_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_DISPLAY_STYLE = re.compile(r"\$\\displaystyle(.*)\$", re.DOTALL)  # as SymPy and `Math` write a formula
_WITHHELD = Markup('<p class="small quiet">Not shown, because it ran after a hidden test.</p>')

Output = dict[str, Any]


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


def shown_to_student(notebook: Path) -> dict[str, Markup]:
    """By answer cell: its outputs, and what was drawn below it and its tests' errors, up to a hidden test."""
    try:
        stored = json.loads(notebook.read_bytes())["cells"]
    except (OSError, ValueError):  # autograded/ is a view, which anybody may delete
        return {}
    outputs: dict[str, list[Output]] = {}
    withheld: dict[str, Markup] = {}
    answer = ""
    for cell, raw in zip(cells_of({"cells": stored}), stored, strict=True):
        answer = cell.grade_id if cell.is_answer else answer
        if cell.metadata.get(HIDDEN_OUTPUT) is False:
            outputs.setdefault(answer, []).extend(one for one in raw["outputs"] if _is_telling(cell, one))
        elif cell.is_answer and cell.metadata.get(HIDDEN_OUTPUT):
            withheld[answer] = _WITHHELD
    return {answer: outputs_html(kept) for answer, kept in outputs.items()} | withheld


def _is_telling(cell: Cell, output: Output) -> bool:
    return cell.is_answer or len(output.get("data", ())) > 1 or (cell.is_test and "traceback" in output)
