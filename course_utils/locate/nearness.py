"""How near an outcome is to the expected one, which tells a search that it has mended one mistake of two."""

import math
import pickle
from collections.abc import Collection
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

from course_utils.judge.compare import as_numbers
from course_utils.judge.suite import Checks, Outcome
from course_utils.judge.verdict import wrong_parts

RIGHT = 1.0
SCALED = 0.8  # a multiple of the right values
REORDERED = 0.75  # the right values in another order or shape
PARTLY = 0.66  # some entries are right, to more digits than luck would give
SHAPE = 0.4  # and up to 0.25 more, as the values come closer
RETURNED = 0.2
Symptom = Literal[
    "form", "scale", "values", "unknown"
]  # what is wrong, which tells what kinds of edit could help


class Seen(NamedTuple):
    """What a version did on one case."""

    kind: str
    nearness: list[float]
    declared: frozenset[int]  # the declared mistakes that do just the same
    line: int  # where it raised, if it did
    key: Any  # equal for versions that did the same
    is_bland: bool  # the right result is nothing but zeros, which many a broken version gives too

    @property
    def is_right(self) -> bool:
        return min(self.nearness) == RIGHT


def symptom(checks: Checks, seen: Seen, failures: list[Seen]) -> Symptom:
    """What is wrong with `seen`. If just one of several `failures` is a multiple, that is chance."""
    wrong = {near for near in seen.nearness[:-1] if near < RIGHT}
    if seen.kind != "returned" or (wrong and min(wrong) < SHAPE and not checks.probe):
        return "form"
    if checks.probe:
        return "unknown"
    is_borne_out = sum(SCALED in one.nearness for one in failures) >= min(2, len(failures))
    return "scale" if wrong == {SCALED} and is_borne_out else "values"


@lru_cache(maxsize=64)
def _weights(size: int) -> np.ndarray:
    return np.cos(np.arange(size))


def fingerprint(value: Any) -> Any:
    """Equal for values that differ only by rounding, and hashable."""
    if isinstance(value, float):
        return f"{value + 0.0:.5g}"
    if isinstance(value, str | int):
        return value
    if isinstance(value, np.ndarray):
        weighted = float(np.vdot(_weights(value.size), value))
        return (value.shape, f"{weighted:.5g}") if value.ndim else fingerprint(weighted)
    if isinstance(value, list | tuple):
        if value and all(type(item) is float for item in value):
            return fingerprint(np.array(value))
        return tuple(map(fingerprint, value))
    if isinstance(value, dict):
        return tuple((repr(key), fingerprint(item)) for key, item in value.items())
    return pickle.dumps(value)


class Gauge:
    """Measures outcomes on one case."""

    def __init__(self, checks: Checks, index: int):
        self.checks, self.expected = checks, checks.expected_parts[index]
        numbers = [as_numbers(value) for value in self.expected.values()]
        self.is_bland = all(one is not None and not (abs(one * 1.0) > 1e-9).any() for one in numbers)
        self._declared: dict[Any, frozenset[int]] = {}
        for number, mistake in enumerate(() if checks.probe else checks.mistakes):
            if (outcome := mistake.outcomes[index]) and outcome.kind == "returned":
                value = fingerprint(outcome.value)
                self._declared[value] = self.declared(value) | {number}

    def declared(self, value: Any) -> frozenset[int]:
        """The declared mistakes that return what has this fingerprint."""
        return self._declared.get(value, frozenset())

    def nearness(self, got: Outcome) -> list[float]:
        """From 0 to 1 for each part of the result, and then for leaving the arguments alone."""
        if got.kind != "returned":
            return [0.1 if got.kind == "unusable" else 0.0] * len(self.expected) + [RIGHT]
        wrong, parts = wrong_parts(self.checks, got, self.expected), self.checks.parts(got.value) or {}
        each = [
            _nearness(parts.get(name), value) if name in wrong else RIGHT
            for name, value in self.expected.items()
        ]
        return [*each, RIGHT - 0.5 * len(got.changed)]


def _nearness(got: Any, expected: Any) -> float:
    if got is None:
        return 0.1
    ours, theirs = as_numbers(expected), as_numbers(got)
    if ours is None or theirs is None:
        if isinstance(expected, Collection) and isinstance(got, type(expected)):
            same = sorted(map(repr, got)) == sorted(map(repr, expected))
            return REORDERED if same else SHAPE if len(got) == len(expected) else 0.3
        return RETURNED
    ours, theirs = ours.astype(float), theirs.astype(float)
    if ours.size != theirs.size or not ours.size:
        return 0.3 if ours.ndim == theirs.ndim else RETURNED
    same_shape, ours, theirs = ours.shape == theirs.shape, ours.ravel(), theirs.ravel()
    scale = 1e-6 * abs(ours).max()
    if abs(np.sort(ours) - np.sort(theirs)).max() <= scale:
        return REORDERED
    if not same_shape:
        return 0.3
    if not np.isfinite(theirs).all():
        return SHAPE
    ratio = (theirs @ ours) / (ours @ ours)
    whole = max(abs(ratio), abs(1 / ratio))
    is_count = ours[0] == ours[0].round()  # one small count is often a multiple of another
    is_telling = ours.max() > ours.min() or (
        whole < 100 and abs(whole - round(whole)) < 1e-9 and not is_count
    )
    if ratio and is_telling and abs(theirs - ratio * ours).max() <= scale * abs(ratio):
        return SCALED
    errors = abs(theirs - ours)
    if ((errors <= scale) & (abs(ours - ours.round(1)) > 10 * scale)).any():
        return round(PARTLY + 0.08 * np.count_nonzero(errors <= scale) / ours.size, 3)
    digits = -math.log10(errors.max() / abs(ours).max() + 1e-3) / 3 if 0 < scale < math.inf else 0
    return round(SHAPE + 0.25 * max(digits, np.count_nonzero(errors <= scale) / ours.size), 3)
