"""The student's side of one call: plain data in, plain data out. The same at home and in the sandbox."""

import builtins
import dis
import inspect
import re
import traceback
import warnings
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from course_utils.judge.compare import difference
from course_utils.judge.wire import Expr, decode, encode

Plain = dict[str, Any]
_ROUNDING = 1e-13  # an argument that is nudged and then put back has not been changed
_CONSTANT = re.compile(r"_*([A-Z][A-Z_]+|eps\w*|tiny)")


def evaluate(value: Any) -> Any:
    """`value`, or what it stands for if it is an `Expr`."""
    return eval(_compiled(value.source), {"np": np}) if isinstance(value, Expr) else value


@lru_cache(maxsize=256)
def _compiled(source: str) -> CodeType:
    return compile(source, "<given>", "eval")


def invoke(
    function: Callable[..., Any],
    namespace: dict[str, Any],
    request: Plain,
    prepare: Callable[[Any], Any] = lambda plain: evaluate(decode(plain)),
) -> Plain:
    """Call `function`, which lives in `namespace`, and describe what it did."""
    sent = dict(enumerate(request["args"])) | request["kwargs"]
    values = {key: prepare(plain) for key, plain in sent.items()}
    given = {name: prepare(plain) for name, plain in request["given"].items()}
    args = [values[index] for index in range(len(request["args"]))]
    try:
        with _bound(namespace, given), warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            value = encode(function(*args, **{key: values[key] for key in request["kwargs"]}))
        changed = [
            [key, after]
            for key, plain in sent.items()
            if _is_mutable(plain)
            and (after := encode(values[key])) != plain
            and difference(decode(after), decode(plain), _ROUNDING, _ROUNDING)
        ]
    except (Exception, SystemExit) as error:
        return describe_error(error, namespace)
    return {"kind": "returned", "value": value, "changed": changed}


def _is_mutable(plain: Any) -> bool:
    return type(plain) is list or (type(plain) is dict and not plain.keys() & {"expr", "function", "opaque"})


@contextmanager
def _bound(namespace: dict[str, Any], given: dict[str, Any]) -> Iterator[None]:
    before = {name: namespace[name] for name in given if name in namespace}
    namespace.update(given)
    try:
        yield
    finally:
        for name in given:
            namespace.pop(name, None)
        namespace.update(before)


def describe_error(error: BaseException, namespace: dict[str, Any]) -> Plain:
    """The error, the last line of the student's own code that it passed through, and what led there."""
    frames = [
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals is namespace
    ]
    where = ""
    if frames:
        code, line = frames[-1][0].f_code, frames[-1][1]
        text = traceback.FrameSummary(code.co_filename, line, code.co_name).line
        first, last = (frames[i][0].f_code.co_qualname.partition(".")[0] for i in (0, -1))
        where = f"line {line} of the cell that defines {last}"
        if first != last:  # the function that raised may be right, and have been given something wrong
            where += f" (reached from line {frames[0][1]} of {first})"
        where += f": {text}" if text else ""
    return {
        "kind": "unfinished" if isinstance(error, NotImplementedError) else "raised",
        "error": f"{type(error).__name__}: {error}".removesuffix(": ")[:300],
        "where": where[:200],
    }


def names_read(function: Any, namespace: dict[str, Any]) -> set[str]:
    """The global names that `function` reads, itself or through other functions of `namespace`."""
    names: set[str] = set()
    pending = [function]
    while pending:
        item = inspect.unwrap(pending.pop())
        if inspect.isfunction(item) and item.__globals__ is namespace:
            new = _globals_of(item.__code__) - names
            names |= new
            pending += [namespace[name] for name in new if inspect.isfunction(namespace.get(name))]
    return names


def _globals_of(code: CodeType) -> set[str]:
    names = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    return names.union(*(_globals_of(inner) for inner in code.co_consts if isinstance(inner, CodeType)))


def variables_read(function: Any, namespace: dict[str, Any], assigned: Container[str] = ()) -> list[str]:
    """The notebook's variables that `function` reads. `assigned` names those of cells that were not run."""

    def is_variable(name: str) -> bool:
        if name in namespace:
            return not callable(namespace[name]) and not isinstance(namespace[name], ModuleType)
        return name in assigned and not hasattr(builtins, name)

    return sorted(n for n in names_read(function, namespace) if is_variable(n) and not _CONSTANT.fullmatch(n))
