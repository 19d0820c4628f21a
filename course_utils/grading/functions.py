"""A notebook's functions, loaded into a sandbox and called from outside it."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from course_utils.grading.holding import DEMO, Excuse, Witness, is_absent_package
from course_utils.grading.recall import Recall
from course_utils.judge.invoke import Plain
from course_utils.judge.observe import Call
from course_utils.judge.verdict import Verdict
from course_utils.notebook.program import Program, Step
from course_utils.sandbox.backend import SandboxError
from course_utils.sandbox.box import Stopped
from course_utils.sandbox.channel import NONSENSE
from course_utils.sandbox.messages import (
    Borrow,
    Invoke,
    ListVariables,
    Load,
    Loaded,
    Reached,
    Reply,
    Variables,
)

_READY = re.compile(r"\bready\(")


@dataclass(frozen=True)
class Reading:
    """One way to get an exercise's function out of a notebook."""

    name: str
    steps: tuple[Step, ...]
    stand_ins: tuple[str, ...] = ()  # earlier exercises, whose calls go to the lesson's own functions
    is_full_run: bool = False  # then it gets a process of its own


class BoxedAnswers:
    """`solutions` are the lesson's own, in another sandbox. Only calls and plain values pass between."""

    def __init__(
        self,
        witness: Witness,
        program: Program,
        solutions: "BoxedAnswers | None" = None,
        recall: Recall | None = None,
    ):
        self.box, self.witness, self.program, self.solutions = witness.box, witness, program, solutions
        self.recall = recall or Recall()
        self.may_know_hidden = False  # then nothing that the process says is kept
        self._troubles: dict[Step, str] = {}  # statements that failed, and how
        self._excuses: dict[Step, list[Excuse]] = {}
        self._fatal: set[tuple[Step, tuple[str, ...]]] = set()  # those that end the process, by stand-ins
        self._loaded: dict[str, tuple[Reading, int]] = {}  # by name, with the process's generation

    @contextmanager
    def calling(self, reading: Reading, foreseen: Sequence[Plain] = ()) -> Iterator[Call]:
        """Calls to the function, within one exercise's time. The first are `foreseen`, and go out as one."""
        with ExitStack() as stack:
            if reading.is_full_run:
                self.box.reset()
            is_defined = self._load(reading)
            self.witness.take()  # a full run will say which statement met what
            if is_defined:
                stack.enter_context(self._timed(reading))
                replies = self._replies(reading, list(foreseen)) if foreseen else deque()
                yield lambda request: (replies or self._replies(reading, [request])).popleft()
            else:
                yield lambda _request: self._why_absent(reading.name)

    def excuses(self, reading: Reading, verdict: Verdict) -> list[Excuse]:
        """What the calls met, and the statements that they need, which stock nbgrader would have allowed."""
        needed = self.program.needed(reading.name, reading.stand_ins, with_demos=True)
        earlier = [excuse for step in needed for excuse in self._excuses.get(step, [])]
        if not any("NameError" in one.error or "NotFound" in one.error for one in verdict.outcomes):
            earlier = [excuse for excuse in earlier if not is_absent_package(excuse)]
        elif self.program.demos.intersection(needed, self._troubles):
            earlier.append(DEMO)
        has_raised = any(outcome.error for outcome in verdict.outcomes)
        return [*self.witness.take(verdict.outcomes[-1].kind == "stopped", has_raised), *earlier]

    def variables(self, name: str) -> list[str]:
        """The notebook's variables that `name` reads."""
        steps = self.program.own(name)
        assigned = sorted({one for step in steps for one in step.statement.reads} & self.program.assigned)
        if not assigned or not self._load(Reading(name, steps)):
            return []
        try:
            with self.box.timed(self.box.limits.exercise_seconds):
                named = self.box.ask(ListVariables(name, assigned), Variables).names
        except Stopped:
            return []
        return [one for one in assigned if one in named]

    def passed_over(self) -> list[str]:
        """Notes on the statements that an answer needs, and that failed."""
        needed = {step for name in self.program.names for step in self.program.own(name)}
        return [
            f"{step.place} was passed over: {trouble}"
            for step, trouble in self._troubles.items()
            if step in needed and step.statement.kind != "broken"
        ][:5]

    @contextmanager
    def _timed(self, reading: Reading, is_demo: bool = False) -> Iterator[None]:
        seconds = self.box.limits.cell_seconds if is_demo else self.box.limits.exercise_seconds
        with ExitStack() as stack:
            if reading.stand_ins and self.solutions:
                stack.enter_context(self.solutions.box.timed(2 * seconds))
            stack.enter_context(self.box.timed(seconds))
            try:
                yield
            except Stopped:
                self._start_afresh(reading)
                raise

    def _start_afresh(self, reading: Reading) -> None:
        self.box.reset()
        if reading.stand_ins and self.solutions:
            self.solutions.box.reset()  # it may be in the middle of a call

    def _load(self, reading: Reading) -> bool:
        """Run its statements, less any that ends the process. Returns whether they define the function."""
        is_careful = reading.is_full_run  # at first, other code may be what spoils the process
        while steps := [step for step in reading.steps if (step, reading.stand_ins) not in self._fatal]:
            self._load_stand_ins(reading)
            if self._loaded.get(reading.name) == (reading, self.box.generation):
                return True
            self._loaded.pop(reading.name, None)
            if (is_defined := self._run(reading, steps, is_careful)) is not None:
                if is_defined:
                    self._loaded[reading.name] = reading, self.box.generation
                return is_defined
            is_careful = True
        return False

    def _load_stand_ins(self, reading: Reading) -> None:
        for name in reading.stand_ins:
            assert self.solutions
            if not self.solutions._load(Reading(name, self.solutions.program.needed(name))):
                cause = self.solutions._why_absent(name)["error"]
                raise SandboxError(f"The solution of {name} does not load: {cause}")

    def _run(self, reading: Reading, steps: list[Step], is_careful: bool) -> bool | None:
        """None if the process was lost. With care, each statement is timed apart, and so can be blamed."""
        parts = [(step, text) for step in steps for text in self._texts(step)]
        statements = [(step.statement.line, text) for step, text in parts]
        starts = tuple(i for i, (step, _) in enumerate(parts) if step.cell != parts[i - 1][0].cell)
        uses = dict.fromkeys(reading.stand_ins)
        load = Load(reading.name, reading.name, statements, uses, is_careful, starts)
        at = 0
        try:
            with self._timed(reading):
                self.box.send(load)
                message = self._hear(reading, Reached | Loaded)
            for _ in range(2 * len(parts)):  # the child makes up to two passes
                if isinstance(message, Loaded):
                    break
                at = message.statement % len(parts)
                with self._timed(reading, parts[at][0] in self.program.in_demos):
                    message = self._hear(reading, Reached | Loaded)
                self._excuses.setdefault(parts[at][0], []).extend(self.witness.take())
            if not isinstance(message, Loaded):
                self.box.fail(NONSENSE)
        except Stopped as stop:
            if is_careful:
                self._fatal.add((parts[at][0], reading.stand_ins))
                self._note(parts[at][0], str(stop))
                self._excuses.setdefault(parts[at][0], []).extend(self.witness.take(was_stopped=True))
            return None
        for index, error in message.errors:
            self._note(parts[index % len(parts)][0], error[:300])
        return message.is_defined

    def _texts(self, step: Step) -> tuple[str, ...]:
        if step in self.program.demos:  # an answer needs it, so it must not wait
            return (_READY.sub("(lambda *_: True)(", step.statement.text),)
        return step.statement.parts

    def _note(self, step: Step, trouble: str) -> None:
        if not self.may_know_hidden:
            self._troubles.setdefault(step, trouble)

    def _why_absent(self, name: str) -> Plain:
        for step in reversed(self.program.definitions(name)):
            if error := step.statement.syntax_error:
                return {"kind": "raised", "error": f"it could not be read: cell {step.cell}, {error}"}
            if trouble := self._troubles.get(step):
                return {"kind": "raised", "error": f"it could not be defined: {step.place}: {trouble}"}
        if name in self.program.stubs:
            return {"kind": "unfinished", "error": ""}
        return {"kind": "missing", "error": f"The notebook defines nothing called `{name}`."}

    def _replies(self, reading: Reading, requests: list[Plain]) -> deque[Plain]:
        replies: deque[Plain] = deque()
        try:
            self.box.send(Invoke(reading.name, requests))
            for _ in requests:
                replies.append(self._hear(reading, Reply).reply)
        except Stopped as stop:
            self._start_afresh(reading)
            replies.append({"kind": "stopped", "error": str(stop)})
        return replies

    def _hear(self, reading: Reading, kind: Any) -> Any:
        """The student's next message of `kind`. Until then, calls and replies pass between the sandboxes."""
        depth = 0
        while True:
            is_student = depth % 2 == 0
            speaker = self.box if is_student or not self.solutions else self.solutions.box
            message = speaker.receive(Borrow | (Reply if depth else kind))
            if depth == 0 and not isinstance(message, Borrow):
                return message
            if not self.solutions or (
                is_student and isinstance(message, Borrow) and message.target not in reading.stand_ins
            ):
                speaker.fail(NONSENSE)
            listener = self.solutions.box if is_student else self.box
            if isinstance(message, Borrow):
                listener.send(message)
                depth += 1
            else:
                listener.send(Reply(message.reply | {"where": ""}))  # it would quote a line of the solution
                depth -= 1
