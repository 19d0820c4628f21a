"""The warm process that students' processes are forked from.

It is started afresh, with an empty environment, and never holds a solution, a hidden value or a submission.
Where forking is not safe, it is started once for each submission and serves that one itself.
"""

import gc
import os
import shutil
import signal
import socket
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from course_utils.sandbox import child
from course_utils.sandbox.channel import READY, Channel, pack, unpack
from course_utils.sandbox.messages import Fork, Reap, ServeForks, ServeOne, Started

if TYPE_CHECKING:
    from course_utils.sandbox.confine import Confinement


def main() -> None:
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1):
        os.dup2(nothing, standard)
    channel = Channel(reader, writer)
    job = channel.receive(ServeOne | ServeForks)
    child.prepare(job.imports)
    confinement = _confinement(job) if isinstance(job, ServeForks) else None
    os.dup2(nothing, 2)
    channel.send(Started(os.getpid()))
    if isinstance(job, ServeOne):
        child.run(channel, job.scratch)
    reader.close()
    writer.close()
    gc.freeze()  # or each child's collector would touch, and so copy, every page
    try:
        _serve_forks(socket.socket(fileno=job.control), confinement)
    finally:
        shutil.rmtree(os.getcwd(), ignore_errors=True)
        os._exit(0)


def _confinement(job: ServeForks) -> "Confinement | None":
    if job.readable is None:
        return None
    from course_utils.sandbox.confine import Confinement

    return Confinement(job.readable, job.limits)


def _serve_forks(control: socket.socket, confinement: "Confinement | None") -> None:
    """Fork and reap on request. However the grader ends, no child outlives it."""
    children = set()
    try:
        while True:
            message, descriptors, _, _ = socket.recv_fds(control, 65536, 1)
            if not message:
                return
            request = unpack(message, Fork | Reap)
            if isinstance(request, Fork):
                if (answer := os.fork()) == 0:
                    control.close()
                    _become_child(socket.socket(fileno=descriptors[0]), confinement, request.scratch)
                os.close(descriptors[0])
                children.add(answer)
            else:
                answer = os.waitstatus_to_exitcode(os.waitpid(request.pid, 0)[1])
                children.remove(request.pid)
            control.send(pack(answer))
    finally:
        for pid in children:
            with suppress(OSError):
                os.killpg(pid, signal.SIGKILL)


def _become_child(link: socket.socket, confinement: "Confinement | None", scratch: str) -> NoReturn:
    try:
        os.setsid()
        if confinement:
            confinement.enter(scratch, link)
        else:
            link.send(READY)
        child.run(Channel(open(link.fileno(), "rb"), open(link.fileno(), "wb")), scratch)  # noqa: SIM115
    except BaseException as error:
        link.send(f"{type(error).__name__}: {error}".encode())
    finally:
        os._exit(1)
