"""A place in an answer, with all that the rules need to know to propose edits there."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from course_utils.locate.edits import Path, children
from course_utils.locate.survey import UNKNOWN, Sort, Survey


@dataclass(frozen=True)
class Materials:
    """What a whole answer offers to build edits from."""

    survey: Survey
    unused: set[str]  # variables and parameters that nothing reads, which is a strong clue
    parameters: set[str]
    helpers: list[str]  # functions that the answer is meant to call
    numbers: list[str]  # those that the docstring and the hints mention
    has_arrays: bool
    totals: set[str]  # variables that are added to
    pieces: dict[str, Sort]  # the answer's own small expressions, such as `a[i]`


@dataclass(frozen=True)
class Site:
    node: Any
    parent: Any
    path: Path
    variables: dict[str, Sort]
    materials: Materials
    function: tuple[Any, Path]  # the definition that it is in
    indices: list[str]  # those that its statement uses

    def sort(self, node: ast.AST | None = None) -> Sort:
        return self.materials.survey.sorts.get(node or self.node, UNKNOWN)

    @property
    def field(self) -> str:
        return self.path[-1][0]

    def named(self, *kinds: str) -> list[str]:
        return [name for name, sort in self.variables.items() if sort.kind in kinds]

    def cost_with(self, operand: str, cost: float) -> float:
        """The cost of an edit that brings in a variable, or an item of one."""
        if operand.partition("[")[0] in self.materials.unused:
            return cost * (0.55 if len(self.materials.unused) < 3 else 0.75)
        return cost


def sites(node: ast.AST, materials: Materials, outer: Site | None = None) -> Iterator[Site]:
    """Every statement, and every node of those that ran."""
    path = outer.path if outer else ()
    function = outer.function if outer and not isinstance(node, ast.FunctionDef) else (node, path)
    for field, index, child in children(node):
        variables = outer.variables if outer else {}
        if isinstance(child, ast.stmt):
            if is_text(child):
                continue
            if child not in materials.survey.scopes:  # only moving it could make a difference
                yield Site(child, node, (*path, (field, index)), {}, materials, function, [])
                continue
            variables = {} if isinstance(node, ast.Module) else materials.survey.scopes[child]
        elif (
            field in ("returns", "decorator_list")
            or isinstance(child, ast.arguments)
            or (isinstance(node, ast.JoinedStr) and not isinstance(child, ast.FormattedValue))
        ):
            continue
        elif isinstance(child, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp | ast.Lambda):
            variables = variables | _own_variables(child, materials.survey)
        elif field in ("args", "value") and (receiver := _receiver(node)):
            # A list that holds itself sends NumPy on a walk that nothing can interrupt.
            variables = {
                n: Sort("receiver") if n == receiver and s.kind == "list" else s for n, s in variables.items()
            }
        indices = _indices(child) if isinstance(child, ast.stmt) or not outer else outer.indices
        site = Site(child, node, (*path, (field, index)), variables, materials, function, indices)
        yield site
        yield from sites(child, materials, site)


def _indices(statement: ast.stmt) -> list[str]:
    nodes = () if hasattr(statement, "body") else ast.walk(statement)
    indices = [node.slice for node in nodes if isinstance(node, ast.Subscript)]
    return list(dict.fromkeys(ast.unparse(i) for i in indices if isinstance(i, ast.Name | ast.UnaryOp)))[:2]


def _receiver(node: ast.AST) -> str:
    """The variable that `node` puts something into."""
    match node:
        case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="append" | "insert" | "extend")):
            return name
        case ast.Assign(targets=[ast.Subscript(value=ast.Name(id=name))]):
            return name
    return ""


def is_text(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _own_variables(node: ast.AST, survey: Survey) -> dict[str, Sort]:
    names = [n for n in ast.walk(node) if isinstance(n, ast.Name)]
    own = [n.id for n in names if isinstance(n.ctx, ast.Store) and n.id != "_"]
    own += [n.arg for n in ast.walk(node) if isinstance(n, ast.arg)]
    seen = {n.id: survey.sorts[n] for n in names if n in survey.sorts}
    return {name: seen.get(name, UNKNOWN) for name in own}


def called(node: ast.AST) -> str:
    """The last name of the function, if `node` is a call."""
    function = node.func if isinstance(node, ast.Call) else None
    return getattr(function, "attr", None) or getattr(function, "id", "")
