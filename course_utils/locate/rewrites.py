"""Edits to what an expression says: its operators, brackets and indices."""

import ast
from collections.abc import Iterator
from typing import Any

from course_utils.locate.calls import arguments, far_swaps, functions, products
from course_utils.locate.edits import Option, expression
from course_utils.locate.mutators import altered
from course_utils.locate.sites import Site, called

_OPERATORS: dict[type, list[tuple[float, type]]] = {
    ast.Mult: [(2, ast.Pow), (3, ast.Sub)],
    ast.Add: [(3, ast.Div)],
    ast.Sub: [(3, ast.Mult), (3, ast.Div)],
    ast.Div: [(3, ast.Sub), (2.5, ast.Mod)],
}
_COMPARISONS = [ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq]


def rewrites(site: Site) -> Iterator[Option]:
    node = site.node
    if isinstance(node, ast.BinOp | ast.AugAssign):
        for cost, other in _OPERATORS.get(type(node.op), []):
            yield cost, "operator", altered(node, op=other())
    match node:
        case ast.BinOp():
            yield from _brackets(node)
            yield from _regrouped(node)
            if isinstance(node.op, ast.BitXor):  # a power binds more tightly
                yield 0.5, "operator", ast.unparse(node).replace("^", "**")
            if isinstance(node.op, ast.Mult) and isinstance(left := node.left, ast.BinOp):
                yield 2, "operator", altered(left, right=ast.BinOp(left.right, ast.Pow(), node.right))
            if isinstance(node.op, ast.Add) and not site.sort().is_numeric:
                yield 1.5, "order", altered(node, left=node.right, right=node.left)
            if isinstance(node.op, ast.Mult | ast.MatMult):
                yield from products(site, node.left, node.right)
        case ast.UnaryOp(operand=ast.Call(args=[only]) as inner):
            yield 2, "sign", altered(inner, args=[ast.UnaryOp(node.op, only)])
        case ast.UnaryOp(operand=ast.BinOp() as inner):
            yield 2, "brackets", altered(inner, left=ast.UnaryOp(node.op, inner.left))
        case ast.Compare(ops=[op], comparators=[right]):
            for other in _COMPARISONS:
                if not isinstance(op, other) and (site.sort(right).is_numeric or other in _COMPARISONS[4:]):
                    yield 2.5, "comparison", altered(node, ops=[other()])
            if isinstance(left := node.left, ast.BinOp):
                yield 2, "brackets", altered(left, right=altered(node, left=left.right))
            if isinstance(op, ast.In | ast.NotIn):
                yield 2.5, "order", altered(node, left=right, comparators=[node.left])
            else:
                yield 3, "comparison", altered(node, ops=[ast.NotIn() if type(op) is ast.NotEq else ast.In()])
        case ast.BoolOp(values=[ast.Compare() as first, *rest]):
            yield from ((3, "comparison", value) for value in node.values)
            whole = [v if isinstance(v, ast.Compare) else altered(first, comparators=[v]) for v in rest]
            yield 2, "comparison", altered(node, values=[first, *whole])
            yield 2.5, "order", altered(node, values=node.values[::-1])
        case ast.IfExp(body=body, orelse=orelse):
            yield from ((3, "needless", body), (3, "needless", orelse))
        case ast.comprehension(ifs=[_, *rest]):
            yield 3, "comparison", altered(node, ifs=rest)
        case ast.Call():
            yield from functions(site)
            yield from arguments(site)
        case ast.Attribute(ctx=ast.Load()) if site.sort().kind == "function" and site.field != "func":
            yield 1, "not-called", "_()"
        case ast.Attribute() if site.sort().kind == "module":
            yield from ((2, "variable", name) for name in site.named("object"))
        case ast.Attribute(attr="loc" | "iloc"):
            yield 2, "index", altered(node, attr="iloc" if node.attr == "loc" else "loc")
        case ast.Subscript():
            yield from _indices(site)
        case ast.Slice(lower=lower, upper=upper, step=step):
            yield 2, "bound", altered(node, lower=upper, upper=lower)
            for name, bound in (("lower", lower), ("upper", upper), ("step", step)):
                for new in [None] if bound else [ast.Constant(1), ast.Constant(-1)]:
                    yield 2 if bound else 3, "bound", altered(node, **{name: new})
            if not (lower or upper):
                yield from ((3, "index", expression(name)) for name in site.named("int"))
            if lower and upper:
                yield 2, "bound", altered(node, upper=ast.BinOp(lower, ast.Add(), upper))
        case ast.Tuple(elts=items) | ast.List(elts=items) if len(items) <= 6:
            yield from ((2.5, "order", altered(node, elts=swapped)) for swapped in far_swaps(items))
            if isinstance(node.ctx, ast.Load):
                for i in range(len(items)):
                    yield 3.5, "needless", altered(node, elts=items[:i] + items[i + 1 :])
                yield from ((3.5, "needless", item) for item in items)
                for name in site.named("int", "float", "array", "str", "list"):
                    yield site.cost_with(name, 4), "missing", altered(node, elts=[*items, expression(name)])


def _brackets(node: ast.BinOp) -> Iterator[Option]:
    """The same symbols in the same order, with a bracket in another place."""

    def inward(inner: Any, side: str) -> Iterator[ast.expr]:
        def join(part: ast.expr) -> ast.expr:
            left, right = (part, node.right) if side == "right" else (node.left, part)
            return ast.BinOp(left, node.op, right)

        if isinstance(inner, ast.BinOp):
            part = getattr(inner, side)
            for new in (join(part), *inward(part, side)):
                yield altered(inner, **{side: new})
        elif isinstance(inner, ast.UnaryOp):
            for new in (join(inner.operand), *inward(inner.operand, side)):
                yield ast.UnaryOp(inner.op, new)
        elif isinstance(inner, ast.Call) and len(inner.args) == 1:
            for new in (join(inner.args[0]), *inward(inner.args[0], side)):
                yield ast.Call(inner.func, [new], inner.keywords)

    yield from ((2, "brackets", new) for new in (*inward(node.left, "right"), *inward(node.right, "left")))


def _regrouped(node: ast.BinOp) -> Iterator[Option]:
    match node:
        case ast.BinOp(ast.BinOp(start, ast.Add() | ast.Sub() as sign, middle), op, ast.BinOp() as last):
            # `a + 1 - b * c` for `a + (1 - b) * c`
            yield 2, "brackets", ast.BinOp(start, sign, altered(last, left=ast.BinOp(middle, op, last.left)))
    match node:
        case ast.BinOp(ast.BinOp(ast.BinOp(a, times, b), by, c), ast.Add() | ast.Sub()):
            # `a * b * c - d` for `a * (b * c - d)`
            yield 2, "brackets", ast.BinOp(a, times, altered(node, left=ast.BinOp(b, by, c)))
    match node.left, node.right:
        case ast.BinOp() as left, ast.BinOp() as right:
            for side in ("left", "right"):
                first = altered(left, **{side: getattr(right, side)})
                yield (
                    2.5,
                    "order",
                    altered(node, left=first, right=altered(right, **{side: getattr(left, side)})),
                )
        case ast.Call(args=[first, *_]) as left, ast.Call(args=[second, *_]) if called(left) == called(
            node.right
        ):
            yield 2.5, "brackets", altered(left, args=[ast.BinOp(first, node.op, second), *left.args[1:]])
        case ast.BinOp(right=ast.Call(args=[first]) as inner) as left, ast.Call(args=[second]):
            both = altered(inner, args=[ast.BinOp(first, node.op, second)])
            yield 2.5, "brackets", altered(left, right=both)
    if isinstance(node.op, ast.FloorDiv | ast.Div):
        down = ast.BinOp(ast.UnaryOp(ast.USub(), node.left), ast.FloorDiv(), node.right)
        yield 2.5 if isinstance(node.op, ast.FloorDiv) else 4, "rounding", ast.UnaryOp(ast.USub(), down)


def _indices(site: Site) -> Iterator[Option]:
    node, index, every = site.node, site.node.slice, ast.Slice()
    if isinstance(node.ctx, ast.Load):
        yield 2.5, "index", node.value
    if isinstance(index, ast.Tuple):
        yield from ((2, "index", altered(node, slice=part)) for part in index.elts)
        for i, part in enumerate(index.elts):
            if not isinstance(part, ast.Slice):
                wider = ast.Tuple([*index.elts[:i], ast.Slice(part), *index.elts[i + 1 :]], ast.Load())
                yield 2.5, "index", altered(node, slice=wider)
        return
    if len(site.sort(node.value).shape) > 1:
        yield 1.5, "index", altered(node, slice=ast.Tuple([every, index], ast.Load()))
    if isinstance(index, ast.Slice):
        yield from ((3, "index", altered(node, slice=end)) for end in (index.lower, index.upper) if end)
    elif site.sort(node.value).kind == "dict" and isinstance(node.ctx, ast.Load):
        yield (
            2.5,
            "index",
            ast.Call(ast.Attribute(node.value, "get", ast.Load()), [index, ast.Constant(0)], []),
        )
    else:
        yield from (
            (2.5, "index", altered(node, slice=part)) for part in (ast.Slice(index), ast.Slice(None, index))
        )
