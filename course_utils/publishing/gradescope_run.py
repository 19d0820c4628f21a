"""What runs inside Gradescope's container: grade the one submission, and write results.json."""

import json
import pickle
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from course_utils.files import write_atomically
from course_utils.grading.grader import Grader
from course_utils.grading.plan import Plan
from course_utils.grading.rehearsal import SolutionFails
from course_utils.grading.scorecard import Scorecard
from course_utils.grading.work import Work, read_work
from course_utils.notebook.questions import Question
from course_utils.sandbox.launch import why_confinement_fails

PLAN = "plan.pickle"
Results = dict[str, Any]

# The default for the top-level output is HTML, and messages may quote a student's text.
_AS_TEXT = {"output_format": "text", "test_output_format": "text", "test_name_format": "text"}


def not_graded(why: str) -> Results:
    """Results that hold no score at all."""
    output = f"Your work has not been graded, and this is not a score of 0.\n{why}"
    return {
        **_AS_TEXT,
        "output": output,
        "tests": [{"name": "Not graded", "status": "failed", "output": output}],
    }


def manual_questions(plan: Plan) -> list[str]:
    return [f"{one.id} (out of {one.points:g})" for one in plan.questions if not one.is_automatic]


def results_for(plan: Plan, work: Work) -> Results:
    if plan.setup.confined and (reason := why_confinement_fails()):
        return not_graded(
            f"This container cannot confine students' code: {reason}. Please tell your instructor, who can "
            "grade with `course grade`, or build this autograder again with `course gradescope --unconfined`."
        )
    try:
        with Grader(plan) as grader:
            card = grader.grade("student", work)
    except SolutionFails as error:
        click.echo(f"For the instructor: {error}")  # it may quote a hidden test
        return not_graded("The assignment's own solution does not pass here. Please tell your instructor.")
    for flag in card.flags:  # Gradescope shows standard output to instructors only
        click.echo(f"For the instructor: {flag!a}")
    hidden = _hidden_tests(plan)
    if why := _why_withheld(plan, card, hidden):
        return not_graded(why)
    lines = [f"Note: {note}" for note in card.notes]
    if manual := manual_questions(plan):
        lines.append(f"Not in this score, as your instructor marks them: {', '.join(manual)}.")
    tests = [_test(card, question, hidden) for question in plan.questions if question.is_automatic]
    return {**_AS_TEXT, "score": card.score, "output": "\n".join(lines), "tests": tests}


def _why_withheld(plan: Plan, card: Scorecard, hidden: set[str]) -> str:
    """Gradescope takes any score as final, so a doubt that `course settle` would list must leave none."""
    if card.status != "graded":
        next_step = "Please tell your instructor." if card.status == "grader_error" else "Hand it in again."
        return f"Cause: {'; '.join(card.notes)}. {next_step}"
    automatic = {one.id: card.exercises[one.name] for one in plan.questions if one.is_automatic}
    if absent := [one for one in card.absent if one in automatic]:
        return (
            f"It does not have {', '.join(absent)}. "
            "Copy your answers into the current notebook, keep all its cells, and hand that in."
        )
    # Hidden tests count passed or not, or the refusal would say which
    unsettled = {key for key, one in automatic.items() if one.score < one.max_score or one.name in hidden}
    if rivals := [repr(path) for path, questions in card.rivals.items() if unsettled.intersection(questions)]:
        return f"Better answers may be in {', '.join(rivals)}. Hand in only the right notebook."
    if held := [result.held for result in card.exercises.values() if result.held]:
        click.echo(f"For the instructor: {held[0]!a}")
        cause = held[0].partition("; ")[0]  # without its cure
        so_far = "" if hidden else f" has earned {card.score:g} so far, and"
        return (
            f"It{so_far} lost points to a limit of the grader's: {cause}. "
            "Please tell your instructor, or do without that and hand it in again."
        )
    return ""


def _test(card: Scorecard, question: Question, hidden: set[str]) -> Results:
    name, result = question.name, card.exercises[question.name]
    test = {
        "name": name,
        "score": result.score,
        "max_score": result.max_score,
        "status": "passed" if result.state == "passed" else "failed",
        "output": result.message,
        "visibility": "after_published" if name in hidden else "visible",
    }
    if question.id in card.unmarked:
        del test["score"]
        test["output"] = "This test could not be scored. Please ask your instructor to mark it."
    return test


def _hidden_tests(plan: Plan) -> set[str]:
    """Hidden asserts, values and choices. If their results showed, each attempt would test a guess."""
    return set(plan.suites.public.variables if plan.suites else ()) | {
        plan.key(template.name, cell.grade_id)
        for template in plan.templates
        for cell, released in zip(template.cells, template.released, strict=True)
        if cell.is_test and cell.source.strip() != released.strip()
    }


def _try_out(plan: Plan) -> None:
    """Grade the solution: a broken image then fails its build, and a good one is warm."""
    results = results_for(replace(plan, setup=replace(plan.setup, confined=False)), plan.solution)
    if "score" not in results:
        raise click.ClickException(results["output"])


@click.command()
@click.argument("root", type=click.Path(exists=True, path_type=Path))
@click.option("--try-out", is_flag=True)
def main(root: Path, try_out: bool) -> None:
    plan: Plan = pickle.loads((root / "source" / PLAN).read_bytes())  # the instructor's, never a student's
    private = tuple(str(root / folder) for folder in ("source", "results", "submission"))
    plan = replace(plan, setup=replace(plan.setup, private=private), closed=private)
    if try_out:
        _try_out(plan)
    else:
        results = results_for(plan, read_work(root / "submission"))
        write_atomically(root / "results" / "results.json", json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
