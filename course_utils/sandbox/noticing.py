"""Inside the student's process: noting what it was refused and what it imported. It enforces nothing."""

import functools
import os
import re
import shutil
import socket
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from course_utils.sandbox.messages import Folders, Noticed
from course_utils.sandbox.usage import Cause, Kind

CELL = "<ipython-input"  # how a cell's file name starts, by which numba knows where to keep its cache
MAX_NOTICED = 200  # of each sort, between two messages
_WORD = re.compile(r"""[^\s'"<>|;&=()]+""")
_LOCAL = re.compile(r"|None|localhost|127\..*|0\.0\.0\.0|::1?")
_URL = re.compile(r"\b(?:https?|ftp|ssh|git)://(?!localhost|127\.)([\w.-]+)")
_ERRORS: dict[Kind, re.Pattern[str]] = {
    "memory": re.compile(r"^\w*MemoryError|\[Errno 12\]"),
    "disk": re.compile(r"\[Errno (27|28|122)\]|disk is full"),
    "network": re.compile("Network is unreachable|Connection refused|name resolution"),
    "package": re.compile(
        r"^ModuleNotFoundError: No module named '(?!google)\w+'"
        # A library that lacks an optional package says so in words, and with an error, of its own choosing.
        r"|^(Import|ModuleNotFound)Error: (?!No module named|cannot import name|attempted relative)"
        r"|\b(pip|conda|to) install\b|\b(not|be) installed\b"
        r"|not a recognised GUI loop or backend|^UsageError: \w+ magic .* not found\.$"
    ),
    "system": re.compile(r"\[Errno (1|13|18|24|30|38)\]"),
}


class Noticer:
    def __init__(self, folders: Folders, own: tuple[str, ...], has_network: bool):
        """`own` are the other folders that it may write in."""
        self.work, self.has_network = os.path.join(folders.work, ""), has_network
        self.writable = tuple(os.path.join(folder, "") for folder in (folders.root, *own))
        self.libraries = tuple(os.path.join(path, "") for path in (*sys.path, sys.prefix) if path)
        self.modules, self.is_serving, self.busy = len(sys.modules), False, threading.local()
        self.causes: set[Cause] = set()
        self.absent: set[str] = set()  # packages that anything has tried to import
        self.absent_programs: set[str] = set()
        self.paths: dict[str, set[str]] = {"read": set(), "unread": set(), "unwritten": set()}

    def watch_access(self) -> None:
        reads = ("os.listdir", "os.scandir", "os.chdir", "sqlite3.connect")
        handlers: dict[str, Callable[..., None]] = dict.fromkeys(reads, self._read) | {
            "open": self._open,
            "os.mkdir": self._mkdir,
            "os.chmod": self._chmod,
            "subprocess.Popen": self._start,
            "os.system": lambda command: self._mentions(os.fsdecode(command)),
            "socket.__new__": self._socket,
            "socket.bind": lambda *_: setattr(self, "is_serving", True),
            "socket.connect": self._connect,
            "socket.sendto": self._connect,
            "socket.getaddrinfo": self._look_up,
            "socket.gethostbyname": self._look_up,
        }

        def hear(event: str, args: tuple[Any, ...]) -> None:
            if event in handlers:
                self._guarded(handlers[event], *args)

        sys.addaudithook(hear)
        self._watch_stat()

    def _guarded(self, handler: Callable[..., None], *args: Any) -> None:
        """A handler's own looking is not noted, and its errors are not the student's."""
        if not getattr(self.busy, "is_set", False):
            self.busy.is_set = True
            try:
                with suppress(OSError, ValueError, TypeError):
                    handler(*args)
            finally:
                self.busy.is_set = False

    def _watch_stat(self) -> None:
        """Asking whether a file exists raises no audit event."""
        real = os.stat

        @functools.wraps(real, assigned=("__name__", "__qualname__", "__doc__"))
        def stat(path: Any, **options: Any) -> os.stat_result:
            try:
                return real(path, **options)
            except FileNotFoundError:
                self._guarded(self._read, path)
                raise

        stat.__module__, vars(os)["stat"] = "os", stat
        for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            if real in able:
                able.add(stat)

    def take(self) -> Noticed | None:
        """What is new since the last time, if anything is."""
        modules = []
        if len(sys.modules) != self.modules:  # merely listing them would copy hundreds of the server's pages
            modules = list(filter(self._is_installed, list(sys.modules)[self.modules :]))
            self.modules = len(sys.modules)
        if not (modules or self.causes or any(self.paths.values())):
            return None
        causes, paths = self.causes, self.paths
        self.causes, self.paths = set(), {sort: set() for sort in paths}
        return Noticed(sorted(causes), modules, **{sort: sorted(found) for sort, found in paths.items()})

    def _is_installed(self, name: str) -> bool:
        with suppress(AttributeError, KeyError):
            return str(object.__getattribute__(sys.modules[name], "__file__")).startswith(self.libraries)
        return False

    def error(self, text: str) -> None:
        """An uncaught error shows what was refused in C, or in another process."""
        text = text[:1000]
        self._guarded(self._mentions, text)
        for kind, pattern in _ERRORS.items():
            is_explained = any(cause.kind == kind for cause in self.causes)
            if pattern.search(text) and not is_explained:
                self._note(kind, self._detail(kind, text))
        for program in self.absent_programs.intersection(_WORD.findall(text)):
            self._note("package", program)

    def _detail(self, kind: Kind, error: str) -> str:
        if kind == "package":
            return next((word for word in re.findall(r"\w+", error) if word in self.absent), error)
        return "" if kind == "memory" else error

    def find_spec(self, name: str, path: Any = None, _target: Any = None) -> None:
        """As the last finder, it is asked only for what is absent. Libraries often try for such things."""
        files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe(1)))
        importer = next(file for file in files if "importlib" not in file)
        if path is None and name != "google":  # that is Colab
            self.absent.add(name)
            if importer.startswith((CELL, self.work)):
                self._note("package", name)

    def _note(self, kind: Kind, detail: str) -> None:
        if len(self.causes) < MAX_NOTICED:
            self.causes.add(Cause(kind, detail[:200]))

    def _note_path(self, sort: str, path: str) -> None:
        if len(self.paths[sort]) < MAX_NOTICED:
            self.paths[sort].add(path)

    def _is_own(self, path: str) -> bool:
        real = os.path.join(os.path.realpath(path), "")
        return real.startswith(self.writable) and os.access(path, os.W_OK)

    def _open(self, path: Any, _mode: Any, flags: int) -> None:
        (self._write if flags & (os.O_WRONLY | os.O_RDWR) else self._read)(path)

    def _read(self, name: Any) -> None:
        path = os.path.abspath(os.fsdecode(name))
        if os.path.join(path, "").startswith((self.work, *self.libraries)) or self._is_own(path):
            return
        try:
            if not os.path.exists(path) or os.path.isfile(path) or os.path.isdir(path):
                os.close(os.open(path, os.O_RDONLY))
                self._note_path("read", path)
        except OSError:
            self._note_path("unread", path)

    def _write(self, name: Any) -> None:
        path = os.path.abspath(os.fsdecode(name))
        if not path.startswith(self.work) and not self._is_own(os.path.dirname(path)):
            self._note_path("unwritten", path)

    def _mkdir(self, name: Any, *_rest: Any) -> None:
        if not os.path.exists(name):
            self._write(name)

    def _chmod(self, name: Any, mode: int, *_rest: Any) -> None:
        if mode & ~os.stat(name).st_mode & 0o100:
            self._note("system", "making a file executable")

    def _start(self, program: Any, words: Any, *_rest: Any) -> None:
        self._mentions(str(words))
        if os.sep not in (name := os.fsdecode(program)) and not shutil.which(name):
            self.absent_programs.add(name)

    def _mentions(self, text: str) -> None:
        for word in _WORD.findall(text[:10_000]):
            if word.startswith(("../", "/", "~/")) and word.strip("/"):
                self._read(os.path.expanduser(re.split(r"[*?\[]", word)[0].rstrip(",:")))
        if re.search(r"\b(curl|wget|git)\b", text):
            for host in _URL.findall(text):
                self._note("network", host)

    def _socket(self, _socket: Any, family: int, *_rest: Any) -> None:
        if not self.has_network and family in (-1, socket.AF_INET):  # urllib3 tries IPv6 as it is imported
            self._note("network", "")

    def _connect(self, _socket: Any, address: Any) -> None:
        if isinstance(address, tuple) and not (self.is_serving and _LOCAL.fullmatch(str(address[0]))):
            self._note("network", str(address[0]))

    def _look_up(self, host: Any, *_rest: Any) -> None:
        if not _LOCAL.fullmatch(str(host)) and host != socket.gethostname():
            self._note("network", str(host))
