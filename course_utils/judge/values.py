"""A cell that computes a variable. The learner's checks know only what sort of thing it should be."""

from datetime import date, timedelta
from typing import Any

import numpy as np

from course_utils.judge.compare import as_numbers
from course_utils.judge.wire import is_table

FIGURE = "a figure"
_NUMBER, _TRUTH, _SEQUENCE = "one number", "True or False", "a list or an array"
_TYPES = {"text": str, "a dict": dict, "a set": set, "a date": date, "a duration": timedelta}


def form_of(value: Any) -> str:
    """Not even its size, which may be what the question asks. "" if it is nothing that can be asked for."""
    if is_table(value):
        return f"a {type(value).__name__}"
    if isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0:
        return _SEQUENCE
    if isinstance(value, int | float | np.ndarray):
        return _TRUTH if isinstance(value, bool) else _NUMBER
    return next((form for form, kind in _TYPES.items() if isinstance(value, kind)), "")


def has_form(value: Any, form: str) -> bool:
    """True of every value that could count as equal to one of that form."""
    if form in (_NUMBER, _TRUTH):
        numbers = None if is_table(value) else as_numbers(value)
        return isinstance(value, int) or (numbers is not None and numbers.size == 1)
    return form in (FIGURE, form_of(value)) or (form == _SEQUENCE and is_table(value))
