"""A lesson's checks as data: inputs, expected outputs, and what each known mistake would return."""

import json
from base64 import b64encode
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from course_utils.errors import CourseError
from course_utils.judge.wire import decode, encode

CHECKS = "checks.json"
FORMAT = 1


class Case:
    """The arguments of one call. docs/authoring.md describes the options."""

    def __init__(self, *args: Any, note: str = "", aspect: str = "", given: dict[str, Any] | None = None):
        self.note, self.aspect = note, aspect
        self.request: dict[str, Any] = {
            "args": [encode(arg) for arg in args],
            "kwargs": {},
            "given": {name: encode(value) for name, value in (given or {}).items()},
        }

    @property
    def args(self) -> list[Any]:
        """A fresh copy each time."""
        return decode(self.request["args"])


@dataclass(frozen=True)
class Outcome:
    """What a function did on one case."""

    kind: Literal[
        "returned",
        "raised",
        "unusable",  # a probe could make nothing of what it returned
        "unfinished",  # it raised NotImplementedError
        "missing",  # the notebook does not define it
        "stopped",  # it crashed, or went past a limit
    ]
    value: Any = None
    error: str = ""
    where: str = ""
    changed: tuple[int, ...] = ()  # the positions of the arguments that it changed
    silent: bool = False  # it returned None
    idle: bool = False  # on this case and all the others, it returned only its arguments or fillers


@dataclass(frozen=True)
class Mistake:
    name: str
    message: str
    outcomes: tuple[Outcome | None, ...]  # one a case; None where the mistake makes no difference


@dataclass(frozen=True)
class Checks:
    """All that it takes to judge one function."""

    name: str
    points: float
    parameters: tuple[str, ...]
    hints: tuple[str, ...]
    outputs: tuple[str, ...]
    rtol: float
    atol: float
    in_place: bool
    probe: str  # the source of a function called `probe`, if there is one
    cases: tuple[Case, ...] = ()
    expected: tuple[Outcome, ...] = ()
    mistakes: tuple[Mistake, ...] = ()

    def parts(self, value: Any) -> dict[str, Any] | None:
        """`value` as the named parts that each earn a share, or None if it does not have them."""
        if self.probe:
            return dict(value)
        if not self.outputs:
            return {"the result": value}
        is_sequence = isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0
        if is_sequence and len(value) == len(self.outputs):
            return dict(zip(self.outputs, value, strict=True))
        return None

    @cached_property
    def expected_parts(self) -> list[dict[str, Any]]:
        return [self.parts(outcome.value) or {} for outcome in self.expected]


@dataclass(frozen=True)
class Suite:
    lesson: str
    exercises: dict[str, Checks]  # in the lesson's order
    given: list[tuple[str, bool]] = field(default_factory=list)  # the lesson's own code: (source, is a demo)

    def earlier(self, name: str) -> list[str]:
        names = list(self.exercises)
        return names[: names.index(name)]

    @property
    def max_score(self) -> float:
        return sum(checks.points for checks in self.exercises.values())


def dump_suite(suite: Suite) -> str:
    """JSON with one exercise a line."""
    head = json.dumps({"format": FORMAT, "lesson": suite.lesson, "given": suite.given})
    lines = ",\n".join(
        json.dumps(_dump_checks(c), separators=(",", ":"), default=lambda data: b64encode(data).decode())
        for c in suite.exercises.values()
    )
    return f'{head[:-1]}, "exercises": [\n{lines}\n]}}\n'


def _dump_checks(checks: Checks) -> dict[str, Any]:
    def dump(outcome: Outcome | None) -> Any:
        # Never `where`: it quotes a line of the solution.
        return outcome and [
            outcome.kind,
            encode(outcome.value),
            outcome.error,
            outcome.changed,
            outcome.silent,
            outcome.idle,
        ]

    return {
        **{name: getattr(checks, name) for name in checks.__dataclass_fields__},
        "cases": [vars(case) for case in checks.cases],
        "expected": [dump(outcome) for outcome in checks.expected],
        "mistakes": [[m.name, m.message, [dump(outcome) for outcome in m.outcomes]] for m in checks.mistakes],
    }


def load_suite(text: str | bytes) -> Suite:
    try:
        stored = json.loads(text)
        if stored["format"] > FORMAT:
            raise CourseError(f"{CHECKS} comes from a newer release of the course. Upgrade to use it.")
        exercises = {checks["name"]: _load_checks(checks) for checks in stored["exercises"]}
        return Suite(stored["lesson"], exercises, [(source, demo) for source, demo in stored["given"]])
    except (ValueError, KeyError, TypeError):
        raise CourseError(f"{CHECKS} is damaged. Get a fresh copy of it; `course lab` makes one.") from None


def _load_checks(stored: dict[str, Any]) -> Checks:
    def load(plain: Any) -> Any:
        return plain and Outcome(plain[0], decode(plain[1]), plain[2], "", tuple(plain[3]), *plain[4:])

    def load_case(plain: dict[str, Any]) -> Case:
        case = Case(note=plain["note"], aspect=plain["aspect"])
        case.request = plain["request"]
        return case

    stored |= {name: tuple(stored[name]) for name in ("parameters", "hints", "outputs")}
    stored["cases"] = tuple(map(load_case, stored["cases"]))
    stored["expected"] = tuple(map(load, stored["expected"]))
    stored["mistakes"] = tuple(
        Mistake(n, text, tuple(map(load, seen))) for n, text, seen in stored["mistakes"]
    )
    return Checks(**stored)
