"""Judging every exercise of a lesson, so that one mistake costs points once."""

from course_utils.grading.functions import BoxedAnswers
from course_utils.judge.diagnose import diagnose
from course_utils.judge.explain import blocked, explain
from course_utils.judge.result import Result
from course_utils.judge.suite import Checks, Suite
from course_utils.judge.verdict import Verdict, judge, score


def judge_exercises(
    functions: BoxedAnswers, public: Suite, hidden: Suite | None
) -> tuple[dict[str, Result], list[str]]:
    """Each exercise's result, and notes on what was done to get it.

    Whatever is quoted comes from a process that has seen no hidden case, so it cannot repeat one.
    """
    judging = _Judging(functions)
    seen = {name: judging.first_verdict(checks) for name, checks in public.exercises.items()}
    variables = {name: functions.variables(name) for name, verdict in seen.items() if any(verdict.wrong)}
    notes = [
        f"{step.place} was passed over: {trouble}"
        for step, trouble in functions.troubles.items()
        if step.statement.kind != "broken" and any(step in steps for steps in functions.steps.values())
    ][:5]
    results = {}
    sound_in_public = public.exercises.keys() - judging.unreliable
    for name, verdict in seen.items():
        if not verdict.passed and sound_in_public.intersection(functions.uses(name), judging.unreliable):
            functions.box.reset()  # it rests on a function that only the hidden cases showed to be wrong
            functions.may_know_hidden = False
            verdict = judging.verdict(verdict.checks)
        functions.may_know_hidden = True
        unseen = judging.verdict(hidden.exercises[name]) if hidden and score(verdict) else None
        results[name] = explain(verdict, unseen, variables.get(name, ()))
        failing = [one for one in functions.uses(name) if one in judging.unreliable]
        if failing and not functions.solutions and not verdict.passed:
            results[name] = blocked(verdict.checks, failing)
    return results, notes + [
        f"{name} was graded with the lesson's own {', '.join(names)}, so no mistake costs points twice"
        for name, names in judging.helped.items()
    ]


class _Judging:
    def __init__(self, functions: BoxedAnswers):
        self.functions = functions
        self.unreliable: set[str] = set()  # those that have failed, or have needed stand-ins
        self.helped: dict[str, tuple[str, ...]] = {}

    def first_verdict(self, checks: Checks) -> Verdict:
        """The best of up to three readings of the notebook.

        As Run All has it at the check. As it stands at the end, since a helper may have been mended later.
        And, if a name is missing, with the statements of the demos that define it.
        """
        name, functions = checks.name, self.functions
        best, tried = self.verdict(checks), [functions.steps[name]]
        for as_checked, with_demos in ((False, False), (True, True)):
            lacks_a_name = any("NameError" in outcome.error for outcome in best.outcomes)
            if best.passed or (with_demos and not lacks_a_name):
                continue
            if (steps := functions.program.needed(name, as_checked, with_demos)) not in tried:
                tried.append(steps)
                before = functions.steps[name]
                functions.replace(name, steps)
                self.unreliable.discard(name)
                if score(other := self.verdict(checks)) > score(best):
                    best = other
                else:
                    functions.replace(name, before)
                    self.unreliable.add(name)
        return best

    def verdict(self, checks: Checks) -> Verdict:
        """The best of up to three tries, which differ in the earlier functions that get stand-ins.

        First those that fail. Then all, since one that is right but unusual, returning a list say, may be to
        blame. Then none, since the student may have suited this function to a wrong one of their own.
        """
        name, uses = checks.name, tuple(self.functions.uses(checks.name))
        failing = tuple(one for one in uses if one in self.unreliable)
        first, *others = dict.fromkeys([failing, uses, ()] if self.functions.solutions else [()])
        stand_ins, verdict = first, self._judge(checks, first)
        for way in others:
            if verdict.passed or verdict.outcomes[-1].kind == "stopped" or (way and _is_own_fault(verdict)):
                continue
            other = self._judge(checks, way)
            if score(other) > score(verdict) or (
                way and _is_own_fault(other) and score(other) == score(verdict)
            ):
                stand_ins, verdict = way, other
        if stand_ins:
            self.helped[name] = stand_ins
        if failing or stand_ins or not verdict.passed:
            self.unreliable.add(name)
        return verdict

    def _judge(self, checks: Checks, stand_ins: tuple[str, ...]) -> Verdict:
        """A crash, an overrun or an error gets a second try in a new process: other code may be to blame."""
        for is_last in (False, True):
            with self.functions.calling(checks.name, stand_ins) as call:
                verdict = judge(checks, call)
            kinds = {outcome.kind for outcome in verdict.outcomes}
            if "stopped" not in kinds and (is_last or "raised" not in kinds or diagnose(verdict)[0]):
                break
            self.functions.box.reset()
        return verdict


def _is_own_fault(verdict: Verdict) -> bool:
    """It returns just what a known mistake of its own does, so no stand-in could help."""
    return all(outcome.kind == "returned" for outcome in verdict.outcomes) and bool(diagnose(verdict)[0])
