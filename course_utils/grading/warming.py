"""What the fork server can do once for the whole class. None of it may hold anything of the solution's."""

import ast
import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from itertools import dropwhile

from course_utils.grading.plan import Plan
from course_utils.notebook.cells import Cell, read_cells
from course_utils.notebook.statements import split_statements
from course_utils.sandbox.launch import WARM_SHELL
from course_utils.sandbox.tables import READERS

_DRAW_ONCE = "from course_utils.sandbox.figures import draw_once; draw_once()"
_PARSE_AHEAD = "from course_utils.sandbox.tables import parse_ahead; parse_ahead"
_LARGE = 2**18  # bytes
_HUGE = 2**23
_SETTING = re.compile(r"environ(\[.*\] *=[^=]|\.update|\.setdefault)|putenv|load_dotenv|[%'](set_)?env\b")
_PLAIN_SETTING = re.compile(r"""os\.environ\[["']\w+["']\] *= *["'][^"']*["']""")


def settings_for(files: Mapping[str, bytes]) -> tuple[tuple[str, str], ...]:
    """Huge pages speed work on huge data. Elsewhere they would only make a sparse array dear."""
    is_huge = any(len(content) > _HUGE for content in files.values())
    return (("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1"),) if is_huge else ()


def shell_imports(cells: list[Cell], files: Collection[str]) -> list[str]:
    """A shell, and the solution's plain imports. Its run shows any others, which are then paid for twice."""
    local = {name.partition("/")[0].removesuffix(".py") for name in files}
    statements = [WARM_SHELL, _DRAW_ONCE]
    for cell in (cell for cell in cells if cell.kind == "code" and not cell.is_demo):
        for one in split_statements(cell.source):
            statements += [f"import {name}" for name in one.modules if name.partition(".")[0] not in local]
            if not (cell.is_answer or cell.is_test) and _PLAIN_SETTING.fullmatch(one.text):
                statements.append(f"import os; {one.text}")
    return list(dict.fromkeys(statements))


def must_start_cold(plan: Plan, sources: list[str]) -> bool:
    """Whether these cells set a variable and then import something, which may read it only as it loads."""
    if plan.suites or not any(map(_SETTING.search, sources)):
        return False
    texts = (one.text for source in sources for one in split_statements(source))
    unseen = (text for text in texts if f"import os; {text}" not in plan.setup.imports)
    return any("import" in text for text in dropwhile(lambda text: not _SETTING.search(text), unseen))


def table_readings(plan: Plan, put: Callable[[str, bytes], str]) -> Iterator[str]:
    """Statements that parse the assignment's large tables, from copies that `put` lays out."""
    released = "\n".join(source for template in plan.templates for source in template.released)
    readings = {}
    for text, call in _calls(plan):
        with suppress(ValueError, TypeError, IndexError, KeyError):  # not a reading of a file by its name
            reader, (argument,) = ast.unparse(call.func).rpartition(".")[2], call.args
            name = posixpath.normpath(ast.literal_eval(argument))
            options = {str(one.arg): ast.literal_eval(one.value) for one in call.keywords}
            is_table = reader in READERS and not options.keys() & {"chunksize", "iterator"}
            if is_table and len(plan.files[name]) > _LARGE and (not options or text in released):
                readings[name] = reader, options
    for name, (reader, options) in readings.items():
        path = put(name, plan.files[name])
        yield f"{_PARSE_AHEAD}({reader!r}, {path!r}, {options!r})"


def _calls(plan: Plan) -> Iterator[tuple[str, ast.Call]]:
    """The solution's, each with its statement."""
    if all(len(content) <= _LARGE for content in plan.files.values()):
        return
    cells = [cell for content in plan.solution.files.values() for cell in read_cells(content)]
    for cell in (cell for cell in cells if cell.kind == "code" and not cell.is_demo):
        for text in (s.text for s in split_statements(cell.source) if s.kind != "broken"):
            yield from ((text, node) for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Call))
