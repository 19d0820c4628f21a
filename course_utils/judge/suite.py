"""A lesson's checks as data: inputs, expected outputs, and what each known mistake would return."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from course_utils.judge.case import Case
from course_utils.judge.choices import Menu
from course_utils.judge.compare import Likeness
from course_utils.judge.values import has_form
from course_utils.judge.wire import Raised

CHECKS = "checks.json"
RESULT, ERROR, PRINTED = "the result", "the error", "the printed text"
PLOTTED, LABELS = "what is plotted", "the labels"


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
    value: Any = None  # if a sequence of calls raised: the place of that step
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
    credit: float | None = None  # the share of the points that it earns, if the author has said


@dataclass(frozen=True)
class Checks:
    """All that it takes to judge one answer. docs/authoring.md describes the options."""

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
    kind: Literal["function", "class", "value", "choice"] = "function"
    ordered: bool = True
    index: bool | None = None
    dtypes: bool = False
    prints: bool = False
    plots: bool = False
    labels: str = "same"
    forbidden: tuple[str, ...] = ()
    loops: bool = True
    form: str = ""  # in the public checks of a value, all that is known of it
    menu: Menu | None = None
    only_changes: bool = False  # it works in place, and its solution returns nothing

    @property
    def is_sealed(self) -> bool:
        """Whether it has one right answer, which only the hidden checks may know."""
        return self.kind in ("value", "choice")

    @property
    def argument(self) -> str:
        """What a learner writes between the brackets of `check` and `hint`."""
        return f'"{self.name}"' if self.is_sealed else self.name

    @property
    def has_rules(self) -> bool:
        return bool(self.forbidden) or not self.loops

    @cached_property
    def has_named_parts(self) -> bool:
        """Whether an outcome's value is a dict of all that was seen, and not just what was returned."""
        return bool(self.probe or self.prints or self.plots or any(case.steps for case in self.cases))

    @property
    def judges_arguments(self) -> bool:
        """Whether what it leaves in its arguments is all that there is to judge."""
        return self.only_changes and not self.has_named_parts

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness(self.rtol, self.atol, self.ordered, self.index, self.dtypes)

    def difference(self, got: Any, expected: Any, label: str = "") -> str | None:
        if self.menu:
            return self.menu.difference(got, self.name)
        if self.form:
            return None if has_form(got, self.form) else f"{label} is not {self.form}"
        return self.likeness.difference(got, expected, label)

    def parts(self, value: Any) -> dict[str, Any] | None:
        """`value` as the named parts that each earn a share, or None if it does not have them."""
        if isinstance(value, Raised):
            return {ERROR: value}
        return dict(value) if self.has_named_parts else self.outputs_of(value)

    def outputs_of(self, value: Any) -> dict[str, Any] | None:
        if not self.outputs:
            return {RESULT: value}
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
    menus: dict[str, Menu] = field(default_factory=dict)  # every choice, graded or not

    def earlier(self, name: str) -> list[str]:
        names = list(self.exercises)
        return names[: names.index(name)]

    @property
    def functions(self) -> list[str]:
        """The exercises for which the lesson's own answer can stand in, since only calls cross the pipe."""
        return [name for name, checks in self.exercises.items() if checks.kind == "function"]

    @property
    def variables(self) -> list[str]:
        """The values and graded choices, which a learner passes by name."""
        return [name for name, checks in self.exercises.items() if checks.is_sealed]

    @property
    def max_score(self) -> float:
        return sum(checks.points for checks in self.exercises.values())
