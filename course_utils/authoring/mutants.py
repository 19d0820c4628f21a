"""Small automatic changes to a solution: operators, signs, constants, axes, transposes, order, omissions."""

import ast
import copy
from collections.abc import Iterator
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Mutant:
    change: str
    source: str


def mutants(solution: str) -> list[Mutant]:
    """Each distinct program that is one change away from `solution`, within its solution regions."""
    tree, lines = ast.parse(solution), _solution_lines(solution)
    found = {ast.unparse(tree): ""}
    for parent in list(ast.walk(tree)):
        for field, value in ast.iter_fields(parent):
            for index, node in enumerate(list(value) if isinstance(value, list) else [value]):
                if getattr(node, "lineno", None) not in lines:
                    continue
                for changed in _changes(node):
                    _put(parent, field, index, changed)
                    source = ast.unparse(ast.fix_missing_locations(tree))
                    found.setdefault(source, f"line {node.lineno}: `{_brief(node)}` to `{_brief(changed)}`")
                    _put(parent, field, index, node)
    return [Mutant(change, source) for source, change in found.items() if change]


def _solution_lines(source: str) -> set[int]:
    lines, inside = set(), "BEGIN SOLUTION" not in source
    for number, line in enumerate(source.splitlines(), 1):
        inside = "BEGIN SOLUTION" in line or (inside and "END SOLUTION" not in line)
        if inside:
            lines.add(number)
    return lines


def _put(parent: ast.AST, field: str, index: int, node: ast.AST) -> None:
    if isinstance(getattr(parent, field), list):
        getattr(parent, field)[index] = node
    else:
        setattr(parent, field, node)


def _brief(node: ast.AST) -> str:
    return ast.unparse(node).partition("\n")[0][:90]


def _with(node: Any, **fields: Any) -> Any:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _swaps(items: list[Any]) -> Iterator[list[Any]]:
    for i in range(len(items) - 1):
        yield [*items[:i], items[i + 1], items[i], *items[i + 2 :]]


def _changes(node: Any) -> Iterator[ast.AST]:
    if isinstance(node, ast.stmt) and not isinstance(node, ast.FunctionDef):
        yield ast.Pass()
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp):
        yield from (_with(node, op=other()) for other in _OPERATORS.get(type(node.op), []))
    match node:
        case ast.BinOp(left=left, op=op, right=right):
            yield from (left, right)
            if not isinstance(op, ast.Add | ast.Mult):
                yield _with(node, left=right, right=left)
            if isinstance(op, ast.MatMult):
                yield _with(node, left=ast.Attribute(left, "T", ast.Load()))
                yield _with(node, right=ast.Attribute(right, "T", ast.Load()))
        case ast.AugAssign(target=target, value=value):
            yield ast.Assign([target], value, lineno=node.lineno)
        case ast.Assign(value=value) | ast.Return(value=value) if isinstance(value, ast.BinOp | ast.Call):
            yield _with(node, value=ast.UnaryOp(ast.USub(), value))
        case ast.Compare(ops=[op, *rest]):
            yield from (_with(node, ops=[other(), *rest]) for other in _OPERATORS[type(op)])
        case ast.UnaryOp(operand=inner) | ast.Attribute(attr="T", value=inner):
            yield inner
        case ast.Attribute(attr=name) if name in _FUNCTIONS:
            yield _with(node, attr=_FUNCTIONS[name])
        case ast.Name(id="max" | "min" | "any" | "all" as name, ctx=ast.Load()):
            yield _with(node, id=_FUNCTIONS[name])
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            others = (value + 1, value - 1) if value == int(value) else (value * 2, value + 1)
            yield from (ast.parse(repr(other), mode="eval").body for other in others)
        case ast.Tuple(elts=items) | ast.List(elts=items):
            yield from (_with(node, elts=swapped) for swapped in _swaps(items))
        case ast.Call(func=function, args=args, keywords=keywords):
            yield from (_with(node, args=swapped) for swapped in _swaps(args))
            yield from (_with(node, keywords=[k for k in keywords if k is not gone]) for gone in keywords)
            if len(args) == 1 and not isinstance(args[0], ast.Starred):
                yield args[0]
            elif not args and isinstance(function, ast.Attribute):
                yield function.value
