"""What can be said of an error or a wrong value that no known mistake explains.

A remark must be true of every answer that can draw it, so none guesses at what the code was meant to do.
"""

import re

import numpy as np

from course_utils.judge.compare import as_numbers
from course_utils.judge.verdict import Verdict
from course_utils.judge.wire import is_table

_ON_ERRORS = [
    (
        "broadcast|mismatch in its core dimension|not aligned",
        "Two shapes do not fit. Print the shape of each array that goes into that line, and follow the one "
        "that surprises you back to where it was made.",
    ),
    (
        r"multiply sequence|operand.*'(list|tuple)'|'(list|tuple)' object has no attribute '(shape|T|ndim)'",
        "A list or tuple is being used in arithmetic, or as an array. `np.array` makes an array of one.",
    ),
    (r"bitwise_xor|operand type\(s\) for \^", "In Python a power is `**`, not `^`."),
    (
        "converted to Python scalars",
        "An array has gone where one number is wanted, as by `float` or a function from `math`.",
    ),
    (
        "converted to a scalar index",
        "An array has gone where one whole number is wanted, such as an axis, a size or an index of a list.",
    ),
    (
        r"Cannot interpret '\d+' as a data type",
        "A number has landed in the argument `dtype`. A shape is one argument, in brackets of its own.",
    ),
    (
        r"(float|int|ndarray)\d*' object is not callable",
        "Round brackets follow a number or an array. Multiplying takes a `*`, and indexing takes `[ ]`. "
        "Or does a variable of yours have the name of a function?",
    ),
    (
        "truth value of an array",
        "A whole array has gone where one True or False is wanted, as by `if`, `and`, `or`, `min` or `max`. "
        "Comparing an array gives an answer for each entry. Do you want one answer, or one for each?",
    ),
    ("^NameError", "Is that name misspelt? A function should get all that it needs from its arguments."),
    (
        "NoneType",
        "Something there is None. That is what a function gives when it has no `return`, and so do methods "
        "that work in place, such as `sort` and `append`.",
    ),
]


def on_error(error: str) -> str:
    return next((advice for words, advice in _ON_ERRORS if re.search(words, error)), "")


def on_value(verdict: Verdict, index: int, part: str) -> str:
    """A remark on one wrong part of one case's result."""
    theirs, ours = _numbers(verdict, index, part)
    if ours is None or theirs is None:
        return ""
    if ours.shape != theirs.shape:
        if ours.shape == theirs.shape[::-1]:
            return "Rows and columns have changed places. Follow the shapes through your code, step by step."
        return "Print the shape after each step, and compare it with the docstring."
    if not np.isfinite(theirs).all() and np.isfinite(ours).all():
        return "Look for a division by zero, the log of zero, or the exponential of a large number."
    if ours.size > 1:
        ratio = _ratio(theirs.ravel(), ours.ravel())
        return f"On this input, every value is {ratio:.4g} times what it should be." if ratio else ""
    # One number is always some multiple of another, so it takes all the cases to show a factor.
    pairs = [_numbers(verdict, i, part) for i, case in enumerate(verdict.checks.cases) if not case.aspect]
    sized = [(a.ravel(), b.ravel()) for a, b in pairs if a is not None and b is not None and a.size == b.size]
    if len(sized) < len(pairs):
        return ""
    got, expected = map(np.concatenate, zip(*sized, strict=True))
    ratio = _ratio(got, expected) if np.unique(expected[expected != 0]).size > 1 else None
    return f"On every ordinary input, it is {ratio:.4g} times what it should be." if ratio else ""


def _numbers(verdict: Verdict, index: int, part: str) -> tuple[np.ndarray | None, np.ndarray | None]:
    """What was returned and what was expected, as arrays if they are numbers."""
    outcome, checks = verdict.outcomes[index], verdict.checks
    parts = (checks.parts(outcome.value) if outcome.kind == "returned" else None) or {}
    if is_table(checks.expected_parts[index].get(part)):  # its cells are not matched by position
        return None, None
    got, expected = as_numbers(parts.get(part)), as_numbers(checks.expected_parts[index].get(part))
    if got is not None and expected is not None and expected.ndim == 0 and got.size == 1:
        got = got.reshape(())
    return got, expected


def _ratio(got: np.ndarray, expected: np.ndarray) -> float | None:
    """The one factor, other than 0 or 1, that turns `expected` into `got`."""
    with np.errstate(all="ignore"):
        ratios = got[expected != 0] / expected[expected != 0]
        if ratios.size < 2 or not ratios[0] or abs(ratios[0] - 1) <= 1e-3:
            return None
        return float(ratios[0]) if np.allclose(got, ratios[0] * expected, rtol=1e-4, atol=1e-12) else None
