"""Putting a verdict into a teaching assistant's words."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from course_utils.judge.compare import difference, show, show_argument
from course_utils.judge.diagnose import behaviour, diagnose
from course_utils.judge.remarks import on_error, on_value
from course_utils.judge.result import Result
from course_utils.judge.suite import Checks, Outcome
from course_utils.judge.verdict import Verdict, earned, score


def explain(public: Verdict, hidden: Verdict | None = None, variables: Sequence[str] = ()) -> Result:
    """The result of one exercise. It quotes no hidden case, nor anything that the function made of one."""
    checks, first = public.checks, public.outcomes[0]
    verdicts = [public, hidden] if hidden else [public]
    result = Result(checks.name, "failed", score(*verdicts), checks.points)
    if all(verdict.passed for verdict in verdicts):
        right = f"all {sum(len(verdict.outcomes) for verdict in verdicts)} cases"
        return replace(result, state="passed", right=right, advice=_remark_on_form(public))
    if first.kind in ("unfinished", "missing"):
        todo = "Write your code in place of the line `raise NotImplementedError()`, and run that cell again."
        return replace(result, state="not_attempted", advice=first.error if first.kind == "missing" else todo)
    result = replace(result, right=_what_is_right(verdicts))
    if hidden and public.passed:
        mistake, advice = diagnose(hidden)
        advice = advice or "Check that it works for any input of the stated shapes, whatever the sizes."
        wrong = "it passes the public cases, but not others of the same kind"
        return replace(result, wrong=wrong, mistake=mistake, advice=advice, behaviour="hidden")
    failing = [i for i, parts in enumerate(public.wrong) if parts]
    index = (failing or [i for i, outcome in enumerate(public.outcomes) if outcome.changed])[0]
    wrong, remark = _what_is_wrong(public, index)
    mistake, advice = diagnose(public, variables)
    number = f", {index + 1}" if index else ""
    hangs = public.outcomes[index].kind == "stopped"  # outside a check, no limit would stop it
    return replace(
        result,
        wrong=f"{wrong}   ({_describe_input(checks, index)})",
        mistake=mistake,
        advice=advice or remark,
        retry="" if hangs else f"{checks.name}(*example({checks.name}{number}))",
        behaviour=behaviour(public),
    )


def blocked(checks: Checks, by: Sequence[str]) -> Result:
    """The result of a function that fails while resting on earlier ones that fail too."""
    names = _listed([f"`{name}`" for name in by])
    advice = (
        f"It uses {names}, which {'does' if len(by) == 1 else 'do'} not pass yet, so it may well be right "
        "itself. Go back to that first, and then check this again."
    )
    return Result(checks.name, "blocked", 0.0, checks.points, advice=advice)


def _remark_on_form(verdict: Verdict) -> str:
    got = verdict.checks.parts(verdict.outcomes[0].value) or {}
    for name, expected in verdict.checks.expected_parts[0].items():
        if isinstance(expected, np.ndarray) and isinstance(got[name], list | tuple):
            return f"Tip: return {name} as an `np.array`, so that later exercises can do arithmetic with it."
    return ""


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _what_is_right(verdicts: list[Verdict]) -> str:
    criteria = earned(*verdicts)
    parts = [part for (aspect, part), met in criteria.items() if met and not aspect]
    right = "; ".join(parts) if verdicts[0].checks.probe else _listed(parts)
    if right and any(not met and aspect and part in parts for (aspect, part), met in criteria.items()):
        return f"{right}, on ordinary inputs"
    return right


def _describe_input(checks: Checks, index: int) -> str:
    case = checks.cases[index]
    shown = [show_argument(arg) for arg in case.args]
    arguments = ", ".join(f"{name}={text}" for name, text in zip(checks.parameters, shown, strict=False))
    is_small = len(arguments) <= 120 and not any(text.startswith("<") for text in shown)
    parts = [case.note or case.aspect, arguments if is_small or not case.note else ""]
    return ": ".join(filter(None, parts)) or "on the check's input"


def _what_is_wrong(verdict: Verdict, index: int) -> tuple[str, str]:
    """What went wrong on one case, and a remark for when no mistake is recognised."""
    checks, got = verdict.checks, verdict.outcomes[index]
    if got.kind != "returned":
        return _failure(got)
    if not verdict.wrong[index]:
        known = dict(enumerate(checks.parameters if not checks.probe else ()))
        return f"it changed {_listed([known.get(i, 'an argument') for i in got.changed])}", ""
    parts, name = checks.parts(got.value), verdict.wrong[index][0]
    if parts is None:
        return f"it returned {show(got.value)}, expected ({', '.join(checks.outputs)})", ""
    expected = checks.expected_parts[index][name]
    if checks.probe and expected is True:
        return f"this should be true, and is not: {name}", ""
    label = "result" if name == "the result" else name
    sentence = difference(parts.get(name), expected, checks.rtol, checks.atol, label)
    return str(sentence), on_value(verdict, index, name)


def _failure(got: Outcome) -> tuple[str, str]:
    if got.kind == "unusable":
        return f"it returned {got.error}", "Compare what you return with the docstring."
    if got.kind == "stopped":
        return got.error, "Does every loop end, and is every array about the size of the input?"
    return got.error + (f", at {got.where}" if got.where else ""), on_error(got.error)
