"""An IPython shell that runs a notebook's cells and collects their outputs, without a kernel."""

import asyncio
import contextvars
import fnmatch
import io
import re
import subprocess
import sys
import traceback
import warnings
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import cache
from types import ModuleType, SimpleNamespace
from typing import Any

from comm import get_comm_manager
from ipykernel.zmqshell import ZMQInteractiveShell as Base
from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from traitlets import Type
from traitlets.config import Config

from course_utils.sandbox.noticing import CELL
from course_utils.sandbox.outputs import Outputs

_STUDENTS, _GIVEN = f"{CELL} of the student", f"{CELL} given"
_KEEP_THEIR_ERRORS = ("ipywidgets.widgets.widget_output", "ipywidgets.widgets.interaction")
_MAY_AWAIT = re.compile(r"\b(await|async)\b")
_INSTALLS = re.compile(r"\b(pip3?|conda|mamba|apt|apt-get|uv)\b.*\b(install|uninstall|add|update|upgrade)\b")


class _Stream(io.TextIOBase):
    encoding = "UTF-8"

    def __init__(self, shell: "ZMQInteractiveShell", name: str):
        self.shell, self.name = shell, name

    def fileno(self) -> int:
        return 2 if self.name == "stderr" else 1

    def write(self, text: str) -> int:
        # nbgrader fails a test cell that writes to stderr. The student's own writing there must not.
        is_signal = self.name == "stderr" and not any(
            frame.f_code.co_filename.startswith(_STUDENTS)
            for frame, _ in traceback.walk_stack(sys._getframe())
        )
        self.shell.outputs.stream("stderr" if is_signal else "stdout", text)
        return len(text)


class _Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], *_args: Any, **options: Any) -> None:
        assert self.shell
        name = (options.get("transient") or {}).get("display_id")
        self.shell.outputs.display(data, name, options.get("update", False))

    def clear_output(self, wait: bool = False) -> None:
        assert self.shell
        self.shell.outputs.clear(wait)


class _Hook(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: dict[str, Any], md_dict: Any = None) -> None:
        assert self.shell
        self.shell.outputs.result(format_dict)


class _Store(dict[str, Any]):
    """For `%cd` and `%store`. IPython's own is in the server's folder, which is out of reach."""

    def keys(self, pattern: str = "*") -> Any:
        return fnmatch.filter(self, pattern)


class _Compiler(CachingCompiler):
    prefix = _STUDENTS

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        return f"{self.prefix} {hash(transformed_code)}>"


class ZMQInteractiveShell(Base):
    """Notebooks and libraries tell by this name that they are in Jupyter."""

    display_pub_class: Any = Type(_Publisher)
    displayhook_class: Any = Type(_Hook)
    compiler_class = Type(_Compiler)
    outputs = Outputs(0)
    _on_error: Callable[[str], None] = staticmethod(lambda _text: None)
    _loop: asyncio.AbstractEventLoop | None = None

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def ask_exit(self) -> None:
        pass

    def system(self, command: str) -> None:
        if _INSTALLS.search(command):
            print("Nothing is installed while grading.")
            return
        line = self.var_expand(command, depth=1)
        with subprocess.Popen(line, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
            assert process.stdout
            while chunk := process.stdout.read(65536):
                sys.stdout.write(chunk.decode(errors="replace").replace("\n", "\r\n"))  # as a terminal has it
        self.user_ns["_exit_code"] = process.returncode

    def showtraceback(self, exc_tuple: Any = None, *_args: Any, **_kwargs: Any) -> None:
        """IPython also calls this for a figure that cannot be drawn, say, which fails a test too."""
        error, caller = (exc_tuple or sys.exc_info())[1], sys._getframe(1).f_globals.get("__name__")
        if error and caller not in _KEEP_THEIR_ERRORS:
            self._report(error)

    def showsyntaxerror(self, *_args: Any, **_kwargs: Any) -> None:
        self.showtraceback()

    showindentationerror = showsyntaxerror

    def _report(self, error: BaseException) -> None:
        sys.last_type, sys.last_value, sys.last_traceback = type(error), error, error.__traceback__
        frames = traceback.walk_tb(error.__traceback__)
        own = [(frame, line) for frame, line in frames if frame.f_code.co_filename.startswith(CELL)]
        lines = [f"line {one.lineno}: {one.line}" for one in traceback.StackSummary.extract(iter(own[-5:]))]
        self.outputs.error(type(error).__name__, str(error), lines)
        self._on_error(f"{type(error).__name__}: {error}")

    def _format_exception_for_storage(self, *_args: Any, **_kwargs: Any) -> dict[str, Any]:
        return {}  # IPython would spend 0.2 s on a coloured traceback for its history

    def _tee(self, channel: str) -> Any:
        return nullcontext()  # IPython would keep its own copy of all that is printed

    def adopt(self, module: ModuleType) -> None:
        """Let magics work on a lesson's answers, which are run one statement at a time."""
        self.user_module, self.user_ns = module, vars(module)
        self.init_user_ns()

    async def _run(self, source: str) -> Any:
        """As a kernel does, inside a running event loop."""
        python = ""
        if _MAY_AWAIT.search(source):
            with suppress(Exception):  # `run_cell` reports it
                python = self.transform_cell(source)
        if not python or not self.should_run_async(source, transformed_cell=python):
            return self.run_cell(source, store_history=True)
        result = await self.run_cell_async(source, store_history=True, transformed_cell=python)
        self.events.trigger("post_execute")
        self.events.trigger("post_run_cell", result)
        return result

    def execute(
        self, source: str, budget: int, is_given: bool, on_error: Callable[[str], None]
    ) -> list[dict[str, Any]]:
        """Run a cell. `is_given` says that the instructor wrote it."""
        if not self._loop:  # the first cell of this process
            self._loop = asyncio.new_event_loop()
            self._context = contextvars.copy_context()  # where NumPy and decimal keep their settings
            sys.stdout, sys.stderr = _Stream(self, "stdout"), _Stream(self, "stderr")
        self.compile.prefix = _GIVEN if is_given else _STUDENTS
        self.outputs, self._on_error = Outputs(budget), on_error
        task = self._loop.create_task(self._run(source), context=self._context)
        result = self._loop.run_until_complete(task)
        if error := result.error_before_exec or result.error_in_exec:  # IPython does not show them all
            self._report(error)
        return self.outputs.items


def _draw_figures_once() -> None:
    """After each cell pyplot would draw them for a window, and then again for the outputs."""
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        vars(pyplot)["draw_all"] = lambda force=False: None


@cache
def warm_shell() -> ZMQInteractiveShell:
    config = Config()
    config.HistoryManager.enabled = False  # it would start a thread
    shell: Any = ZMQInteractiveShell.instance(config=config)
    shell.db = _Store()
    shell.extension_manager.load_extension("storemagic")
    for name in ("pip", "conda", "mamba", "micromamba", "uv"):
        shell.register_magic_function(lambda _line: shell.system("pip install"), "line", name)
    warnings.showwarning = lambda message, category, *_: print(f"{category.__name__}: {message}")
    shell.kernel = SimpleNamespace(
        shell=shell, comm_manager=get_comm_manager(), get_parent=lambda *_: {}, implementation="ipython"
    )
    shell.events.register("post_execute", _draw_figures_once)
    formatter = shell.display_formatter
    for one in (formatter.formatters["text/html"], formatter.mimebundle_formatter):
        # Its diagram takes longer to make than many a model to fit, and without its script is not kept.
        one.for_type_by_name("sklearn.base", "BaseEstimator", lambda _model: None)
    shell.run_cell("pass")
    return shell
