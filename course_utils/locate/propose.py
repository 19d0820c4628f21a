"""All the edits that are worth trying on an answer, the likeliest first."""

import ast
from collections.abc import Iterator
from itertools import chain
from operator import itemgetter

from course_utils.locate.answer import Told
from course_utils.locate.edits import Edit, New, Option, is_same_step
from course_utils.locate.moves import moves
from course_utils.locate.mutators import mutations
from course_utils.locate.nearness import Symptom
from course_utils.locate.omissions import omissions
from course_utils.locate.rewrites import rewrites
from course_utils.locate.sites import Materials, Site, called, sites
from course_utils.locate.statements import statements
from course_utils.locate.survey import Survey
from course_utils.locate.values import values

_COSTS = {"needless-line": 3, "needless": 2.5, "sign": 2, "arguments": 2, "shape": 2}  # of the mutators
_MEASURING = ("len", "zeros_like")  # these make no use of what an array holds
_KEEPING_FORM = {"factor", "sign", "missing", "direction", "shared"}
_CHANGING_FORM = {"total", "shape", "index", "bound", "type"}
_SCALING = {"size", "number", "operator", "order", "function", "needless", "variable", "total", "brackets"}
_USUAL_COST = 1.5
_TERMS = 0.6  # saved by making one edit to each term of a sum, as they have no one source to blame
_REPEATED = 0.3  # the extra cost of making one edit wherever it fits


class Proposer:
    def __init__(self, tree: ast.Module, survey: Survey, told: Told, symptom: Symptom, raised_at: int = 0):
        self._sites = list(sites(tree, _materials(tree, survey, told)))
        self._symptom, self._raised_at = symptom, raised_at

    def edits(self, least: float, most: float, lines: set[int]) -> list[tuple[float, Edit]]:
        """Those that rank over `least` and at most `most`. If any `lines` are given, only those on them."""
        ranked: list[tuple[float, Edit]] = []
        alike: dict[object, list[tuple[float, Edit]]] = {}
        for site in self._sites:
            line, form, counts = _line(site), _form(site), dict[str, int]()
            if lines and line not in lines:
                continue
            if isinstance(site.node, ast.stmt) and site.node not in site.materials.survey.scopes:
                ranked += ((edit.cost, edit) for edit in moves(site))
                continue
            options = chain(_mutations(site), rewrites(site), statements(site), values(site))
            for number, (cost, kind, new) in enumerate(options):
                if (rank := cost + self._unfitness(site, kind, new) - 0.8 * (line == self._raised_at)) > most:
                    continue
                same = site.node, kind, new if type(new) is str else number
                ranked.append((rank, Edit(cost, kind, (line,), ((site.path, new),), site.node, same)))
                if cost <= 4.5 and not isinstance(new, list) and kind != "direction":
                    counts[kind] = counts.get(kind, 0) + 1
                    key = form, kind, new if type(new) is str else counts[kind]
                    alike.setdefault((*key, kind == "shared" and cost), []).append(ranked[-1])
                    if kind == "missing" and _is_term(site):
                        term = rank - _TERMS, ranked[-1][1]._replace(cost=cost - _TERMS)
                        alike.setdefault((line, site.sort(), new), []).append(term)
            ranked += ((edit.cost, edit) for edit in chain(moves(site), omissions(site)))
        for group in alike.values():
            if group[1:] and (edit := _together([one for _, one in group])):
                ranked.append((max(rank for rank, _ in group) + _REPEATED, edit))
        return sorted((pair for pair in ranked if least < pair[0] <= most), key=itemgetter(0))

    def _unfitness(self, site: Site, kind: str, new: New) -> float:
        """How much later to try an edit, given what is wrong. It is no evidence between two that pass."""
        if self._symptom == "unknown":
            return 0
        if self._symptom == "scale":
            return -1 if kind in ("factor", "sign") else 0 if kind in _SCALING else 0.5
        sort = site.sort()
        if sort.kind not in ("array", "float"):
            return -0.7 if self._symptom == "form" and kind in _CHANGING_FORM else 0
        if kind == "variable" and isinstance(new, str):
            keeps_form = (site.variables.get(new) or site.materials.pieces.get(new)) == sort
        elif kind in _KEEPING_FORM or kind in _CHANGING_FORM:
            keeps_form = kind in _KEEPING_FORM
        else:
            return 0
        return 1.2 if keeps_form == (self._symptom == "form") else 0


def _line(site: Site) -> int:
    return getattr(site.node, "lineno", None) or getattr(site.parent, "lineno", 0)


def _mutations(site: Site) -> Iterator[Option]:
    for kind, new in mutations(site.node):
        cost = _COSTS.get(kind, _USUAL_COST)
        if kind == "sign" and isinstance(site.node, ast.stmt):
            cost += 0.8
        if kind == "order" and isinstance(getattr(site.node, "left", None), ast.Constant):
            cost += 0.8  # few write `1 - b` for `b - 1`
        if isinstance(getattr(new, "op", None), ast.FloorDiv) and site.materials.has_arrays:
            cost += 0 if site.sort().kind in ("int", "float") else 2.5
        if kind == "number" and isinstance(site.parent, ast.Assign):
            kind = "first-value"
        if (kind == "first-value" and ast.unparse(new) != "0") or (
            kind == "number" and site.field == "slice" and ast.unparse(new) == "-1"
        ):
            cost += 0.4  # to start from 0 is seldom the mistake
        if kind == "number" and getattr(site.parent, "arg", "") == "axis":
            kind = "axis"
        yield cost, kind, new


def _is_term(site: Site) -> bool:
    """A step that one term of a sum lacks, the others are likely to lack too."""
    is_sum = isinstance(site.parent, ast.BinOp) and isinstance(site.parent.op, ast.Add | ast.Sub)
    return is_sum and isinstance(site.node, ast.Name | ast.Subscript) and site.sort().kind == "array"


def _form(site: Site) -> object:
    """Equal for places where a learner who misunderstood one thing would go wrong in the same way."""
    node = site.node
    if isinstance(node, ast.Name):
        return node.id, type(node.ctx)
    detail = called(node) or getattr(node, "attr", "") or type(getattr(node, "op", None))
    if isinstance(node, ast.Constant):
        detail = repr(node.value)
    return type(node), detail, isinstance(site.parent, ast.stmt)


def _together(edits: list[Edit]) -> Edit | None:
    if not 2 <= len(edits) <= 6:
        return None
    paths = [edit.changes[0][0] for edit in edits]
    if any(b[: len(a)] == a for a in paths for b in paths if a is not b):
        return None
    lines = tuple(sorted({edit.lines[0] for edit in edits}))
    if is_same_step(edits[0], edits[1]):
        lines = lines[:1]
    cost = max(edit.cost for edit in edits) + _REPEATED
    return Edit(cost, edits[0].kind, lines, tuple(edit.changes[0] for edit in edits), edits[0].subject)


def _materials(tree: ast.Module, survey: Survey, told: Told) -> Materials:
    nodes = list(ast.walk(tree))
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
    names = [node for node in nodes if isinstance(node, ast.Name)]
    measured = {node.args[0] for node in nodes if called(node) in _MEASURING and node.args}  # type: ignore[attr-defined]
    measured |= {node.value for node in nodes if isinstance(node, ast.Attribute) and node.attr == "shape"}
    read = {node.id for node in names if isinstance(node.ctx, ast.Load) and node not in measured}
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    helpers = [name for name in told.helpers if name not in own]
    return Materials(
        survey,
        (parameters | {node.id for node in names} | set(helpers)) - read,
        parameters,
        helpers,
        told.numbers,
        any(sort.kind == "array" for sort in survey.sorts.values()) or "np" in read,
        {
            node.target.id
            for node in nodes
            if isinstance(node, ast.AugAssign) and type(node.target) is ast.Name
        },
        {
            ast.unparse(node): survey.sorts[node]
            for node in nodes
            if isinstance(node, ast.Subscript) and node in survey.sorts and isinstance(node.value, ast.Name)
        },
    )
