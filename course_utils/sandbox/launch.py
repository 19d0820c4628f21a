"""Choosing how students' code is run, on the machine that will run it."""

import sys
import tempfile

from course_utils.sandbox.access import why_not_confinable
from course_utils.sandbox.backend import Backend, Process, SandboxError, Setup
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
        self.folder = self._folder.name
        self._backend = _backend(setup, self.folder)

    def start(self, scratch: str) -> Process:
        return self._backend.start(scratch)

    def close(self) -> None:
        self._backend.close()
        self._folder.cleanup()
