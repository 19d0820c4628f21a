"""The grader's side of a container. All that joins the two is the engine's standard input and output."""

import os
import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from course_utils.files import walk
from course_utils.sandbox.backend import Meet, SandboxError, Setup, Site
from course_utils.sandbox.channel import Broken, pack
from course_utils.sandbox.container import orders
from course_utils.sandbox.container.engine import last_words, run_command
from course_utils.sandbox.container.paths import inside, outside
from course_utils.sandbox.messages import Message, Started
from course_utils.sandbox.usage import Usage
from course_utils.sandbox.watchdog import Stopped

_PART = 8 * 2**20  # bytes of a file that are copied at a time
_SECONDS_TO_END = 30


class Container:
    """The backend whose rooms are in one container, which lasts as long as it does."""

    def __init__(self, setup: Setup):
        assert setup.image
        self._said = tempfile.TemporaryFile()  # noqa: SIM115
        self._engine = subprocess.Popen(
            run_command(setup.image),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._said,
            start_new_session=True,
        )
        assert self._engine.stdin and self._engine.stdout
        self._channel = orders.Lines(self._engine.stdout, self._engine.stdin)
        self._numbers, self._failure = count(), ""
        self._copied: set[str] = set()
        self.ask(orders.Start(setup.env), Started)

    def open(self, site: Site, usage: Usage, meet: Meet) -> "RemoteRoom":
        """Data is copied in once, so what one room may read, the later ones may too."""
        readable = {}
        for name, real in site.readable.items():
            self._copy(Path(real), path := inside(Path(name)))
            readable[path] = orders.DATA + path
        place, home = (inside(Path(os.path.abspath(path))) for path in (site.place, site.home))
        number = next(self._numbers)
        self.tell(orders.Open(number, replace(site, place=place, home=home, readable=readable), usage))
        return RemoteRoom(self, number, usage, meet)

    def _copy(self, real: Path, path: str) -> None:
        if path not in self._copied:
            self._copy_one(real, path)
            for name, entry in walk(real) if real.is_dir() else ():
                self._copy_one(Path(entry), f"{path}/{name}")

    def _copy_one(self, real: Path, path: str) -> None:
        """A link is not followed, as it could lead to the solutions."""
        if path in self._copied:
            return
        self._copied.add(path)
        if real.is_symlink():
            self.tell(orders.Copy(path, link=inside(real.readlink())))
        elif real.resolve() != real:  # behind a junction, on Windows
            return
        elif real.is_dir():
            self.tell(orders.Copy(path))
        elif real.is_file():
            with real.open("rb") as file:
                self.tell(orders.Copy(path, b""))
                while part := file.read(_PART):
                    self.tell(orders.Copy(path, part))

    def put(self, name: str, content: bytes) -> str:
        path = f"/.put/{next(self._numbers)}/{name}"
        self.tell(orders.Copy(path, content))
        return orders.DATA + path

    def warm(self, statements: Iterable[str]) -> None:
        self.tell(orders.WarmUp(list(statements)))

    def tell(self, order: Message) -> None:
        """It goes with the next question, or sooner if it is long."""
        try:
            self._channel.queue(pack(order))
        except Broken:
            raise self._lost() from None

    def ask(self, order: Message, kind: type[Message]) -> Any:
        try:
            self._channel.send(order)
            return self._channel.receive(kind)
        except Broken:
            raise self._lost() from None

    def _lost(self) -> SandboxError:
        self.close()
        return SandboxError(f"the container ended: {self._failure}")

    def close(self) -> None:
        if self._said.closed:
            return
        for pipe in (self._channel.writer, self._channel.reader):
            with suppress(OSError):
                pipe.close()
        try:
            self._engine.wait(_SECONDS_TO_END)
        except subprocess.TimeoutExpired:
            self._engine.kill()
        with self._said:
            self._said.seek(0)
            self._failure = last_words(self._said.read()) or f"exit status {self._engine.wait()}"


class RemoteRoom:
    def __init__(self, container: Container, number: int, usage: Usage, meet: Meet):
        self.container, self.number, self.usage, self.meet = container, number, usage, meet
        self._root = ""

    def _ask(self, question: orders.Question) -> orders.Report:
        report: orders.Report = self.container.ask(question, orders.Report)
        vars(self.usage).update(vars(report.usage))
        for cause in report.causes:
            self.meet(cause)
        self._root = report.root
        return report

    def begin(self, seconds: float) -> None:
        self.container.tell(orders.Begin(self.number, seconds))

    def end(self) -> None:
        self._ask(orders.End(self.number))

    def write(self, body: bytes) -> None:
        self.container.tell(orders.Write(self.number, body))

    def read(self) -> bytes:
        report = self._ask(orders.Read(self.number))
        if report.body is None:
            raise Broken(report.reason)
        return report.body

    def real(self, path: str) -> str:
        return outside(path.removeprefix(self._root))

    def look(self) -> None:
        self._ask(orders.Look(self.number))

    def require_room(self) -> None:
        self._ask(orders.RequireRoom(self.number))

    def stop(self) -> Stopped | None:
        report = self._ask(orders.Stop(self.number))
        return None if report.reason is None else Stopped(report.reason, report.cause)

    def clear(self) -> None:
        self.container.tell(orders.Clear(self.number))

    def close(self) -> None:
        self.container.tell(orders.Close(self.number))
