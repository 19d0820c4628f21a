"""Small changes to one node of a program. They break a solution, and so can also mend an answer."""

import ast
from collections.abc import Iterator
from typing import Any

_OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Div, ast.Mod],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
}
_PAIRS = [
    ("sum", "mean"),
    ("max", "min"),
    ("maximum", "minimum"),
    ("argmax", "argmin"),
    ("zeros", "ones"),
    ("zeros_like", "ones_like"),
    ("std", "var"),
    ("exp", "log"),
    ("cos", "sin"),
    ("any", "all"),
]
_FUNCTIONS = dict(_PAIRS) | {second: first for first, second in _PAIRS}


def altered(node: Any, **fields: Any) -> Any:
    changed = ast.AST.__new__(type(node))
    vars(changed).update(vars(node))
    vars(changed).pop("col_offset", None)  # having no place is what marks a node as new
    vars(changed).update(fields)
    return changed


def _swaps(items: list[Any]) -> Iterator[list[Any]]:
    for i in range(len(items) - 1):
        yield [*items[:i], items[i + 1], items[i], *items[i + 2 :]]


def mutations(node: Any) -> Iterator[tuple[str, ast.AST]]:
    """Each node that could stand in the place of `node`, after the kind of change that it is."""
    if isinstance(node, ast.stmt) and not isinstance(node, ast.FunctionDef):
        yield "needless-line", ast.Pass()
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp):
        yield from (("operator", altered(node, op=other())) for other in _OPERATORS.get(type(node.op), []))
    match node:
        case ast.BinOp(left=left, op=op, right=right):
            yield from (("needless", left), ("needless", right))
            if not isinstance(op, ast.Add | ast.Mult):
                yield "order", altered(node, left=right, right=left)
            if isinstance(op, ast.MatMult):
                yield "shape", altered(node, left=ast.Attribute(left, "T", ast.Load()))
                yield "shape", altered(node, right=ast.Attribute(right, "T", ast.Load()))
        case ast.AugAssign(target=target, value=value):
            yield "update", ast.Assign([target], value, lineno=node.lineno)
        case ast.Assign(value=value) | ast.Return(value=value) if isinstance(value, ast.BinOp | ast.Call):
            yield "sign", altered(node, value=ast.UnaryOp(ast.USub(), value))
        case ast.Compare(ops=[op, *rest]):
            yield from (("comparison", altered(node, ops=[other(), *rest])) for other in _OPERATORS[type(op)])
        case ast.UnaryOp(op=op, operand=inner):
            yield "comparison" if isinstance(op, ast.Not) else "sign", inner
        case ast.Attribute(attr="T", value=inner):
            yield "shape", inner
        case ast.Attribute(attr=name) if name in _FUNCTIONS:
            yield "function", altered(node, attr=_FUNCTIONS[name])
        case ast.Name(id="max" | "min" | "any" | "all" as name, ctx=ast.Load()):
            yield "function", altered(node, id=_FUNCTIONS[name])
        case ast.Constant(value=bool(value)):
            yield "number", ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            others = (value + 1, value - 1) if value == int(value) else (value * 2, value + 1)
            yield from (("number", ast.parse(repr(other), mode="eval").body) for other in others)
        case ast.Tuple(elts=items) | ast.List(elts=items):
            yield from (("order", altered(node, elts=swapped)) for swapped in _swaps(items))
        case ast.Call(func=function, args=args, keywords=keywords):
            yield from (("order", altered(node, args=swapped)) for swapped in _swaps(args))
            for gone in keywords:
                yield "arguments", altered(node, keywords=[k for k in keywords if k is not gone])
            if len(args) == 1 and not isinstance(args[0], ast.Starred):
                yield "needless", args[0]
            elif not args and isinstance(function, ast.Attribute):
                yield "needless", function.value
