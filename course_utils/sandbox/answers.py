"""A lesson's answers, loaded in the student's process and called for the grader."""

import __future__

import ast
import builtins
import inspect
import linecache
import re
import sys
from collections.abc import Callable
from functools import cache
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from course_utils.judge.invoke import Plain, describe_error, invoke, variables_read
from course_utils.judge.printing import Page
from course_utils.judge.wire import decode, encode, overwrite
from course_utils.sandbox.messages import Borrow, Load, Loaded, Reached
from course_utils.sandbox.noticing import CELL

if TYPE_CHECKING:
    from course_utils.sandbox.child import Child

_OF_A_KERNEL = re.compile(r"get_ipython|IPython.*|display|ipywidgets|tqdm\..*|In|Out|_i+|_exit_code")


class Answers:
    def __init__(self, child: "Child"):
        self.child = child
        self.loaded: dict[str, tuple[Any, dict[str, Any]]] = {}  # by key: a function and its namespace
        self.modules: dict[str, ModuleType] = {}  # by key
        self.values: dict[str, Any] = {}  # by key: what the name held at the end, even if it is no function
        self.lent: list[Callable[..., Any]] = []

    def load(self, load: Load) -> Loaded:
        name, texts = load.name, [text for _, text in load.statements]
        earlier = {n: self.loaded[k][0] if k else self._remote(n, self._lend) for n, k in load.uses.items()}
        module = self.modules[load.key] = sys.modules["__main__"] = ModuleType("__main__")
        namespace = vars(module)
        namespace.update(earlier, __builtins__=builtins)
        lazy = any(text.startswith("from __future__ import annotations") for text in texts)
        function = None
        np.random.seed(0)  # for the solutions too, whose process outlasts a submission
        for _ in range(2):  # a second pass serves cells that were moved above what they need
            errors = {}
            for index, (line, text) in enumerate(load.statements):
                if load.narrate:
                    self.child.send(Reached(index))
                try:
                    if index in load.starts and (pyplot := sys.modules.get("matplotlib.pyplot")):
                        pyplot.close("all")  # as a notebook does, so that each cell draws on a new figure
                    code = _compiled(text, line, lazy)
                    if "get_ipython" not in namespace and _needs_kernel(code):
                        self.child.shell().adopt(module)
                    _execute(code, namespace)
                except MemoryError:
                    raise
                except BaseException as error:
                    errors[index] = describe_error(error, namespace)["error"]
                    self.child.noticer.error(errors[index])
                function = namespace[name] if callable(namespace.get(name)) else function
            if not any(error.startswith("NameError") for error in errors.values()):
                break
        self.values[load.key] = namespace.get(name)
        namespace.update(earlier | ({name: function} if function else {}))
        self.loaded[load.key] = function, namespace
        return Loaded(name in namespace, list(errors.items()))

    def variables(self, key: str, assigned: list[str]) -> list[str]:
        return variables_read(*self.loaded[key], assigned)

    def invoke(self, key: str, request: Plain) -> Plain:
        sys.modules["__main__"] = self.modules[key]  # where a pool's pickles look for its functions
        function, namespace = self.loaded[key]
        is_value = function is None or "read" in request
        reply = invoke(self.values[key] if is_value else function, namespace, request)
        if reply.get("error", "").startswith("MemoryError"):
            raise MemoryError
        if "error" in reply:
            self.child.noticer.error(reply["error"])
        return reply

    def answer(self, target: str | int, request: Plain) -> Plain:
        """A call from the other sandbox, whose arguments are data even if they look like an `Expr`."""
        function, namespace = (self.lent[target], {}) if isinstance(target, int) else self.loaded[target]
        return invoke(function, namespace, request, lambda plain: decode(plain, self._remote))

    def _lend(self, function: Callable[..., Any]) -> int:
        self.lent.append(function)
        return len(self.lent) - 1

    def _remote(self, target: str | int, lend: Callable[[Any], int] | None = None) -> Callable[..., Any]:
        """A function that lives in the other sandbox."""

        def call(*args: Any, **kwargs: Any) -> Any:
            named = {key: encode(value, lend) for key, value in kwargs.items()}
            request = {"args": [encode(arg, lend) for arg in args], "kwargs": named, "given": {}}
            self.child.send(Borrow(target, request | {"prints": isinstance(sys.stdout, Page)}))
            reply = self.child.serve()
            print(end=reply.get("printed", ""))
            if reply["kind"] != "returned":
                kind, _, text = reply["error"].partition(": ")
                raise type(kind, (getattr(builtins, kind, Exception),), {})(text)
            for key, after in reply["changed"]:
                overwrite(args[key] if isinstance(key, int) else kwargs[key], decode(after))
            return decode(reply["value"])

        return call


@cache
def _compiled(text: str, line: int, lazy_annotations: bool) -> CodeType:
    source = "\n" * (line - 1) + text
    name = f"{CELL} {hash(source)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    flags = __future__.annotations.compiler_flag if lazy_annotations else 0
    return compile(source, name, "exec", flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, True)


def _needs_kernel(code: CodeType) -> bool:
    inner = (one for one in code.co_consts if isinstance(one, CodeType))
    return any(map(_OF_A_KERNEL.fullmatch, code.co_names)) or any(map(_needs_kernel, inner))


def _execute(code: CodeType, namespace: dict[str, Any]) -> None:
    if inspect.iscoroutine(result := eval(code, namespace)):
        import asyncio

        asyncio.run(result)
