"""Naming the mistake behind a verdict, from how the function behaves."""

import hashlib
from collections.abc import Sequence
from typing import Any

from course_utils.judge.compare import as_numbers
from course_utils.judge.suite import PRINTED, RESULT, Mistake
from course_utils.judge.verdict import Verdict, possible_mistakes, wrong_parts
from course_utils.judge.wire import is_table
from course_utils.judge.words import show

BUILT_IN = ("no-return", "no-print", "changes-argument", "uses-global", "wrong-order")


def diagnose(verdict: Verdict, variables: Sequence[str] = ()) -> tuple[str | None, str]:
    """The mistake's name, if it is recognised, and advice. `variables` are the globals that were read."""
    checks = verdict.checks
    if known := verdict.known_mistake:
        return known.name, known.message
    if checks.is_sealed:
        return None, ""
    plain = [
        (o, e)
        for o, e, c in zip(verdict.outcomes, checks.expected, checks.cases, strict=True)
        if not c.raises
    ]
    if not checks.plots and all(got.silent and not expected.silent for got, expected in plain):
        if checks.judges_arguments:
            return None, "It leaves its arguments as they were. Change what was passed in, and not a copy."
        advice = "The function ends without handing anything back. Finish it with a `return`."
        return "no-return", f"{advice} Printing a value does not return it."
    seen = [got.value for got, _ in plain if got.kind == "returned" and checks.prints]
    if (
        seen
        and all(parts.get(PRINTED) == "" and parts.get(RESULT) is not None for parts in seen)
        and (("", PRINTED) in verdict.failed)
    ):
        return "no-print", "It returns something, but prints nothing. This exercise asks for `print`."
    if not any(verdict.wrong):
        return "changes-argument", (
            "The values are right, but the caller's data is not as it was. Operators such as `-=`, and "
            "assigning to `a[i]`, write into what was passed in, as do `sort` and `inplace=True`. "
            "Work on a copy."
        )
    if _is_reordered(verdict):
        return "wrong-order", f"The values are right, in another order. Return ({', '.join(checks.outputs)})."
    if variables:
        return "uses-global", (
            f"Your function reads {', '.join(f'`{name}`' for name in variables)} from the notebook. "
            "The checks call it on other inputs, so it must work everything out from its own arguments."
        )
    if verdict.idle:
        return None, (
            "Whatever it is given, it hands back only its arguments, as they came in, or fixed values. "
            "Is the result worked out, and is that what you return?"
        )
    partly = (mistake for mistake in possible_mistakes(verdict) if _explains_some(mistake, verdict))
    if not checks.probe and (known := next(partly, None)):
        return known.name, f"{known.message} Something else is wrong as well: fix this, and check again."
    return None, ""


def _explains_some(mistake: Mistake, verdict: Verdict) -> bool:
    """Whether every output that the mistake spoils is spoilt in just that way."""
    checks, evidence = verdict.checks, False
    for got, known, expected in zip(verdict.outcomes, mistake.outcomes, checks.expected_parts, strict=True):
        if known is None:
            continue
        if known.kind != "returned" or (parts := checks.parts(known.value)) is None:
            return False
        spoilt = {name: parts[name] for name in wrong_parts(checks, known, expected) if name in parts}
        if wrong_parts(checks, got, spoilt):
            return False
        evidence |= bool(spoilt)
    return evidence


def _is_reordered(verdict: Verdict) -> bool:
    checks = verdict.checks
    if checks.probe or not checks.outputs:
        return False
    for got, expected in zip(verdict.outcomes, checks.expected_parts, strict=True):
        parts = (checks.parts(got.value) if got.kind == "returned" else None) or {}
        for value in expected.values():
            if all(checks.difference(part, value) for part in parts.values()):
                return False
    return True


def behaviour(verdict: Verdict) -> str:
    """A short digest that wrong answers share when they do the same thing."""
    seen = [(o.kind, o.error.partition(":")[0], _rounded(o.value), o.changed) for o in verdict.outcomes]
    return hashlib.sha256(ascii(seen).encode()).hexdigest()[:12]


def _rounded(value: Any) -> Any:
    if is_table(value):
        return (
            value.shape,
            _rounded(value.head(40).to_numpy(object).tolist()),
            _rounded(list(value.index[:40])),
        )
    if (array := as_numbers(value)) is not None:
        digits = [f"{round(x, 6) + 0.0:.3g}" for x in array.ravel()[:200].astype(float).tolist()]
        return array.shape if array.size > 1 else (), digits
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value[:200]]
    if isinstance(value, dict):
        return [(show(key), _rounded(value[key])) for key in sorted(value, key=show)[:200]]
    return value if isinstance(value, str) else show(value)
