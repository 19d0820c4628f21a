"""Questions that are scored by an assert cell: the cells run in order, and nbgrader scores them."""

import re
from dataclasses import dataclass, replace
from typing import Any

from course_utils.grading.holding import Excuse, hold, is_absent_package
from course_utils.grading.overlay import Overlay
from course_utils.grading.plan import Plan, Template
from course_utils.grading.scorecard import Scorecard
from course_utils.grading.session import Ran, Session
from course_utils.grading.sitting import Sitting
from course_utils.judge.result import Result
from course_utils.notebook.questions import Question
from course_utils.notebook.statements import names_reached, split_statements

HIDDEN_OUTPUT = "course_hidden_output"  # cell metadata: feedback must not show this cell's outputs

Place = tuple[str, int]  # a notebook, and a cell's position in its overlay


@dataclass(frozen=True)
class _Cell:
    ran: Ran
    has_seen_hidden: bool  # then its outputs could repeat a hidden test
    excuses: list[Excuse]  # what could be to blame if it failed, here or in an earlier cell


def score(sitting: Sitting, questions: list[Question], card: Scorecard) -> None:
    """The cells run in the assignment's order. A failure is confirmed by running them as stock would."""
    order = _order(sitting, as_stock=False, with_demos=False)
    cells = _run(sitting, order)
    tests = {
        one: (one.notebook, laid.index(one.cell)) for one in questions if (laid := _overlay(sitting, one))
    }
    failed = {one: at for one, at in tests.items() if _earned(one, cells[at]) < one.points}
    lacks_a_name = any(cell.ran.error and cell.ran.error["ename"] == "NameError" for cell in cells.values())
    if failed and (other := _order(sitting, as_stock=True, with_demos=lacks_a_name)) != order:
        again = _run(sitting, other)
        for question, at in failed.items():
            better = max(cells[at], again[at], key=lambda cell: _earned(question, cell))
            cells[at] = replace(better, excuses=cells[at].excuses + again[at].excuses)
    for (notebook, index), cell in cells.items():
        stored = sitting.notebooks[notebook].overlay.cells[index]
        stored["outputs"] = cell.ran.outputs
        stored["metadata"] = {**stored["metadata"], HIDDEN_OUTPUT: cell.has_seen_hidden}
    for question in questions:
        result = Result(question.name, "not_attempted", 0.0, question.points)
        if question in tests:
            cell = cells[tests[question]]
            if (scored := _result(question, cell)) is None:
                card.unmarked.append(question.id)
                card.flags.append(
                    f"{question.id} ended in a number above its points, so it needs a mark by hand"
                )
            result = hold(scored, cell.excuses, card) if scored else replace(result, state="failed")
        card.exercises[question.name] = result


def _overlay(sitting: Sitting, question: Question) -> Overlay | None:
    candidate = sitting.notebooks.get(question.notebook)
    return candidate.overlay if candidate else None


def _order(sitting: Sitting, as_stock: bool, with_demos: bool) -> dict[str, list[int]]:
    """The cells to run, by notebook."""
    plan, order = sitting.plan, {}
    skipped = {plan.rules.skip_tag} if with_demos else {plan.rules.skip_tag, "demo"}
    for template in plan.templates:
        if candidate := sitting.notebooks.get(template.name):
            laid = candidate.overlay
            indices = laid.as_handed_in if as_stock else range(len(laid.cells))
            order[template.name] = [i for i in indices if _is_run(plan, template, laid, i, skipped)]
    return order


def _is_run(plan: Plan, template: Template, laid: Overlay, index: int, skipped: set[str]) -> bool:
    cell, origin = laid.cells[index], laid.origins[index]
    if origin is None:  # a student's tag counts only on a cell of their own
        return cell["cell_type"] == "code" and plan.rules.skip_tag not in cell["metadata"].get("tags", [])
    clean = template.cells[origin]
    if clean.is_test:
        return not any(one.kind == "check" and one.cell == clean.grade_id for one in plan.questions)
    return clean.kind == "code" and not skipped.intersection(clean.tags)


def _run(sitting: Sitting, order: dict[str, list[int]]) -> dict[Place, _Cell]:
    session, ignored = Session(sitting.box, sitting.witness), sitting.plan.rules.ignored_stderr
    cells: dict[Place, _Cell] = {}
    so_far: list[Ran] = []
    has_seen_hidden = False
    for template in (one for one in sitting.plan.templates if one.name in order):
        laid = sitting.notebooks[template.name].overlay
        session.next_notebook()
        for index in order[template.name]:
            source, origin = laid.cells[index]["source"], laid.origins[index]
            clean = None if origin is None else template.cells[origin]
            has_seen_hidden |= (
                origin is not None and template.cells[origin].source != template.released[origin]
            )
            ran = session.run(source, bool(clean and not clean.is_answer and clean.source == source))
            ran = replace(ran, outputs=[one for one in ran.outputs if not _is_ignored(one, ignored)])
            so_far.append(ran)
            excuses = _excuses(so_far) if clean and clean.is_test else []
            cells[template.name, index] = _Cell(ran, has_seen_hidden, excuses)
    return cells


def _is_ignored(output: dict[str, Any], pattern: str) -> bool:
    return bool(pattern and output.get("name") == "stderr" and re.search(pattern, output["text"]))


def _excuses(so_far: list[Ran]) -> list[Excuse]:
    """All that the cells have met, but for an absent package in one on which the last does not rest."""
    return [
        excuse
        for ran in so_far
        for excuse in ran.excuses
        if not is_absent_package(excuse) or ran is so_far[-1] or _rests_on(so_far, ran)
    ]


def _rests_on(so_far: list[Ran], other: Ran) -> bool:
    reached = names_reached(so_far[-1].source, [ran.source for ran in so_far]) | {"*"}
    return any((s.binds | s.writes) & reached for s in split_statements(other.source))


def _earned(question: Question, cell: _Cell) -> float:
    result = _result(question, cell)
    return result.score if result else 0.0


def _result(question: Question, cell: _Cell) -> Result | None:
    """None if nbgrader cannot score it."""
    from nbformat import from_dict
    from nbgrader.utils import determine_grade

    name, points, error = question.name, question.points, cell.ran.error
    metadata = {"nbgrader": {"grade": True, "points": points}}
    outputs = [error] if error else cell.ran.outputs
    try:
        earned, _ = determine_grade(
            from_dict({"cell_type": "code", "metadata": metadata, "outputs": outputs})
        )
    except ValueError:  # it ended in a number above its points
        return None
    if earned == points and not error:
        return Result(name, "passed", points, points)
    if error and error["ename"] == "NotImplementedError":
        return Result(name, "not_attempted", 0.0, points)
    wrong = error["traceback"][-1].removesuffix(": ") if error else "the test did not give full marks"
    return Result(
        name, "failed", float(earned), points, wrong="a test failed" if cell.has_seen_hidden else wrong
    )
