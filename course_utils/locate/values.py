"""Edits that put another value in an expression's place, or do one more thing to it."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import product

from course_utils.locate.edits import Option
from course_utils.locate.sites import Site, called
from course_utils.locate.survey import is_value

_FEW = 8  # variables. Among more, each is less likely to be the one that was meant
_ON_NUMBERS: list[Option] = [
    (3, "sign", "-_"),
    (3, "factor", "2 * _"),
    (3.5, "factor", "_ / 2"),
    (3, "missing", "_ ** 2"),
    (3, "missing", "_ ** 0.5"),
    (3.8, "missing", "abs(_)"),
    (4, "missing", "1 - _"),
    (4.5, "missing", "1 / _"),
]
_ON_REALS: list[Option] = [
    (4, "missing", "_np.exp(_)"),
    (4, "missing", "_np.log(_)"),
    (4, "missing", "_ + 1"),
    (4, "missing", "_ - 1"),
    (4.5, "factor", "_np.pi * _"),
]
_ON_ARRAYS: list[Option] = [
    (3, "total", "_np.sum(_)"),
    (3, "total", "_np.mean(_)"),
    (3, "shape", "_[:, None]"),
    (3.5, "missing", "_np.maximum(0, _)"),
    (3.5, "missing", "_np.minimum(1, _)"),
    (3.5, "missing", "_ > 0"),
    (4, "missing", "_ / _np.sum(_, axis=0)"),
    (4, "missing", "_ - _np.max(_, axis=0)"),
    (4, "missing", "_ / _np.linalg.norm(_, axis=-1, keepdims=True)"),
    (4, "total", "_np.linalg.norm(_, axis=-1)"),
    (4, "missing", "_ * 1.0"),
]
_ON_TABLES: list[Option] = [
    (2.8, "shape", "_.T"),
    (3, "shape", "_.ravel()"),
    (3.5, "shape", "_[:, None, :]"),
    (3.5, "shape", "_[:, :, None]"),
    (3.5, "shape", "_.reshape(-1, _.shape[-1])"),
    (4, "index", "_[:, 0]"),
    (4, "index", "_[:, 1:]"),
    *((4, "total", f"_.{how}(axis={axis})") for how in ("sum", "mean") for axis in (0, 1)),
    (4, "total", "_.sum(axis=1, keepdims=True)"),
]
_ON_SEQUENCES: list[Option] = [
    (3.5, "index", "_[0]"),
    (4, "index", "_[-1]"),
    (3.5, "direction", "_[::-1]"),
    (4, "bound", "_[1:]"),
    (4, "bound", "_[:-1]"),
    (3.5, "total", "len(_)"),
]
_BY_KIND: dict[str, list[Option]] = {
    "int": [
        (2.5, "one-off", "_ + 1"),
        (2.5, "one-off", "_ - 1"),
        (3.5, "type", "str(_)"),
        (3, "type", "range(_)"),
    ],
    "float": [(3.5, "type", "int(_)")],
    "bool": [(3, "comparison", "not _")],
    "str": [
        (3, "missing", "_.lower()"),
        (3.5, "missing", "_.upper()"),
        (3.5, "missing", "_.strip()"),
        (3, "missing", "_.split()"),
        (3.5, "type", "int(_)"),
        (4, "type", "list(_)"),
        (4, "missing", "_.replace(' ', '')"),
    ],
    "list": [
        (3.5, "missing", "sorted(_)"),
        (3.5, "type", "''.join(_)"),
        (3.5, "type", "' '.join(_)"),
        (4, "missing", "sum(_)"),
        (3.5, "bound", "range(len(_))"),
    ],
    "set": [(3, "type", "sorted(_)"), (3.5, "total", "len(_)")],
    "dict": [(3, "missing", "_.items()"), (3, "missing", "_.values()")],
    "object": [(3, "type", "list(_)")],
}


def values(site: Site) -> Iterator[Option]:
    node = site.node
    if not is_value(node) or site.field == "func" or site.sort().kind == "module":
        return
    if isinstance(site.parent, ast.Expr) or (
        isinstance(site.parent, ast.keyword) and site.parent.arg == "axis"
    ):
        return
    yield from _others(site)
    if site.field in ("test", "ifs") and site.sort().kind != "bool":
        yield 2, "comparison", "_ is not None"
    if isinstance(node, ast.Constant):
        yield from _constants(site)
    elif not isinstance(node, ast.Tuple):
        # A step that is missing is most often missing from where a value is worked out, not where it is read.
        is_passed_on = isinstance(node, ast.Name) and node.id not in site.materials.parameters
        is_result = isinstance(site.parent, ast.Return | ast.Assign | ast.Tuple | ast.List)
        extra = 0.8 if is_passed_on and is_result else 0.35 if isinstance(site.parent, ast.Assign) else 0
        in_product = _is_factor(site)  # then scaling the whole product does the same
        for cost, kind, new in _further_steps(site):
            if in_product and kind in ("factor", "sign"):
                continue
            yield cost + (0 if kind == "index" and extra > 0.5 else extra), kind, new


def _is_factor(site: Site) -> bool:
    operator = getattr(site.parent, "op", None)
    is_product = isinstance(operator, ast.Mult | ast.Div | ast.MatMult | ast.USub)
    return (is_product and isinstance(site.parent, ast.expr)) or called(site.parent) in ("sum", "mean", "dot")


def _constants(site: Site) -> Iterator[Option]:
    value = site.node.value
    is_first = isinstance(site.parent, ast.Assign)
    kind = "first-value" if is_first else "number"
    others = (
        ["''", "' '"] if isinstance(value, str) else ["0", "1", "-1", "2", "0.5", *site.materials.numbers]
    )
    if isinstance(value, str):
        others += [repr(value + value.upper()), repr(value.strip()), repr(value + " ")]
    if isinstance(value, float) and 3.1 < value < 3.2:
        others.append("_np.pi")
    if is_first or isinstance(site.parent, ast.Return):
        others += ["0", "[]", "''", "None", "True", "False", "float('inf')", "-float('inf')"]
        yield from ((2.5, kind, f"{name}[0]") for name in site.named("list", "str", "array"))
    yield from ((3, kind, other) for other in dict.fromkeys(others) if other != repr(value))


def _others(site: Site) -> Iterator[Option]:
    node, sort = site.node, site.sort()
    is_name, is_constant = isinstance(node, ast.Name), isinstance(node, ast.Constant)
    is_outside = is_name and node.id not in site.variables
    for name, other in site.variables.items():
        if (is_name and name == node.id) or other.kind == "receiver":
            continue
        are_numbers = {other.kind, sort.kind} == {"int", "float"}
        cost = 2 if other == sort or sort.kind == "unknown" else 2.5 if other.kind == sort.kind else 3.5
        if cost > 3:
            cost = 2.7 if are_numbers else 3.5 if other.is_numeric and sort.is_numeric else 4.5
        if is_name and _look_alike(name, node.id):
            cost -= 0.3
        elif len(site.variables) > _FEW and name not in site.materials.unused:
            cost += 0.7
        cost += -1 if is_outside else 0 if is_name else 1 if is_constant else 2
        cost = site.cost_with(name, cost) if is_name or is_constant else cost
        yield cost, "constant" if is_constant else "variable", name
    if is_name or isinstance(node, ast.Subscript):
        for piece, other in site.materials.pieces.items():
            if other.kind == sort.kind or sort.kind == "unknown":
                yield 3.5, "variable", piece
    is_size = called(node) == "len" or (not is_constant and not is_name and _is_shape(node))
    if sort.kind == "int" or is_outside or (is_name and sort.kind == "unknown"):
        cost = 2 if is_size or is_outside else 3.5 if is_name or is_constant else 5
        yield from ((cost, "size", size) for size in _sizes(site))
    if isinstance(node, ast.List | ast.Tuple | ast.Set | ast.Constant):
        words = [str(getattr(item, "value", "")) for item in getattr(node, "elts", [node])]
        if words and all(word in site.variables for word in words):
            yield 1.5, "quoted", words[0] if is_constant else f"[{', '.join(words)}]"
    if isinstance(node, ast.List | ast.Dict) and isinstance(site.parent, ast.Assign):
        yield from ((3, "first-value", empty) for empty in ("[]", "{}", "''", "0"))


def _look_alike(first: str, second: str) -> bool:
    """As `W1` and `W2` do, or `v` and `new_v`."""
    return bool(_stems(first) & _stems(second))


@lru_cache(maxsize=256)
def _stems(name: str) -> set[str]:
    stems = set(re.findall("[a-z]+", name.lower())) - {"new", "old", "hat"}
    return stems | {stem[:-1] for stem in stems if stem[1:]} | {stem.removesuffix("hat") for stem in stems}


def _is_shape(node: ast.AST) -> bool:
    inner = node.value if isinstance(node, ast.Subscript) else node
    return isinstance(inner, ast.Attribute) and inner.attr in ("shape", "size")


def _sizes(site: Site) -> list[str]:
    """One way to write each size that the variables have."""
    found: dict[object, str] = {}
    for name, sort in site.variables.items():
        if sort.kind in ("str", "list"):
            found[name] = f"len({name})"
        for axis, size in enumerate(sort.shape):
            found.setdefault((size, axis), f"{name}.shape[{axis}]")
    return list(found.values())


def _further_steps(site: Site) -> Iterator[Option]:
    sort, has_arrays = site.sort(), site.materials.has_arrays
    if sort.kind == "function":
        yield from ((2, "not-called", f"_({name})") for name in site.variables)
    if sort.kind in ("unknown", "none", "function"):
        return
    yield from _BY_KIND.get(sort.kind, [])
    if sort.kind in ("list", "array", "dict", "set") and isinstance(site.node, ast.Name):
        is_alias = isinstance(site.parent, ast.Assign)
        yield 0.5 if is_alias else 2.5, "shared", "_.copy()"
    if sort.kind == "list" and has_arrays:
        yield 2, "type", "_np.array(_)"
    if not has_arrays:
        yield 3.5, "type", "[_]"
    if sort.is_sequence:
        yield from _ON_SEQUENCES
        for name, other in site.variables.items():
            if other.kind == "int" or ((other.can_index or other.kind == "list") and sort.kind == "array"):
                yield site.cost_with(name, 3.2 if other.can_index else 4), "index", f"_[{name}]"
            if other.kind == "int":
                yield site.cost_with(name, 4.5), "bound", f"_[:{name}]"
    if sort.kind in ("int", "str") or sort.can_index:
        for name in site.named("array") if sort.can_index else site.named("list", "str", "array", "dict"):
            yield site.cost_with(name, 3.5), "index", f"{name}[_]"
    if sort.kind in ("str", "list"):
        yield from ((site.cost_with(name, 4.5), "missing", f"_ + {name}") for name in site.named(sort.kind))
    if sort.is_numeric:
        yield from _arithmetic(site)


def _arithmetic(site: Site) -> Iterator[Option]:
    sort = site.sort()
    yield from _ON_NUMBERS
    if sort.can_index:
        yield from ((3, "one-off", step) for step in ("_ + 1", "_ - 1"))
    if sort.kind != "int":
        yield from _ON_REALS
        yield from ((3.5, "factor", f"_ / {size}") for size in _sizes(site))
        yield from ((5, "factor", f"_ * {size}") for size in _sizes(site))
        for name in [*site.materials.helpers, *site.named("function")]:
            yield site.cost_with(name, 3.5), "missing", f"{name}(_)"
    if sort.kind == "array":
        yield from _ON_ARRAYS
    if len(sort.shape) > 1:
        yield from _ON_TABLES
    for name, other in site.variables.items():
        if not other.is_numeric:
            continue
        if other.kind != "array":
            yield site.cost_with(name, 3.3 if other.kind == "float" else 4), "factor", f"_ * {name}"
            yield site.cost_with(name, 4), "factor", f"_ / {name}"
            yield site.cost_with(name, 4.5), "missing", f"_ + {name}"
            yield site.cost_with(name, 5), "missing", f"_ - {name}"
            if "float" in (other.kind, sort.kind):
                yield site.cost_with(name, 4.5), "missing", f"_ ** {name}"
            if other.kind == "float":
                yield site.cost_with(name, 4.5), "factor", f"_ * (1 - {name})"
            elif sort.kind == "int":
                yield site.cost_with(name, 5), "missing", f"_ % {name}"
        elif _fit(sort.shape, other.shape):
            for step in (f"_ * {name}", f"_ + {name}", f"_ - {name}", f"_ / {name}", f"_ * ({name} > 0)"):
                yield site.cost_with(name, 3.8 if other == sort else 4.5), "missing", step
        if sort.kind == "array" and other.kind == "array":
            yield site.cost_with(name, 5), "product", f"_ @ {name}"
    for name, index in product(site.named("array", "list"), site.indices):
        for operator in "+*-":
            yield site.cost_with(name, 4.5), "missing", f"_ {operator} {name}[{index}]"


def _fit(first: tuple[int, ...], second: tuple[int, ...]) -> bool:
    return all(a == b or 1 in (a, b) for a, b in zip(first[::-1], second[::-1], strict=False))
