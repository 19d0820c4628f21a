"""Adding up what a run used and ran into. The process's word on paths is checked against the machine."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from course_utils.sandbox.messages import Noticed
from course_utils.sandbox.noticing import MAX_NOTICED
from course_utils.sandbox.usage import Cause, Usage

_MAX_KEPT = 5000
_MODULE = re.compile(r"[A-Za-z_][\w.]{0,200}")
# Libraries look for settings and caches in such places, and do without.
_ROUTINE = re.compile(r"/(proc|sys|dev|etc|run|usr)/(?!shm/|media/)")


class Tally:
    def __init__(self, readable: Mapping[str, str]):
        self.readable = [*readable, *readable.values()]
        self.usage = Usage()
        self.modules: dict[str, None] = {}
        self.paths: dict[str, None] = {}
        self._causes: dict[Cause, None] = {}

    def meet(self, cause: Cause) -> None:
        if len(self._causes) < MAX_NOTICED or not cause.detail:
            self._causes[cause] = None

    def take_causes(self) -> list[Cause]:
        causes, self._causes = self._causes, {}
        return list(causes)

    def take_in(self, noticed: Noticed, on_this_machine: Callable[[str], str]) -> None:
        def real(paths: list[str]) -> list[str]:
            found = (on_this_machine(path[:1000]) for path in paths[:MAX_NOTICED])
            return [path for path in found if not _is_routine(path)]

        read = [p for p in real(noticed.read) if any(map(Path(p).is_relative_to, self.readable))]
        unread = [path for path in real(noticed.unread) if os.path.exists(path)]
        unwritten = [path for path in real(noticed.unwritten) if os.path.isdir(os.path.dirname(path))]
        for path in unread:
            self.meet(Cause("file", path))
        for path in unwritten:
            self.meet(Cause("system", f"writing {path}"))
        for cause in noticed.causes[:MAX_NOTICED]:
            if not (cause.kind == "system" and (unread or unwritten)):  # the same thing, in vaguer words
                self.meet(Cause(cause.kind, cause.detail[:200]))
        modules = list(filter(_MODULE.fullmatch, noticed.modules[:_MAX_KEPT]))
        for kept, new in ((self.paths, read + unread), (self.modules, modules)):
            kept.update(dict.fromkeys(new[: _MAX_KEPT - len(kept)]))


def _is_routine(path: str) -> bool:
    is_setting = path.startswith(os.path.join(os.path.expanduser("~"), "."))
    return is_setting or "__pycache__" in path or bool(_ROUTINE.match(path))
