"""Wrong answers that no number of seeds can catch, because the cases never ask the question.

Each is a fault only with evidence: a call on which it differs from the solution, or a branch never taken.
"""

import ast
import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import Any

import numpy as np

from course_utils.authoring.lesson import Lesson
from course_utils.authoring.variant import Variant
from course_utils.judge.invoke import Plain
from course_utils.judge.suite import Checks
from course_utils.judge.verdict import passes
from course_utils.judge.wire import decode, encode


@dataclass(frozen=True)
class _Shortcut:
    source: str
    fault: str
    witnesses: list[Plain] | None  # calls, one of which must tell it from the solution; None if none need


def shortcuts_that_pass(lesson: Lesson, name: str, suites: list[Checks]) -> Iterator[str]:
    """A sentence for each ignored parameter, reused result and untried edge that passes all of `suites`."""
    source, checks = lesson.solution(name), suites[0]
    solution = Variant(lesson, name, source)
    requests: list[Plain] = []

    def note(request: Plain) -> Plain:
        reply = solution(request)
        if reply["kind"] == "returned" and "steps" not in request:
            requests.append(request)
        return reply

    passes(checks, note)
    calls = [_Call(inspect.signature(solution.function), request) for request in requests]
    found = [
        *_ignored_parameters(source, name, calls),
        *_reused_results(source, name, requests),
        *_untaken_branches(source),
        *_joint_edges(source, name, calls),
    ]

    def tells_apart(request: Plain, variant: Variant) -> bool:
        right, got = solution(request), variant(request)
        if right["kind"] != "returned":
            return False
        effects = [tuple(decode(r.get(key)) for key in ("value", "changed", "printed")) for r in (got, right)]
        return got["kind"] != "returned" or bool(checks.difference(effects[0], effects[1]))

    faults = set()
    for shortcut in found:
        variant = Variant(lesson, name, shortcut.source)
        if shortcut.fault in faults or not all(passes(one, variant) for one in suites):
            continue
        if shortcut.witnesses is None or any(tells_apart(one, variant) for one in shortcut.witnesses):
            faults.add(shortcut.fault)
            yield shortcut.fault


class _Call:
    """A request, with its arguments by name."""

    def __init__(self, signature: inspect.Signature, request: Plain):
        self.request, self.bound = request, signature.bind(*request["args"], **request["kwargs"])
        parameters = signature.parameters.values()
        self.values = {
            p.name: decode(self.bound.arguments[p.name]) if p.name in self.bound.arguments else p.default
            for p in parameters
            if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        }

    def having(self, name: str, value: Any) -> Plain:
        bound = self.bound.signature.bind_partial()
        bound.arguments.update(self.bound.arguments | {name: encode(value)})
        return self.request | {"args": list(bound.args), "kwargs": bound.kwargs}


def _edited(source: str, name: str, edit: Callable[[ast.FunctionDef], Any]) -> Iterator[str]:
    tree = ast.parse(source)
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.name == name:
            edit(node)
            yield ast.unparse(tree)


def _starting_with(source: str, name: str, line: str) -> Iterator[str]:
    return _edited(source, name, lambda function: function.body.insert(0, ast.parse(line).body[0]))


def _ignored_parameters(source: str, name: str, calls: list[_Call]) -> Iterator[_Shortcut]:
    for parameter, value in calls[0].values.items() if calls else ():
        if isinstance(value, bool):
            others: list[Any] = [not value]
        elif isinstance(value, int | float) and np.isfinite(value):
            others = [value + 1, value - 1, value * 2]
        elif isinstance(value, str):
            others = [value + value, value[1:], "a"]
        else:
            continue
        witnesses = [call.having(parameter, other) for call in calls for other in others]
        fault = f"an answer that fixes `{parameter}` at {value!r} passes: add a case with another value"
        for changed in _starting_with(source, name, f"{parameter} = {value!r}"):
            yield _Shortcut(changed, fault, witnesses)


def _reused_results(source: str, name: str, requests: list[Plain]) -> Iterator[_Shortcut]:
    tree = ast.parse(source)
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == name]
    for node in (inner for function in functions for inner in ast.walk(function)):
        if isinstance(node, ast.Return) and isinstance(node.value, ast.Tuple | ast.List):
            parts = node.value.elts
            for kept, lost in permutations(range(len(parts)), 2):
                original = parts[lost]
                for copy in (parts[kept], ast.Attribute(parts[kept], "T", ast.Load())):
                    parts[lost] = copy
                    fault = (
                        f"an answer that returns `{ast.unparse(copy)}` for `{ast.unparse(original)}` passes: "
                        "add a case or a fact that tells them apart"
                    )
                    yield _Shortcut(ast.unparse(tree), fault, requests)
                parts[lost] = original


def _untaken_branches(source: str) -> Iterator[_Shortcut]:
    """An edge that the text states is a branch in the solution. One that raises is only a guard."""
    tree = ast.parse(source)
    for node in [node for node in ast.walk(tree) if isinstance(node, ast.If | ast.IfExp)]:
        for field, truth in (("body", "true"), ("orelse", "false")):
            branch = getattr(node, field)
            if isinstance(node, ast.If) and (not branch or isinstance(branch[-1], ast.Raise)):
                continue
            trap = ast.parse("[][0]").body
            setattr(node, field, trap if isinstance(node, ast.If) else trap[0].value)  # type: ignore[attr-defined]
            fault = f"no case makes `{ast.unparse(node.test)}` {truth}, on line {node.lineno}: add one"
            yield _Shortcut(ast.unparse(tree), fault, None)
            setattr(node, field, branch)


def _joint_edges(source: str, name: str, calls: list[_Call]) -> Iterator[_Shortcut]:
    """Where the cases try each of two arguments as all zeros, an answer can be wrong when both are."""

    def is_zeros(value: Any) -> bool:
        return isinstance(value, np.ndarray) and value.size > 1 and not value.any()

    zeroed = dict.fromkeys(key for call in calls for key, value in call.values.items() if is_zeros(value))
    for first, second in combinations(zeroed, 2):
        witnesses = [
            call.having(second, np.zeros_like(call.values[second]))
            for call in calls
            if is_zeros(call.values[first])
        ]
        line = f"if not (__import__('numpy').any({first}) or __import__('numpy').any({second})): [][0]"
        fault = f"`{first}` and `{second}` are each all zeros in some case, but never together: add that case"
        for changed in _starting_with(source, name, line):
            yield _Shortcut(changed, fault, witnesses)
