"""The warm process that students' processes are forked from.

It is started afresh, with an empty environment, and never holds a solution, a hidden value or a submission.
Where forking is not safe, it is started once for each submission and serves that one itself.
"""

import gc
import os
import shutil
import signal
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from course_utils.sandbox import child
from course_utils.sandbox.channel import READY, Channel, pack, unpack
from course_utils.sandbox.messages import Locks, Reap, Run, ServeForks, ServeOne, Started, Warm

if TYPE_CHECKING:
    from course_utils.sandbox.confine import Confinement

_LIBRARY_SETTINGS = {
    "JE_ARROW_MALLOC_CONF": "background_thread:false",  # or pandas, beside pyarrow, is unsafe to fork after
    "NUMPY_MADVISE_HUGEPAGE": "0",  # or setting one number in a large array of zeros takes 2 MB
}
_FIRST_USES = {"narwhals.dependencies": "is_into_dataframe(None)"}  # reads every package's entry points


def main() -> None:
    os.environ.update(_LIBRARY_SETTINGS)
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1):
        os.dup2(nothing, standard)
    channel = Channel(reader, writer)
    job = channel.receive(ServeOne | ServeForks)
    confinement = _confinement(job.locks) if isinstance(job, ServeForks) and job.locks else None
    child.prepare()
    os.dup2(nothing, 2)
    if isinstance(job, ServeOne):
        threading.Thread(target=_end_with, args=[job.grader], daemon=True).start()
        for statement in job.imports:
            _import(statement)
        channel.send(Started(os.getpid()))
        child.run(channel, job.run, (), is_confined=False)
    channel.send(Started(os.getpid()))
    reader.close()
    writer.close()
    try:
        _serve_forks(socket.socket(fileno=job.control), confinement)
    finally:
        shutil.rmtree(os.getcwd(), ignore_errors=True)
        os._exit(0)


def _end_with(grader: int) -> None:
    """Or an endless loop would outlive a console that was closed. A kernel's Python always has psutil."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        psutil.Process(grader).wait()
    os._exit(1)


def _confinement(locks: Locks) -> "Confinement":
    from course_utils.sandbox.confine import Confinement

    return Confinement(locks)


def _import(statement: str) -> None:
    with suppress(Exception, SystemExit):  # it will fail again, and be reported, where the notebook has it
        exec(statement, {})
        for name in _FIRST_USES.keys() & sys.modules.keys():
            eval(_FIRST_USES[name], vars(sys.modules[name]))


def _warm(statement: str) -> bool:
    """Whether it is still safe to fork: a thread would be lost, and a file or memory shared by all."""
    files, modules = len(os.listdir("/proc/self/fd")), len(sys.modules)
    _import(statement)
    if len(os.listdir("/proc/self/task")) > 1 or len(os.listdir("/proc/self/fd")) > files:
        return False
    return len(sys.modules) == modules or b" rw-s " not in Path("/proc/self/maps").read_bytes()


def _serve_forks(control: socket.socket, confinement: "Confinement | None") -> None:
    """Fork and reap on request. However the grader ends, no child outlives it."""
    children = set()
    try:
        while True:
            message, descriptors, _, _ = socket.recv_fds(control, 2**18, 1)
            if not message:
                break
            match unpack(message, Run | Reap | Warm):
                case Run() as run:
                    gc.freeze()  # or each child's collector would touch, and so copy, every page
                    if (answer := os.fork()) == 0:
                        control.close()
                        _become_child(socket.socket(fileno=descriptors[0]), confinement, run)
                    os.close(descriptors[0])
                    children.add(answer)
                case Reap(pid):
                    answer = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
                    children.remove(pid)
                case Warm(statement):
                    answer = int(_warm(statement))
            control.send(pack(answer))
    finally:
        for pid in children:
            with suppress(OSError):
                os.killpg(pid, signal.SIGKILL)


def _become_child(link: socket.socket, confinement: "Confinement | None", run: Run) -> NoReturn:
    try:
        os.setsid()
        own = confinement.enter(run, link) if confinement else ()
        if not confinement:
            link.send(READY)
        child.run(Channel.on(link.fileno()), run, own, is_confined=bool(confinement))
    except BaseException as error:
        link.send(f"{type(error).__name__}: {error}".encode())
    finally:
        os._exit(1)
