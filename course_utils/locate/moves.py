"""Edits to where a statement stands: before or after another, and in or out of a loop or a branch."""

import ast
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from course_utils.locate.edits import Edit, Path, expression, replaced
from course_utils.locate.mutators import altered
from course_utils.locate.sites import Site, is_text, sites

_LOOPS = (ast.For, ast.While)
_REACH = 4  # statements that one may be moved past


def moves(site: Site) -> Iterator[Edit]:
    """Edits to the block that holds the statement at `site`."""
    node, (field, at) = site.node, site.path[-1]
    if not isinstance(node, ast.stmt) or isinstance(site.parent, ast.Module | ast.ClassDef) or at is None:
        return
    block, path = getattr(site.parent, field), (*site.path[:-1], (field, None))
    before, after = block[:at], block[at + 1 :]

    def edit(cost: float, kind: str, moved: Any, new: list[ast.stmt], where: Path = path) -> Edit:
        return Edit(cost, kind, (moved.lineno,), ((where, new),), moved)

    rest, is_return = before + after, isinstance(node, ast.Return)  # to return sooner only skips work
    for to in range(at if is_return else max(0, at - _REACH), min(len(rest), at + _REACH) + 1):
        passed = rest[min(at, to) : max(at, to)]
        # Of two neighbours that should change places, the first is blamed.
        if (to < at - 1 and _depend(node, passed[0])) or (to > at and _depend(node, passed[-1])):
            kind = "too-late" if to < at else "too-early"
            yield edit(
                (1.7 + 0.6 * len(passed) if to > at else 1.8 + 0.1 * len(passed)),
                kind,
                node,
                [*rest[:to], node, *rest[to:]],
            )
    for to, other in enumerate(rest):
        if isinstance(other, ast.If if is_return else (*_LOOPS, ast.If)) and abs(to - at) <= _REACH:
            is_loop, inside = isinstance(other, _LOOPS), other.body
            kind = ("before-loop" if to >= at else "after-loop") if is_loop else "outside-if"
            for body in ([node, *inside], [*inside, node]):
                new = [*rest[:to], altered(other, body=body), *rest[to + 1 :]]
                yield edit(1.5 if is_loop else 3, kind, node, new)
    if isinstance(node, (*_LOOPS, ast.If)):
        for inner, left, depth in _removals(node):
            kind = "in-loop" if isinstance(node, _LOOPS) else "inside-if"
            cost = (1.5 if isinstance(node, _LOOPS) else 2) + 0.5 * depth
            if kind == "inside-if" and any(isinstance(part, ast.Pass) for part in ast.walk(left)):
                cost += 0.7  # few write a branch that should be empty
            yield edit(cost, kind, inner, [*before, left, inner, *after])
            yield edit(cost, kind, inner, [*before, inner, left, *after])
            if isinstance(inner, ast.Return) and after:
                yield edit(cost + 0.5, kind, inner, [*before, left, inner])
    if isinstance(node, _LOOPS):
        for part in sites(node, site.materials, site):
            if isinstance(part.node, ast.Call) and part.sort().kind == "object" and part.field != "iter":
                once = ast.Assign([ast.Name("_once", ast.Store())], part.node)
                loop = replaced(node, part.path[len(site.path) :], "_once")
                yield edit(2.2, "made-in-loop", part.node, [*before, once, loop, *after])
    ending = after[-1:] if after and isinstance(after[-1], ast.Return) and after[-1].value else []
    between = after[: len(after) - len(ending)]
    if (ending or isinstance(site.parent, _LOOPS)) and isinstance(node, ast.Assign | ast.AugAssign):
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        if isinstance(target, ast.Name) and target.id in site.materials.parameters:
            keep = ast.Assign([ast.Name(f"_old_{target.id}", ast.Store())], expression(target.id))
            restore = ast.Assign([target], expression(f"_old_{target.id}"))
            yield edit(2, "update", node, [*before, keep, node, *between, restore, *ending])
    match node:
        case ast.Return(value=ast.Call() | ast.BinOp() as value):
            early, late = (
                ast.Assign([ast.Name("_early", ast.Store())], value),
                altered(node, value=expression("_early")),
            )
            for to in range(max(0, at - _REACH), at):
                yield edit(3, "too-late", node, [*before[:to], early, *before[to:], late])
        case ast.Assign(value=ast.Subscript(value=whole, slice=ast.Slice() as cut)) if ending:
            late = altered(ending[0], value=ast.Subscript(ending[0].value, cut, ast.Load()))
            yield edit(2.5, "too-early", node, [*before, altered(node, value=whole), *between, late])
    if isinstance(node, ast.If) and not node.orelse and after:
        yield edit(2.5, "branch", after[0], [*before, altered(node, orelse=after[:1]), *after[1:]])
    if isinstance(node, ast.Assign) and after and isinstance(following := after[0], ast.Assign):
        targets = ast.Tuple([node.targets[0], following.targets[0]], ast.Store())
        both = ast.Assign([targets], ast.Tuple([node.value, following.value], ast.Load()), lineno=node.lineno)
        if _depend(node, following):
            yield edit(2.5, "overwritten", following, [*before, both, *after[1:]])


def _removals(node: Any, depth: int = 0) -> Iterator[tuple[ast.stmt, ast.stmt, int]]:
    """Each statement inside `node`, what is left without it, and how much deeper than its body it was."""
    for field in ("body", "orelse"):
        block = getattr(node, field)
        for i, inner in enumerate(block):
            if not is_text(inner):
                yield inner, altered(node, **{field: block[:i] + block[i + 1 :] or [_nothing(inner)]}), depth
            if isinstance(inner, (*_LOOPS, ast.If)) and depth < 1:
                for deeper, left, level in _removals(inner, depth + 1):
                    yield deeper, altered(node, **{field: [*block[:i], left, *block[i + 1 :]]}), level


def _nothing(where: ast.stmt) -> ast.stmt:
    return ast.copy_location(ast.Pass(), where)


def _depend(first: ast.stmt, second: ast.stmt) -> bool:
    """Whether their order could matter."""
    return bool(_names(first) & _names(second) - {"np"})


@lru_cache(maxsize=256)
def _names(statement: ast.stmt) -> set[str]:
    return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
