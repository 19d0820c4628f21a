"""Which of a notebook's statements an exercise needs.

Only those are run. So a scratch cell, a demo or a plot can neither fail an answer nor slow the grading, and
it does not matter which cell an answer is in, or what has become of the cells' metadata.
"""

import builtins
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from course_utils.notebook.cells import Cell, OversizedNotebook
from course_utils.notebook.statements import Statement, split_statements

MAX_STATEMENTS = 3000
_ALWAYS = re.compile(r"from __future__|sys\.path\b|get_ipython\(\)\.run_\w+_magic\('(run|writefile)'")
_DYNAMIC = {"exec", "globals", "setattr"}


@dataclass(frozen=True, eq=False)
class Step:
    cell: int  # its number in the student's notebook; 0 for the lesson's own code, put back
    statement: Statement

    @property
    def place(self) -> str:
        return f"cell {self.cell}, line {self.statement.line}" if self.cell else "the lesson's own code"


def code_in(cell: Cell, names: Iterable[str]) -> tuple[Statement, ...]:
    """A cell's statements. An answer whose cell was turned into Markdown or raw text is still an answer."""
    if cell.kind == "code":
        return split_statements(cell.source)
    if cell.may_be_code:
        statements = split_statements(cell.source)
        whole = all(statement.kind != "broken" for statement in statements)
        if cell.grade_id in names or (whole and any(s.binds.intersection(names) for s in statements)):
            return statements
    return ()


class Program:
    def __init__(self, cells: Sequence[Cell], names: Sequence[str], given: Sequence[tuple[str, bool]] = ()):
        self.names = names
        lesson = [(s, demo and s.kind == "other") for source, demo in given for s in split_statements(source)]
        demos = {s.text for s, slow in lesson if slow} - {s.text for s, slow in lesson if not slow}
        own = [Step(number, s) for number, cell in enumerate(cells, 1) for s in code_in(cell, names)]
        if len(own) > MAX_STATEMENTS:
            raise OversizedNotebook(f"has more than {MAX_STATEMENTS} top-level statements")
        present = demos | {step.statement.text for step in own}
        steps = [Step(0, s) for s, _ in lesson if s.text not in present] + own
        self.assigned = sorted(
            {n for s in steps if s.statement.kind in ("constant", "other") for n in s.statement.binds}
            | {n for s, slow in lesson if slow for n in s.binds}
        )
        self.stubs = {name for step in steps if step.statement.is_stub for name in step.statement.binds}
        as_text = {step for step in own if cells[step.cell - 1].kind != "code"}
        in_code = {n for s in own if s not in as_text and not s.statement.is_stub for n in s.statement.binds}
        self.steps = [
            step
            for step in steps
            if step.statement.text not in demos
            and not (step.statement.is_stub and step.statement.binds.intersection(names))
            and not (step in as_text and step.statement.binds & in_code)
        ]

    @cached_property
    def _binders(self) -> dict[str, list[int]]:
        binders: dict[str, list[int]] = {}
        for index, step in enumerate(self.steps):
            for name in step.statement.binds:
                binders.setdefault(name, []).append(index)
        return binders

    def definitions(self, name: str) -> list[Step]:
        """Where `name` is defined, the untouched stub apart."""
        return [self.steps[index] for index in self._binders.get(name, [])]

    @cached_property
    def _actions(self) -> dict[int, set[str] | None]:
        """Each statement that does something, and the names that it might change; None if it could be any."""
        mutable = {
            name
            for step in self.steps
            if step.statement.kind == "other"
            or (step.statement.kind == "constant" and re.search(r"[\[{]", step.statement.text))
            for name in step.statement.binds
        } - set(self.names)
        actions: dict[int, set[str] | None] = {}
        for index, step in enumerate(self.steps):
            statement = step.statement
            if (
                "*" in statement.binds
                or _ALWAYS.match(statement.text)
                or statement.reads & _DYNAMIC
                and statement.kind == "other"
            ):
                actions[index] = None
            elif statement.kind in ("other", "constant") or statement.text.startswith("@"):
                reached = [statement, *self._helpers_of(statement)]
                actions[index] = {name for s in reached for name in s.writes | (s.reads & mutable)}
        return actions

    def _helpers_of(self, statement: Statement) -> list[Statement]:
        found, seen, pending = [], set(self.names), set(statement.reads)
        while pending := pending - seen:
            seen |= pending
            helpers = [s.statement for name in pending for s in self.definitions(name)]
            helpers = [helper for helper in helpers if helper.kind == "definition"]
            found += helpers
            pending = {name for helper in helpers for name in helper.reads}
        return found

    def needed(self, name: str, as_checked: bool = True) -> list[Step]:
        """The statements that `name` needs, in order, less the earlier exercises, which are loaded apart.

        `as_checked` leaves out what Run All would change only after the exercise's check, such as a constant
        that a later cell uses for something else.
        """
        end = self._check_of(name) if as_checked else len(self.steps)
        known, wanted = set(self.names[: self.names.index(name)]), {name}
        chosen: set[int] = set()
        actions = {index: changes for index, changes in self._actions.items() if index < end}
        while wanted := wanted - known:
            known |= wanted
            new = {i for i, changes in actions.items() if changes is None or changes & wanted}
            for one in wanted:
                binders = self._binders.get(one, [])
                early = [index for index in binders if index < end]
                is_late_helper = not early and not (hasattr(builtins, one) and as_checked)
                new.update(binders if is_late_helper else early)
            wanted = {one for index in new - chosen for one in self.steps[index].statement.reads}
            chosen |= new
        return [self.steps[index] for index in sorted(chosen)]

    def _check_of(self, name: str) -> int:
        start = max(self._binders.get(name, [0]))
        later = range(start, len(self.steps))
        return next((i for i in later if self.steps[i].statement.text == f"check({name})"), len(self.steps))
