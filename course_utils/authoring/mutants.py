"""Small automatic changes to a solution: operators, signs, constants, axes, transposes, order, omissions."""

import ast
from dataclasses import dataclass

from course_utils.locate.mutators import mutations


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
                for _, changed in mutations(node):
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
