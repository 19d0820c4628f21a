"""What is expected of an answer: what the solution does, less what the question cannot have meant to ask."""

import ast
from collections.abc import Container, Iterator
from dataclasses import replace
from typing import Any

from course_utils.errors import CourseError
from course_utils.judge.calls import fact_name
from course_utils.judge.case import Case
from course_utils.judge.observe import Call, observe
from course_utils.judge.suite import LABELS, PLOTTED, RESULT, Checks, Outcome
from course_utils.judge.values import form_of
from course_utils.judge.wire import Facts, Opaque, Raised


def expected_of(
    checks: Checks, solution: Call, procedures: Container[str], where: str
) -> tuple[Outcome, ...]:
    """`procedures` names the lesson's functions and methods that return nothing."""
    outcomes = [observe(checks, case, solution) for case in checks.cases]
    if checks.has_named_parts and not checks.probe:
        returned = [o.value.get(RESULT) for o in outcomes if isinstance(o.value, dict)]
        unasked = {RESULT} if all(v is None or (checks.plots and _opaque_in(v)) for v in returned) else set()
        pairs = zip(checks.cases, outcomes, strict=True)
        outcomes = [_asked(checks, case, outcome, unasked, procedures) for case, outcome in pairs]
    for case, outcome in zip(checks.cases, outcomes, strict=True):
        for problem in _problems(checks, case, outcome):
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


def _problems(checks: Checks, case: Case, outcome: Outcome) -> Iterator[str]:
    which = f"a case ({case.note or 'no note'})"
    if outcome.kind != "returned":
        step = f"`{case.steps[outcome.value]}`" if case.steps and outcome.value is not None else which
        where = f", at {outcome.where}" if outcome.where else ""
        cure = "give that step as (line, exception)" if case.steps else "give the case raises=..."
        may_be_meant = outcome.kind == "raised" and not (checks.is_sealed or checks.probe or case.raises)
        yield f"fails on {step}: {outcome.error}{where}{f'; if it should, {cure}' if may_be_meant else ''}"
    if case.raises and not isinstance(outcome.value, Raised):
        yield f"does not raise {case.raises} on {which}"
    if checks.probe and not isinstance(outcome.value, dict):
        yield "has a probe that returns no dict"
    parts = checks.parts(outcome.value) or {}
    if not parts or not (case.raises or case.steps or checks.probe or parts.keys() >= set(checks.outputs)):
        yield f"does not return the outputs {checks.outputs}"
    for index, error in enumerate(case.raising):
        if error and not isinstance(parts[case.part].get(fact_name(case, index)), Raised):
            yield f"does not raise {error} at `{case.steps[index]}`"
    if outcome.changed:
        yield "changes an argument; if it should, declare in_place=True"
    if found := _opaque_in(case.request):
        yield f"is given {found}, which is not plain data; use Expr, or Calls"
    if found := _opaque_in(parts):
        cure = (
            "assign it to a name, and ask for what it holds"
            if case.steps
            else "use Calls, plots=True or a probe"
        )
        cure = "ask for what it holds, or say plots=True" if checks.is_sealed else cure
        yield f"gives {found}, which is not plain data; {cure}"
    if checks.probe and (false := [fact for fact, value in parts.items() if value is False]):
        yield f"fails its own probe: {false[0]}"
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
