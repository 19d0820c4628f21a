"""The container's own process. It keeps the rooms, as root, and is told nothing that they are not."""

import os
import select
import shutil
import stat
import sys
import tempfile
import threading
from collections import deque
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from course_utils.sandbox.backend import SandboxError, Setup
from course_utils.sandbox.channel import Broken, Channel
from course_utils.sandbox.container import orders
from course_utils.sandbox.container.engine import SCRATCH
from course_utils.sandbox.limits import Limits
from course_utils.sandbox.messages import Started
from course_utils.sandbox.native import Forking
from course_utils.sandbox.proof import proved
from course_utils.sandbox.room import Local
from course_utils.sandbox.usage import Cause

_TEMPORARY = Path(SCRATCH, "tmp")  # a link, by which /tmp is that of whichever room is being spoken to


class Tenant:
    """A room, and what it has met since its last report."""

    def __init__(self, backend: Local, order: orders.Open):
        self.met: deque[Cause] = deque()
        self.room = backend.open(order.site, order.usage, self._meet)

    def _meet(self, cause: Cause) -> None:
        if cause not in list(self.met):
            self.met.append(cause)

    def write(self, body: bytes) -> None:
        self.room.started()
        assert self.room.scratch
        if os.readlink(_TEMPORARY) != (own := self.room.scratch.folders.temporary):
            os.symlink(own, f"{_TEMPORARY}.new")
            os.replace(f"{_TEMPORARY}.new", _TEMPORARY)
        with suppress(Broken):  # the next read will tell
            self.room.write(body)

    def answer(self, question: orders.Question) -> orders.Report:
        room, body, reason, cause = self.room, None, None, None
        match question:
            case orders.Read():
                try:
                    body = room.read()
                except Broken as error:
                    reason = str(error)
            case orders.Stop():
                if stopped := room.stop():
                    reason, cause = str(stopped), stopped.cause
            case orders.End():
                room.end()
            case orders.Look():
                room.look()
            case orders.RequireRoom():
                room.require_room()
        causes = [self.met.popleft() for _ in range(len(self.met))]
        return orders.Report(
            room.usage, causes, room.scratch.root if room.scratch else "", body, reason, cause
        )


def _serve(channel: Channel) -> None:
    setup = Setup(Limits(), env=channel.receive(orders.Start).env)
    backend = proved(Local(partial(Forking, setup, by_users=True)))
    channel.send(Started(os.getpid()))
    tenants: dict[int, Tenant] = {}
    kinds = orders.Order | orders.WarmUp | orders.Copy
    while True:
        match order := channel.receive(kinds):
            case orders.Write(number, body):
                tenants[number].write(body)
            case orders.Begin(number, seconds):
                tenants[number].room.begin(seconds)
            case orders.Open(number):
                tenants[number] = Tenant(backend, order)
            case orders.Clear(number):
                tenants[number].room.clear()
            case orders.Close(number):
                tenants.pop(number).room.close()
            case orders.WarmUp(statements):
                backend.warm(statements)
            case orders.Copy():
                _copy(order)
            case _:
                channel.send(tenants[order.room].answer(order))


def _copy(order: orders.Copy) -> None:
    """It can be reached by its own absolute path too, unless the image has something there."""
    name, copy = Path(order.path), Path(orders.DATA + order.path)
    copy.parent.mkdir(parents=True, exist_ok=True)
    if order.link is not None:
        copy.symlink_to(order.link)
    elif order.content is None:
        copy.mkdir(exist_ok=True)
    else:
        with copy.open("ab") as file:
            file.write(order.content)
    for part in (*reversed(name.parents), name):
        if part.is_symlink() or not part.exists():
            with suppress(OSError):
                part.symlink_to(orders.DATA + str(part))
            break


def _close_shared_places() -> None:
    """Engines mount some folders that everybody can write, where one run could leave word for the next."""
    os.umask(0o022)
    tempfile.tempdir = SCRATCH
    _TEMPORARY.symlink_to("nowhere")
    shutil.rmtree("/tmp", ignore_errors=True)
    os.symlink(_TEMPORARY, "/tmp")
    os.makedirs("/dev/shm", exist_ok=True)  # closed, so that pools keep their semaphores elsewhere
    os.chmod("/dev/shm", 0o755)
    for mount in psutil.disk_partitions(all=True):
        path = mount.mountpoint
        if (
            os.path.isdir(path)
            and os.access(path, os.W_OK)
            and (mode := os.stat(path).st_mode) & stat.S_IWOTH
        ):
            os.chmod(path, mode & ~stat.S_IWOTH)


def _end_with_input() -> None:
    """Even while a student's code is being waited for."""
    poll = select.poll()
    poll.register(sys.stdin, select.POLLHUP | select.POLLRDHUP)
    poll.poll()
    os._exit(0)


def main() -> None:
    if agent := os.fork():  # the first process adopts every orphan, and all end when it does
        while (ended := os.wait())[0] != agent:
            pass
        os._exit(bool(ended[1]))
    threading.Thread(target=_end_with_input, daemon=True).start()
    try:
        _close_shared_places()
        _serve(orders.Lines(sys.stdin.buffer, sys.stdout.buffer))
    except Exception as error:
        print(error if isinstance(error, SandboxError) else repr(error), file=sys.stderr, flush=True)
    os._exit(1)


if __name__ == "__main__":
    main()
