"""Judging every exercise of a lesson, as Run All gives it, so that one mistake costs points once."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from course_utils.grading.functions import BoxedAnswers, Reading
from course_utils.grading.holding import Excuse, hold
from course_utils.grading.scorecard import Scorecard
from course_utils.judge.diagnose import diagnose
from course_utils.judge.explain import blocked, explain
from course_utils.judge.result import Result
from course_utils.judge.suite import Checks, Suite
from course_utils.judge.verdict import Verdict, judge, score
from course_utils.notebook.program import Program


@dataclass(frozen=True)
class _Finding:
    verdict: Verdict
    stand_ins: tuple[str, ...]  # the earlier exercises for which it had the lesson's own functions
    excuses: list[Excuse]


def judge_exercises(
    answers: BoxedAnswers, public: Suite, hidden: Suite | None, card: Scorecard
) -> dict[str, Result]:
    """Each exercise's result. The card gets notes on what was done to get it.

    All public cases come first, so whatever is quoted is from a process that has seen no hidden one.
    """
    failing: set[str] = set()
    seen = {name: _best(answers, checks, failing) for name, checks in public.exercises.items()}
    variables = {name: answers.variables(name) for name, one in seen.items() if any(one.verdict.wrong)}
    card.notes += answers.passed_over()
    answers.may_know_hidden = True
    results = {}
    for name, first in seen.items():
        second = _best(answers, hidden.exercises[name], failing) if hidden and score(first.verdict) else None
        result = explain(first.verdict, second.verdict if second else None, variables.get(name, ()))
        waiting = answers.program.uses(name, [one for one in public.earlier(name) if one in failing])
        if waiting and not answers.solutions and not first.verdict.passed:
            result = blocked(first.verdict.checks, waiting)
        results[name] = hold(result, first.excuses + (second.excuses if second else []), card)
        if helped := first.stand_ins or (second.stand_ins if second else ()):
            names = ", ".join(helped)
            card.notes.append(
                f"{name} was graded with the lesson's own {names}, so no mistake costs points twice"
            )
    return results


def _readings(
    program: Program, name: str, failing: Collection[str], has_solutions: bool
) -> Iterator[Reading]:
    """The fast path, and then the full runs that must confirm a failure."""
    earlier = program.names[: program.names.index(name)] if has_solutions else ()
    stand_ins = program.uses(name, [one for one in earlier if one in failing])
    yield Reading(name, program.needed(name, stand_ins), stand_ins)
    # A student sees what a function does after Run All, and also at its check on the way.
    yield Reading(name, program.run_all(name, at_check=False), is_full_run=True)
    yield Reading(name, program.run_all(name), is_full_run=True)
    # An earlier function that passes may still be to blame, if it returns a list for an array, say.
    if stand_ins := program.uses(name, earlier):
        yield Reading(name, program.run_all(name, stand_ins), stand_ins, is_full_run=True)


def _best(answers: BoxedAnswers, checks: Checks, failing: set[str]) -> _Finding:
    """The reading that earns most. Adds the exercise to `failing` if later ones cannot rest on it."""
    program, name = answers.program, checks.name
    findings: list[_Finding] = []
    for reading in _readings(program, name, failing, answers.solutions is not None):
        with answers.calling(reading) as call:
            verdict = judge(checks, call)
        findings.append(_Finding(verdict, reading.stand_ins, answers.excuses(reading, verdict)))
        if verdict.passed or _is_certain(program, reading, findings):
            break
    best = max(findings, key=_merit)
    if best.stand_ins or not best.verdict.passed:
        failing.add(name)
    excuses = [] if best.verdict.passed else [excuse for one in findings for excuse in one.excuses]
    return replace(best, excuses=excuses)


def _is_certain(program: Program, reading: Reading, findings: list[_Finding]) -> bool:
    """Whether a failure needs no further reading."""
    if reading.is_full_run:  # an endless loop is not worth a third wait
        return all(one.verdict.outcomes[-1].kind == "stopped" for one in findings)
    if not reading.steps:
        return True
    return not reading.stand_ins and program.stands_alone(reading.name) and _is_own_fault(findings[0].verdict)


def _is_own_fault(verdict: Verdict) -> bool:
    """It returns just what a known mistake does. An error could come from a function that it calls."""
    return all(outcome.kind == "returned" for outcome in verdict.outcomes) and bool(diagnose(verdict)[0])


def _merit(finding: _Finding) -> tuple[bool, float, bool]:
    """Of equals the first counts, unless the lesson's own functions let the mistake be named."""
    verdict = finding.verdict
    return (
        verdict.passed,
        score(verdict),
        bool(finding.stand_ins) and not verdict.passed and _is_own_fault(verdict),
    )
