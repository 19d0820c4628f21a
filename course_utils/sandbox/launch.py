"""Choosing how students' code is run, on the machine that will run it."""

import os
import sys
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from course_utils.sandbox.access import why_not_confinable
from course_utils.sandbox.backend import Backend, CannotConfine, SandboxError, Setup
from course_utils.sandbox.container.engine import ENGINES, NoEngine, find_engine
from course_utils.sandbox.container.host import Container
from course_utils.sandbox.interpreter import interpreter
from course_utils.sandbox.limits import Limits
from course_utils.sandbox.native import Forking, Spawning
from course_utils.sandbox.proof import proved
from course_utils.sandbox.room import Local

WARM_SHELL = "from course_utils.sandbox.shell import warm_shell; warm_shell()"  # for `Setup.imports`
_CHOICE = "COURSE_SANDBOX"


class Launcher:
    def __init__(self, setup: Setup):
        self.setup, self.backend = setup, _backend(setup)
        self.warm(setup.imports)

    def warm(self, statements: Iterable[str]) -> None:
        """Run more imports ahead of every later submission. No box may be open."""
        self.backend.warm(statements)

    def close(self) -> None:
        self.backend.close()


def why_confinement_fails() -> str | None:
    """Why a process cannot be confined here without a container, found by trying."""
    try:
        _landlocked(Setup(Limits())).close()
    except SandboxError as error:
        return str(error)
    return None


def for_this_machine(setup: Setup) -> Setup:
    """Where a container is plainly needed, build its image or refuse, once and not in every worker."""
    reason = setup.confined and _why_no_landlock()
    return _with_image(setup, reason) if reason else setup


def _backend(setup: Setup) -> Backend:
    """Decided here and not in the `Setup`, which may come from another machine."""
    if not setup.confined:
        return Local(partial(Forking if sys.platform == "linux" else Spawning, setup))
    if not (reason := _why_no_landlock()):
        try:
            return _landlocked(setup)
        except SandboxError as error:
            interpreter(setup.python)  # a kernel that is not fit for grading is no reason for a container
            reason = str(error)
    setup = _with_image(setup, reason)
    try:
        return Container(setup)
    except SandboxError as error:
        raise _refusal(reason, str(error)) from None


def _landlocked(setup: Setup) -> Local:
    if reason := why_not_confinable():
        raise SandboxError(reason)
    return proved(Local(partial(Forking, setup)))


def _chosen() -> str:
    if (choice := os.environ.get(_CHOICE, "").strip().lower()) not in ("", *ENGINES):
        raise CannotConfine(f"{_CHOICE} is {choice!r}. Set it to {' or '.join(ENGINES)}, or unset it.")
    return choice


def _why_no_landlock() -> str | None:
    return f"{_CHOICE} asks for {_chosen()}" if _chosen() else why_not_confinable()


def _with_image(setup: Setup, reason: str) -> Setup:
    from course_utils.sandbox.container.image import ensure_image  # whose needs the image itself lacks

    if setup.image:
        return setup
    try:
        engine = find_engine([_chosen()] if _chosen() else ENGINES)
    except NoEngine as error:
        raise _refusal(reason, str(error)) from None
    return replace(setup, image=ensure_image(engine, setup, reason))


def _refusal(without: str, within: str) -> CannotConfine:
    return CannotConfine(
        f"Students' code cannot be confined here, so none was run.\n"
        f"  Without a container: {without}.\n  In a container: {within}\n"
        "To grade all the same, giving that code your files and network, use `course grade --unconfined`."
    )
