"""Choosing how students' code is run, on the machine that will run it."""

import os
import sys
import tempfile
from collections.abc import Iterable

from course_utils.sandbox.access import why_not_confinable
from course_utils.sandbox.backend import Backend, Process, SandboxError, Setup
from course_utils.sandbox.messages import Run
from course_utils.sandbox.native import Forking, Spawning

WARM_SHELL = "from course_utils.sandbox.shell import warm_shell; warm_shell()"  # for `Setup.imports`


def require_confinement() -> None:
    if reason := why_not_confinable():
        raise SandboxError(
            f"Students' code cannot be confined here: {reason}. To grade all the same, giving that code "
            "your files and network, use `course grade --unconfined`."
        )


def _backend(setup: Setup, folder: str) -> Backend:
    """Decided here and not in the `Setup`, which may come from another machine."""
    if setup.confined:
        require_confinement()
    return Forking(setup, folder) if sys.platform == "linux" else Spawning(setup, folder)


class Launcher:
    def __init__(self, setup: Setup):
        self.setup = setup
        self._folder = tempfile.TemporaryDirectory(prefix="course-", ignore_cleanup_errors=True)
        self.folder = os.path.realpath(self._folder.name)
        self._backend = _backend(setup, self.folder)
        self.warm(setup.imports)

    def start(self, run: Run) -> Process:
        return self._backend.start(run)

    def warm(self, statements: Iterable[str]) -> None:
        """Run more imports ahead of every later submission. No box may be open."""
        self._backend.warm(statements)

    def close(self) -> None:
        self._backend.close()
        self._folder.cleanup()
