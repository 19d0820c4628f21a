"""A notebook as a list of statements: those that Run All runs, and the few of them that an exercise needs.

It does not matter which cell an answer is in, or what has become of the cells' metadata.
"""

import builtins
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from course_utils.notebook.cells import Cell, OversizedNotebook
from course_utils.notebook.statements import Statement, split_statements

MAX_STATEMENTS = 3000
_ALWAYS = re.compile(r"from __future__|sys\.path\b|get_ipython\(\)\.run_\w+_magic\('(run|writefile)'")
_HELP = re.compile(r"""(ask|check|hint|solution)\(["']?\w+["']?\)$""")
_UNWRITTEN = "raise NotImplementedError()"  # the stub of a variable, or of a whole class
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


def _is_mutable(statement: Statement) -> bool:
    """Whether what it binds could be changed later: anything but a plain function, a module or a literal."""
    if statement.kind == "constant":
        return "[" in statement.text or "{" in statement.text
    return statement.kind == "other" or statement.text.startswith(("@", "class "))


class Program:
    def __init__(self, cells: Sequence[Cell], names: Sequence[str], given: Sequence[tuple[str, bool]] = ()):
        self.names = names
        self._needed: dict[tuple[str, frozenset[str], bool, bool], tuple[Step, ...]] = {}
        lesson = [(s, is_demo) for source, is_demo in given for s in split_statements(source)]
        demos = {s.text for s, is_demo in lesson if is_demo} - {
            s.text for s, is_demo in lesson if not is_demo
        }
        own = [Step(number, s) for number, cell in enumerate(cells, 1) for s in code_in(cell, names)]
        if len(own) > MAX_STATEMENTS:
            raise OversizedNotebook(f"has more than {MAX_STATEMENTS} top-level statements")
        present = {step.statement.text for step in own}
        steps = [Step(0, s) for s, _ in lesson if s.text not in present] + own
        self.in_demos = {step for step in steps if step.statement.text in demos}
        self.demos = {step for step in self.in_demos if step.statement.kind == "other"}  # which may be slow
        self.in_demos |= {step for step in own if cells[step.cell - 1].is_demo}  # edited or outdated ones
        self.assigned = {
            n for s in steps if s.statement.kind in ("constant", "other") for n in s.statement.binds
        }
        self.stubs = {name for step in steps if step.statement.is_stub for name in step.statement.binds}
        as_text = {step for step in own if cells[step.cell - 1].kind != "code"}
        in_code = {n for s in own if s not in as_text and not s.statement.is_stub for n in s.statement.binds}
        self.steps = [
            step
            for step in steps
            if not (step.statement.is_stub and step.statement.binds.intersection(names))
            and step.statement.text != _UNWRITTEN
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
        return [
            step for index in self._binders.get(name, []) if (step := self.steps[index]) not in self.demos
        ]

    @cached_property
    def _actions(self) -> dict[int, set[str] | None]:
        """Each statement that does something, and the names that it might change; None if it could be any."""
        mutable = {n for step in self.steps if _is_mutable(step.statement) for n in step.statement.binds}
        mutable -= set(self.names)
        actions: dict[int, set[str] | None] = {}
        for index, step in enumerate(self.steps):
            statement = step.statement
            if step in self.demos:
                continue
            is_dynamic = statement.kind == "other" and statement.reads & _DYNAMIC
            if "*" in statement.binds or _ALWAYS.match(statement.text) or is_dynamic:
                actions[index] = None
            elif statement.kind in ("other", "constant") or statement.text.startswith(("@", "class ")):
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

    def needed(
        self, name: str, without: Collection[str] = (), at_check: bool = True, with_demos: bool = False
    ) -> tuple[Step, ...]:
        """The statements that `name` needs, in order, if the functions in `without` come from elsewhere.

        `at_check` leaves out what Run All would change only after the exercise's check, such as a constant
        that a later cell uses for something else. `with_demos` lets in variables that only a demo makes.
        """
        key = name, frozenset(without), at_check, with_demos
        if key not in self._needed:
            self._needed[key] = self._trace(*key)
        return self._needed[key]

    def _trace(
        self, name: str, without: frozenset[str], at_check: bool, with_demos: bool
    ) -> tuple[Step, ...]:
        end = self._check_of(name) if at_check else len(self.steps)
        known, wanted = set(without), {name}
        chosen: set[int] = set()
        actions = {index: changes for index, changes in self._actions.items() if index < end}
        while wanted := wanted - known:
            known |= wanted
            new = {i for i, changes in actions.items() if changes is None or changes & wanted}
            aliases = {one for index in new - chosen for one in self.steps[index].statement.binds}
            for one in wanted:
                every = self._binders.get(one, [])
                binders = [i for i in every if self.steps[i] not in self.demos]
                if with_demos and not any(self.steps[i] not in self.in_demos for i in binders):
                    binders = every
                early = [index for index in binders if index < end]
                is_late_helper = not early and not (hasattr(builtins, one) and at_check)
                new.update(binders if is_late_helper else early)
            wanted = aliases.union(*(self.steps[index].statement.reads for index in new - chosen))
            chosen |= new
        return tuple(self.steps[index] for index in sorted(chosen))

    def run_all(self, name: str, without: Collection[str] = (), at_check: bool = True) -> tuple[Step, ...]:
        """What Run All runs, up to `name`'s check or to the end, less the demos that it does not need."""
        chosen = set(self.needed(name, without, at_check, with_demos=True)) | {
            step
            for step in self.steps[: self._check_of(name) if at_check else None]
            if step not in self.in_demos
            and not _HELP.match(step.statement.text)
            and not (step.statement.kind == "definition" and step.statement.binds.intersection(without))
        }
        read = {one for step in chosen for one in step.statement.reads}
        chosen |= {
            step for step in self.in_demos if step.statement.kind != "other" and step.statement.binds & read
        }
        return tuple(step for step in self.steps if step in chosen)

    def stands_alone(self, name: str) -> bool:
        """Whether it rests on nothing that another statement could change, so that Run All would agree."""
        steps = self.needed(name)
        return steps == self.needed(name, at_check=False) and not any(_is_mutable(s.statement) for s in steps)

    def uses(self, name: str, others: Sequence[str]) -> tuple[str, ...]:
        """Those of `others` that `name` calls, itself or through functions that are not among them."""
        if not others:
            return ()
        read = {one for step in self.needed(name, others) for one in step.statement.reads}
        return tuple(one for one in others if one in read)

    def own(self, name: str) -> tuple[Step, ...]:
        """The statements that are `name`'s answer: what it needs, less the earlier exercises."""
        return self.needed(name, self.names[: self.names.index(name)])

    def _check_of(self, name: str) -> int:
        """Where the first `check(name)` after its last `def` stands. A variable counts at its last check."""
        binders = self._binders.get(name, [])
        definitions = [i for i in binders if self.steps[i].statement.kind == "definition"]
        start = max(definitions) if definitions else min(binders, default=0)
        checks = [i for i in range(start, len(self.steps)) if self.steps[i].statement.checks == name]
        return checks[0 if definitions else -1] if checks else len(self.steps)
