"""Edits to whole statements: what they assign or return, and where they lead."""

import ast
from collections.abc import Iterator
from typing import Any

from course_utils.locate.edits import Option, expression
from course_utils.locate.mutators import altered
from course_utils.locate.sites import Site


def statements(site: Site) -> Iterator[Option]:
    node = site.node
    yield from _repeated_rows(site)
    match node:
        case ast.AugAssign(target=ast.Name(id=name) as target, op=op, value=value):
            if site.variables.get(name, site.sort()).kind in ("array", "list", "set", "dict"):
                yield 1, "in-place", ast.Assign([target], ast.BinOp(_read(target), op, value))
            if not site.sort(value).is_numeric:
                yield 2.5, "order", ast.Assign([target], ast.BinOp(value, op, _read(target)))
        case ast.AugAssign(target=ast.Subscript(value=table, slice=key) as target, op=op, value=value):
            if site.sort(table).kind == "dict":
                so_far = ast.Call(ast.Attribute(table, "get", ast.Load()), [key, ast.Constant(0)], [])
                yield 1.5, "update", ast.Assign([target], ast.BinOp(so_far, op, value))
        case ast.Assign(targets=[ast.Name() | ast.Subscript() | ast.Attribute() as target], value=value):
            yield from _assignments(site, target, value)
        case ast.Expr(value=value):
            yield 2, "not-returned", ast.Return(value)
            match value:
                case ast.Call(func=ast.Attribute(value=owner, attr="clear")):
                    yield 2, "in-place", ast.Assign([altered(owner, ctx=ast.Store())], expression("[]"))
                case ast.Call(func=ast.Name(id="print"), args=[*_, last]):
                    yield 1, "not-returned", ast.Return(last)
            for name in dict.fromkeys(n.id for n in ast.walk(value) if isinstance(n, ast.Name)):
                if name in site.variables and site.sort(value).kind != "none":
                    yield 1.5, "not-kept", ast.Assign([ast.Name(name, ast.Store())], value)
        case ast.Return(value=ast.Call(func=ast.Attribute(value=owner)) as call) if (
            site.sort(call).kind == "none"
        ):
            yield 1, "gives-none", [ast.Expr(call), ast.Return(owner)]
        case ast.Return() if not isinstance(site.parent, ast.FunctionDef):
            yield 3, "exit", ast.Continue()
        case ast.Break() | ast.Continue() | ast.Pass():
            yield from (
                (1.5, "exit", other()) for other in (ast.Break, ast.Continue) if type(node) is not other
            )
        case ast.If(test=test, body=body, orelse=other):
            yield 3, "comparison", body
            yield 3.5, "exit", altered(node, body=[*body, ast.Break()])
            if other:
                yield 2.5, "branch", [ast.If(test, body, []), *other]
            else:
                yield 3, "branch", ast.While(test, body, [])
        case ast.While(test=test, body=body):
            for name in dict.fromkeys(n.id for n in ast.walk(test) if isinstance(n, ast.Name)):
                for sign in (ast.Add, ast.Sub) if name in site.named("int") else ():
                    step = ast.AugAssign(ast.Name(name, ast.Store()), sign(), ast.Constant(1))
                    yield 3, "endless", altered(node, body=[*body, step])
        case ast.Name(ctx=ast.Store()) if isinstance(site.parent, ast.Assign | ast.AugAssign | ast.Tuple):
            cost = 2 if node.id in site.materials.unused else 3.5
            yield from (
                (cost, "target", altered(node, id=name)) for name in site.variables if name != node.id
            )


def _repeated_rows(site: Site) -> Iterator[Option]:
    """`a[rows] += b` counts a row once, however often it is named."""
    match site.node:
        case ast.AugAssign(target=ast.Subscript() as target, op=op, value=value):
            pass
        case ast.Assign(targets=[ast.Subscript() as target], value=ast.BinOp(op=op, right=value)):
            pass
        case _:
            return
    if site.sort(target.value).kind == "array" and isinstance(op, ast.Add | ast.Sub):
        function = expression("_np.add.at" if isinstance(op, ast.Add) else "_np.subtract.at")
        yield 2, "index", ast.Expr(ast.Call(function, [target.value, target.slice, value], []))


def _read(target: ast.expr) -> ast.expr:
    return altered(target, ctx=ast.Load())


def _assignments(site: Site, target: Any, value: Any) -> Iterator[Option]:
    if not isinstance(target, ast.Name) or target.id in site.variables:
        for cost, op in ((1.5, ast.Add()), (2, ast.Sub()), (2.5, ast.Mult())):
            yield cost, "update", ast.Assign([target], ast.BinOp(_read(target), op, value))
    if isinstance(value, ast.Call) and site.sort(value).kind == "none":
        yield 1, "gives-none", ast.Expr(value)
    if not isinstance(target, ast.Name):
        return
    sort = site.variables.get(target.id)
    if sort and sort.kind == "list":
        yield 2.5, "update", ast.Expr(ast.Call(expression(f"{target.id}.append"), [value], []))
    if sort and sort.kind == "array":
        whole = ast.Subscript(_read(target), ast.Slice(), ast.Store())
        yield 2.5, "target", ast.Assign([whole], value)
    for index in site.named("int") if sort and sort.is_sequence else ():
        place = ast.Subscript(_read(target), ast.Name(index, ast.Load()), ast.Store())
        yield 3, "target", ast.Assign([place], value)
