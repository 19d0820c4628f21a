"""`solution`: the worked answer beside the learner's own, read from source/ if their copy has it."""

import ast
import inspect
import os
import re
import sys
import textwrap
from contextlib import suppress

from course_utils.errors import CourseError, did_you_mean
from course_utils.judge.suite import Suite
from course_utils.notebook.cells import Cell, read_cells
from course_utils.student.answers import Function, LiveAnswer, Namespace, find_answer
from course_utils.student.cards import show, show_note, show_versions
from course_utils.student.library import current_suite, source_notebook
from course_utils.student.saved import saved_cells, written_answers, written_questions

_MARKER = re.compile(r"^.*(BEGIN|END) SOLUTION.*\n?", re.MULTILINE)
_MARK_SCHEME = re.compile(r"^[^\n]*BEGIN MARK SCHEME.*?END MARK SCHEME[^\n]*\n?", re.MULTILINE | re.DOTALL)
_ABSENT = "This copy of the course comes without solutions. `hint(...)` can help with any exercise."


def solution(exercise: Function | str) -> None:
    """Once you have tried, show the worked solution to a function, or the model answer to "question_id"."""
    if os.environ.get("NBGRADER_EXECUTION"):
        return  # what a cell shows there can be sent back to the student
    namespace = sys._getframe(1).f_globals
    suite = current_suite(namespace)
    if suite and isinstance(exercise, str) and exercise not in suite.exercises:
        _show_model_answer(suite, exercise, namespace)
    else:
        _show_worked(find_answer(exercise, namespace))


def _show_worked(answer: LiveAnswer) -> None:
    name = answer.name
    if not (cells := _source_cells(answer.suite)):
        show_note(_ABSENT)
    elif answer.result().state == "not_attempted":
        show_note(f"Have a go at `{name}` first, and run its cell. `hint({name})` will get you started.")
    else:
        versions = {}
        with suppress(OSError, TypeError):  # Python keeps no text for some functions
            versions[f"Your {name}"] = _without_docstring(inspect.getsource(answer.function))
        for cell in cells:
            if cell.is_answer and cell.grade_id == name:
                versions["A worked solution"] = _without_docstring(_model(cell))
        show_versions(versions)


def _show_model_answer(suite: Suite, question: str, namespace: Namespace) -> None:
    if not (cells := _source_cells(suite)):
        show_note(_ABSENT)
        return
    questions = written_questions(cells)
    if question not in questions:
        advice = did_you_mean(question, [*questions, *suite.exercises])
        listed = f" The written questions are: {', '.join(map(repr, questions)) or 'none'}."
        raise CourseError(f"There is no question called {question!r}.{advice or listed}")
    own = written_answers(saved_cells(suite.lesson, namespace), suite.lesson).get(question)
    model = _model(questions[question])
    if not own:
        show_note("Write your own answer first. Then save the notebook, and run this cell again.")
    elif questions[question].kind == "code":
        show_versions({"Your answer": own, "A model answer": model})
    else:
        text = f"**Your answer**\n\n{_quoted(own)}\n\n**A model answer**\n\n{_quoted(model)}"
        show(text, "text/markdown", lambda: text)


def _source_cells(suite: Suite) -> list[Cell]:
    path = source_notebook(suite.lesson)
    return read_cells(path.read_bytes()) if path else []


def _model(cell: Cell) -> str:
    return _MARKER.sub("", _MARK_SCHEME.sub("", cell.source)).strip()


def _quoted(text: str) -> str:
    return textwrap.indent(text, "> ", lambda _: True)


def _without_docstring(source: str) -> str:
    """Both versions have the same one, which would push the code out of view."""
    lines = textwrap.dedent(source).rstrip().split("\n")
    with suppress(SyntaxError):
        for node in reversed(ast.parse("\n".join(lines)).body):
            if isinstance(node, ast.FunctionDef) and ast.get_docstring(node) and node.body[1:]:
                del lines[node.body[0].lineno - 1 : node.body[0].end_lineno]
    return "\n".join(lines)
