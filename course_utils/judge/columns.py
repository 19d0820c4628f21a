"""A column and the expected one, brought to one form, so that values count and not how they are stored."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from course_utils.judge.compare import Likeness
from course_utils.judge.words import show, show_apart

_NUMBERS = ("integer", "floating", "mixed-integer-float", "boolean")
_ALL = slice(None)


@dataclass(frozen=True, eq=False)
class Pair:
    name: str
    family: str  # numbers, text, dates, ... or objects
    got: np.ndarray
    expected: np.ndarray
    missing: np.ndarray  # for `got` and then `expected`
    originals: tuple[pd.Series, pd.Series]
    is_inexact: bool  # whether the tolerance applies
    clashes: bool  # one holds dates and the other text, say

    @property
    def looseness(self) -> tuple[bool, bool]:
        """Rows are best known by their words, and worst by their decimals."""
        return self.is_inexact, self.family == "numbers"

    def unequal(self, like: Likeness, theirs: Any = _ALL, ours: Any = _ALL) -> np.ndarray:
        got, expected = self.got[theirs], self.expected[ours]
        lacks, should_lack = self.missing[: len(self.got)][theirs], self.missing[len(self.got) :][ours]
        if self.family == "objects":
            same = np.array([not like.difference(*cells) for cells in zip(got, expected, strict=True)], bool)
        else:
            same = like.close(got, expected) if self.is_inexact else got == expected
        return (lacks != should_lack) | ~(same | lacks)

    def codes(self, like: Likeness) -> np.ndarray:
        """A number for each cell of both, which is the same for any two that might count as equal."""
        values = np.concatenate([self.got, self.expected])
        if self.family == "objects":
            values = np.array([show(value) for value in values], dtype=object)
        if self.is_inexact:
            distinct, places = np.unique(values, return_inverse=True)
            lower, upper = distinct[:-1], distinct[1:]
            codes = np.cumsum([False, *~(like.close(lower, upper) | like.close(upper, lower))])[places]
        else:
            codes = pd.factorize(values)[0]
        return np.where(self.missing, 0, codes + 1)

    def is_shuffled(self, like: Likeness) -> bool:
        """Whether it could hold the expected values in another order."""
        got, expected = np.split(self.codes(like), [len(self.got)])
        return np.array_equal(np.sort(got), np.sort(expected))

    def value(self, row: int) -> Any:
        """Rows past the end of `got` are those of `expected`."""
        count = len(self.got)
        value = self.originals[0].iloc[row] if row < count else self.originals[1].iloc[row - count]
        return value.item() if isinstance(value, np.generic) else value

    def cell(self, row: int) -> str:
        return "missing" if self.missing[row] else show(self.value(row))

    def show(self, theirs: int, ours: int) -> tuple[str, str]:
        ours += len(self.got)
        if self.missing[theirs] or self.missing[ours]:
            return self.cell(theirs), self.cell(ours)
        return show_apart(self.value(theirs), self.value(ours))


def pair_up(name: str, got: pd.Series, expected: pd.Series) -> Pair:
    (family, theirs, lacks), (wanted, ours, should_lack) = _plain(got), _plain(expected)
    is_known = not (lacks.all() or should_lack.all() or "objects" in (family, wanted))
    clashes = is_known and family != wanted
    if family != wanted:
        wanted, theirs, ours = "objects", got.to_numpy(object), expected.to_numpy(object)
    missing, is_inexact = np.concatenate([lacks, should_lack]), ours.dtype.kind == "f"
    return Pair(name, wanted, theirs, ours, missing, (got, expected), is_inexact, clashes)


def _plain(column: pd.Series) -> tuple[str, np.ndarray, np.ndarray]:
    """Its family, its values with a filler where one is missing, and which are missing."""
    dtype, missing = column.dtype, column.isna().to_numpy()
    if missing.all():
        return "nothing", np.zeros(len(column), dtype=np.int8), missing
    if isinstance(dtype, pd.CategoricalDtype):
        family, values, _ = _plain(pd.Series(dtype.categories))
        return family, values[column.cat.codes.to_numpy()], missing
    if isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype):
        codes, distinct = pd.factorize(column)
        return "text", np.array(list(map(str, distinct)), dtype=object)[codes], missing
    if dtype.kind in "mM":
        is_zoned = isinstance(dtype, pd.DatetimeTZDtype)
        family = "durations" if dtype.kind == "m" else "dates with a time zone" if is_zoned else "dates"
        return family, column.dt.as_unit("us").array.asi8, missing
    if dtype.kind in "biuf":
        exact = {"f": np.float64, "u": np.uint64}.get(dtype.kind, np.int64)
        return "numbers", column.to_numpy(exact, na_value=0), missing
    held, values = pd.api.types.infer_dtype(column, skipna=True), column.to_numpy(object)
    if held == "string":
        return "text", _filled(values, missing, ""), missing
    if held in _NUMBERS and (numbers := np.array(_filled(values, missing, 0).tolist())).dtype != object:
        return "numbers", numbers.astype(np.promote_types(numbers.dtype, np.int64)), missing
    if held in ("date", "datetime") and not any(getattr(value, "tzinfo", None) for value in values):
        return "dates", _filled(values, missing, None).astype("M8[us]").view(np.int64), missing
    return "objects", values, missing


def _filled(values: np.ndarray, missing: np.ndarray, filler: Any) -> np.ndarray:
    return np.where(missing, filler, values) if missing.any() else values


def described(column: pd.Series) -> str:
    """How it is stored, in the terms that `dtypes=True` judges."""
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return f"categories in the order {dtype.categories[:20].tolist()}" if dtype.ordered else "categories"
    if isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype):
        return "periods" if isinstance(dtype, pd.PeriodDtype) else "intervals"
    words = {"b": "True and False", "i": "integers", "u": "integers", "f": "floats"}
    return words.get(dtype.kind) or _plain(column)[0]
