"""Where a DataFrame or Series is not the expected one, by column and row. Imported only once there is one."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from course_utils.judge.columns import Pair, described, pair_up
from course_utils.judge.compare import Likeness
from course_utils.judge.words import show

Table: TypeAlias = pd.DataFrame | pd.Series


class _Differs(Exception):
    """Carries the rest of a sentence that starts with the table's name."""


def table_difference(got: Any, expected: Table, like: Likeness, label: str) -> str | None:
    if type(got) is not type(expected):
        return f"{label} is {show(got)}, expected a {type(expected).__name__}"
    try:
        columns = _columns(got, expected, like)
        _Rows(like, _labels(got, expected, like), columns, len(got), len(expected)).compare()
    except _Differs as difference:
        return f"{label}{difference}"
    return None


def _is_numbering(table: Table) -> bool:
    """Whether its index only counts the rows, or tells where they stood before a filter or a sort."""
    index = table.index
    is_plain = isinstance(index, pd.RangeIndex) if table.ndim == 1 else index.dtype.kind in "iu"
    return is_plain and index.name is None


def _columns(got: Table, expected: Table, like: Likeness) -> list[Pair]:
    if isinstance(expected, pd.Series):
        found = [("", got, expected)]
    else:
        theirs, ours = _by_name(got), _by_name(expected)
        for name, _ in ours.keys() - theirs.keys():
            if name is not None and name in got.index.names:
                raise _Differs(f" has {name!r} in its index, expected it as a column")
        for name, _ in theirs.keys() - ours.keys():
            if name is not None and name in expected.index.names:
                raise _Differs(f" has {name!r} as a column, expected it as the index")
        if extra := [key[0] for key in theirs if key not in ours]:
            raise _Differs(f" has a column {show(extra[0])}, expected only {_listed(expected.columns)}")
        if absent := [key[0] for key in ours if key not in theirs]:
            raise _Differs(f" lacks a column, expected {show(absent[0])}")
        found = [(f"[{key[0]!r}]", theirs[key], column) for key, column in ours.items()]
    pairs = [pair_up(*one) for one in found]
    for pair, (name, theirs, ours) in zip(pairs, found, strict=True):
        if pair.clashes or (like.dtypes and described(theirs) != described(ours)):
            raise _Differs(f"{name} holds {described(theirs)}, expected {described(ours)}")
    return pairs


def _listed(names: pd.Index) -> str:
    return ", ".join(map(show, names[:12])) + (", ..." if len(names) > 12 else "")


def _by_name(frame: pd.DataFrame) -> dict[tuple[Any, int], pd.Series]:
    """A name that is repeated matches in order."""
    counts: dict[Any, int] = {}
    columns = {}
    for name, column in frame.items():
        key = name if isinstance(name, str | int | tuple) else _plain_name(name)
        counts[key] = counts.get(key, 0) + 1
        columns[key, counts[key]] = column
    return columns


def _plain_name(name: Any) -> Any:
    if isinstance(name, float | np.number | np.bool_) and not np.isnan(name):
        return np.asarray(name).item()
    return str(name)


def _labels(got: Table, expected: Table, like: Likeness) -> list[Pair]:
    if not (like.index or (like.index is None and not _is_numbering(expected))):
        return []
    theirs, ours = got.index, expected.index
    if theirs.nlevels == ours.nlevels:
        if len(set(ours.names)) == ours.nlevels > 1 and set(theirs.names) == set(ours.names):
            theirs = theirs.reorder_levels(ours.names)
        levels = [
            pair_up(str(name or "label"), *(pd.Series(one.get_level_values(i)) for one in (theirs, ours)))
            for i, name in enumerate(ours.names)
        ]
        if not any(level.clashes for level in levels):
            return levels
    raise _Differs(f" has an index of {_held_by(theirs)}, expected {_held_by(ours)}")


def _held_by(index: pd.Index) -> str:
    held = " and ".join(described(pd.Series(index.get_level_values(i))) for i in range(index.nlevels))
    return f"{held} such as {show(index[0])}" if len(index) else held


@dataclass(frozen=True)
class _Rows:
    like: Likeness
    labels: list[Pair]
    columns: list[Pair]
    got: int  # how many there are
    expected: int

    def compare(self) -> None:
        in_place = None
        if self.got == self.expected and not any(p.unequal(self.like).any() for p in self.labels):
            in_place = self._first_wrong_cell(np.arange(self.got), np.arange(self.got))
            if in_place is None:
                return
            wrong_column = next(pair for pair in self.columns if pair.unequal(self.like).any())
            if self.like.ordered and not wrong_column.is_shuffled(self.like):
                raise _Differs(in_place)
        try:
            theirs, ours = self._match()
            if wrong := self._first_wrong_cell(theirs, ours):
                raise _Differs(wrong)
        except _Differs:
            if in_place and self.like.ordered:
                raise _Differs(in_place) from None
            raise
        if self.like.ordered:
            moved = np.flatnonzero(theirs != ours)
            first = moved[np.argmin(theirs[moved])]
            raise _Differs(
                f" has the right rows in another order: {self._name(theirs[first])} is at position "
                f"{theirs[first]}, expected {ours[first]}"
            )

    def _first_wrong_cell(self, theirs: np.ndarray, ours: np.ndarray) -> str | None:
        for pair in [*self.columns, *self.labels]:
            if len(wrong := np.flatnonzero(pair.unequal(self.like, theirs, ours))):
                first = wrong[np.argmin(theirs[wrong])]
                got, expected = pair.show(theirs[first], ours[first])
                place = pair.name if pair in self.columns else ".index"
                others = f"; {len(wrong)} rows differ there" if len(wrong) > 1 else ""
                row = self._name(theirs[first], without=pair)
                return f"{place} in {row} is {got}, expected {expected}{others}"
        return None

    def _name(self, row: int, without: Pair | None = None) -> str:
        if self.labels:
            return f"the row {', '.join(level.cell(row) for level in self.labels)}"
        words = next((p for p in self.columns if p.family == "text" and p is not without), None)
        return f"row {row} ({words.cell(row)})" if words else f"row {row}"

    def _match(self) -> tuple[np.ndarray, np.ndarray]:
        """Two orders that bring like rows together. Columns are taken in until they tell all rows apart."""
        keys = [*self.labels, *sorted(self.columns, key=lambda pair: pair.looseness)]
        groups = np.zeros(self.got + self.expected, dtype=np.int64)
        ties = [np.concatenate([pair.got, pair.expected]) for pair in reversed(keys) if pair.is_inexact]
        for used, pair in enumerate(keys, 1):
            codes = pair.codes(self.like)
            groups, distinct = pd.factorize(groups * (codes.max(initial=0) + 1) + codes)
            halves = np.split(groups, [self.got])
            theirs, ours = (np.bincount(half, minlength=len(distinct)) for half in halves)
            if (theirs != ours).any():
                raise _Differs(self._miscounted(keys[:used], groups, theirs, ours))
            if ours.max(initial=0) <= 1:
                ties = []
                break
        if self.got != self.expected:
            raise _Differs(f" has {_rows(self.got)}, expected {self.expected}")
        mine, other = slice(self.got), slice(self.got, None)
        return np.lexsort([k[mine] for k in (*ties, groups)]), np.lexsort([k[other] for k in (*ties, groups)])

    def _miscounted(self, keys: list[Pair], groups: np.ndarray, theirs: np.ndarray, ours: np.ndarray) -> str:
        row = int(np.argmax((theirs < ours if self.got < self.expected else theirs > ours)[groups]))
        cells = " and ".join(f"{pair.name.strip('[]') or 'value'} {pair.cell(row)}" for pair in keys[-3:])
        sentence = f" has {_rows(theirs[groups[row]])} with {cells}, expected {ours[groups[row]] or 'none'}"
        if self.got == self.expected:
            return sentence
        return f" has {_rows(self.got)}, expected {self.expected}: it{sentence}"


def _rows(count: int) -> str:
    return {0: "no row", 1: "1 row"}.get(count, f"{count} rows")
