"""Edits to a call: which function it is, and what it is given."""

import ast
from collections.abc import Iterator
from itertools import combinations, product
from typing import Any

from course_utils.locate.edits import Option, expression
from course_utils.locate.mutators import altered
from course_utils.locate.sites import Site, called
from course_utils.locate.steps import sizes

_CONFUSED = [
    "sum mean max prod cumsum norm",
    "dot multiply outer",
    "max maximum argmax",
    "min minimum argmin",
    "sort argsort",
    "log log2 log10 log1p",
    "sqrt square abs",
    "repeat tile",
    "hstack vstack concatenate column_stack stack array",
    "random rand randn standard_normal",
    "permutation shuffle choice arange",
    "floor ceil round",
    "append extend add",
    "remove pop discard",
    "lower upper title capitalize",
    "strip lstrip rstrip",
    "find rfind index count",
    "startswith endswith",
    "isalpha isalnum isdigit isupper islower isspace",
    "keys values items",
    "sorted reversed list set tuple",
    "int float round str",
    "len sum",
    "mean median",
    "count size nunique",
    "head tail",
    "idxmax idxmin",
    "nlargest nsmallest",
]
_ALIKE: dict[str, list[str]] = {}
for _group in map(str.split, _CONFUSED):
    for _name in _group:
        _ALIKE.setdefault(_name, []).extend(other for other in _group if other != _name)
_REDUCING = "sum mean median average max min amax std var norm argmax argmin prod any all"
_WITH_AXIS = {*_REDUCING.split(), "repeat", "concatenate", "stack", "cumsum", "sort", "argsort", "drop"}


def far_swaps(items: list[Any]) -> Iterator[list[Any]]:
    for i, j in combinations(range(len(items)), 2):
        if j > i + 1:
            yield [*items[:i], items[j], *items[i + 1 : j], items[i], *items[j + 1 :]]


def products(site: Site, left: ast.expr, right: ast.expr) -> Iterator[Option]:
    if site.sort(left).kind != "array" or site.sort(right).kind != "array":
        return
    yield 2, "product", ast.BinOp(left, ast.Mult(), right)
    yield 3, "product", ast.Call(expression("_np.outer"), [left, right], [])
    for extra, first, second in ((0, left, right), (0.5, right, left)):
        yield 1.5 + extra, "product", ast.BinOp(first, ast.MatMult(), second)
        yield 2.5 + extra, "product", ast.BinOp(ast.Attribute(first, "T", ast.Load()), ast.MatMult(), second)
        yield 2.5 + extra, "product", ast.BinOp(first, ast.MatMult(), ast.Attribute(second, "T", ast.Load()))


def functions(site: Site) -> Iterator[Option]:
    node, name = site.node, called(site.node)
    is_method = isinstance(node.func, ast.Attribute) and site.sort(node.func.value).kind != "module"
    operands = [node.func.value, *node.args] if is_method else node.args
    for other in [name, *_ALIKE.get(name, [])]:
        field = "attr" if isinstance(node.func, ast.Attribute) else "id"
        if other != name:
            yield 2.5, "function", altered(node, func=altered(node.func, **{field: other}))
        if (
            site.materials.has_arrays
            and name
            and not is_method
            and not ast.unparse(node.func).startswith("np.")
        ):
            yield 2.0 if other == name else 2.5, "function", altered(node, func=expression(f"_np.{other}"))
    if isinstance(node.func, ast.Name):
        for other in [*site.materials.helpers, *site.named("function")]:
            yield 3, "function", altered(node, func=ast.Name(other, ast.Load()))
    if node.args and site.sort(node.func).kind not in ("function", "unknown"):
        yield 1.5, "index", ast.Subscript(node.func, node.args[0], ast.Load())
        yield 1.5, "operator", ast.BinOp(node.func, ast.Mult(), node.args[0])
    if name in ("dot", "matmul", "outer", "multiply") and len(operands) == 2:
        yield from products(site, *operands)
    if len(operands) > 1 or node.keywords:
        yield from ((3, "needless", operand) for operand in operands[:2])
    if len(node.args) == 1 and isinstance(inner := node.args[0], ast.BinOp):
        for side in ("left", "right"):
            call = ast.Call(node.func, [getattr(inner, side)], node.keywords)
            yield 2, "brackets", altered(inner, **{side: call})
    if len(node.args) == 1 and isinstance(inner := node.args[0], ast.Call) and len(inner.args) == 1:
        yield 2.5, "brackets", altered(inner, args=[ast.Call(node.func, inner.args, node.keywords)])
        if isinstance(pair := inner.args[0], ast.BinOp):
            for side in ("left", "right"):
                call = ast.Call(node.func, [getattr(pair, side)], node.keywords)
                yield 3, "brackets", altered(inner, args=[altered(pair, **{side: call})])
    if name == "strip" and is_method:
        yield (
            2.5,
            "function",
            altered(expression("_.replace(' ', '')"), func=altered(node.func, attr="replace")),
        )
    if name == "at" and is_method:
        yield from ((2, "sign", altered(node, func=expression(f"_np.{f}.at"))) for f in ("add", "subtract"))
    if name == "set":
        yield 2.5, "function", altered(node, func=expression("dict.fromkeys"))
    if node.args[1:] and isinstance(last := node.args[-1], ast.BinOp):
        yield 2.5, "brackets", altered(last, left=altered(node, args=[*node.args[:-1], last.left]))
    if name == "tile" and node.args:
        for count in site.named("int"):
            yield (
                2,
                "function",
                ast.Call(expression("_np.repeat"), [node.args[0], expression(count), expression("0")], []),
            )
    if name in ("maximum", "where", "clip"):
        for operand, mask in product(node.args, site.named("array")):
            if site.sort(operand).kind == "array":
                yield 3.5, "function", ast.BinOp(operand, ast.Mult(), expression(f"{mask} > 0"))
    if len(node.args) == 1 and isinstance(inner := node.args[0], ast.UnaryOp):
        yield 2, "sign", ast.UnaryOp(inner.op, ast.Call(node.func, [inner.operand], node.keywords))


def arguments(site: Site) -> Iterator[Option]:
    node, name, args = site.node, called(site.node), site.node.args

    def given(**values: Any) -> ast.AST:
        kept = [keyword for keyword in node.keywords if keyword.arg not in values]
        new = [
            ast.keyword(key, v if isinstance(v, ast.expr) else ast.Constant(v)) for key, v in values.items()
        ]
        return altered(node, keywords=kept + new)

    if name in _WITH_AXIS and site.materials.has_arrays:
        yield 1.5, "axis", given(keepdims=True)
        for axis in (0, 1, 2):
            yield 1.5, "axis", given(axis=axis)
            yield 2, "axis", given(axis=axis, keepdims=True)
    if name in ("sort_values", "sort_index"):
        yield 2, "arguments", given(ascending=False)
    if name in ("sorted", "sort"):
        yield 2, "arguments", given(reverse=True)
        yield from ((2, "arguments", given(key=expression(key))) for key in ("lambda item: item[1]", "len"))
    if name == "enumerate" or (name == "range" and len(args) == 1):
        more = [ast.Constant(1), *args] if name == "range" else [*args, ast.Constant(1)]
        yield 2.1, "bound", altered(node, args=more)
    if name == "argsort":
        yield 2.2, "direction", "_[::-1]"
    if not args and site.sort().kind == "float":
        yield from ((2, "total", altered(node, args=[expression(size)])) for size in sizes(site))
    if name in ("range", "arange") and len(args) == 2:
        yield 2, "bound", altered(node, args=[ast.BinOp(args[1], ast.Sub(), args[0])])
        yield 2.5, "bound", altered(node, args=[ast.BinOp(arg, ast.Add(), ast.Constant(1)) for arg in args])
    if name in ("zeros_like", "array", "empty_like", "asarray"):
        yield 2, "arguments", given(dtype=ast.Name("float", ast.Load()))
    if name in ("zeros", "empty", "array"):
        yield 2.5, "arguments", given(dtype=ast.Name("int", ast.Load()))
    if len(args) > 1:
        yield 2, "brackets", altered(node, args=[ast.Tuple(args, ast.Load())])
    yield from ((2.5, "order", altered(node, args=swapped)) for swapped in far_swaps(args))
    for i, arg in enumerate(args):
        yield 2.5, "arguments", altered(node, args=args[:i] + args[i + 1 :])
        if isinstance(arg, ast.Tuple):
            yield 2.5, "brackets", altered(node, args=[*args[:i], *arg.elts, *args[i + 1 :]])
    has_failed = site.sort().kind == "unknown"
    for variable in [name for name, sort in site.variables.items() if sort.kind != "receiver"]:
        new = ast.Name(variable, ast.Load())
        if has_failed or variable in site.materials.unused:
            for i in range(len(args) + 1):
                yield (
                    site.cost_with(variable, 3.5),
                    "arguments",
                    altered(node, args=[*args[:i], new, *args[i:]]),
                )
            for key in {"choice": ["p", "size"]}.get(name, [variable]):
                yield site.cost_with(variable, 3.5), "arguments", given(**{key: new})
        elif name == "choice":
            yield 3, "arguments", given(p=new)
        elif name == "range" and site.variables[variable].kind == "int":
            yield 3.5, "bound", altered(node, args=[*args, new] if args[1:] else [new, *args])
