"""Naming the mistake behind a verdict, from how the function behaves."""

import hashlib
from collections.abc import Sequence
from typing import Any

from course_utils.judge.compare import as_numbers, difference
from course_utils.judge.suite import Checks, Mistake, Outcome
from course_utils.judge.verdict import Verdict, wrong_parts

BUILT_IN = ("no-return", "changes-argument", "uses-global", "wrong-order")


def diagnose(verdict: Verdict, variables: Sequence[str] = ()) -> tuple[str | None, str]:
    """The mistake's name, if it is recognised, and advice. `variables` are the globals that were read."""
    checks = verdict.checks
    possible = [m for m in checks.mistakes if verdict.changed or not _changes_arguments(m)]
    possible.sort(key=_changes_arguments, reverse=True)
    if known := next((m for m in possible if _explains_all(m, verdict)), None):
        return known.name, known.message
    if all(o.silent for o in verdict.outcomes) and not any(o.silent for o in checks.expected):
        return "no-return", "The function ends without handing anything back. Finish it with a `return`."
    if not any(verdict.wrong):
        return "changes-argument", (
            "The values are right, but the caller's data is not as it was. Operators such as `-=`, and "
            "assigning to `a[i]`, write into the array that was passed in. Work on a copy."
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
    if not checks.probe and (known := next((m for m in possible if _explains_some(m, verdict)), None)):
        return known.name, f"{known.message} Something else is wrong as well: fix this, and check again."
    return None, ""


def _changes_arguments(mistake: Mistake) -> bool:
    return any(outcome and outcome.changed for outcome in mistake.outcomes)


def alike(checks: Checks, got: Outcome, other: Outcome) -> bool:
    if got.kind != other.kind or (checks.probe and got.idle != other.idle):  # facts alone hide that
        return False
    if got.kind == "returned":
        return difference(got.value, other.value, checks.rtol, checks.atol) is None
    return got.kind == "stopped" or got.error == other.error


def _explains_all(mistake: Mistake, verdict: Verdict) -> bool:
    rows = zip(verdict.outcomes, mistake.outcomes, verdict.wrong, strict=True)
    return all(alike(verdict.checks, got, known) if known else not wrong for got, known, wrong in rows)


def _explains_some(mistake: Mistake, verdict: Verdict) -> bool:
    """Whether every output that the mistake spoils is spoilt in just that way."""
    checks, evidence = verdict.checks, False
    for got, known, expected in zip(verdict.outcomes, mistake.outcomes, checks.expected_parts, strict=True):
        if known is None:
            continue
        if known.kind != "returned" or (parts := checks.parts(known.value)) is None:
            return False
        spoilt = {name: parts[name] for name in wrong_parts(checks, known, expected)}
        if wrong_parts(checks, got, spoilt):
            return False
        evidence |= bool(spoilt)
    return evidence


def _is_reordered(verdict: Verdict) -> bool:
    checks = verdict.checks
    if checks.probe or not checks.outputs:
        return False
    for got, expected in zip(verdict.outcomes, checks.expected_parts, strict=True):
        parts = checks.parts(got.value) or {}
        for value in expected.values():
            if all(difference(part, value, checks.rtol, checks.atol) for part in parts.values()):
                return False
    return True


def behaviour(verdict: Verdict) -> str:
    """A short digest that wrong answers share when they do the same thing."""
    seen = [(o.kind, o.error.partition(":")[0], _rounded(o.value), o.changed) for o in verdict.outcomes]
    return hashlib.sha256(ascii(seen).encode()).hexdigest()[:12]


def _rounded(value: Any) -> Any:
    if (array := as_numbers(value)) is not None:
        digits = [f"{round(x, 6) + 0.0:.3g}" for x in array.ravel()[:200].astype(float).tolist()]
        return array.shape if array.size > 1 else (), digits
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value[:200]]
    if isinstance(value, dict):
        return [(repr(key), _rounded(value[key])) for key in sorted(value, key=repr)[:200]]
    return repr(value)
