"""The Python that runs students' code: the grader's own, or that of a kernel in another environment."""

import ast
import os
import subprocess
import sys
from dataclasses import dataclass
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from pathlib import Path

from course_utils.sandbox.access import PACKAGE, library_folders
from course_utils.sandbox.backend import SandboxError

_OLDEST = (3, 11)
_DESCRIBE = """
import importlib.machinery as m, importlib.util as u, sys
present = [name for name in ("ipykernel", "msgspec") if u.find_spec(name)]
print((sys.version_info[:2], m.EXTENSION_SUFFIXES[0], [sys.prefix, sys.base_prefix], sys.path[1:], present))
"""
# Our own modules are loaded by name from where they lie, so that none of the grader's others comes with them.
_START = """
import importlib.machinery as m, importlib.util as u, sys
for name, folder in zip(sys.argv[1::2], sys.argv[2::2]):
    spec = m.PathFinder.find_spec(name, [folder])
    sys.modules[name] = u.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
del sys.argv[1:]
from course_utils.sandbox.fork_server import main
main()
"""


@dataclass(frozen=True)
class Interpreter:
    executable: str
    prefixes: list[str]
    libraries: list[str]
    lent: list[Path]  # the grader's modules that it needs

    @property
    def command(self) -> list[str]:
        lent = [word for path in self.lent for word in (path.stem, str(path.parent))]
        return [self.executable, "-s", "-P", "-c", _START, *lent]

    @property
    def readable(self) -> list[str]:
        parts = ("bin", "lib", "lib64", "share", "pyvenv.cfg")
        own = [os.path.join(prefix, part) for prefix in self.prefixes for part in parts]
        return [*own, *self.libraries, *map(str, self.lent)]


def interpreter(python: str | None) -> Interpreter:
    """Raises, naming what is lacking, if students' code cannot be run by `python`."""
    if python in (None, sys.executable):
        return Interpreter(sys.executable, [sys.prefix, sys.base_prefix], library_folders(), [PACKAGE])
    assert python
    try:
        described = subprocess.run([python, "-E", "-c", _DESCRIBE], capture_output=True, cwd="/", timeout=60)
        version, binary, prefixes, path, present = ast.literal_eval(
            described.stdout.decode().splitlines()[-1]
        )
    except (OSError, IndexError, ValueError, SyntaxError, subprocess.TimeoutExpired):
        raise SandboxError(f"The kernel's program, {python}, is not a Python 3 that starts.") from None
    if version < _OLDEST:
        raise SandboxError(f"The kernel's {python} is Python {version[0]}.{version[1]}; grading needs 3.11.")
    is_alike = binary == EXTENSION_SUFFIXES[0]  # then it can load our msgspec, which is compiled
    for name in ("ipykernel",) if is_alike else ("ipykernel", "msgspec"):
        if name not in present:
            raise SandboxError(f"The kernel's Python lacks {name}. Run `{python} -m pip install {name}`.")
    lent = [PACKAGE, *_homes("pyseccomp"), *([] if "msgspec" in present else _homes("msgspec"))]
    return Interpreter(python, prefixes, library_folders(path, prefixes), lent)


def _homes(name: str) -> list[Path]:
    spec = find_spec(name)
    return [Path(str(spec.origin).removesuffix("__init__.py"))] if spec else []
