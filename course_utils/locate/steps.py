"""The steps that beginners leave out. Each is written as source, in which `_` is the value so far."""

import ast
from collections.abc import Iterator
from itertools import product

from course_utils.locate.edits import Option
from course_utils.locate.sites import Site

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
    (3.5, "missing", "_np.maximum(0, _)"),
    (3.5, "missing", "_np.minimum(1, _)"),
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
    (3.5, "missing", "_ > 0"),
    (4, "missing", "_ / _np.sum(_, axis=0)"),
    (4, "missing", "_ - _np.max(_, axis=0)"),
    (3.5, "missing", "_ / _np.linalg.norm(_, axis=-1, keepdims=True)"),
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
        (2.7, "missing", "sorted(_)"),
        (3.5, "type", "''.join(_)"),
        (3.5, "type", "' '.join(_)"),
        (4, "missing", "sum(_)"),
        (3.5, "bound", "range(len(_))"),
    ],
    "set": [(3, "type", "sorted(_)"), (3.5, "total", "len(_)")],
    "dict": [(3, "missing", "_.items()"), (3, "missing", "_.values()")],
    "object": [(3, "type", "list(_)")],
}


def further_steps(site: Site) -> Iterator[Option]:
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
        yield from ((3.5, "factor", f"_ / {size}") for size in sizes(site))
        yield from ((5, "factor", f"_ * {size}") for size in sizes(site))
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


def sizes(site: Site) -> list[str]:
    """One way to write each size that the variables have."""
    found: dict[object, str] = {}
    for name, sort in site.variables.items():
        if sort.kind in ("str", "list"):
            found[name] = f"len({name})"
        for axis, size in enumerate(sort.shape):
            found.setdefault((size, axis), f"{name}.shape[{axis}]")
    return list(found.values())
