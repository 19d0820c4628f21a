"""An IPython shell that runs a notebook's cells and collects their outputs, without a kernel."""

import base64
import io
import re
import subprocess
import sys
import traceback
import warnings
from contextlib import nullcontext
from functools import cache
from typing import Any

from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from course_utils.sandbox.outputs import Outputs

_STUDENTS, _GIVEN = "<cell of the student", "<cell given"
_INSTALLS = re.compile(r"\b(pip3?|conda|mamba|apt|apt-get|uv)\b.*\b(install|uninstall|add|update|upgrade)\b")


class _Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, shell: "Shell", name: str):
        self.shell, self.name = shell, name

    def write(self, text: str) -> int:
        # nbgrader fails a test cell that writes to stderr. The student's own writing there must not.
        is_signal = self.name == "stderr" and not any(
            frame.f_code.co_filename.startswith(_STUDENTS)
            for frame, _ in traceback.walk_stack(sys._getframe())
        )
        self.shell.outputs.stream("stderr" if is_signal else "stdout", text)
        return len(text)


def _shown(data: dict[str, Any]) -> dict[str, Any]:
    image = data.get("image/png")
    return {**data, "image/png": base64.b64encode(image).decode()} if isinstance(image, bytes) else data


class _Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], *_args: Any, **_kwargs: Any) -> None:
        assert self.shell
        self.shell.outputs.display(_shown(data))


class _Hook(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: dict[str, Any], md_dict: Any = None) -> None:
        assert self.shell
        self.shell.outputs.result(_shown(format_dict))


class _Compiler(CachingCompiler):
    prefix = _STUDENTS

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        return f"{self.prefix} {hash(transformed_code)}>"


class Shell(InteractiveShell):
    outputs = Outputs(0)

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
                sys.stdout.write(chunk.decode(errors="replace"))

    def showtraceback(self, *_args: Any, **_kwargs: Any) -> None:
        pass  # `execute` reports errors

    showsyntaxerror = showindentationerror = showtraceback

    def _tee(self, channel: str) -> Any:
        return nullcontext()  # IPython would keep its own copy of all that is printed

    def variables(self) -> dict[str, Any]:
        return {name: value for name, value in self.user_ns.items() if name not in self.user_ns_hidden}

    def execute(self, source: str, budget: int, is_given: bool = False) -> list[dict[str, Any]]:
        """Run a cell. `is_given` says that the instructor wrote it."""
        self.compile.prefix = _GIVEN if is_given else _STUDENTS
        self.outputs = Outputs(budget)
        sys.stdout, sys.stderr = _Stream(self, "stdout"), _Stream(self, "stderr")
        result = self.run_cell(source, store_history=False)
        if error := result.error_before_exec or result.error_in_exec:
            own = [
                f
                for f in traceback.extract_tb(error.__traceback__)
                if f.filename.startswith((_STUDENTS, _GIVEN))
            ]
            lines = [f"line {frame.lineno}: {frame.line}" for frame in own[-5:]]
            self.outputs.error(type(error).__name__, str(error), lines)
        return self.outputs.items


@cache
def warm_shell() -> Shell:
    config = Config()
    config.HistoryManager.enabled = False  # it would start a thread
    shell = Shell.instance(
        config=config, display_pub_class=_Publisher, displayhook_class=_Hook, compiler_class=_Compiler
    )
    for name in ("pip", "conda", "mamba", "micromamba", "uv"):
        shell.register_magic_function(lambda _line: shell.system("pip install"), "line", name)
    warnings.showwarning = lambda message, category, *_: print(f"{category.__name__}: {message}")
    streams = sys.stdout, sys.stderr
    shell.execute("pass", 0)
    sys.stdout, sys.stderr = streams
    return shell
