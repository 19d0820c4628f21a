"""One way to write an answer, loaded among the lesson's other solutions."""

import ast
import time
import warnings
from typing import Any

from course_utils.authoring.lesson import Lesson
from course_utils.judge.invoke import Plain, describe_error, invoke
from course_utils.judge.local import SECONDS, out_of_time


class _Endless(BaseException):
    pass


class Variant:
    """A `Call` to judge. A mistake or a mutant may loop for ever, so each loop looks at the clock."""

    def __init__(self, lesson: Lesson, name: str, source: str, seconds: float = SECONDS / 5):
        self.seconds, self.deadline, self.turns = seconds, float("inf"), 0
        self.endless = False
        self.failure: Plain | None = None
        self.function: Any = None
        tree = ast.parse(source)
        for node in ast.walk(tree):
            if isinstance(node, ast.For | ast.While):
                node.body.insert(0, ast.parse("_turn()").body[0])
        with warnings.catch_warnings(action="ignore"):  # a mutant may be nonsense
            code = compile(tree, f"<{name}>", "exec")
        if name in lesson.values:  # later cells may have changed what it is worked out from
            self.namespace = lesson.namespace_before(name)
            self.namespace["_turn"] = self._turn
            self._work_out(lesson, name, code)
        else:
            self.namespace = {**lesson.namespace, "_turn": self._turn}
            exec(code, self.namespace)
            self.function = self.namespace[name]

    def _work_out(self, lesson: Lesson, name: str, code: Any) -> None:
        self.deadline = time.process_time() + SECONDS
        try:
            with lesson.running():
                exec(code, self.namespace)
                value = self.namespace[name]
                self.function = value() if callable(value) else value
        except _Endless:
            self.endless = True
        except Exception as error:
            self.failure = describe_error(error, self.namespace)

    def _turn(self) -> None:
        self.turns += 1
        if self.turns % 64 == 0 and time.process_time() > self.deadline:
            raise _Endless

    def __call__(self, request: Plain) -> Plain:
        self.deadline = time.process_time() + self.seconds
        try:
            if not self.endless:
                return self.failure or invoke(self.function, self.namespace, request)
        except _Endless:
            self.endless = True
        return {"kind": "stopped", "error": out_of_time(SECONDS)}
