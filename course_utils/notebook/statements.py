"""A code cell as separate top-level statements, each with the names that it binds and reads."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Literal

_WRAPPING_MAGIC = re.compile(r"\A(\s*)%%(time|capture|prun)\b.*")
_PROMPT = re.compile(r"^(>>>|\.\.\.)( |$)", re.MULTILINE)
_TIMED_LINE = re.compile(r"^([ \t]*)%time +", re.MULTILINE)
_MAGIC_LINE = re.compile(r"^([ \t]*)((?:\w+ *= *)?(?:%\w|![^=\n]).*|\?+[\w.]+|[\w.]+\?+)$", re.MULTILINE)
_CONTINUES = re.compile(r"[\s#)\]}]|(else|elif|except|finally)\b|$")
_DEFINES = re.compile(r"^[ \t]*(?:def|class) +(\w+)|^(\w+) *=[^=]", re.MULTILINE)
_CHECK = re.compile(r"""check\(["']?(\w+)["']?\)""")
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_INNER = {*_SCOPES, *_COMPREHENSIONS, ast.ClassDef}
_NOTED = {
    ast.Attribute,
    ast.Subscript,
    ast.AugAssign,
    ast.alias,
    ast.Global,
    ast.MatchAs,
    ast.MatchStar,
    ast.ExceptHandler,
}


@dataclass(frozen=True)
class Statement:
    text: str
    line: int  # where it starts in its cell
    kind: Literal["import", "definition", "constant", "other", "broken"]  # a constant makes no call
    binds: frozenset[str]  # "*" for a star import
    reads: frozenset[str] = frozenset()
    writes: frozenset[str] = frozenset()  # globals that it changes, or that a function in it would
    is_stub: bool = False

    @property
    def code(self) -> str:
        """Its text, on the lines that it had in its cell."""
        return "\n" * (self.line - 1) + self.text

    @cached_property
    def parts(self) -> tuple[str, ...]:
        """Its text; but each import of `import a, b` apart, so that `b` does not need `a` to be there."""
        if self.kind != "import" or not self.text.startswith("import") or "," not in self.text:
            return (self.text,)
        return tuple(f"import {part.strip()}" for part in self.text[6:].replace("\\", " ").split(","))

    @cached_property
    def checks(self) -> str:
        """The exercise that it checks, if it is just a call of `check`."""
        return found[1] if (found := _CHECK.fullmatch(self.text)) else ""

    @property
    def modules(self) -> list[str]:
        """Those that it imports, if it is an import."""
        match ast.parse(self.text).body[0] if self.kind == "import" else None:
            case ast.Import(names=names):
                return [alias.name for alias in names]
            case ast.ImportFrom(module=str(module), level=0):
                return [module]
        return []

    @property
    def syntax_error(self) -> str:
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse(self.code)
        except SyntaxError as error:
            return f"line {error.lineno or self.line}: {type(error).__name__}: {error.msg}"
        except (ValueError, RecursionError, MemoryError):
            return f"line {self.line}: Python cannot parse this"
        return ""


@lru_cache(maxsize=512)
def split_statements(source: str) -> tuple[Statement, ...]:
    """A part that does not parse becomes a `broken` statement, and leaves the rest of the cell usable."""
    source = _WRAPPING_MAGIC.sub(r"\1", source).replace("\r", "\n")
    if (parsed := _parse_cell(source)) is not None:
        return parsed
    statements: list[Statement] = []
    for line, text in _blocks(source):
        names = frozenset(a or b for a, b in _DEFINES.findall(text)[:1])
        parsed = _parse_cell(text)
        found = (Statement(text, 1, "broken", names),) if parsed is None else parsed
        statements += [replace(statement, line=statement.line + line - 1) for statement in found]
    return tuple(statements)


def names_reached(source: str, others: Iterable[str]) -> set[str]:
    """The names that a cell reads, itself or through what other cells have bound to them."""
    statements = [statement for other in others for statement in split_statements(other)]
    names: set[str] = set()
    new = {name for statement in split_statements(source) for name in statement.reads}
    while new := new - names:
        names |= new
        new = {name for s in statements if (s.binds | s.writes) & new for name in s.reads}
    return names


def _parse_cell(source: str) -> tuple[Statement, ...] | None:
    for prepare in (str, lambda text: _without_magics(textwrap.dedent(text))):
        try:
            with warnings.catch_warnings(action="ignore"):
                return tuple(_statements(prepare(source)))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
    return None


def _without_magics(source: str) -> str:
    """IPython's syntax as plain Python. Line by line, as its transformer is quadratic in a whole cell."""
    if source.lstrip().startswith(">>> "):
        source = _PROMPT.sub("", source)
    if source.lstrip().startswith("%%"):
        return _transformed(source)
    return _MAGIC_LINE.sub(lambda line: line[1] + _transformed(line[2]), _TIMED_LINE.sub(r"\1", source))


def _transformed(magic: str) -> str:
    from IPython.core.inputtransformer2 import TransformerManager

    try:
        return str(TransformerManager().transform_cell(magic)).rstrip("\n")
    except Exception as error:
        raise SyntaxError from error


def _blocks(source: str) -> Iterator[tuple[int, str]]:
    """Cut wherever a line starts a new statement in the first column."""
    lines, start = source.split("\n"), 0
    for index in range(1, len(lines) + 1):
        if index == len(lines) or not (_CONTINUES.match(lines[index]) or lines[index - 1].startswith("@")):
            yield start + 1, "\n".join(lines[start:index])
            start = index


def _statements(source: str) -> Iterator[Statement]:
    lines = source.encode().split(b"\n")
    for node in ast.parse(source).body:
        first = min([node.lineno, *(d.lineno for d in getattr(node, "decorator_list", []))])
        own = lines[first - 1 : node.end_lineno]
        own[-1] = own[-1][: node.end_col_offset]
        own[0] = own[0][node.col_offset :]
        names = _Names()
        names.scan(node)
        yield Statement(
            b"\n".join(own).decode(),
            first,
            _kind(node),
            frozenset(names.binds),
            frozenset(names.reads),
            frozenset(names.writes),
            _is_stub(node),
        )


def _kind(node: ast.stmt) -> Literal["import", "definition", "constant", "other"]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return "import"
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return "definition"
    if isinstance(node, ast.Assign) and not any(isinstance(n, ast.Call) for n in ast.walk(node)):
        return "constant"
    return "other"


def _is_stub(node: ast.stmt) -> bool:
    if isinstance(node, ast.ClassDef):
        code = [one for one in node.body if isinstance(one, ast.FunctionDef | ast.Raise)]
        return bool(code) and all(isinstance(one, ast.Raise) or _is_stub(one) for one in code)
    if not isinstance(node, ast.FunctionDef) or not isinstance(node.body[-1], ast.Raise):
        return False
    gives_back = any(isinstance(n, ast.Return | ast.Yield) for n in ast.walk(node))
    return not gives_back and "NotImplementedError" in ast.unparse(node.body[-1])


class _Names:
    """The names that one scope binds, and those that it or its inner scopes take from outside."""

    def __init__(self) -> None:
        self.binds: set[str] = set()
        self.reads: set[str] = set()
        self.writes: set[str] = set()
        self.declared_global: set[str] = set()

    def scan(self, *nodes: ast.AST) -> None:
        pending: list[Any] = list(nodes)
        while pending:
            node = pending.pop()
            if type(node) is ast.Name:
                (self.reads if type(node.ctx) is ast.Load else self.binds).add(node.id)
            elif type(node) in _INNER:
                pending += self._scan_inner(node)
            elif type(node) is list:
                pending += node
            elif isinstance(node, ast.AST) and node._fields:
                if type(node) in _NOTED:
                    self._note(node)
                pending += [getattr(node, field) for field in node._fields]

    def _note(self, node: ast.AST) -> None:
        if isinstance(node, ast.Attribute | ast.Subscript) and type(node.ctx) is not ast.Load:
            self.writes.update(n.id for n in ast.walk(node.value) if isinstance(n, ast.Name))
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            self.reads.add(node.target.id)
        elif isinstance(node, ast.alias):
            self.binds.add((node.asname or node.name).partition(".")[0])
        elif isinstance(node, ast.MatchAs | ast.MatchStar | ast.ExceptHandler) and node.name:
            self.binds.add(node.name)
        elif isinstance(node, ast.Global):
            self.declared_global.update(node.names)

    def _scan_inner(self, node: ast.AST) -> list[ast.AST]:
        """Take in an inner scope. Returns its parts that are evaluated in this one."""
        inner, outer_parts = _Names(), []
        if isinstance(node, _SCOPES):
            arguments = list(ast.iter_child_nodes(node.args))
            inner.binds = {part.arg for part in arguments if isinstance(part, ast.arg)}
            inner.scan(*(node.body if isinstance(node.body, list) else [node.body]))
            outer_parts = [*arguments, *getattr(node, "decorator_list", [])]
            outer_parts += filter(None, [getattr(node, "returns", None)])
            if not isinstance(node, ast.Lambda):
                self.binds.add(node.name)
        elif isinstance(node, _COMPREHENSIONS):
            inner.scan(*ast.iter_child_nodes(node))
            outer_parts = [node.generators[0].iter]
        elif isinstance(node, ast.ClassDef):
            inner.scan(*ast.iter_child_nodes(node))
            inner.binds.clear()  # its methods do not see its members as bare names
            self.binds.add(node.name)
        local = inner.binds - inner.declared_global
        self.reads |= inner.reads - local
        self.writes |= (inner.writes - local) | inner.declared_global
        return outer_parts
