"""An edit to a program, and making it without disturbing the program or its line numbers."""

import ast
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from course_utils.locate.mutators import altered

Path = tuple[tuple[str, int | None], ...]  # from the module down: a field, and a place in it if it is a list
# What replaces a node: another node, statements, or the source of an expression in which `_` is the old one.
New = ast.AST | list[ast.stmt] | str
Option = tuple[float, str, New]  # a cost, a kind and the replacement


class Edit(NamedTuple):
    cost: float  # the less often beginners need it, the higher
    kind: str  # chooses the advice
    lines: tuple[int, ...]
    changes: tuple[tuple[Path, New], ...]
    subject: Any = None  # the learner's own node that it is about
    key: Any = None  # equal for the same edit to a node that two versions share
    mends: str = ""  # the declared mistake that was all that was left to mend, if one was


def children(node: ast.AST) -> Iterator[tuple[str, int | None, Any]]:
    for field, value in ast.iter_fields(node):
        if isinstance(value, list):
            yield from ((field, i, item) for i, item in enumerate(value) if isinstance(item, ast.AST))
        elif isinstance(value, ast.AST) and value._fields:
            yield field, None, value


def are_independent(first: Edit, second: Edit) -> bool:
    """Whether each can still be made after the other."""
    is_local = all(
        not isinstance(new, list) and not isinstance(getattr(new, "body", None), list)
        for _, new in (*first.changes, *second.changes)
    )
    statements = [{_statement(path) for path, _ in edit.changes} for edit in (first, second)]
    return is_local and not statements[0] & statements[1]


def is_same_step(first: Edit, second: Edit) -> bool:
    """Whether both do the same to one variable, which then lacks that step before its first use."""
    name, step = getattr(first.subject, "id", None), first.changes[0][1]
    is_step = isinstance(step, str) and bool(re.search(r"\b_\b", step))
    return is_step and name == getattr(second.subject, "id", "") and step == second.changes[0][1]


def _statement(path: Path) -> Path:
    return tuple(step for step in path if step[0] in ("body", "orelse") and step[1] is not None)


def apply(tree: ast.Module, edit: Edit) -> ast.Module:
    """A new tree, which shares with `tree` all that did not change."""
    for path, new in edit.changes:
        tree = replaced(tree, path, new)
    return tree


def replaced(node: Any, path: Path, new: New) -> Any:
    if not path:
        line = getattr(node[0] if isinstance(node, list) else node, "lineno", 1)
        return _filled(expression(new), node, line) if isinstance(new, str) else _placed(new, line)
    (field, index), old = path[0], getattr(node, path[0][0])
    if index is None:
        return in_place_of(node, **{field: replaced(old, path[1:], new)})
    inner = replaced(old[index], path[1:], new)
    inner = inner if isinstance(inner, list) else [inner]
    return in_place_of(node, **{field: [*old[:index], *inner, *old[index + 1 :]]})


def in_place_of(node: Any, **fields: Any) -> Any:
    return altered(node, col_offset=getattr(node, "col_offset", 0), **fields)


def expression(source: str) -> Any:
    return compile(source, "", "eval", ast.PyCF_ONLY_AST).body  # type: ignore[attr-defined]


def _filled(node: Any, old: ast.AST, line: int) -> Any:
    if type(node) is ast.Name and node.id == "_":
        return old
    node.lineno, node.col_offset, node.end_lineno, node.end_col_offset = line, 0, line, 0
    for field in node._fields:
        value = getattr(node, field)
        if type(value) is list:
            value[:] = [_filled(item, old, line) if getattr(item, "_fields", ()) else item for item in value]
        elif isinstance(value, ast.AST) and value._fields:
            setattr(node, field, _filled(value, old, line))
    return node


def _placed(new: Any, line: int) -> Any:
    """Give `line` to the new nodes, which are all at the top."""
    if isinstance(new, list):
        return [_placed(item, line) for item in new]
    is_new = not hasattr(new, "col_offset") and "col_offset" in new._attributes
    if is_new:
        new.lineno, new.col_offset = getattr(new, "lineno", line), 0
    if is_new or not new._attributes:
        for _, _, child in children(new):
            _placed(child, getattr(new, "lineno", line))
    return new
