"""Telling the points that an answer lost from those that this grader may have cost it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from course_utils.grading.scorecard import Scorecard
from course_utils.judge.result import Result
from course_utils.sandbox.box import Box
from course_utils.sandbox.usage import Cause

_TIGHT = "it was stopped, and the time limit leaves the solution little room; raise that in limits.toml"
_TOTAL = "it reached the limit on a whole submission's time; raise submission_seconds in limits.toml"
DEMO = "it reads a variable that a demo makes, and the demo did not finish while grading"

Excuse = Cause | str  # the sandbox's, or one of those above


@dataclass(frozen=True)
class Allowance:
    """What the solution's own run showed."""

    harmless: frozenset[Cause] = frozenset()  # it met these too, and earned everything
    is_time_tight: bool = False


class Witness:
    """Notes what happens in one box that would not have happened under stock nbgrader."""

    def __init__(self, box: Box, allowance: Allowance):
        self.box, self.allowance = box, allowance
        self.met: list[Cause] = []

    def take(self, was_stopped: bool = False, has_raised: bool = True) -> list[Excuse]:
        """What is new since the last call. What the solution did without counts only after an error."""
        causes = [one for one in self.box.take_causes() if has_raised or one not in self.allowance.harmless]
        self.met += causes
        if was_stopped and self.box.is_out_of_time:
            return [*causes, _TOTAL]
        if was_stopped and self.allowance.is_time_tight:
            return [*causes, _TIGHT]
        return [*causes]


def is_absent_package(excuse: Excuse) -> bool:
    """That matters only to code which needs what the import would have bound."""
    return isinstance(excuse, Cause) and excuse.kind == "package"


def hold(result: Result, excuses: Sequence[Excuse], card: Scorecard) -> Result:
    """`result`, held if it failed with an excuse. Details could repeat a hidden case, so they are a flag."""
    if not excuses or result.state in ("passed", "not_attempted"):
        return result
    if isinstance(first := excuses[0], str):
        return replace(result, held=first)
    if first.kind == "package" and _is_in_answers(first.detail, card):
        return replace(result, held=str(first))
    if first.detail and str(first) not in card.flags:
        card.flags.append(str(first))
    return replace(result, held=str(Cause(first.kind)))


def _is_in_answers(name: str, card: Scorecard) -> bool:
    words = {word for text in card.answers.values() for word in re.findall(r"\w+", text)}
    return words.issuperset(name.split("."))
