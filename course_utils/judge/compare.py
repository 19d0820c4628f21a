"""Whether a value is the expected one, in any of the forms that a right answer might take."""

import reprlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from course_utils.judge.wire import Opaque


class _Short(reprlib.Repr):
    def repr_float(self, value: float, _level: int) -> str:
        return repr(float(f"{value:.6g}"))

    def repr_int(self, value: int, level: int) -> str:
        """Python refuses to write out one of more than 4,300 digits."""
        bits = value.bit_length()
        return super().repr_int(value, level) if bits < 14_000 else f"<an integer of {bits} bits>"

    def repr_ndarray(self, value: np.ndarray, _level: int) -> str:
        return f"<array of shape {value.shape}>"

    repr_Items = reprlib.Repr.repr_list


_SHORT = _Short()
_SHORT.maxlevel, _SHORT.maxstring, _SHORT.maxother = 2, 60, 60


def difference(got: Any, expected: Any, rtol: float, atol: float, label: str = "") -> str | None:
    """A sentence on the first place where `got` is not `expected`, or None if there is none."""
    if isinstance(expected, np.ndarray | int | float):
        return _numbers_difference(got, np.asarray(expected), rtol, atol, label)
    if isinstance(expected, list | tuple) and (isinstance(got, list | tuple) or getattr(got, "ndim", 0) > 0):
        if len(got) != len(expected):
            return f"{label} has {len(got)} item{'s' * (len(got) != 1)}, expected {len(expected)}"
        if _is_flat(expected) and _numbers_difference(got, np.asarray(expected), rtol, atol, label) is None:
            return None
        return _first_difference(got, enumerate(expected), rtol, atol, label)
    if isinstance(expected, dict) and isinstance(got, dict):
        if got.keys() != expected.keys():
            return f"{label} has the keys {show(list(got))}, expected {show(list(expected))}"
        return _first_difference(got, expected.items(), rtol, atol, label)
    if type(got) is type(expected) and isinstance(expected, str | set | Opaque | None) and got == expected:
        return None
    return f"{label} is {show(got)}, expected {show(expected)}"


def _first_difference(
    got: Any, expected: Iterable[tuple[Any, Any]], rtol: float, atol: float, label: str
) -> str | None:
    found = (difference(got[key], item, rtol, atol, f"{label}[{key!r}]") for key, item in expected)
    return next(filter(None, found), None)


def _is_flat(values: list[Any] | tuple[Any, ...]) -> bool:
    return set(map(type, values)) in ({float}, {int})


def as_numbers(value: Any) -> np.ndarray | None:
    """`value` as an array of numbers, if it is one."""
    try:
        array = np.asarray(value)
    except ValueError:  # ragged
        return None
    return array if array.dtype.kind in "biuf" else None


def _numbers_difference(value: Any, expected: np.ndarray, rtol: float, atol: float, label: str) -> str | None:
    if expected.ndim == 1 and isinstance(value, list | tuple):
        value = [item.item() if isinstance(item, np.ndarray) and item.size == 1 else item for item in value]
    got = as_numbers(value)
    if got is None or (expected.ndim == 0 and got.size != 1) or (got.ndim == 0 and expected.ndim > 0):
        wanted = "one number" if expected.ndim == 0 else f"an array of shape {expected.shape}"
        return f"{label} is {show(value)}, expected {wanted}"
    if expected.ndim == 0:
        got = got.reshape(())
    elif got.shape != expected.shape:
        return f"{label} has shape {got.shape}, expected {expected.shape}"
    close = got == expected
    if close.all():
        return None
    if expected.dtype.kind == "f":
        with np.errstate(all="ignore"):
            close |= (abs(got - expected) <= atol + rtol * abs(expected)) & np.isfinite(expected)
            close |= np.isnan(got) & np.isnan(expected)
        if close.all():
            return None
    index = np.unravel_index(np.argmin(close), close.shape)
    place = f"[{', '.join(map(str, index))}]" if index else ""
    ours, theirs = expected[index].item(), got[index].item()
    digits = next((d for d in (4, 7, 10) if f"{ours:.{d}g}" != f"{theirs:.{d}g}"), 17)
    return f"{label}{place} is {show(theirs, digits)}, expected {show(ours, digits)}"


def show(value: Any, digits: int = 4) -> str:
    """A few words for any value."""
    if isinstance(value, float):
        return f"{value + 0.0:.{digits}g}"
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
    text = repr(value)
    if isinstance(value, list | tuple | dict | set) and (len(text) > 80 or "array(" in text):
        return f"<{len(value)} items>"
    return text if len(text) <= 80 else text[:77] + "..."
