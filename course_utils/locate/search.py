"""Trying edits, the likeliest first, and building on those that bring an answer nearer to passing."""

import ast
import heapq
import math
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count
from typing import Any

from course_utils.locate.answer import Told
from course_utils.locate.edits import Edit, apply, are_independent
from course_utils.locate.nearness import RIGHT, SHAPE, symptom
from course_utils.locate.propose import Proposer
from course_utils.locate.survey import survey
from course_utils.locate.trial import STEPS, Runner
from course_utils.locate.versions import CLEAR, Observer, Version, gain, overall_gain

WORK = 550_000
MARGIN = 0.3  # repairs whose costs are this close are equally likely
_DEPTH = 4  # edits to one version
_CHEAP = 3  # edits up to this rank are tried on every line, and in pairs even if neither helps alone
Trials = Iterator[float]  # yields its place in the queue before each piece of work


class Search:
    def __init__(self, runner: Runner, tree: ast.Module, told: Told):
        self.runner, self.told, self.observer = runner, told, Observer(runner)
        self.size = sum(isinstance(node, ast.stmt) for node in ast.walk(tree))
        self.cases = range(len(runner.checks.cases))
        self.answer = Version(tree)
        self.repairs: list[Version] = []  # versions that pass
        self.advances: dict[Version, float] = {}  # versions that do better than before, and by how much
        self.breakdowns: set[int] = set()  # the lines where the arithmetic of its failures gives out
        self._queue: list[tuple[float, int, Trials]] = []
        self._order = count()
        self._first: dict[Any, Version] = {}  # by behaviour
        self._crowds = Counter[Any]()  # how many advances have been made on each line
        self._idle: set[Any] = set()  # the keys of edits that made no difference to the answer
        self._dearest = math.inf  # no repair that costs more could matter
        self._is_declared = False  # the answer behaves like a known mistake, so it is likely to hold only one
        self._delay = 0.0  # for the answer's dearer edits, once one has clearly helped

    def run(self, seconds: float) -> None:
        """It ends when the work is done. `seconds` of processor time are only for a machine that is slow."""
        runner, answer, deadline = self.runner, self.answer, time.process_time() + seconds
        if not runner.load(answer.tree, self.size):
            return
        has_while = any(isinstance(node, ast.While) for node in ast.walk(answer.tree))
        for index in self.cases:
            answer.seen[index] = self.observer.see(index)
            # A run that was cut short says little about how long a right one takes.
            least = 20 * STEPS if answer.seen[index].kind == "raised" and not has_while else STEPS
            runner.allowed[index] = (
                STEPS if answer.seen[index].kind == "stopped" else least + 3 * runner.steps
            )
        if answer.failing:
            self._is_declared = bool(answer.mistake(runner.checks))
            self._build_on(answer, answer, 0)
            self.breakdowns = {runner.breakdown(index) for index in answer.failing}
        while self._queue and runner.work < WORK and time.process_time() < deadline:
            _, _, trials = heapq.heappop(self._queue)
            if (place := next(trials, None)) is not None:
                heapq.heappush(self._queue, (place, next(self._order), trials))

    def _build_on(self, version: Version, base: Version, handicap: float) -> bool:
        """Queue the edits to `version`. Returns False if one that behaves just like it came first."""
        first = self._first.setdefault(tuple(version.seen[i].key for i in sorted(version.seen)), version)
        if first is not version:
            first.twins.append(version)
        elif len(version.edits) < _DEPTH:
            heapq.heappush(self._queue, (0, next(self._order), self._trials(version, base, handicap)))
        return first is version

    def _trials(self, version: Version, base: Version, handicap: float) -> Trials:
        """Try the edits to `version`. Gains are measured from `base`: itself, unless it is a blind guess."""
        is_guess = version is not base
        case = next(iter(version.seen)) if is_guess else base.telling_cases[0]

        def place(rank: float) -> float:
            is_delayed = base is self.answer and (is_guess or rank > _CHEAP)
            return handicap + rank + (self._delay if is_delayed else 0)

        for edit in [] if is_guess else self._helped_elsewhere(version):
            self._try(version, base, edit, case, handicap)
        yield place(1.5)
        if version.cost + 1 > self._dearest:
            return
        found = survey(self.runner, version.tree, self.size, dict.fromkeys([case, *base.failing[-3:]]))
        wrong = symptom(self.runner.checks, version.seen[case], [version.seen[i] for i in version.failing])
        proposer = Proposer(version.tree, found, self.told, wrong, version.seen[case].line)
        left = "" if is_guess or version is self.answer else version.mistake(self.runner.checks)
        suspects: set[int] = set()  # lines that bear on what is wrong, without spoiling the rest
        for least, most in [(-math.inf, _CHEAP)] if is_guess else [(-math.inf, _CHEAP), (_CHEAP, math.inf)]:
            yield place(max(least, 0) + 0.01)
            if version.cost + least > self._dearest:
                return
            edits = proposer.edits(least, most, suspects)
            self.runner.work += 200 * self.size + 4 * len(edits)
            for rank, edit in edits:
                if version.cost + edit.cost > self._dearest or version.has_been_at(edit):
                    continue
                if version.parent and edit.key in version.parent.dead_ends:
                    version.dead_ends.add(edit.key)
                    continue
                if is_guess and edit.lines[0] <= version.edits[-1].lines[0] and edit.key not in self._idle:
                    continue  # each pair is tried once
                yield place(rank)
                if self._try(version, base, edit._replace(mends=left), case, handicap):
                    suspects.update(edit.lines)

    def _helped_elsewhere(self, version: Version) -> list[Edit]:
        """Two mistakes are often mended by two edits that each helped alone."""
        others = [one for one, gained in self.advances.items() if one.parent is self.answer and gained >= 0.2]
        edits = [
            one.edits[0] for one in others if all(are_independent(one.edits[0], e) for e in version.edits)
        ]
        return edits[:12]

    def _try(self, parent: Version, base: Version, edit: Edit, case: int, handicap: float) -> bool:
        """Returns whether the edit made a difference, and spoilt nothing that was right."""
        version = Version(apply(parent.tree, edit), (*parent.edits, edit), parent)
        if not self.runner.load(version.tree, self.size):
            return False
        after = version.seen[case] = self.observer.see(case)
        for other in base.second_opinions if parent is base and edit.cost <= _CHEAP else ():
            if after is base.seen[case] or (edit.cost <= 1.5 and -1 < gain(base.seen[case], after) < 0.1):
                version.seen[other] = self.observer.see(other)
                if version.seen[other] is not base.seen[other] and (
                    after is base.seen[case] or not base.seen[other].is_bland
                ):
                    case, after = other, version.seen[other]
        if after is (before := base.seen[case]):
            if parent is self.answer and edit.key:
                self._idle.add(edit.key)
            return False
        gained = gain(before, after)
        if gained == -1 and edit.key and min(before.nearness) >= SHAPE:
            parent.dead_ends.add(edit.key)
        if gained >= 0.1 and self._try_the_rest(version, base, handicap + edit.cost):
            return True
        if parent is self.answer and edit.cost <= _CHEAP and after.kind == "returned":
            version.seen = {case: after} | version.seen
            self._build_on(version, base, edit.cost + 1 + self._is_declared - 5 * min(gained, 0.1))
        return gained > -1 or RIGHT not in before.nearness[:-1]

    def _try_the_rest(self, version: Version, base: Version, cost: float) -> bool:
        """Returns whether `version` is better than `base` on the whole."""
        spoilt = 0
        for index in self.cases:
            if index not in version.seen:
                version.seen[index] = self.observer.see(index)
                spoilt += base.seen[index].is_right and not version.seen[index].is_right
                if spoilt > 1:
                    return False
        if not version.failing:
            if version.is_believable:
                self.repairs.append(version)
                self._dearest = min(self._dearest, version.cost + MARGIN)
            return True
        gained = overall_gain(base, version)
        if gained < (0.1 if version.parent is self.answer else 0.2):
            return False
        self.advances[version] = gained
        crowd = version.parent, version.edits[-1].lines
        handicap = 0.7 + cost * max(0.15, 1.3 - 0.75 * gained / CLEAR) + 0.7 * self._crowds[crowd]
        if self._build_on(version, version, handicap + 0.5 * self._is_declared):
            self._crowds[crowd] += 1
            if gained >= 0.8 * CLEAR and not self._is_declared:
                self._delay = max(self._delay, 4 * min(gained, 0.5))
        return True
