"""What an answer's variables and expressions hold as it runs, so that only edits that fit are tried."""

import ast
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from course_utils.locate.edits import in_place_of
from course_utils.locate.trial import Runner

_KINDS = [
    (bool | np.bool_, "bool"),
    (int | np.integer, "int"),
    (float | np.floating, "float"),
    (str, "str"),
    (list | tuple | range, "list"),
    (dict, "dict"),
    (set | frozenset, "set"),
    (ModuleType, "module"),
    (type(None), "none"),
]


class Sort(NamedTuple):
    kind: str
    shape: tuple[int, ...] = ()
    can_index: bool = False  # an array of whole numbers or truths

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("int", "float", "array")

    @property
    def is_sequence(self) -> bool:
        return self.kind in ("str", "list", "array")


UNKNOWN = Sort("unknown")  # it was never worked out


def sort_of(value: Any) -> Sort:
    kind = next((name for types, name in _KINDS if isinstance(value, types)), None)
    if kind:
        return Sort(kind)
    if isinstance(shape := getattr(value, "shape", None), tuple):
        return (
            Sort("array", shape, getattr(getattr(value, "dtype", None), "kind", "f") in "biu")
            if shape
            else Sort("float")
        )
    return Sort("function" if callable(value) else "object")


@dataclass
class Survey:
    sorts: dict[ast.AST, Sort] = field(default_factory=dict)  # of each expression that was worked out
    scopes: dict[ast.AST, dict[str, Sort]] = field(default_factory=dict)  # before each statement that ran


def survey(runner: Runner, tree: ast.Module, size: int, cases: Iterable[int]) -> Survey:
    found, nodes, visits = Survey(), list[ast.AST](), dict[int, int]()

    def saw(number: int, value: Any) -> Any:
        if nodes[number] not in found.sorts:
            found.sorts[nodes[number]] = sort_of(value)
        return value

    def reached(number: int) -> None:
        visits[number] = visits.get(number, 0) + 1
        if visits[number] <= 2:  # a loop's own variables are there on its second turn
            scope = found.scopes.setdefault(nodes[number], {})
            for name, value in sys._getframe(1).f_locals.items():
                if name not in scope and name.isidentifier() and not name.startswith("_"):
                    scope[name] = sort_of(value)

    runner.namespace.update(_saw=saw, _reached=reached)
    allowed, runner.allowed = runner.allowed, [8 * steps for steps in runner.allowed]
    if runner.load(_watched(tree, nodes), 8 * size):
        for index in cases:
            runner.run(index)
    runner.allowed = allowed
    return found


def _watched(node: Any, nodes: list[ast.AST]) -> Any:
    """A copy of `node` that reports on itself."""

    def report(function: str, about: Any, *values: ast.expr) -> ast.expr:
        nodes.append(about)
        place: Any = {"lineno": about.lineno, "col_offset": 0}
        number = ast.Constant(len(nodes) - 1, **place)
        return ast.Call(ast.Name(function, ast.Load(), **place), [number, *values], [], **place)

    if isinstance(node, list):
        items: list[Any] = []
        for item in node:
            if isinstance(item, ast.stmt):
                items.append(ast.Expr(report("_reached", item), lineno=item.lineno, col_offset=0))
            items.append(_watched(item, nodes))
        return items
    if not isinstance(node, ast.AST) or not node._fields or isinstance(node, ast.pattern):
        return node
    if isinstance(node, ast.JoinedStr):
        parts = [
            _watched(part, nodes) if isinstance(part, ast.FormattedValue) else part for part in node.values
        ]
        return in_place_of(node, values=parts)
    copy = in_place_of(node, **{name: _watched(value, nodes) for name, value in ast.iter_fields(node)})
    return report("_saw", node, copy) if is_value(node) else copy


def is_value(node: ast.AST) -> bool:
    """Whether `node` is an expression that could be put in brackets."""
    if isinstance(node, ast.Tuple) and any(isinstance(item, ast.Slice) for item in node.elts):
        return False
    is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    return (
        isinstance(node, ast.expr)
        and is_read
        and not isinstance(node, ast.Slice | ast.Starred | ast.FormattedValue)
    )
