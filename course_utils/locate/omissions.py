"""Edits that add a statement. The line that is blamed is the one beside the gap."""

import ast
from collections.abc import Iterator

from course_utils.locate.edits import Edit, expression
from course_utils.locate.mutators import altered
from course_utils.locate.sites import Site


def omissions(site: Site) -> Iterator[Edit]:
    node, (field, at) = site.node, site.path[-1]
    if not isinstance(node, ast.stmt) or isinstance(site.parent, ast.Module | ast.ClassDef):
        return
    function, to_function = site.function
    for name in sorted(_changed_in_place(node) & site.materials.parameters):
        body = [_assignment(name, f"{name}.copy()"), *function.body]
        yield Edit(1.5, "in-place", (node.lineno,), (((*to_function, ("body", None)), body),), node)
    is_last = at == len(getattr(site.parent, field)) - 1
    if is_last and not isinstance(node, ast.Return):
        for cost, kind, new in _endings(site):
            yield Edit(cost, kind, (node.end_lineno or node.lineno,), ((site.path, [node, new]),), node)
    if isinstance(node, ast.If) and not node.orelse:
        for new in _likewise(site, node.body[-1]):
            yield Edit(
                3.5, "no-else", (node.body[-1].lineno,), ((site.path, altered(node, orelse=[new])),), node
            )
    if isinstance(node, ast.Return) and site.parent is function:
        # What a loop does as each group ends must be done once more for the last group.
        for branch in ast.walk(function):
            for inner in [*branch.body[:1], *branch.orelse[:1]] if isinstance(branch, ast.If) else ():
                if isinstance(inner, ast.AugAssign | ast.Expr):
                    yield Edit(3, "left-over", (node.lineno,), ((site.path, [inner, node]),), node)


def _likewise(site: Site, last: ast.stmt) -> Iterator[ast.stmt]:
    """`last` with another value, if it gathers something."""
    for value in map(expression, [*site.named("str", "int", "float"), "0", "1"]):
        match last:
            case ast.AugAssign(target=target):
                yield (
                    ast.Assign([target], value)
                    if isinstance(target, ast.Subscript)
                    else altered(last, value=value)
                )
            case ast.Assign(value=ast.BinOp() as total):
                yield altered(last, value=altered(total, right=value))
            case ast.Expr(value=ast.Call(args=[_]) as call):
                yield ast.Expr(altered(call, args=[value]))


def _endings(site: Site) -> Iterator[tuple[float, str, ast.stmt]]:
    """The statements that could be missing from the end of a block."""
    function = site.function[0]
    stored = [n.id for n in ast.walk(function) if isinstance(n, ast.Name) and type(n.ctx) is ast.Store]
    if site.parent is function:
        for name in dict.fromkeys([*stored, "True", "False", "-1"]):
            yield 2.5, "not-returned", ast.Return(expression(name))
        return
    for first in function.body:
        match first:
            case ast.Assign(targets=[ast.Name(id=name)]) if name in site.variables:
                is_stale = stored.count(name) == 1 and site.variables[name].kind in ("int", "float", "none")
                yield from (
                    (2.5 if is_stale else 3.5, "not-updated", new) for new in _updates(site, name, first)
                )


def _updates(site: Site, name: str, first: ast.Assign) -> Iterator[ast.stmt]:
    """Ways to keep up a variable that was set before a loop."""
    sort = site.variables[name]
    if sort.kind == "array":
        return
    yield ast.Assign(first.targets, first.value)
    if sort.kind == "int":
        yield _assignment(name, f"{name} + 1")
    for other, other_sort in site.variables.items():
        if other in site.materials.parameters or other == name:
            continue
        if sort.kind in ("list", "set") and other_sort.kind != "list":
            yield ast.Expr(expression(f"{name}.{'add' if sort.kind == 'set' else 'append'}({other})"))
        elif other_sort == sort or sort.kind == "none" or (sort.is_numeric and other_sort.kind == "float"):
            yield _assignment(name, other)


def _assignment(name: str, value: str) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], expression(value))


def _changed_in_place(node: ast.stmt) -> set[str]:
    match node:
        case ast.Assign(targets=[ast.Subscript(value=ast.Name(id=name))]):
            return {name}
        case ast.AugAssign(target=ast.Subscript(value=ast.Name(id=name))):
            return {name}
        case ast.Expr(value=ast.Call(func=function, args=args)):
            return {n.id for n in (getattr(function, "value", None), *args[:1]) if isinstance(n, ast.Name)}
    return set()
