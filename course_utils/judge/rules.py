"""Rules that an instructor declares: functions that an answer may not use, and no loops.

They are judged on the source, outside the student's process. Taking hold of a forbidden function counts as
using it, whatever it is then called, so no alias has to be followed.
"""

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from course_utils.judge.reach import Part, reached_from
from course_utils.judge.result import Result
from course_utils.judge.suite import Checks, Suite

FORBIDDEN, LOOP = "forbidden-function", "uses-a-loop"
_LOOPS = {ast.For: "a `for` loop", ast.AsyncFor: "a `for` loop", ast.While: "a `while` loop"} | dict.fromkeys(
    (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), "a comprehension, which is a loop"
)
_BY_NAME = {"getattr", "__getattribute__", "methodcaller", "attrgetter"}
_BY_NAME_IN_PANDAS = {"agg", "aggregate", "apply", "transform", "pivot_table"}
_OPAQUE = {"eval", "exec", "__builtins__"}  # what these run cannot be read from the source
_FOREIGN = (ast.List, ast.ListComp, ast.Dict, ast.DictComp, ast.Set, ast.SetComp, ast.Constant, ast.BinOp)


@dataclass(frozen=True)
class Breach:
    mistake: str
    what: str
    line: str


def enforce(checks: Checks, result: Result, find: Callable[[], Breach | None]) -> Result:
    """An answer that breaks a rule earns nothing, however well it works."""
    if not checks.has_rules or result.state == "not_attempted" or not (breach := find()):
        return result
    rule = "without a loop" if breach.mistake == LOOP else f"without {_either(checks.forbidden)}"
    advice = f"This exercise is to be done {rule}, and that goes for any helper that it calls."
    wrong = f"it uses {breach.what.replace('`', '')}, in this line: {breach.line}"
    lost = Result(checks.name, "failed", 0.0, checks.points)
    return replace(lost, mistake=breach.mistake, wrong=wrong, advice=advice, behaviour=breach.mistake)


def _either(names: Iterable[str]) -> str:
    return " or ".join(f"`{name}`" for name in names)


def find_breach(
    suite: Suite, name: str, sources: Iterable[str], module: Callable[[str], str | None]
) -> Breach | None:
    """`sources` are run in that order. The lesson's given code is free of the rules.

    `module` gives the text of a file of the student's own, by the name that it is imported under.
    """
    checks = suite.exercises[name]
    parts = [part for part in reached_from(name, sources, suite, module) if not part.is_given]
    nodes = [node for part in parts for node in ast.walk(part.node)]
    members = _Members(nodes, checks.name)
    for part in parts:
        for line, what in _uses(part, set(checks.forbidden), members) if checks.forbidden else ():
            return Breach(FORBIDDEN, what, part.line(line))
        for node in () if checks.loops else ast.walk(part.node):
            if type(node) in _LOOPS:
                return Breach(LOOP, _LOOPS[type(node)], part.line(getattr(node, "lineno", 1)))
    return None


def _uses(part: Part, forbidden: set[str], members: "_Members") -> Iterator[tuple[int, str]]:
    for name, line in part.unbound.items():
        if name in forbidden:
            yield line, f"`{name}`"
        elif name in _OPAQUE:
            yield line, f"`{name}`, which hides what is called"
    for node in ast.walk(part.node):
        line, names = getattr(node, "lineno", 1), set()
        match node:
            case ast.Attribute(ctx=ast.Load()) if not members.is_own(node, part.modules):
                names = {node.attr}
            case ast.Import(aliases):
                names = {word for alias in aliases for word in alias.name.split(".")}
            case ast.ImportFrom(source, aliases) if source not in part.modules:
                names = {*(source or "").split("."), *(alias.name for alias in aliases)}
            case ast.Subscript(ast.Attribute(attr="__dict__") | ast.Call(ast.Name("vars")), key):
                names = _strings([key])
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), args, keywords):
                if name in _BY_NAME | _BY_NAME_IN_PANDAS:
                    names = _strings([*args, *keywords])
                if (
                    name == "getattr"
                    and args[1:]
                    and isinstance(args[1], ast.BinOp | ast.Call | ast.Subscript)
                ):
                    yield line, "`getattr` with a name that is worked out, which hides what is called"
        for name in sorted(names & forbidden):
            yield line, f"`{name}`"


def _strings(nodes: list[ast.AST]) -> set[str]:
    found = (inner for node in nodes for inner in ast.walk(node) if isinstance(inner, ast.Constant))
    return {one.value for one in found if isinstance(one.value, str)}


class _Members:
    """Tells a method or attribute of the student's own classes from a library's of the same name."""

    def __init__(self, nodes: list[ast.AST], answer: str):
        self.defined: set[str] = set()
        self.foreign: set[str] = set()  # expressions that are seen to hold something else
        for node in nodes:
            match node:
                case ast.ClassDef(body=body):
                    self.defined |= {one.name for one in body if isinstance(one, ast.FunctionDef)}
                    self.defined |= {
                        ast.unparse(one.target) for one in body if isinstance(one, ast.AnnAssign)
                    }
                case ast.Attribute(attr=name, ctx=ast.Store()):
                    self.defined.add(name)
                case ast.alias(name, other):
                    self.foreign.add(other or name)
                case ast.FunctionDef(name, arguments) if name == answer:
                    self.foreign |= {argument.arg for argument in arguments.args}
                case ast.Assign(targets, value) if _is_foreign(value):
                    self.foreign |= set(map(ast.unparse, targets))

    def is_own(self, node: ast.Attribute, modules: set[str]) -> bool:
        owner = ast.unparse(node.value)
        is_foreign = owner in self.foreign or owner in ("list", "np") or _is_foreign(node.value)
        return owner in modules or (node.attr in self.defined and not is_foreign)


def _is_foreign(value: ast.AST) -> bool:
    match value:
        case ast.Call(ast.Name("list" | "dict" | "set" | "str") | ast.Attribute(ast.Name("np" | "pd"))):
            return True
        case ast.Call(ast.Attribute(attr="copy" | "split")) | ast.Subscript(slice=ast.Slice()):
            return True
    return isinstance(value, _FOREIGN) and not (isinstance(value, ast.Constant) and value.value is None)
