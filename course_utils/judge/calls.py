"""Classes, judged by a sequence of calls: each line's value is compared with what the solution gave."""

import ast
import copy
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import CodeType
from typing import Any

from course_utils.judge.case import Case
from course_utils.judge.wire import Facts, Raised, encode

Plain = dict[str, Any]


def run_steps(
    steps: list[str], answer: Any, namespace: dict[str, Any], describe: Callable[[BaseException], Plain]
) -> Plain:
    """The student's side. It goes on after an error, since it is not told which lines should raise."""
    values, errors = [], []
    with _class_restored(answer):
        for index, step in enumerate(steps):
            try:
                values.append(encode(eval(_compiled(step), namespace)))
            except (Exception, SystemExit) as error:
                if isinstance(error, MemoryError):
                    raise
                values.append(None)
                errors.append([index, describe(error)])
    return {"value": values, "errors": errors}


@lru_cache(maxsize=1024)
def _compiled(step: str) -> CodeType:
    return compile(step, "<step>", "eval" if isinstance(ast.parse(step).body[0], ast.Expr) else "exec")


@contextmanager
def _class_restored(answer: Any) -> Iterator[None]:
    """What one sequence leaves in a class attribute must reach neither the next, nor the learner's cells."""
    attributes = vars(answer).items() if isinstance(answer, type) else ()
    data = {n: v for n, v in attributes if type(v) in (int, float, list, dict, set) and n[:2] != "__"}
    for name, value in data.items():
        setattr(answer, name, copy.copy(value))
    try:
        yield
    finally:
        for name, value in data.items():
            setattr(answer, name, value)


def fact_name(case: Case, index: int) -> str:
    return f"at step {index + 1}, {case.steps[index]}"


def read_steps(case: Case, values: list[Any], errors: dict[int, Plain]) -> Facts | int:
    """The judge's side: each line's value, or the place of the first that raised what it should not."""
    facts = Facts()
    for index, (value, wanted) in enumerate(zip(values, case.raising, strict=True)):
        if index in errors and wanted not in errors[index]["types"]:
            return index
        facts[fact_name(case, index)] = Raised(wanted) if index in errors else value
    return facts


def to_repeat(case: Case, last: int) -> str:
    """The lines as far as `last`, to be pasted into a cell, with the errors on the way caught."""
    lines = [
        f"try:\n{textwrap.indent(step, '    ')}\nexcept Exception:\n    pass" if error and i < last else step
        for i, (step, error) in enumerate(zip(case.steps[: last + 1], case.raising, strict=False))
    ]
    is_simple = not any(hasattr(ast.parse(line).body[0], "body") or "#" in line for line in lines)
    return ("; " if is_simple else "\n").join(lines)
