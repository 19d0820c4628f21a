"""An IPython extension: where a lesson's cell cannot run yet, one calm line in place of a traceback."""

import linecache
import os
import traceback
from pathlib import Path
from types import FrameType, TracebackType
from typing import Any

from course_utils.errors import CourseError
from course_utils.student.answers import Namespace
from course_utils.student.cards import show_step
from course_utils.student.library import current_suite
from course_utils.student.steps import NextStep, step_for

_PACKAGE = str(Path(__file__).parents[1])


def load_ipython_extension(shell: Any) -> None:
    """It gives way to another handler, and to nbgrader, which reads failures from the outputs."""
    if shell and not shell.custom_exceptions and not os.environ.get("NBGRADER_EXECUTION"):
        shell.set_custom_exc((CourseError, NameError, NotImplementedError, KeyboardInterrupt), _handle)


def _handle(shell: Any, kind: type, error: BaseException, tb: TracebackType, tb_offset: Any = None) -> None:
    """The cell still counts as failed, so Run All stops there."""
    try:
        step = _step(error, [frame for frame, _ in traceback.walk_tb(tb)], shell.user_ns)
    except CourseError as problem:
        step = NextStep(str(problem))
    if step:
        show_step(step)
    else:
        shell.showtraceback((kind, error, tb), tb_offset=tb_offset)


def _step(error: BaseException, frames: list[FrameType], namespace: Namespace) -> NextStep | None:
    if isinstance(error, CourseError):
        return NextStep(str(error))
    if isinstance(error, KeyboardInterrupt):
        is_ours = any(frame.f_code.co_filename.startswith(_PACKAGE) for frame in frames)
        return NextStep("Stopped. Run this cell again when you like.") if is_ours else None
    if not (suite := current_suite(namespace)):
        return None
    code = frames[-1].f_code
    if isinstance(error, NameError):
        cell = "".join(linecache.getlines(code.co_filename)).strip()
        is_given = any(cell == source.strip() for source, _ in suite.given)
        in_function = frames[-1].f_globals is namespace and not code.co_qualname.startswith("<")
        return step_for({error.name}, namespace, in_function and not is_given) if error.name else None
    if code.co_name in suite.exercises:
        todo = "Put your code in place of its `raise NotImplementedError()`, and run that cell."
        return NextStep(f"`{code.co_name}` is not written yet. {todo}")
    return None
