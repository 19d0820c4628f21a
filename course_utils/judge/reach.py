"""The statements that an answer rests on, and the names in them that the student did not define."""

import ast
import dis
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from types import CodeType
from typing import Any

from course_utils.judge.suite import Suite

_Use = tuple[str, int, bool]  # a global name, its line, and whether it is read only once a function is called
_IN_PLACE = {"add", "append", "extend", "insert", "reverse", "setdefault", "sort", "update"}
_PLAIN = (ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign, ast.Import, ast.ImportFrom)


@dataclass(eq=False)
class Part:
    """One top-level statement."""

    node: ast.stmt
    source: str  # of its whole cell or file
    is_given: bool
    modules: set[str]  # the names under which the student's own files are imported
    unbound: dict[str, int] = field(default_factory=dict)  # builtins and star imports, with their lines

    def line(self, number: int) -> str:
        return self.source.split("\n")[number - 1].strip()[:120]

    @cached_property
    def names(self) -> tuple[set[str], list[_Use]]:
        """The globals that it binds, and those that it reads. The compiler knows the scopes best."""
        try:
            with warnings.catch_warnings(action="ignore"):
                code = compile(ast.Module([self.node], []), "<rules>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        except (SyntaxError, RecursionError):
            return set(), []
        changes = ("STORE_NAME", "DELETE_NAME", "STORE_GLOBAL")
        return {one.argval for one in dis.get_instructions(code) if one.opname in changes}, list(_reads(code))

    def changes(self, name: str) -> bool:
        """Whether it might alter the object, as `counts[word] = 1` or `rows.append(row)` does."""
        for node in () if isinstance(self.node, ast.FunctionDef | ast.ClassDef) else ast.walk(self.node):
            match node:
                case ast.Attribute(ast.Name(one), ctx=ast.Store()) | ast.Subscript(
                    ast.Name(one), ctx=ast.Store()
                ):
                    if one == name:
                        return True
                case ast.Call(ast.Attribute(ast.Name(one), method), _, keywords) if one == name:
                    if method in _IN_PLACE or any(keyword.arg == "inplace" for keyword in keywords):
                        return True
        return False


def _reads(code: CodeType, is_later: bool = False) -> Iterator[_Use]:
    stored = set()
    for step in dis.get_instructions(code):
        if step.opname == "STORE_NAME":
            stored.add(step.argval)
        elif step.opname == "LOAD_GLOBAL" or (step.opname == "LOAD_NAME" and step.argval not in stored):
            yield step.argval, (step.positions and step.positions.lineno) or code.co_firstlineno, is_later
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _reads(inner, True)


def reached_from(
    name: str, sources: Iterable[str], suite: Suite, module: Callable[[str], str | None]
) -> list[Part]:
    """A version that was replaced does not count, nor does scratch work that the answer never touches."""
    lesson = [node for source, _ in suite.given for node in _parsed(source)]
    free, supplied = set(map(ast.dump, lesson)), {name for node in lesson for name, _ in _imports(node)}
    modules: set[str] = set()

    def own_module(name: str) -> str | None:
        return None if name in supplied else module(name)

    parts = [part for source in sources for part in _parts(source, free, own_module, modules)]
    found = dict.fromkeys(_makers(name, parts))
    pending = list(found)
    while pending:
        part = pending.pop()
        for one, line, is_later in [] if part.is_given else [*part.names[1], *_from_modules(part)]:
            if one != name and one in suite.variables:  # another question's answer, under its own rules
                continue
            makers = _makers(one, parts if is_later else parts[: parts.index(part)])
            if not any(isinstance(maker.node, _PLAIN) or _is_loop_name(maker, one) for maker in makers):
                part.unbound.setdefault(one, line)
            pending += [maker for maker in makers if maker not in found]
            found |= dict.fromkeys(makers)
    return list(found)


def _is_loop_name(part: Part, name: str) -> bool:
    return isinstance(part.node, ast.For) and name in ast.unparse(part.node.target).strip("()").split(", ")


def _makers(name: str, parts: list[Part]) -> list[Part]:
    """Back to the last statement that binds it for certain."""
    makers = []
    for part in reversed(parts):
        binds = name in part.names[0]
        if binds and isinstance(part.node, ast.Delete):
            return []
        if binds or part.changes(name):
            makers.append(part)
        if binds and isinstance(part.node, _PLAIN):
            break
    is_imported = makers and isinstance(makers[-1].node, ast.Import)  # `plt.plot(...)` does not change `plt`
    return [part for part in makers if not is_imported or not isinstance(part.node, ast.Expr | ast.For)]


def _from_modules(part: Part) -> Iterator[_Use]:
    for node in ast.walk(part.node):
        match node:
            case ast.Attribute(ast.Name(owner), name) if owner in part.modules:
                yield name, node.lineno, True
            case ast.ImportFrom(source, aliases) if source in part.modules:
                yield from ((alias.name, node.lineno, node is not part.node) for alias in aliases)


def _parts(
    source: str, free: set[str], module: Callable[[str], str | None], modules: set[str]
) -> Iterator[Part]:
    """A file of the student's own is read as if it stood above its import."""
    for node in _parsed(source):
        for name, other in _imports(node):
            if (text := module(name)) is not None:
                is_new = name not in modules
                modules |= {name, other}
                yield from _parts(text, free, module, modules) if is_new else ()
        for single in _one_name_each(node):
            yield Part(single, source, ast.dump(node) in free and not hasattr(node, "names"), modules)


def _imports(node: ast.stmt) -> Iterator[tuple[str, str]]:
    """Each module, and the name that it is given."""
    for inner in ast.walk(node):
        if isinstance(inner, ast.Import):
            yield from ((alias.name, alias.asname or alias.name) for alias in inner.names)
        elif isinstance(inner, ast.ImportFrom) and inner.module:
            yield inner.module, inner.module


def _one_name_each(node: ast.stmt) -> list[ast.stmt]:
    """`from numpy import mean, sort` is no use of `sort` by an answer that calls only `mean`."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        kind: Any = type(node)
        return [kind(**dict(vars(node), names=[alias])) for alias in node.names]
    return [node]


def _parsed(source: str) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
