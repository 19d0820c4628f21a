"""Which packages go into the image: those that the course pins, then any other that its code needs."""

import json
import re
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from packaging.utils import canonicalize_name

from course_utils.sandbox.backend import CannotConfine

# What the students' side of this package imports.
_OURS = """
    cloudpickle ipykernel ipython ipywidgets jinja2 matplotlib msgspec nltk numba numpy psutil pyseccomp tqdm
"""
# This package is copied in. The others are for Windows alone, though `pip freeze` does not say so.
_LEFT_OUT = {"word-vectors-course", "pywin32", "pywinpty"}
_NAME = re.compile(r"[A-Za-z0-9][\w.-]*")
_INCLUDE = re.compile(r"(?:-r|--requirement)[ =]*(.+)")
_ON_THIS_MACHINE = re.compile(r"-e|--editable|-c|--constraint|[./]|.*\bfile:")
_IMPORT = re.compile(r'(?:^|"|\\n)\s*(?:import|from)\s+(\w+)', re.MULTILINE)  # in a script, or in JSON


def pins(requirements: str, source: str) -> list[str]:
    """A package that `requirements` gives no version for gets the one that is installed here."""
    lines = list(_lines(Path(requirements), set())) if Path(requirements).is_file() else []
    lines = [line for line in lines if _name(line) not in _LEFT_OUT]
    wanted = {*_OURS.split(), *map(canonicalize_name, _imported(Path(source)) if source else ())}
    lines += sorted(wanted - _LEFT_OUT - set(map(_name, lines)))
    return [_as_installed(line) if _NAME.fullmatch(line) else line for line in lines]


def _lines(path: Path, seen: set[Path]) -> Iterator[str]:
    seen.add(path.resolve())
    try:
        content = path.read_bytes()
    except OSError as error:
        raise CannotConfine(f"The list of packages {path} cannot be read: {error.strerror}.") from None
    text = content.decode(json.detect_encoding(content), errors="replace")  # PowerShell writes UTF-16
    for raw in re.sub(r"\\\r?\n", " ", text).splitlines():
        # With one hash, pip would demand them of the packages that are added too.
        line = re.sub(r"(^|\s)(#.*|--hash[= ]\S+)", "", raw).strip()
        if included := _INCLUDE.fullmatch(line):
            if (path.parent / included[1]).resolve() not in seen:
                yield from _lines(path.parent / included[1], seen)
        elif line and not _ON_THIS_MACHINE.match(line):
            yield line


def _name(line: str) -> str:
    found = _NAME.match(line)
    return canonicalize_name(found[0]) if found else ""


def _imported(source: Path) -> set[str]:
    """The installed packages that any assignment imports, so that one image serves the whole course."""
    paths = [path for pattern in ("*.py", "*.ipynb") for path in source.rglob(pattern) if path.is_file()]
    modules = {name for path in paths for name in _IMPORT.findall(path.read_text("utf-8", "replace"))}
    providers = metadata.packages_distributions()
    return {name for module in modules for name in providers.get(module, ())}


def _as_installed(name: str) -> str:
    """A local suffix, such as `+cpu`, names a build that the package index does not have."""
    try:
        return f"{name}=={metadata.version(name).partition('+')[0]}"
    except metadata.PackageNotFoundError:
        return name
