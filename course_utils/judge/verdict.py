"""Running a function over its cases, and turning what it got wrong into points."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from course_utils.judge.idle import is_idle
from course_utils.judge.invoke import Plain
from course_utils.judge.observe import Call, observe
from course_utils.judge.suite import Checks, Mistake, Outcome

ASPECTS_SHARE = 0.25
CHANGED_ARGUMENT_SHARE = 0.2
FATAL = ("unfinished", "missing", "stopped")  # no later case could go better

Criterion = tuple[str, str]  # (aspect, part); the plain cases have the aspect ""


@dataclass(frozen=True)
class Verdict:
    checks: Checks
    outcomes: list[Outcome]  # one a case
    wrong: list[list[str]]  # for each case, the parts that were wrong

    @cached_property
    def known_mistake(self) -> Mistake | None:
        """The declared mistake that behaves as the answer does on every case."""
        return next((m for m in possible_mistakes(self) if _explains_all(m, self)), None)

    @property
    def failed(self) -> set[Criterion]:
        pairs = zip(self.checks.cases, self.wrong, strict=True)
        return {(case.aspect, part) for case, parts in pairs for part in parts}

    @property
    def changed(self) -> bool:
        return any(outcome.changed for outcome in self.outcomes)

    @property
    def idle(self) -> bool:
        return all(outcome.idle for outcome in self.outcomes)

    @property
    def passed(self) -> bool:
        return not any(self.wrong) and not self.changed


def wrong_parts(checks: Checks, got: Outcome, expected: dict[str, object]) -> list[str]:
    parts = (checks.parts(got.value) if got.kind == "returned" else None) or {}
    return [
        name for name, value in expected.items() if name not in parts or checks.difference(parts[name], value)
    ]


def judge(checks: Checks, call: Call) -> Verdict:
    outcomes: list[Outcome] = []
    calls: list[tuple[Plain, Plain]] = []

    def noting(request: Plain) -> Plain:
        calls.append((request, call(request)))
        return calls[-1][1]

    for case in checks.cases:
        over = outcomes and outcomes[-1].kind in FATAL and not _is_one_method(outcomes[-1])
        outcomes.append(outcomes[-1] if over else observe(checks, case, noting))
    wrong = [wrong_parts(checks, *pair) for pair in zip(outcomes, checks.expected_parts, strict=True)]
    if any(wrong) and all(o.kind in ("returned", "unusable") for o in outcomes) and is_idle(calls):
        outcomes = [replace(outcome, idle=True) for outcome in outcomes]
    return Verdict(checks, outcomes, wrong)


def rejudged(verdict: Verdict, checks: Checks) -> Verdict:
    """What was seen of a variable, held against other checks. Reading it again would be a second guess."""
    pairs = zip(verdict.outcomes, checks.expected_parts, strict=True)
    return Verdict(checks, verdict.outcomes, [wrong_parts(checks, *pair) for pair in pairs])


def _is_one_method(outcome: Outcome) -> bool:
    """Whether what is unfinished is one step of a sequence, so that the rest of the class may work."""
    return outcome.kind == "unfinished" and outcome.value is not None


def alike(checks: Checks, got: Outcome, other: Outcome) -> bool:
    if got.kind != other.kind or (checks.probe and got.idle != other.idle):  # facts alone hide that
        return False
    if got.kind == "returned":
        differ = checks.likeness.difference  # one way round, it passes over facts that only `got` has
        return not (differ(got.value, other.value) or (checks.plots and differ(other.value, got.value)))
    return got.kind == "stopped" or got.error == other.error


def possible_mistakes(verdict: Verdict) -> list[Mistake]:
    def changes_arguments(mistake: Mistake) -> bool:
        return any(outcome and outcome.changed for outcome in mistake.outcomes)

    possible = [m for m in verdict.checks.mistakes if verdict.changed or not changes_arguments(m)]
    return sorted(possible, key=changes_arguments, reverse=True)


def _explains_all(mistake: Mistake, verdict: Verdict) -> bool:
    rows = zip(verdict.outcomes, mistake.outcomes, verdict.wrong, strict=True)
    return all(alike(verdict.checks, got, known) if known else not wrong for got, known, wrong in rows)


def passes(checks: Checks, call: Call) -> bool:
    """`judge(checks, call).passed`, stopping at the first failure."""
    for case, expected in zip(checks.cases, checks.expected_parts, strict=True):
        outcome = observe(checks, case, call)
        if outcome.changed or wrong_parts(checks, outcome, expected):
            return False
    return True


def earned(*verdicts: Verdict) -> dict[Criterion, bool]:
    """Whether each criterion was met on every case.

    An aspect counts only on top of the plain cases, and nothing counts that was met by doing no work.
    """
    idle = verdicts[0].idle
    failed = set().union(*(verdict.failed for verdict in verdicts))
    criteria = dict.fromkeys(
        (case.aspect, part)
        for verdict in verdicts
        for case, parts in zip(verdict.checks.cases, verdict.checks.expected_parts, strict=True)
        for part in parts
    )
    plain_failed = any(not aspect for aspect, _ in failed)
    return {
        (aspect, part): not idle
        and (aspect, part) not in failed
        and not (("", part) in failed if ("", part) in criteria else plain_failed)
        for aspect, part in criteria
    }


def score(*verdicts: Verdict) -> float:
    """The points for one function, given its verdicts on the public cases and perhaps the hidden ones."""
    points = verdicts[0].checks.points
    if all(verdict.passed for verdict in verdicts):
        return points
    share = _declared_share(verdicts)
    return math.floor(round(points * (_share(verdicts) if share is None else share) * 100, 6)) / 100


def _declared_share(verdicts: tuple[Verdict, ...]) -> float | None:
    """A mistake's credit, for an answer that makes that mistake and no other."""
    if all(mistake.credit is None for mistake in verdicts[-1].checks.mistakes):
        return None
    known = [verdict.known_mistake for verdict in verdicts if not verdict.passed]
    return known[0].credit if known[0] and all(m and m.name == known[0].name for m in known) else None


def _share(verdicts: tuple[Verdict, ...]) -> float:
    criteria = earned(*(verdicts[-1:] if verdicts[0].checks.is_sealed else verdicts))
    plain = [met for (aspect, _), met in criteria.items() if not aspect]
    extra = [met for (aspect, _), met in criteria.items() if aspect]
    share = sum(plain) / len(plain)
    if extra:
        share += ASPECTS_SHARE * (sum(extra) / len(extra) - share)
    if any(verdict.changed for verdict in verdicts):
        share *= 1 - CHANGED_ARGUMENT_SHARE
    return share
