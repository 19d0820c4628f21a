"""Which of a student's other files their code gets to see."""

import sys
from collections.abc import Collection
from fnmatch import fnmatch
from importlib.machinery import PathFinder
from pathlib import PurePosixPath

from course_utils.grading.scorecard import RESULT
from course_utils.grading.work import EXCHANGE_FILES, Work
from course_utils.judge.suite import CHECKS
from course_utils.sandbox.access import library_folders


def data_files(
    work: Work, notebook: str, reserved: Collection[str], ignored: Collection[str] = ()
) -> tuple[dict[str, bytes], list[str]]:
    """The files beside `notebook` that do not clash with `reserved`; and notes on stray modules."""
    reserved = {*reserved, *EXCHANGE_FILES, CHECKS, RESULT}
    folder = notebook[: notebook.rfind("/") + 1]
    reserved_folders = {str(parent) for name in reserved for parent in PurePosixPath(name).parents}
    files, strays = {}, set()
    for path, content in work.files.items():
        name = path.removeprefix(folder)
        if not path.startswith(folder) or name.lower().endswith(".ipynb"):
            continue
        if any(fnmatch(part, pattern) for part in name.split("/") for pattern in ignored):
            continue
        if (
            name in reserved
            or name in reserved_folders
            or any(str(p) in reserved for p in PurePosixPath(name).parents)
        ):
            continue
        module = name.removesuffix(".py").removesuffix("/__init__")
        if module != name and _is_installed(module):
            strays.add(f"{name!r} was left out, as it would hide the installed {module}")
        else:
            files[name] = content
    return files, sorted(strays)


def _is_installed(module: str) -> bool:
    if module == "course_utils" or module in sys.stdlib_module_names:
        return True
    found = module.isidentifier() and PathFinder.find_spec(module, library_folders())
    return bool(found and found.origin)
