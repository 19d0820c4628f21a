"""`course check`: a saved notebook on the public cases, run as the grader runs it."""

from contextlib import closing
from pathlib import Path

from course_utils.errors import CourseError
from course_utils.grading.by_check import check_cells, warm_imports
from course_utils.grading.data_files import data_files
from course_utils.grading.functions import BoxedAnswers
from course_utils.grading.holding import Allowance, Witness
from course_utils.grading.locating import with_lines
from course_utils.grading.scorecard import Scorecard
from course_utils.grading.work import read_work
from course_utils.judge.suite import CHECKS, Suite
from course_utils.notebook.cells import Cell, UnreadableNotebook, read_cells
from course_utils.notebook.program import Program, code_in
from course_utils.sandbox.box import Box
from course_utils.sandbox.launch import Launcher, Setup
from course_utils.sandbox.limits import Limits
from course_utils.student.library import installed_suites, nearby_suite


def check_notebook(path: Path, finds_lines: bool = False) -> Scorecard:
    """It is the learner's own code, so it runs unconfined, as in their kernel, and on any system."""
    path = path.resolve()
    try:
        cells = read_cells(path.read_bytes())
    except UnreadableNotebook as error:
        raise CourseError(f"{path.name} {error.cause}.") from None
    suite = _suite_of(path, cells)
    # A notebook that lies loose, in Downloads say, has no files of its own.
    files, notes = (
        data_files(read_work(path.parent), path.name, ()) if (path.parent / CHECKS).exists() else ({}, [])
    )
    setup = Setup(Limits(), confined=False, imports=warm_imports(suite))
    card = Scorecard(path.stem, suite.lesson, "graded", suite.max_score, notes=notes)
    with closing(Launcher(setup)) as launcher, Box(launcher, files, place=path.parent) as box:
        check_cells(card, witness := Witness(box, Allowance()), cells, suite)
        if finds_lines:
            answers = BoxedAnswers(witness, Program(cells, list(suite.exercises), suite.given))
            for name, result in card.exercises.items():
                card.exercises[name] = with_lines(answers, suite.exercises[name], result)
    return card


def _suite_of(path: Path, cells: list[Cell]) -> Suite:
    names = {name for cell in cells for statement in code_in(cell, ()) for name in statement.binds}
    names |= {statement.checks for cell in cells for statement in code_in(cell, ())}  # a variable has no stub
    nearby = nearby_suite(path.parent)
    if nearby and nearby.exercises.keys() <= names:
        return nearby
    suites = [*filter(None, [nearby]), *installed_suites()]
    best = max(suites, key=lambda suite: len(suite.exercises.keys() & names), default=None)
    if not best or not best.exercises.keys() & names:
        raise CourseError(
            f"{path.name} holds no exercise that has checks. Is the lesson's {CHECKS} beside it?"
        )
    return best


def describe(card: Scorecard) -> str:
    passed = sum(result.state == "passed" for result in card.exercises.values())
    answered = [result for result in card.exercises.values() if result.state == "answered"]
    later = f" Another {sum(r.max_score for r in answered):g} are answered, to be judged in grading."
    return "\n".join(
        [
            *(
                r.headline if r.is_done or r.state == "not_attempted" else r.message
                for r in card.exercises.values()
            ),
            *(f"note: {note}" for note in card.notes),
            f"\n{card.lesson}: {passed} of {len(card.exercises)} exercises pass; "
            f"{card.score:g} of {card.max_score:g} points on the public cases."
            f"{later if answered else ''}",
        ]
    )
