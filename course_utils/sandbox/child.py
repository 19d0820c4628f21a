"""The student's process. Nothing here is trusted: the grader judges only the plain data that comes out."""

import __future__

import builtins
import linecache
import os
import random
import sys
import tempfile
import threading
from collections.abc import Callable
from functools import cache
from types import CodeType
from typing import Any, NoReturn

import numpy as np
from msgspec.structs import astuple
from tqdm import tqdm

from course_utils.judge.invoke import Plain, describe_error, invoke, variables_read
from course_utils.judge.wire import decode, encode, overwrite
from course_utils.sandbox.channel import OUT_OF_MEMORY, Channel
from course_utils.sandbox.messages import (
    Borrow,
    CellRan,
    Invoke,
    ListVariables,
    Load,
    Loaded,
    Message,
    Reached,
    Reply,
    RunCell,
    ToChild,
    Variables,
)
from course_utils.toolkit.progress import progress_bar


class Child:
    def __init__(self, channel: Channel):
        self.channel = channel
        self.loaded: dict[str, tuple[Any, dict[str, Any]]] = {}  # by key: a function and its namespace
        self.lent: list[Callable[..., Any]] = []
        self.pid = os.getpid()

    def serve(self) -> Plain:
        """Answer the grader until it replies to a question of ours."""
        while True:
            match message := self.channel.receive(ToChild):
                case Reply(reply):
                    return reply
                case RunCell(source, budget, is_given):
                    self._send(CellRan(_shell().execute(source, budget, is_given)))
                case Load():
                    self._send(self._load(*astuple(message)))
                case ListVariables(key, assigned):
                    self._send(Variables(variables_read(*self.loaded[key], assigned)))
                case Invoke(key, request):
                    self._send(Reply(self._invoke(key, request)))
                case Borrow(target, request):
                    self._send(Reply(self._answer(target, request)))

    def _send(self, message: Message) -> None:
        if os.getpid() != self.pid:  # the student's code forked, and both copies came back
            os._exit(0)
        self.channel.send(message)

    def _load(
        self, key: str, name: str, statements: list[Any], uses: dict[str, str | None], narrate: bool
    ) -> Loaded:
        earlier = {n: self.loaded[k][0] if k else self._remote(n, self._lend) for n, k in uses.items()}
        namespace: dict[str, Any] = {"__name__": "__main__", "__builtins__": builtins, **earlier}
        lazy = any(text.startswith("from __future__ import annotations") for _, text in statements)
        function = None
        np.random.seed(0)  # for the solutions too, whose process outlasts a submission
        for _ in range(2):  # a second pass serves cells that were moved above what they need
            errors = {}
            for index, (line, text) in enumerate(statements):
                if narrate:
                    self._send(Reached(index))
                try:
                    exec(_compiled(text, line, lazy), namespace)
                    if text.startswith("get_ipython().run_line_magic('run'"):
                        namespace.update(_shell().variables())
                except MemoryError:
                    raise
                except BaseException as error:
                    errors[index] = describe_error(error, namespace)["error"]
                function = namespace[name] if callable(namespace.get(name)) else function
            if not any(error.startswith("NameError") for error in errors.values()):
                break
        namespace.update(earlier | ({name: function} if function else {}))
        self.loaded[key] = function, namespace
        return Loaded(function is not None, list(errors.items()))

    def _invoke(self, key: str, request: Plain) -> Plain:
        reply = invoke(*self.loaded[key], request)
        if reply.get("error", "").startswith("MemoryError"):
            raise MemoryError
        return reply

    def _answer(self, target: str | int, request: Plain) -> Plain:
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
            self._send(Borrow(target, request))
            reply = self.serve()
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
    name = f"<cell {hash(source)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    return compile(source, name, "exec", __future__.annotations.compiler_flag * lazy_annotations, True)


def _no_input(_prompt: object = "") -> NoReturn:
    raise EOFError("input() has nobody to ask while grading")


def _shell() -> Any:
    """IPython, which a lesson's answers rarely need, and which makes every fork slower."""
    from course_utils.sandbox.shell import warm_shell

    return warm_shell()


def prepare(imports: tuple[str, ...]) -> None:
    """All that can be done before a submission is known."""
    for statement in imports:
        try:
            exec(statement, {})
        except Exception:  # it will fail again, and be reported, where the notebook has it
            continue
    tqdm.set_lock(threading.RLock())  # its own lock would be one that all submissions share
    progress_bar([]).close()
    vars(builtins).update(input=_no_input, get_ipython=_shell, display=getattr(builtins, "display", print))
    np.random.seed(0)  # the same work always gets the same grade


def run(channel: Channel, scratch: str) -> NoReturn:
    try:
        os.chdir(scratch)
        os.environ.update(HOME=scratch, TMPDIR=scratch)
        tempfile.tempdir = scratch
        sys.path.insert(0, scratch)
        random.seed(0)
        Child(channel).serve()
    except MemoryError:
        os._exit(OUT_OF_MEMORY)  # what it took may still be held, so the process is of no further use
    finally:
        os._exit(1)
