"""The student's process. Nothing here is trusted: the grader judges only the plain data that comes out."""

import builtins
import os
import random
import signal
import sys
import tempfile
import threading
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

from course_utils.sandbox.channel import OUT_OF_MEMORY, Channel, pack, unpack
from course_utils.sandbox.messages import (
    Borrow,
    CellRan,
    Invoke,
    ListVariables,
    Load,
    Message,
    Plain,
    Reply,
    Run,
    RunCell,
    ToChild,
    Trespass,
    Trespassed,
    Variables,
)
from course_utils.sandbox.noticing import Noticer
from course_utils.sandbox.trespass import faults

if TYPE_CHECKING:
    from course_utils.sandbox.answers import Answers

if sys.platform == "linux":
    from resource import RUSAGE_SELF, getrusage


class Child:
    def __init__(self, channel: Channel, noticer: Noticer, memory: int):
        self.channel, self.noticer, self.memory, self.pid = channel, noticer, memory, os.getpid()

    @cached_property
    def answers(self) -> "Answers":
        from course_utils.sandbox.answers import Answers

        return Answers(self)

    @staticmethod
    def shell() -> Any:
        """IPython, which a lesson's answers rarely need, and which makes every fork slower."""
        from course_utils.sandbox.shell import warm_shell

        return warm_shell()

    def serve(self) -> Plain:
        """Answer the grader until it replies to a question of ours."""
        while True:
            match message := self.channel.receive(ToChild):
                case Reply(reply):
                    return reply
                case RunCell(source, budget, is_given):
                    self.send(CellRan(self.shell().execute(source, budget, is_given, self.noticer.error)))
                case Load():
                    self.send(self.answers.load(message))
                case ListVariables(key, assigned):
                    self.send(Variables(self.answers.variables(key, assigned)))
                case Invoke(key, requests):
                    for request in requests:
                        self.send(Reply(self.answers.invoke(key, request)))
                case Borrow(target, request):
                    self.send(Reply(self.answers.answer(target, request)))
                case Trespass():
                    self.channel.send(Trespassed(faults(message)))

    def send(self, message: Message) -> None:
        if os.getpid() != self.pid:  # the student's code forked, and both copies came back
            os._exit(0)
        if sys.platform == "linux" and getrusage(RUSAGE_SELF).ru_maxrss * 1024 > self.memory:
            raise MemoryError  # or the grade would depend on whether the watchdog looked in time
        if noticed := self.noticer.take():
            self.channel.send(noticed)
        self.channel.send(message)


def _no_input(_prompt: object = "") -> NoReturn:
    raise EOFError("input() has nobody to ask while grading")


def prepare() -> None:
    """All that can be done before a submission is known."""
    vars(builtins).update(input=_no_input, get_ipython=Child.shell, display=print)
    # As in a kernel, where breakpoint() has no debugger.
    sys.argv, sys.breakpointhook = ["ipykernel_launcher.py", "-f", "kernel.json"], lambda *_, **__: None
    signal.signal(signal.SIGINT, signal.default_int_handler)  # the grader's workers ignore it
    unpack(pack(Reply({})), ToChild)  # which builds the decoder
    if sys.platform == "linux":
        from multiprocessing import connection, context, heap

        # Unix sockets are denied, which a manager would use, and from Python 3.14 a pool.
        vars(connection)["default_family"] = "AF_INET"
        vars(context)["_default_context"]._default_context = context.ForkContext()
        vars(heap)["Arena"]._dir_candidates = []  # /dev/shm may be closed
    with suppress(ImportError):  # another environment's Python may lack what only lessons need
        from tqdm import tqdm

        from course_utils.toolkit.progress import progress_bar

        tqdm.set_lock(threading.RLock())  # its own lock would be one that all submissions share
        progress_bar([]).close()
    with suppress(ImportError):
        import numpy.random  # noqa: F401

        import course_utils.sandbox.answers  # noqa: F401


def run(channel: Channel, job: Run, own: tuple[str, ...], is_confined: bool) -> NoReturn:
    """`own` are the folders that it has to itself, apart from scratch. They come with a loopback."""
    try:
        folders = job.folders
        os.chdir(folders.work)
        os.environ.update(HOME=folders.home, PWD=folders.work)
        os.environ.update(TMPDIR=folders.temporary, JOBLIB_TEMP_FOLDER=folders.temporary)
        tempfile.tempdir, sys.dont_write_bytecode = folders.temporary, True
        noticer = Noticer(folders, own, has_network=bool(own))
        if is_confined:
            noticer.watch_access()
        sys.meta_path.append(noticer)
        installed = (at for at, path in enumerate(sys.path) if path.endswith("-packages"))
        sys.path.insert(next(installed, 0), "")  # the current folder, where IPython puts it
        random.seed(0)  # the same work always gets the same grade
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed(0)
        Child(channel, noticer, job.memory).serve()

    except MemoryError:
        os._exit(OUT_OF_MEMORY)  # what it took may still be held, so the process is of no further use
    finally:
        os._exit(1)
