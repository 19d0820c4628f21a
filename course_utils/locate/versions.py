"""Versions of an answer, and how much better one does than another."""

import ast
import math
import pickle
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from course_utils.judge.suite import Checks
from course_utils.locate.edits import Edit
from course_utils.locate.nearness import PARTLY, REORDERED, RIGHT, Gauge, Seen, fingerprint
from course_utils.locate.trial import Runner

CLEAR = 0.3  # a gain that is seldom luck
_ANOTHER_LINE = 0.7


@dataclass(eq=False)
class Version:
    """The answer after some edits."""

    tree: ast.Module
    edits: tuple[Edit, ...] = ()
    parent: "Version | None" = None
    seen: dict[int, Seen] = field(default_factory=dict)  # by case
    dead_ends: set[Any] = field(default_factory=set)  # the keys of edits that broke it
    twins: list["Version"] = field(default_factory=list)  # later versions that behave just like it

    @property
    def cost(self) -> float:
        return cost_of(self.edits)

    @property
    def failing(self) -> list[int]:
        return [index for index, seen in self.seen.items() if not seen.is_right]

    def mistake(self, checks: Checks) -> str:
        """The declared mistake that it behaves like on every case, if there is one."""
        for number, known in enumerate(checks.mistakes):
            cases = ((self.seen[index], outcome) for index, outcome in enumerate(known.outcomes))
            if all(number in seen.declared if outcome else seen.is_right for seen, outcome in cases):
                return known.name
        return ""

    @property
    def is_believable(self) -> bool:
        """With enough unrelated edits, any answer can be turned into some other program that passes."""
        return min(len({edit.lines for edit in self.edits}), len({edit.kind for edit in self.edits})) <= 2

    def has_been_at(self, edit: Edit) -> bool:
        """Whether `edit` would only undo an earlier one, or do what a single edit does."""
        place = edit.changes[0][0], edit.kind, edit.lines
        return any(place == (one.changes[0][0], one.kind, one.lines) for one in self.edits)

    @property
    def telling_cases(self) -> list[int]:
        """The failures, from the nearest to right, which is the likeliest to show only one mistake."""
        seen = self.seen
        return sorted(self.failing, key=lambda i: (seen[i].is_bland, -round(sum(seen[i].nearness), 1)))

    @cached_property
    def second_opinions(self) -> list[int]:
        """The failures that are least like the first, for an edit of which that one tells nothing."""
        return list({self.seen[index].is_bland: index for index in self.telling_cases[1:]}.values())


def cost_of(edits: tuple[Edit, ...]) -> float:
    """Of two explanations, the one that blames fewer lines is the likelier."""
    lines = {line for edit in edits for line in edit.lines}
    return sum(edit.cost for edit in edits) + _ANOTHER_LINE * max(len(lines) - 1, 0)


class Observer:
    def __init__(self, runner: Runner):
        self.runner = runner
        self._gauges = [Gauge(runner.checks, index) for index in range(len(runner.checks.cases))]
        self._known: dict[Any, Seen] = {}

    def see(self, index: int) -> Seen:
        """Run the version that is loaded. Those that do the same, but for rounding, get one object."""
        outcome, gauge = self.runner.run(index), self._gauges[index]
        line = self.runner.line if outcome.kind == "raised" else 0
        exactly = index, outcome.kind, pickle.dumps(outcome.value), outcome.changed, line, outcome.error[:20]
        if exactly not in self._known:
            if outcome.kind == "returned":
                self.runner.work += 50 * len(gauge.expected)
            value, nearness = fingerprint(outcome.value), gauge.nearness(outcome)
            roughly = *exactly[:2], value, *exactly[3:], *nearness
            seen = Seen(outcome.kind, nearness, gauge.declared(value), line, roughly, gauge.is_bland)
            self._known[exactly] = self._known.setdefault(roughly, seen)
        return self._known[exactly]


def gain(before: Seen, after: Seen) -> float:
    """Above 0 if `after` is nearer to right, and at least `CLEAR` if it is plainly so."""
    if before.kind == after.kind == "raised":
        return 0.2 if after.line > before.line else -1
    pairs = list(zip(before.nearness, after.nearness, strict=True))
    if any(new < old and (old == RIGHT or new < 0.4 <= old) for old, new in pairs):
        return -1
    best = max(new - old for old, new in pairs)
    if before.kind != "returned" and not after.is_right:
        best = min(best, 0.5)
    if any(old < new == RIGHT for old, new in pairs):
        return max(best, 0.5)
    if after.declared and not before.declared:
        return max(best, 0.5)
    if any(old < level <= new for old, new in pairs for level in (PARTLY, REORDERED)):
        return max(best, CLEAR)
    return min(best, 0.4 if before.kind != "returned" else 0.2) + min(0, *(new - old for old, new in pairs))


def overall_gain(base: Version, version: Version) -> float:
    """As `gain`, over all the cases."""
    pairs = [(base.seen[index], version.seen[index]) for index in base.failing]
    changed = [(before, after) for before, after in pairs if before is not after]
    changed = [pair for pair in changed if not pair[0].is_bland] or changed
    gains = [max(gain(before, after), -0.2) for before, after in changed]
    gained = sum(gains) / math.sqrt(len(gains) * len(pairs))
    if len(version.failing) < len(base.failing) and any(after.is_right for _, after in changed):
        gained = max(gained, CLEAR)
    return gained - 0.2 * len(set(version.failing) - set(base.failing))
