"""A few words for any value, however large."""

import reprlib
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

import numpy as np

from course_utils.judge.wire import LONG, is_table


class _Short(reprlib.Repr):
    def repr_float(self, value: float, _level: int) -> str:
        return repr(float(f"{value:.6g}"))

    def repr_int(self, value: int, level: int) -> str:
        """Python refuses to write out one of more than 4,300 digits."""
        bits = value.bit_length()
        return super().repr_int(value, level) if bits <= LONG else f"<an integer of {bits} bits>"

    def repr_ndarray(self, value: np.ndarray, _level: int) -> str:
        return f"<array of shape {value.shape}>"

    def repr_DataFrame(self, value: Any, _level: int) -> str:
        return f"<{show(value).removeprefix('a ')}>"

    repr_Series = repr_DataFrame
    repr_Items = reprlib.Repr.repr_list


_SHORT = _Short()
_SHORT.maxlevel, _SHORT.maxstring, _SHORT.maxother = 2, 60, 60


def show(value: Any, digits: int = 4) -> str:
    """A few words for any value."""
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, float):
        whole = len(str(int(abs(value)))) if abs(value) < 1e12 else 0  # 45678.9 is not shown as 4.568e+04
        return f"{value + 0.0:.{max(digits, whole)}g}"
    if is_table(value):
        return f"a {type(value).__name__} of shape {value.shape}"
    if isinstance(value, date | timedelta):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}" if value.ndim else show(value.item(), digits)
    if isinstance(value, list | tuple) and any(isinstance(item, np.ndarray) for item in value):
        return f"a {'tuple' if isinstance(value, tuple) else 'list'} of length {len(value)}"
    return _SHORT.repr(value)


def show_argument(value: Any) -> str:
    """An argument in full if it is short, else by its size."""
    if isinstance(value, np.ndarray):
        text = str((value.astype(float).round(6) if value.dtype.kind == "f" else value).tolist())
        return text if len(text) <= 80 else f"<shape {value.shape}>"
    if is_table(value):
        return _SHORT.repr(value)
    try:
        text = repr(value)
    except ValueError:  # it holds a very long integer
        return _SHORT.repr(value)
    if isinstance(value, list | tuple | dict | set) and (len(text) > 80 or "array(" in text or "\n" in text):
        return f"<{len(value)} items>"
    return text if len(text) <= 80 else text[:77] + "..."


def show_apart(got: Any, expected: Any) -> tuple[str, str]:
    """With as many digits as it takes to tell them apart."""
    shown = ((show(got, digits), show(expected, digits)) for digits in (4, 7, 10))
    return next((pair for pair in shown if pair[0] != pair[1]), (show(got, 17), show(expected, 17)))


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
