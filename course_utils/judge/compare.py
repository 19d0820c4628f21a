"""Whether a value is the expected one, in any of the forms that a right answer might take."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from itertools import zip_longest
from typing import Any

import numpy as np

from course_utils.judge.wire import Facts, Raised, is_table
from course_utils.judge.words import show, show_apart

EXPECTED = ", expected "


@dataclass(frozen=True)
class Likeness:
    """How like the expected value an answer must be. docs/authoring.md describes each field."""

    rtol: float
    atol: float
    ordered: bool = True
    index: bool | None = None
    dtypes: bool = False

    def difference(self, got: Any, expected: Any, label: str = "") -> str | None:
        """A sentence on the first place where `got` is not `expected`, or None if there is none.

        Whatever it tells of the expected value comes after the words in `EXPECTED`.
        """
        if is_table(expected):
            from course_utils.judge.tables import table_difference

            return table_difference(got, expected, self, label)
        if is_table(got) and got.ndim == 1 and isinstance(expected, list | tuple):
            got = got.tolist()
        is_sequence = isinstance(got, list | tuple) or (isinstance(got, np.ndarray) and got.ndim > 0)
        is_list = isinstance(expected, list) or (isinstance(expected, np.ndarray) and expected.ndim > 0)
        if not self.ordered and is_sequence and is_list:
            got, expected = (sorted(items, key=_rank) for items in (got, expected))
            return replace(self, ordered=True).difference(got, expected, f"sorted({label})")
        if isinstance(expected, int) and type(got) in (int, float):  # NumPy would round a large one
            return None if got == expected else _is_not(label, got, expected)
        if isinstance(expected, np.ndarray | int | float):
            return self._of_numbers(got, np.asarray(expected), label)
        if isinstance(expected, list | tuple) and (is_sequence or is_table(got)):
            return self._of_sequences(got.to_numpy() if is_table(got) else got, expected, label)
        if isinstance(expected, Facts) and isinstance(got, dict):
            return next(filter(None, (self._of_fact(got, *fact) for fact in expected.items())), None)
        if isinstance(expected, dict) and isinstance(got, dict):
            if got.keys() != expected.keys():
                return _members_difference(got, expected, label, "key")
            return self._of_items(got, expected.items(), label)
        if isinstance(expected, set) and isinstance(got, set) and got != expected:
            return _members_difference(got, expected, label, "item")
        if isinstance(expected, Raised) and not (isinstance(got, Raised) and got == expected):
            return f"{label} is {show(got)}, expected it to raise {expected.name}"
        if isinstance(expected, str) and isinstance(got, str):
            return text_difference(got, expected, label)
        return None if _is_same(got, expected) else _is_not(label, got, expected)

    def close(self, got: np.ndarray, expected: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            near = (abs(got - expected) <= self.atol + self.rtol * abs(expected)) & np.isfinite(expected)
        return near | (got == expected) | (np.isnan(got) & np.isnan(expected))

    def _of_fact(self, got: dict[str, Any], name: str, expected: Any) -> str | None:
        return (
            self.difference(got[name], expected, name)
            if name in got
            else f"something is missing, expected {name}"
        )

    def _of_sequences(self, got: Any, expected: Sequence[Any], label: str) -> str | None:
        if len(got) != len(expected):
            return f"{label} has {len(got)} item{'' if len(got) == 1 else 's'}, expected {len(expected)}"
        if _is_flat(expected) and self._of_numbers(got, np.asarray(expected), label) is None:
            return None
        return self._of_items(got, enumerate(expected), label)

    def _of_items(self, got: Any, expected: Iterable[tuple[Any, Any]], label: str) -> str | None:
        found = (self.difference(got[key], item, f"{label}[{show(key)}]") for key, item in expected)
        return next(filter(None, found), None)

    def _of_numbers(self, value: Any, expected: np.ndarray, label: str) -> str | None:
        if expected.ndim == 1 and isinstance(value, list | tuple):
            value = [
                item.item() if isinstance(item, np.ndarray) and item.size == 1 else item for item in value
            ]
        if type(value) is int and expected.dtype.kind == "f" and value.bit_length() < 1024:
            value = float(value)
        # Array arithmetic often leaves one float wrapped. A count in a list, or a Series, is another answer.
        is_wrapped = is_table(value) or (isinstance(value, list | tuple) and expected.dtype.kind != "f")
        got = None if is_wrapped and expected.ndim == 0 else as_numbers(value)
        if got is None or (expected.ndim == 0 and got.size != 1) or (got.ndim == 0 and expected.ndim > 0):
            wanted = "one number" if expected.ndim == 0 else f"an array of shape {expected.shape}"
            return f"{label} is {show(value)}, expected {wanted}"
        if expected.ndim == 0:
            got = got.reshape(())
        elif got.shape != expected.shape:
            return f"{label} has shape {got.shape}, expected {expected.shape}"
        close = np.asarray(got == expected)
        if expected.dtype.kind == "f":
            close = close if close.all() else self.close(got, expected)
        elif got.dtype.kind == "f":  # past 2**53, NumPy rounds the integer to compare it
            close = np.asarray(got.astype(object) == expected.astype(object))
        if close.all():
            return None
        index = np.unravel_index(np.argmin(close), close.shape)
        place = f"[{', '.join(map(str, index))}]" if index else ""
        return _is_not(f"{label}{place}", got.item(*index), expected.item(*index))


def difference(got: Any, expected: Any, rtol: float, atol: float, label: str = "") -> str | None:
    return Likeness(rtol, atol).difference(got, expected, label)


def text_difference(got: str, expected: str, label: str) -> str | None:
    if got == expected:
        return None
    if "\n" in got + expected:
        lines = enumerate(zip_longest(got.split("\n"), expected.split("\n")), 1)
        number, (got, expected) = next((n, pair) for n, pair in lines if pair[0] != pair[1])
        label = f"line {number} of {label}"
        if got is None or expected is None:
            theirs = "missing" if got is None else show(got)
            return f"{label} is {theirs}, expected {'no more lines' if expected is None else show(expected)}"
    start = (
        max(len(os.path.commonprefix([got, expected])) - 30, 0) if max(len(got), len(expected)) > 58 else 0
    )
    theirs, ours = (
        f"{'...' if start else ''}{text[start : start + 58]!r}{'...' if text[start + 58 :] else ''}"
        for text in (got, expected)
    )
    return f"{label} is {theirs}, expected {ours}"


def _members_difference(got: Collection[Any], expected: Collection[Any], label: str, noun: str) -> str:
    if extra := sorted(show(one) for one in got if one not in expected):
        return f"{label} has the {noun} {extra[0]}, expected no such {noun}"
    absent = min(show(one) for one in expected if one not in got)
    return f"{label} has too few {noun}s, expected {absent} as well"


def _is_not(label: str, got: Any, expected: Any) -> str:
    return f"{label} is {EXPECTED.join(show_apart(got, expected))}"


def _is_same(got: Any, expected: Any) -> bool:
    """A date is its own midnight, in whichever library."""
    got, expected = (datetime(v.year, v.month, v.day) if type(v) is date else v for v in (got, expected))
    is_time = any(isinstance(got, kind) and isinstance(expected, kind) for kind in (datetime, timedelta))
    return (is_time or type(got) is type(expected)) and (got == expected) is True


def _rank(item: Any) -> tuple[int, Any]:
    """An order for anything, in which numbers that differ only by rounding keep their places."""
    if isinstance(item, list | tuple) or getattr(item, "ndim", 0) > 0 and not is_table(item):
        return 0, [_rank(inner) for inner in item]
    if isinstance(item, dict):
        return 1, sorted((show(key), _rank(inner)) for key, inner in item.items())
    if isinstance(item, int | float | np.number | np.bool_) and item == item:
        return 2, float(f"{item:.9g}") if isinstance(item, float) else item
    if isinstance(item, set):
        return 3, sorted(map(_rank, item))
    return 4, str(item)


def _is_flat(values: Sequence[Any]) -> bool:
    types = set(map(type, values))
    return types == {float} or (types == {int} and min(values) > -(2**53) and max(values) < 2**53)


def as_numbers(value: Any) -> np.ndarray | None:
    """`value` as an array of numbers, if it is one."""
    try:
        array = np.asarray(value)
    except ValueError:  # ragged
        return None
    return array if array.dtype.kind in "biuf" else None
