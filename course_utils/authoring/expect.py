"""What is expected of an answer: what the solution does, less what the question cannot have meant to ask."""

import ast
import copy
import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from course_utils.errors import CourseError
from course_utils.judge.calls import fact_name
from course_utils.judge.case import Case
from course_utils.judge.observe import Call, observe
from course_utils.judge.suite import LABELS, PLOTTED, PRINTED, RESULT, Checks, Outcome
from course_utils.judge.values import form_of
from course_utils.judge.wire import Facts, Opaque, Raised
from course_utils.judge.words import show_argument

# What a misspelt name or a wrong number of arguments raises.
_SLIP = re.compile(r"(Name|UnboundLocal|Attribute|Import|ModuleNotFound)Error|TypeError: .*\(\) .*argument")


def expected_of(
    checks: Checks, numbers: Sequence[int], solution: Call, procedures: Container[str], where: str
) -> tuple[Outcome, ...]:
    """`procedures` names the lesson's functions and methods that return nothing.

    `numbers` gives each case's place as the author wrote them.
    """
    outcomes = [observe(checks, case, solution) for case in checks.cases]
    if checks.has_named_parts and not checks.probe:
        returned = [o.value.get(RESULT) for o in outcomes if isinstance(o.value, dict)]
        unasked = {RESULT} if all(v is None or (checks.plots and _opaque_in(v)) for v in returned) else set()
        pairs = zip(checks.cases, outcomes, strict=True)
        outcomes = [_asked(checks, case, outcome, unasked, procedures) for case, outcome in pairs]
    for index, (case, outcome) in enumerate(zip(checks.cases, outcomes, strict=True)):
        for problem in _problems(checks, case, outcome, numbers[index]):
            raise CourseError(f"{where}: the solution of {checks.name} {problem}.")
    return tuple(outcomes)


def _asked(
    checks: Checks, case: Case, outcome: Outcome, unasked: set[str], procedures: Container[str]
) -> Outcome:
    if not isinstance(outcome.value, dict):
        return outcome
    parts = outcome.value[case.part] if case.steps else outcome.value
    if checks.plots and (checks.labels == "ignored" or not parts[LABELS]):
        unasked = unasked | {LABELS}
    for index, step in enumerate(case.steps):
        match ast.parse(step).body[0]:
            case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(attr=name))) if name in procedures:
                unasked = unasked | (
                    {fact_name(case, index)} if parts[fact_name(case, index)] is None else set()
                )
    kept = {name: value for name, value in parts.items() if name not in unasked}
    return replace(outcome, value={case.part: Facts(kept)} if case.steps else kept)


def repeated(checks: Checks, case: Case, solution: Call) -> Case:
    """A sequence twice over, if the solution does the same again. That shows state which objects share."""
    if checks.kind != "class" or not case.steps or case.typed or checks.prints or checks.plots:
        return case
    twice = copy.copy(case)
    twice.request, twice.raising = case.request | {"steps": case.steps * 2}, [*case.raising] * 2
    if (outcome := observe(checks, twice, solution)).kind != "returned":
        return case
    values = list(outcome.value[case.part].values())
    pairs = zip(values[: len(case.steps)], values[len(case.steps) :], strict=True)
    return case if any(checks.difference(*pair) for pair in pairs) else twice


def asks_nothing(checks: Checks) -> bool:
    """Whether an answer that does nothing at all would pass."""

    def is_empty(name: str, value: Any) -> bool:
        if isinstance(value, Facts):
            return all(is_empty(*fact) for fact in value.items())
        return value is None or (name == PRINTED and value == "")

    if checks.judges_arguments:
        return all(outcome.silent for outcome in checks.expected)
    return all(is_empty(*part) for parts in checks.expected_parts for part in parts.items())


def _named(checks: Checks, case: Case, number: int) -> str:
    if checks.is_sealed:
        return "its cell"
    arguments = [*map(show_argument, case.args), *(f"{k}={show_argument(v)}" for k, v in case.kwargs.items())]
    call = "" if case.steps else f"{'probe' if checks.probe else checks.name}({', '.join(arguments)})"
    details = "; ".join(filter(None, [call, case.note]))
    return f"case {number} ({details})" if details else f"case {number}"


def _problems(checks: Checks, case: Case, outcome: Outcome, number: int) -> Iterator[str]:
    which = partial(_named, checks, case, number)
    if outcome.kind != "returned":
        step = f"`{case.steps[outcome.value]}` in " if case.steps and outcome.value is not None else ""
        where = f", at {outcome.where}" if outcome.where else ""
        cure = "give that step as (line, exception)" if case.steps else "give the case raises=..."
        may_be_meant = outcome.kind == "raised" and not (checks.is_sealed or checks.probe or case.raises)
        advice = f"; if it should, {cure}" if may_be_meant and not _SLIP.match(outcome.error) else ""
        yield f"fails on {step}{which()}: {outcome.error}{where}{advice}"
    if case.raises and not isinstance(outcome.value, Raised):
        yield f"does not raise {case.raises} on {which()}"
    if checks.probe and not isinstance(outcome.value, dict):
        yield "has a probe that returns no dict"
    parts = checks.parts(outcome.value) or {}
    if not parts or not (case.raises or case.steps or checks.probe or parts.keys() >= set(checks.outputs)):
        yield f"does not return the outputs {checks.outputs} on {which()}"
    for index, error in enumerate(case.raising):
        if error and not isinstance(parts[case.part].get(fact_name(case, index)), Raised):
            yield f"does not raise {error} at `{case.steps[index]}` in {which()}"
    if outcome.changed:
        yield f"changes an argument on {which()}; if it should, declare in_place=True"
    if found := _opaque_in(case.request):
        yield f"is given {found}, which is not plain data, in {which()}; use Expr, or Calls"
    if found := _opaque_in(parts):
        cure = (
            "assign it to a name, and ask for what it holds"
            if case.steps
            else "use Calls, plots=True or a probe"
        )
        cure = "ask for what it holds, or say plots=True" if checks.is_sealed else cure
        yield f"gives {found}, which is not plain data; {cure}"
    if checks.probe and (false := [fact for fact, value in parts.items() if value is False]):
        yield f"fails its own probe on {which()}: {false[0]}"
    if PLOTTED in parts and parts[PLOTTED].get("what is drawn") == "nothing":
        yield "plots no lines, points, bars, wedges or images"
    if checks.menu and checks.menu.chosen(outcome.value) != checks.menu.key:
        yield f"in the notebook is {outcome.value!r}, but `right` says {', '.join(checks.menu.key)}"
    if checks.kind == "value" and not checks.plots and not form_of(parts[RESULT]):
        yield f"is {parts[RESULT]!r}, which cannot be asked for"


def _opaque_in(value: Any) -> str:
    """What stands for the first thing that could not be sent, in a value or in its encoding."""
    if isinstance(value, Opaque):
        return value.description
    if isinstance(value, dict) and value.keys() == {"opaque"}:
        return str(value["opaque"])
    inner = (
        value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple | set) else ()
    )
    nested = (item for item in inner if not isinstance(item, int | float | str))
    return next(filter(None, map(_opaque_in, nested)), "")
