"""The warm process that students' processes are forked from.

It is started afresh, with an empty environment, and never holds a solution, a hidden value or a submission.
Where forking is not safe, it is started once for each submission and serves that one itself.
"""

import gc
import json
import os
import shutil
import signal
import socket
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NoReturn

from course_utils.sandbox import child
from course_utils.sandbox.channel import READY, Channel
from course_utils.sandbox.limits import Limits

if TYPE_CHECKING:
    from course_utils.sandbox.confine import Confinement


def main() -> None:
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1):
        os.dup2(nothing, standard)
    channel = Channel(reader, writer)
    settings = channel.receive()
    child.prepare(settings["imports"])
    if "scratch" in settings:
        os.dup2(nothing, 2)
        channel.send({"ready": True})
        channel.send({"pid": os.getpid()})  # on Windows, what was started is only a launcher
        child.run(channel, settings["scratch"])
    confinement = _confinement(settings)
    os.dup2(nothing, 2)
    channel.send({"ready": True})
    reader.close()
    writer.close()
    gc.freeze()  # or each child's collector would touch, and so copy, every page
    try:
        _breed(socket.socket(fileno=settings["control"]), confinement)
    finally:
        shutil.rmtree(os.getcwd(), ignore_errors=True)
        os._exit(0)


def _confinement(settings: dict[str, Any]) -> "Confinement | None":
    if settings["readable"] is None:
        return None
    from course_utils.sandbox.confine import Confinement

    return Confinement(settings["readable"], Limits(**settings["limits"]))


def _breed(control: socket.socket, confinement: "Confinement | None") -> None:
    """Fork and reap on request. However the grader ends, no child outlives it."""
    children = set()
    try:
        while True:
            message, descriptors, _, _ = socket.recv_fds(control, 65536, 1)
            if not message:
                return
            request = json.loads(message)
            if descriptors:
                if (answer := os.fork()) == 0:
                    control.close()
                    _become_child(socket.socket(fileno=descriptors[0]), confinement, request)
                os.close(descriptors[0])
                children.add(answer)
            else:
                answer = os.waitstatus_to_exitcode(os.waitpid(request, 0)[1])
                children.remove(request)
            control.send(json.dumps(answer).encode())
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
