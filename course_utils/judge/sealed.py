"""Wording the result of a value or a graded choice, of which a learner's checks hold no answer."""

from dataclasses import replace

from course_utils.judge.compare import EXPECTED
from course_utils.judge.diagnose import behaviour
from course_utils.judge.remarks import on_error
from course_utils.judge.result import Result
from course_utils.judge.verdict import Verdict, score, wrong_parts
from course_utils.judge.words import listed, show


def explain_sealed(public: Verdict, hidden: Verdict | None) -> Result:
    """It quotes the student's own value, and nothing of the right one: the work may be handed in again."""
    checks, got = public.checks, public.outcomes[0]
    name, menu = checks.name, checks.menu
    result = Result(name, "failed", 0.0, checks.points, behaviour=behaviour(public))
    how = menu.how_to_answer(name) if menu else f"`{name}` should be {checks.form}."
    if got.kind in ("unfinished", "missing") or (got.kind == "returned" and _is_blank(got.value)):
        advice = f"Give `{name}` a value in its cell, and run that cell. {how}"
        return Result(name, "not_attempted", 0.0, checks.points, advice=how if menu else advice)
    if got.kind != "returned":
        return replace(result, wrong=got.error, advice=on_error(got.error))
    if not public.passed:
        return replace(result, wrong=f"{name} is {show(got.value)}", advice=how)
    letters = menu.chosen(got.value) or [] if menu else []
    if hidden is None:
        taken = f"You chose {listed(letters)}." if menu else f"`{name}` is {checks.form}, as it should be."
        advice = f"{taken} Whether it is right is judged when your work is graded."
        return Result(name, "answered", 0.0, checks.points, advice=advice)
    reasons = hidden.checks.menu.reasons(letters) if hidden.checks.menu else ""
    if hidden.passed:
        right = f"you chose {listed(letters)}" if menu else "the value"
        return Result(name, "passed", checks.points, checks.points, right=right, advice=reasons)
    result = replace(result, score=score(public, hidden), wrong=_what_is_wrong(public, hidden))
    if known := hidden.known_mistake:
        return replace(result, mistake=known.name, advice=known.message)
    return replace(result, mistake=f"chose-{'-'.join(letters)}" if menu else None, advice=reasons)


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and value in ("", "?"))


def _what_is_wrong(public: Verdict, hidden: Verdict) -> str:
    checks, got, expected = hidden.checks, public.outcomes[0], hidden.checks.expected_parts[0]
    for part in wrong_parts(checks, got, expected):
        sentence = checks.difference((checks.parts(got.value) or {}).get(part), expected[part], checks.name)
        return str(sentence) if checks.menu else f"{str(sentence).partition(EXPECTED)[0]}, which is not right"
    return f"{checks.name} is not the same each time that it is worked out"
