"""`check`, `hint`, `example` and `ready`: what a learner calls in a notebook."""

import os
import sys
from collections import Counter
from typing import Any

from course_utils.errors import CourseError
from course_utils.judge.invoke import evaluate, names_read
from course_utils.judge.observe import first_call
from course_utils.judge.result import Result
from course_utils.student import guide
from course_utils.student.answers import Function, LiveAnswer, find_answer
from course_utils.student.cards import kernel_shell, show_hint, show_note, show_result, show_step
from course_utils.student.library import source_notebook
from course_utils.student.steps import CATCH_UP, NextStep, step_for, step_for_this_cell, waiting_for
from course_utils.student.validating import validated

_hints_given: Counter[tuple[str, str]] = Counter()

# A server that lacks our extension starts its kernels without the guide.
guide.load_ipython_extension(kernel_shell())


class CheckFailed(AssertionError):
    """Tells nbgrader's Validate that an exercise does not pass, and why."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


def check(function: Function | str) -> float | None:
    """Test your function on the public cases, and say what is right, what is wrong and why."""
    answer = _find(function)
    result = answer.result()
    mode = os.environ.get("NBGRADER_EXECUTION")
    if mode == "validate":
        result, *unchecked = validated(result)
        if failed := [one.message for one in (result, *unchecked) if not one.is_done]:
            raise CheckFailed("\n".join(failed))
    if not mode and not result.is_done and (step := _step_before(answer)):
        show_step(step)
    else:
        show_result(result if mode else _with_lines(answer, result))
    # nbgrader's own executor gives full marks to any cell that does not fail or end in a number.
    return float(result.score) if mode else None


def hint(function: Function | str) -> None:
    """Show the next hint for your function. Run it again for another."""
    answer = _find(function)
    key, hints = (answer.suite.lesson, answer.name), answer.checks.hints
    if not hints:
        show_note(f"There are no hints for `{answer.name}`. Read its text again, beside what its check says.")
        return
    index = _hints_given[key] % len(hints)
    _hints_given[key] += 1
    more = ""
    if index + 1 < len(hints):
        more = "Run this again for the next hint."
    elif source_notebook(answer.suite.lesson):
        call = f"solution({answer.checks.argument})"
        more = f"Still stuck? Once you have tried, `{call}` shows a worked solution."
    show_hint(f"Hint {index + 1} of {len(hints)} for {answer.name}", hints[index], more)


class Example(tuple[Any, ...]):
    """A case's positional arguments."""

    kwargs: dict[str, Any]


def example(function: Function | str, number: int = 1) -> Example:
    """The arguments of one of the check's cases, so that you can try `function(*example(function))`."""
    answer = _find(function)
    cases = answer.checks.cases
    if number not in range(1, len(cases) + 1):
        raise CourseError(f"{answer.name} has examples 1 to {len(cases)}.")
    if answer.checks.is_sealed:
        raise CourseError(f"{answer.name} is a variable, so there are no arguments to try it on.")
    if steps := cases[number - 1].steps:
        raise CourseError(
            "\n".join([f"Example {number} is not one call. Paste these lines into a cell:", *steps])
        )
    args, kwargs = first_call(answer.checks, cases[number - 1])
    found = Example(map(evaluate, args))
    found.kwargs = {name: evaluate(value) for name, value in kwargs.items()}
    return found


def ready(*functions: Function | str) -> bool:
    """Whether these functions pass their checks, so that a demo can run. If not, says what it waits for."""
    if os.environ.get("NBGRADER_EXECUTION"):
        return False
    waiting = []
    known: dict[str, Result] = {}
    for function in functions:
        answer = _find(function)
        if not answer.result(known).is_done:
            waiting.append(answer)
    if waiting:
        step = next(filter(None, map(_step_before, waiting)), None)
        show_step(step or NextStep(waiting_for([answer.name for answer in waiting])))
        return False
    if kernel_shell() and (step := step_for_this_cell(sys._getframe(1).f_globals)):
        show_step(step)
        return False
    return True


def _with_lines(answer: LiveAnswer, result: Result) -> Result:
    if result.state != "failed":  # a check that passes does not wait for these imports
        return result
    from course_utils.locate.apart import with_lines

    return with_lines(result, answer.checks, answer.function, answer.namespace)


def _step_before(answer: LiveAnswer) -> NextStep | None:
    """What to do first, if the fault lies in which cells have been run, and not in the answer."""
    if not kernel_shell() or answer.checks.is_sealed:
        return None
    name, namespace = answer.name, answer.namespace
    is_replaced = not any(value is answer.function for value in namespace.values())
    if is_replaced and name in namespace:
        return NextStep(f"This cell was handed an older version of `{name}`. {CATCH_UP}", catch_up=True)
    return step_for(names_read(answer.function, namespace), namespace, in_answer=True)


def _find(function: Function | str) -> LiveAnswer:
    """Must be called directly by what the learner called."""
    return find_answer(function, sys._getframe(2).f_globals)
