"""Putting a verdict into a teaching assistant's words."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from course_utils.judge.calls import fact_name, to_repeat
from course_utils.judge.diagnose import behaviour, diagnose
from course_utils.judge.observe import first_call
from course_utils.judge.remarks import on_error, on_value
from course_utils.judge.result import Result
from course_utils.judge.sealed import explain_sealed
from course_utils.judge.suite import ERROR, RESULT, Checks, Outcome
from course_utils.judge.verdict import Verdict, earned, score
from course_utils.judge.wire import Raised
from course_utils.judge.words import listed, show, show_argument


def explain(public: Verdict, hidden: Verdict | None = None, variables: Sequence[str] = ()) -> Result:
    """The result of one exercise. Only its `evidence` quotes a hidden case, or what was made of one."""
    checks, first = public.checks, public.outcomes[0]
    if checks.is_sealed:
        return explain_sealed(public, hidden)
    verdicts = [public, hidden] if hidden else [public]
    result = Result(checks.name, "failed", score(*verdicts), checks.points)
    if all(verdict.passed for verdict in verdicts):
        right = f"all {sum(len(verdict.outcomes) for verdict in verdicts)} cases"
        return replace(result, state="passed", right=right, advice=_remark_on_form(public))
    if all(outcome.kind in ("unfinished", "missing") for outcome in public.outcomes):
        todo = "Write your code in place of the line `raise NotImplementedError()`, and run that cell again."
        return replace(result, state="not_attempted", advice=first.error if first.kind == "missing" else todo)
    result = replace(result, right=_what_is_right(verdicts))
    if hidden and public.passed:
        mistake, advice = diagnose(hidden)
        advice = advice or "Check that it works for any input of the stated shapes, whatever the sizes."
        wrong = "it passes the public cases, but not others of the same kind"
        result = replace(result, evidence=explain(hidden).wrong[:2000])
        return replace(result, wrong=wrong, mistake=mistake, advice=advice, behaviour="hidden")
    failing = [i for i, parts in enumerate(public.wrong) if parts]
    index = (failing or [i for i, outcome in enumerate(public.outcomes) if outcome.changed])[0]
    wrong, remark = _what_is_wrong(public, index)
    mistake, advice = diagnose(public, variables)
    return replace(
        result,
        wrong=f"{wrong}   ({where})" if (where := _describe_input(checks, index)) else wrong,
        mistake=mistake,
        advice=advice or remark,
        retry=_retry(public, index),
        behaviour=behaviour(public),
    )


def blocked(checks: Checks, by: Sequence[str]) -> Result:
    """The result of a function that fails while resting on earlier ones that fail too."""
    names = listed([f"`{name}`" for name in by])
    advice = (
        f"It uses {names}, which {'does' if len(by) == 1 else 'do'} not pass yet, so it may well be right "
        "itself. Go back there first, and then check this again."
    )
    return Result(checks.name, "blocked", 0.0, checks.points, advice=advice)


def _remark_on_form(verdict: Verdict) -> str:
    got = verdict.checks.parts(verdict.outcomes[0].value) or {}
    for name, expected in verdict.checks.expected_parts[0].items():
        if isinstance(expected, np.ndarray) and isinstance(got[name], list | tuple):
            return f"Tip: return {name} as an `np.array`, so that later exercises can do arithmetic with it."
    return ""


def _retry(verdict: Verdict, index: int) -> str:
    checks, got = verdict.checks, verdict.outcomes[index]
    case = checks.cases[index]
    if got.kind == "stopped":  # outside a check, no limit would stop it
        return ""
    if case.steps:
        return to_repeat(case, _failing_step(verdict, index))
    example = f"example({checks.name}{f', {index + 1}' if index else ''})"
    has_keywords = first_call(checks, case)[1] if checks.probe else case.request["kwargs"]
    return f"{checks.name}(*{example}{f', **{example}.kwargs' if has_keywords else ''})"


def _failing_step(verdict: Verdict, index: int) -> int:
    checks, got, case = verdict.checks, verdict.outcomes[index], verdict.checks.cases[index]
    if got.kind != "returned":
        return len(case.steps) - 1 if got.value is None else int(got.value)
    theirs, ours = got.value[case.part], checks.expected_parts[index][case.part]
    names = (fact_name(case, step) for step in range(len(case.steps)))
    wrong = (
        i for i, name in enumerate(names) if name in ours and checks.difference(theirs[name], ours[name])
    )
    return next(wrong, len(case.steps) - 1)


def _what_is_right(verdicts: list[Verdict]) -> str:
    checks, criteria = verdicts[0].checks, earned(*verdicts)
    parts = [part for (aspect, part), met in criteria.items() if met and not aspect]
    right = "; ".join(parts) if checks.probe or checks.cases[0].steps else listed(parts)
    if right and any(
        not met and aspect and part in (*parts, ERROR) for (aspect, part), met in criteria.items()
    ):
        return f"{right}, on ordinary inputs"
    return right


def _describe_input(checks: Checks, index: int) -> str:
    case = checks.cases[index]
    if case.steps:
        return case.note or case.aspect
    values = dict(zip(checks.parameters, case.args, strict=False)) | case.kwargs
    shown = [show_argument(value) for value in values.values()]
    pairs = [f"{name}={text}" for name, text in zip(values, shown, strict=True)]
    if case.typed:
        pairs.append(f"typing {', then '.join(map(show, case.typed))}")
    arguments = ", ".join(pairs)
    is_small = len(arguments) <= 120 and not any(text.startswith("<") for text in shown)
    parts = [
        case.note or ("" if case.raises else case.aspect),
        arguments if is_small or not case.note else "",
    ]
    return ": ".join(filter(None, parts)) or "on the check's input"


def _what_is_wrong(verdict: Verdict, index: int) -> tuple[str, str]:
    """What went wrong on one case, and a remark for when no mistake is recognised."""
    checks, got = verdict.checks, verdict.outcomes[index]
    case = checks.cases[index]
    if got.kind == "raised" and case.raises:
        return f"it raised {_failure(got)[0]}; expected {case.raises}", ""
    if got.kind in ("raised", "unfinished") and case.steps and got.value is not None:
        error, remark = _failure(got)
        wanted = f"; expected {case.raising[got.value]}" if case.raising[got.value] else ""
        return f"{fact_name(case, got.value)} raised {error}{wanted}", remark
    if got.kind != "returned":
        return _failure(got)
    if not verdict.wrong[index]:
        known = dict(enumerate(checks.parameters if not checks.probe else ()))
        return f"it changed {listed([known.get(i, 'an argument') for i in got.changed])}", ""
    parts, name = checks.parts(got.value), verdict.wrong[index][0]
    expected = checks.expected_parts[index][name]
    returned = (parts or {}).get(RESULT) if checks.has_named_parts else got.value
    if name == ERROR and isinstance(expected, Raised):
        did = "raised nothing" if checks.judges_arguments else f"returned {show(returned)}"
        return f"it {did}, expected it to raise {expected.name}", ""
    if parts is None or (name in checks.outputs and name not in parts and not checks.probe):
        return f"it returned {show(returned)}, expected ({', '.join(checks.outputs)})", ""
    if checks.probe and expected is True:
        return f"this should be true, and is not: {name}", ""
    label = "result" if name == RESULT else name
    sentence = checks.difference(parts.get(name), expected, label)
    return str(sentence), on_value(verdict, index, name)


def _failure(got: Outcome) -> tuple[str, str]:
    if got.kind == "unusable":
        return f"it returned {got.error}", "Compare what you return with the docstring."
    if got.kind == "stopped":
        return got.error, "Does every loop end, and is every array about the size of the input?"
    return got.error + (f", at {got.where}" if got.where else ""), on_error(got.error)
