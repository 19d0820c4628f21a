"""The student's side of one call: plain data in, plain data out. The same at home and in the sandbox."""

import builtins
import dis
import inspect
import re
import traceback
import warnings
from collections.abc import Callable, Container, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import lru_cache, partial
from importlib import import_module
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from course_utils.judge.calls import run_steps
from course_utils.judge.compare import difference
from course_utils.judge.printing import Page, typing
from course_utils.judge.wire import Expr, decode, encode
from course_utils.judge.words import show

Plain = dict[str, Any]
_ROUNDING = 1e-13  # an argument that is nudged and then put back has not been changed
_LIBRARIES = {"pd": "pandas", "plt": "matplotlib.pyplot"}  # imported only by an `Expr` that names them
_CONSTANT = re.compile(r"_*([A-Z][A-Z_]+|eps\w*|tiny)")


def evaluate(value: Any) -> Any:
    """`value`, or what it stands for if it is an `Expr`."""
    if not isinstance(value, Expr):
        return value
    named = {name: import_module(module) for name, module in _LIBRARIES.items() if f"{name}." in value.source}
    return eval(_compiled(value.source), {"np": np, "typing": typing, **named})


@lru_cache(maxsize=256)
def _compiled(source: str) -> CodeType:
    return compile(source, "<given>", "eval")


def invoke(
    answer: Any,
    namespace: dict[str, Any],
    request: Plain,
    prepare: Callable[[Any], Any] = lambda plain: evaluate(decode(plain)),
) -> Plain:
    """Call or read `answer`, which lives in `namespace`, and describe what it did."""
    sent = dict(enumerate(request["args"])) | request["kwargs"]
    with ExitStack() as stack:
        page = stack.enter_context(redirect_stdout(Page())) if request.get("prints") else None
        figures = import_module("course_utils.judge.figures") if "plots" in request else None
        drawing = stack.enter_context(ExitStack())
        made = drawing.enter_context(figures.unseen()) if figures else []
        values = {key: prepare(plain) for key, plain in sent.items()}
        stack.enter_context(_bound(namespace, {name: prepare(one) for name, one in request["given"].items()}))
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        stack.enter_context(np.errstate(all="ignore"))
        try:
            value, reply = _act(answer, namespace, request, values)
            drawing.close()
            if figures:
                if request.get("read") and not figures.figures_in(value):
                    return {"kind": "raised", "error": f"it is {show(value)}, expected a Figure or an Axes"}
                reply["drawn"] = encode(figures.describe(figures.figures_in(value) or made, request["plots"]))
            changed = list(_changes(sent, values))
        except (Exception, SystemExit) as error:
            return describe_error(error, namespace)
    printed = {} if page is None else {"printed": page.getvalue()}
    return {"kind": "returned", "changed": changed, **reply, **printed}


def _act(answer: Any, namespace: dict[str, Any], request: Plain, values: dict[Any, Any]) -> tuple[Any, Plain]:
    if steps := request.get("steps"):
        scope = namespace | {request["name"]: answer}
        return None, run_steps(steps, answer, scope, partial(describe_error, namespace=namespace))
    if not request.get("read"):
        args = [values[index] for index in range(len(request["args"]))]
        answer = answer(*args, **{key: values[key] for key in request["kwargs"]})
    elif isinstance(answer, Iterator):  # reading it would empty it
        return None, {"value": {"opaque": f"a {type(answer).__name__} object"}}
    return answer, {"value": None if answer is ... else encode(answer)}


def _changes(sent: dict[Any, Any], values: dict[Any, Any]) -> Iterator[list[Any]]:
    for key, plain in sent.items():
        if (
            _is_mutable(plain)
            and (after := encode(values[key])) != plain
            and difference(decode(after), decode(plain), _ROUNDING, _ROUNDING)
        ):
            yield [key, after]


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
        "types": [
            kind.__name__ for kind in type(error).__mro__ if vars(builtins).get(kind.__name__, kind) is kind
        ],
    }


def names_read(function: Any, namespace: dict[str, Any]) -> set[str]:
    """The global names that `function` reads, itself or through other functions of `namespace`."""
    names: set[str] = set()
    pending = [function]
    while pending:
        if inspect.isclass(item := pending.pop()):
            pending += [member for member in vars(item).values() if inspect.isfunction(member)]
        elif callable(item):
            item = inspect.unwrap(item)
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
