"""Judging every exercise of a lesson, as Run All gives it, so that one mistake costs points once."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial

from course_utils.grading.functions import BoxedAnswers, Reading
from course_utils.grading.holding import Excuse, hold
from course_utils.grading.scorecard import Scorecard
from course_utils.judge.diagnose import diagnose
from course_utils.judge.explain import blocked, explain
from course_utils.judge.observe import request_for
from course_utils.judge.result import Result
from course_utils.judge.rules import Breach, enforce, find_breach
from course_utils.judge.suite import Checks, Suite
from course_utils.judge.verdict import Verdict, rejudged, score
from course_utils.notebook.program import Program


@dataclass(frozen=True)
class _Finding:
    verdict: Verdict
    reading: Reading
    excuses: list[Excuse]

    @property
    def stand_ins(self) -> tuple[str, ...]:
        """The earlier exercises for which it had the lesson's own functions."""
        return self.reading.stand_ins


def judge_exercises(
    answers: BoxedAnswers, public: Suite, hidden: Suite | None, card: Scorecard
) -> dict[str, Result]:
    """Each exercise's result. The card gets notes on what was done to get it.

    All public cases come first, so whatever is quoted is from a process that has seen no hidden one.
    """
    failing: set[str] = set()
    seen = {name: _best(answers, public, name, failing) for name in public.exercises}
    variables = {name: answers.variables(name) for name, one in seen.items() if any(one.verdict.wrong)}
    card.notes += answers.passed_over()
    answers.may_know_hidden = True
    results = {}
    for name, first in seen.items():
        second = _second(answers, hidden, first, failing) if hidden and score(first.verdict) else None
        result = explain(first.verdict, second.verdict if second else None, variables.get(name, ()))
        waiting = answers.program.uses(name, [one for one in public.earlier(name) if one in failing])
        if waiting and not answers.solutions and not first.verdict.passed:
            result = blocked(first.verdict.checks, waiting)
        result = hold(result, first.excuses + (second.excuses if second else []), card)
        results[name] = enforce(
            first.verdict.checks, result, partial(_breach, answers, public, first, second)
        )
        if helped := first.stand_ins or (second.stand_ins if second else ()):
            names = ", ".join(helped)
            card.notes.append(
                f"{name} was graded with the lesson's own {names}, so no mistake costs points twice"
            )
    return results


def _second(answers: BoxedAnswers, hidden: Suite, first: _Finding, failing: set[str]) -> _Finding:
    """On the hidden cases. A variable is worked out again only if they fail a function that it uses."""
    checks = hidden.exercises[first.reading.name]
    if checks.is_sealed:
        same = replace(first, verdict=rejudged(first.verdict, checks))
        broken = [
            name for name in hidden.earlier(checks.name) if name in failing and name in hidden.functions
        ]
        if same.verdict.passed or answers.program.uses(checks.name, broken) == first.stand_ins:
            return replace(same, excuses=[] if same.verdict.passed else same.excuses)
    return _best(answers, hidden, checks.name, failing)


def _breach(answers: BoxedAnswers, public: Suite, *findings: _Finding | None) -> Breach | None:
    """In the very statements that earned the points."""

    def own_file(module: str) -> str | None:
        content = answers.box.files.get(f"{module.replace('.', '/')}.py")
        return None if content is None else content.decode("utf-8-sig", "replace")

    for one in filter(None, findings):
        sources = [step.statement.text for step in one.reading.steps]
        if breach := find_breach(public, one.reading.name, sources, own_file):
            return breach
    return None


def _readings(
    program: Program, checks: Checks, earlier: list[str], failing: Collection[str], failures: list[_Finding]
) -> Iterator[Reading]:
    """The fast path, and then the full runs that must confirm a failure. `earlier` can have stand-ins.

    Each is asked for only if all before it have failed, and are in `failures`.
    """
    name = checks.name
    stand_ins = program.uses(name, [one for one in earlier if one in failing])
    steps = program.needed(name, stand_ins)
    if checks.is_sealed:  # it gets one reading, as the best of several would be several guesses
        is_alone = program.stands_alone(name)
        yield Reading(name, steps if is_alone else program.run_all(name, stand_ins), stand_ins, not is_alone)
        return
    yield Reading(name, steps, stand_ins)
    if not steps:
        return
    if program.stands_alone(name) and _is_own_fault(failures[0].verdict):
        if stand_ins:  # its mistake may cancel that of the function that it calls
            yield Reading(name, program.needed(name))
        return
    # A student sees what a function does after Run All, and also at its check on the way.
    runs = [(steps, ()) for steps in (program.run_all(name, at_check=False), program.run_all(name))]
    # An earlier function that passes may still be to blame, if it returns a list for an array, say.
    stand_ins = program.uses(name, earlier)
    for run in dict.fromkeys([*runs, (program.run_all(name, stand_ins), stand_ins)]):
        yield Reading(name, *run, is_full_run=True)
        if all(one.verdict.outcomes[-1].kind == "stopped" for one in failures):
            return  # an endless loop is not worth a third wait


def _best(answers: BoxedAnswers, suite: Suite, name: str, failing: set[str]) -> _Finding:
    """The reading that earns most. Adds the exercise to `failing` if later ones cannot rest on it."""
    program, checks = answers.program, suite.exercises[name]
    earlier = [one for one in suite.earlier(name) if answers.solutions and one in suite.functions]
    foreseen = [] if checks.probe else [request_for(checks, case) for case in checks.cases]
    findings: list[_Finding] = []
    for reading in _readings(program, checks, earlier, failing, findings):
        with answers.calling(reading, foreseen) as call:
            verdict = answers.recall.judge(checks, call)
        findings.append(_Finding(verdict, reading, answers.excuses(reading, verdict)))
        if verdict.passed:
            break
    best = max(findings, key=_merit)
    if best.stand_ins or not best.verdict.passed:
        failing.add(name)
    is_settled = best.verdict.passed and not checks.is_sealed  # the right form may hold a wrong value
    excuses = [] if is_settled else [excuse for one in findings for excuse in one.excuses]
    return replace(best, excuses=excuses)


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
