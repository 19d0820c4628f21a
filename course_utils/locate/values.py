"""Edits that put another value in an expression's place, or do one more thing to it."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

from course_utils.locate.edits import Option
from course_utils.locate.sites import Site, called
from course_utils.locate.steps import further_steps, sizes
from course_utils.locate.survey import is_value

_FEW = 8  # variables. Among more, each is less likely to be the one that was meant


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
        if is_passed_on and node.id in site.materials.totals:
            is_passed_on, extra = False, 0
        in_product = _is_factor(site)  # then scaling the whole product does the same
        for cost, kind, new in further_steps(site):
            if in_product and kind in ("factor", "sign"):
                continue
            stands_alone = (
                kind in ("missing", "factor", "direction") and not _words(str(new)) & site.variables.keys()
            )
            if stands_alone:
                yield cost + 0.6 * is_passed_on, kind, new
            else:
                yield cost + (0 if kind == "index" and extra > 0.5 else extra), kind, new


@lru_cache(maxsize=1024)
def _words(step: str) -> set[str]:
    """The names whose values it brings in, as against their sizes."""
    return set(re.findall(r"(?<!len\()\b\w+\b(?!\.shape)", step))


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
        others += [repr(value.strip()), repr(value + " ")]
        yield 2.5, kind, repr(value + value.upper())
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
        is_item = isinstance(node, ast.Subscript) and other == sort
        cost += -1 if is_outside else 0 if is_name else 0.6 if is_item else 1 if is_constant else 2
        cost = site.cost_with(name, cost) if is_name or is_constant else cost
        yield cost, "constant" if is_constant else "variable", name
    if is_name or isinstance(node, ast.Subscript):
        for piece, other in site.materials.pieces.items():
            if other.kind == sort.kind or sort.kind == "unknown":
                yield 3.5, "variable", piece
    is_size = called(node) == "len" or (not is_constant and not is_name and _is_shape(node))
    if sort.kind == "int" or is_outside or (is_name and sort.kind == "unknown"):
        cost = 2 if is_size or is_outside else 3.5 if is_name or is_constant else 5
        cost = min(cost, 2.5) if called(site.parent) == "range" else cost
        yield from ((cost, "size", size) for size in sizes(site))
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
