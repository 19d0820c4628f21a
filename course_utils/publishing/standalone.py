"""A lesson as one notebook, whose first cell carries the learner's half of this package and the checks."""

import ast
import base64
import io
import json
import sys
import zipfile
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import course_utils
from course_utils.classroom.release import build_release
from course_utils.errors import CourseError
from course_utils.files import write_atomically
from course_utils.grading.work import read_work
from course_utils.judge.suite import CHECKS
from course_utils.notebook.cells import SET_UP_ENDS, SET_UP_STARTS, read_cells
from course_utils.notebook.statements import split_statements
from course_utils.record.course import Course

MAX_MB = 10  # of files, packed. An editor cannot hold a much longer cell
_PACKAGE = Path(course_utils.__file__).parent
_START = "course_utils.student.standalone"

_CELL = f"""\
{SET_UP_STARTS}
# It unpacks this lesson's checks, and installs from PyPI whatever the lesson needs and this Python lacks.
# Run it again after each restart. You may leave it in when you hand in the notebook.
def _set_up(packed):
    import base64, hashlib, io, pathlib, sys, zipfile
    if sys.version_info < (3, 11):
        raise RuntimeError("This notebook needs Python 3.11 or later.")
    folder = pathlib.Path.home() / ".cache" / "course_utils" / hashlib.sha256(packed).hexdigest()[:16]
    if str(folder) not in sys.path:
        zipfile.ZipFile(io.BytesIO(base64.b64decode(packed))).extractall(folder)
        sys.path.insert(0, str(folder))
        for name in [name for name in sys.modules if name.split(".")[0] == "course_utils"]:
            del sys.modules[name]
    from {_START} import start
    start()
_set_up(b"PACKED")
{SET_UP_ENDS}"""


def write_standalone(course: Course, lesson: str, target: Path) -> None:
    own_folders = {folder.parent.resolve() for folder in (course.source(lesson), course.release(lesson))}
    if own_folders.intersection(target.resolve().parents):
        raise CourseError(f"{target} lies among the course's own notebooks. Name a file somewhere else.")
    released = build_release(course, lesson)
    if CHECKS not in released:
        raise CourseError(f"{lesson} has no checks of ours to bring. Hand out its notebook from release/.")
    write_atomically(target, _notebook(lesson, released))


def _notebook(lesson: str, released: dict[str, bytes]) -> bytes:
    """`released` is what students would otherwise get: the notebook, its checks and any data files."""
    content = released[f"{lesson}.ipynb"]
    sources = [cell.source for cell in read_cells(content) if cell.kind == "code"]
    sources += [text.decode(errors="replace") for name, text in released.items() if name.endswith(".py")]
    own = {name for source in sources for s in split_statements(source) for name in _imports(s.text)}
    used = _reached({*own, _START})
    needs = {"packages": _requirements(own, used), "corpora": "course_utils.toolkit.datasets" in used}
    files = {
        **_package_files(used | _reached(f"course_utils.{name}" for name in course_utils.__all__)),
        **{f"course_utils/release/{lesson}/{name}": one for name, one in released.items()},
        "needs.json": json.dumps(needs).encode(),
    }
    notebook = json.loads(content)
    cell = {
        "cell_type": "code",
        **({"id": "standalone-set-up"} if notebook["nbformat_minor"] >= 5 else {}),
        "metadata": {"cellView": "form", "jupyter": {"source_hidden": True}},  # folded, in Colab and in Lab
        "source": _CELL.replace("PACKED", _packed(files)).splitlines(keepends=True),
        "outputs": [],
        "execution_count": None,
    }
    notebook["cells"].insert(0, cell)
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode()


def _imports(source: str) -> set[str]:
    """Each dotted name that is imported anywhere in `source`, which may or may not be a module."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except SyntaxError:
        return set()
    names = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    froms = [node for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    return names | {f"{node.module}.{alias.name}" for node in froms for alias in node.names}


def _reached(names: Iterable[str]) -> set[str]:
    """`names`, and all that importing them can import by way of this package."""
    found: set[str] = set()
    pending = list(names)
    while pending:
        if (name := pending.pop()) in found:
            continue
        found.add(name)
        top, _, rest = name.partition(".")
        if top == "course_utils" and rest:
            pending.append(name.rpartition(".")[0])
            if rest in course_utils._HOME_OF:
                pending.append(f"{top}.{course_utils._HOME_OF[rest]}")
            stem = _PACKAGE.joinpath(*rest.split("."))
            for path in filter(Path.is_file, (stem.with_suffix(".py"), stem / "__init__.py")):
                pending += _imports(path.read_text(encoding="utf-8"))
    return found


def _package_files(modules: set[str]) -> dict[str, bytes]:
    """Whole subpackages, since templates and the modules that child processes run are never imported."""
    wanted = {"__init__", *(name.split(".")[1] for name in modules if name.startswith("course_utils."))}
    files = read_work(_PACKAGE).files.items()
    return {f"course_utils/{n}": one for n, one in files if n.partition("/")[0].removesuffix(".py") in wanted}


def _requirements(own: set[str], used: set[str]) -> dict[str, str]:
    """By module: what the notebook imports, and those of our dependencies that its part of us does."""
    declared = map(Requirement, metadata.requires("word-vectors-course") or ())
    ours = {canonicalize_name(one.name): f"{one.name}{one.specifier}" for one in declared if not one.marker}
    direct, providers = {name.partition(".")[0] for name in own}, metadata.packages_distributions()
    found = {}
    for module in sorted({name.partition(".")[0] for name in used} - sys.stdlib_module_names):
        for provider in map(canonicalize_name, providers.get(module, [])[:1]):
            if module != "course_utils" and (provider in ours or module in direct):
                found[module] = ours.get(provider, provider)
    return found


def _packed(files: dict[str, bytes]) -> str:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 9)
    if packed.tell() > MAX_MB * 2**20:
        raise CourseError(f"The lesson's files pack to over {MAX_MB} MB, which is too much for one notebook.")
    return base64.b64encode(packed.getvalue()).decode()
