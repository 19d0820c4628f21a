"""What a search starts from: the part of a cell that it may edit, and what the learner was told."""

import ast
import re
from dataclasses import dataclass
from typing import Any

from course_utils.judge.result import Result
from course_utils.judge.suite import Checks

MAX_CHARACTERS = 20_000
_DEFINING = (ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign)
_NOT_HELPERS = {"check", "hint", "example", "ready", "solution", "exit", "quit", "open", "display"}


@dataclass(frozen=True)
class Told:
    """What the docstring, the hints and the advice on known mistakes mention."""

    helpers: list[str]  # the notebook's functions
    numbers: list[str]


def told(checks: Checks, namespace: dict[str, Any]) -> Told:
    text = "\n".join([getattr(namespace.get(checks.name), "__doc__", None) or "", *checks.hints])
    words = re.findall(r"\b[A-Za-z]\w+", " ".join([text, *(mistake.message for mistake in checks.mistakes)]))
    helpers = [word for word in dict.fromkeys(words) if callable(namespace.get(word))]
    numbers = re.findall(r"(?<![\w.(])(?:0|[1-9]\d*)(?:\.\d+)?\b", text)
    return Told([name for name in helpers if name not in _NOT_HELPERS], list(dict.fromkeys(numbers))[:4])


def is_worth_searching(result: Result) -> bool:
    """A search has only the public cases to go by."""
    return result.state == "failed" and result.behaviour not in ("", "hidden")


def editable(source: str, name: str) -> ast.Module | None:
    """The definition of `name`, with the helpers and constants of the same cell that it uses."""
    try:
        body = ast.parse(source).body if len(source) <= MAX_CHARACTERS else []
    except (SyntaxError, ValueError, RecursionError):
        return None
    last = {bound: node for node in body if isinstance(node, _DEFINING) for bound in _bound(node)}
    chosen, wanted = set[ast.AST](), [name]
    while wanted:
        if (node := last.get(wanted.pop())) and node not in chosen:
            chosen.add(node)
            wanted += _free(node)
    tree = ast.Module([node for node in body if node in chosen], [])
    for handler in ast.walk(tree):
        if isinstance(handler, ast.ExceptHandler) and not handler.type:  # it would catch what ends a trial
            handler.type = ast.copy_location(ast.Name("Exception", ast.Load()), handler)
    return tree if chosen else None


def _bound(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}


def _free(node: ast.stmt) -> set[str]:
    nodes = list(ast.walk(node))
    own = {n.arg for n in nodes if isinstance(n, ast.arg)}
    own |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return {n.id for n in nodes if isinstance(n, ast.Name)} - own
