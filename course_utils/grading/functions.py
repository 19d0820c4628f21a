"""A notebook's functions, loaded into a sandbox and called from outside it."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager

from course_utils.judge.invoke import Plain
from course_utils.judge.observe import Call
from course_utils.notebook.program import Program, Step
from course_utils.sandbox.backend import SandboxError
from course_utils.sandbox.box import Box, Stopped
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


class BoxedAnswers:
    """`solutions` are the lesson's own, in another sandbox. Only calls and plain values pass between."""

    def __init__(self, box: Box, program: Program, solutions: "BoxedAnswers | None" = None):
        self.box, self.program, self.solutions = box, program, solutions
        self.steps = {name: program.needed(name) for name in program.names}
        self.troubles: dict[Step, str] = {}  # statements that failed, and how
        self.may_know_hidden = False  # then nothing that the process says is kept
        self._fatal: set[Step] = set()
        self._risky: set[str] = set()  # loads that have ended the process, and now say where they are
        self._loaded: dict[str, bool] = {}  # by key: whether it is defined
        self._generation = box.generation

    def uses(self, name: str) -> list[str]:
        """The earlier exercises that `name` calls."""
        read = self._reads(name)
        return [one for one in self.program.names[: self.program.names.index(name)] if one in read]

    def _reads(self, name: str) -> set[str]:
        return {one for step in self.steps[name] for one in step.statement.reads}

    def replace(self, name: str, steps: list[Step]) -> None:
        self.steps[name] = steps
        self._loaded.clear()

    @contextmanager
    def calling(self, name: str, stand_ins: Collection[str] = ()) -> Iterator[Call]:
        """Calls to `name`, within one exercise's time. Its calls to `stand_ins` go to the solutions."""
        seconds = self.box.limits.exercise_seconds
        key = self._load(name, stand_ins)
        with ExitStack() as stack:
            if not self._loaded.get(key):
                absent = self._why_absent(name)
                yield lambda _request: absent
                return
            if stand_ins and self.solutions:
                for other in stand_ins:
                    if not self.solutions._loaded.get(self.solutions._load(other)):
                        cause = self.solutions._why_absent(other)["error"]
                        raise SandboxError(f"The solution of {other} does not load: {cause}")
                stack.enter_context(self.solutions.box.timed(2 * seconds))
            stack.enter_context(self.box.timed(seconds))
            yield lambda request: self._call(key, request, stand_ins)

    def variables(self, name: str) -> list[str]:
        """The notebook's variables that `name` reads."""
        assigned = sorted(self._reads(name).intersection(self.program.assigned))
        if not assigned or not self._loaded.get(key := self._load(name)):
            return []
        try:
            with self.box.timed(self.box.limits.exercise_seconds):
                named = self.box.ask(ListVariables(key, assigned), Variables).names
        except Stopped:
            return []
        return [one for one in assigned if one in named]

    def _load(self, name: str, stand_ins: Collection[str] = ()) -> str:
        """Load `name` if need be, without any statement that ends the process. Returns its key."""
        key = " ".join([name, *sorted(stand_ins)])
        while True:
            if self._generation != self.box.generation:
                self._generation = self.box.generation
                self._loaded.clear()
            if key in self._loaded:
                return key
            generation = self._generation
            uses = {one: None if one in stand_ins else self._load(one) for one in self.uses(name)}
            if generation == self.box.generation:
                self._run(key, name, uses)

    def _run(self, key: str, name: str, uses: dict[str, str | None]) -> None:
        steps, at = [step for step in self.steps[name] if step not in self._fatal], 0
        statements = [(step.statement.line, step.statement.text) for step in steps]
        if not steps:
            self._loaded[key] = False
            return
        present = {one: other for one, other in uses.items() if other is None or self._loaded.get(other)}
        try:
            with self.box.timed(self.box.limits.exercise_seconds):
                self.box.send(Load(key, name, statements, present, narrate=key in self._risky))
                while isinstance(message := self.box.receive(Reached | Loaded), Reached):
                    at = message.statement % len(steps)
        except Stopped as stop:
            self.box.reset()
            if key in self._risky:  # the first time, other code may have spoilt the process
                self._fatal.add(steps[at])
                self._note(steps[at], str(stop))
            self._risky.add(key)
            return
        self._risky.discard(key)
        for index, error in message.errors:
            self._note(steps[index % len(steps)], error[:300])
        self._loaded[key] = message.is_defined

    def _note(self, step: Step, trouble: str) -> None:
        if not self.may_know_hidden:
            self.troubles.setdefault(step, trouble)

    def _why_absent(self, name: str) -> Plain:
        for step in reversed(self.program.definitions(name)):
            if error := step.statement.syntax_error:
                return {"kind": "raised", "error": f"it could not be read: cell {step.cell}, {error}"}
            if step in self.troubles:
                return {
                    "kind": "raised",
                    "error": f"it could not be defined: {step.place}: {self.troubles[step]}",
                }
        if name in self.program.stubs:
            return {"kind": "unfinished", "error": ""}
        return {"kind": "missing", "error": f"The notebook defines no function called `{name}`."}

    def _call(self, key: str, request: Plain, stand_ins: Collection[str]) -> Plain:
        try:
            self.box.send(Invoke(key, request))
            return self._relay(stand_ins)
        except Stopped as stop:
            self.box.reset()
            if self.solutions and stand_ins:
                self.solutions.box.reset()  # it may be in the middle of a call
            return {"kind": "stopped", "error": str(stop)}

    def _relay(self, stand_ins: Collection[str]) -> Plain:
        """Pass calls and replies between the two sandboxes, until the student's function itself replies."""
        depth = 0
        while True:
            is_student = depth % 2 == 0
            speaker = self.box if is_student or not self.solutions else self.solutions.box
            message = speaker.receive(Borrow | Reply)
            if isinstance(message, Reply) and depth == 0:
                return message.reply
            if not self.solutions or (
                is_student and isinstance(message, Borrow) and message.target not in stand_ins
            ):
                speaker.fail(NONSENSE)
            listener = self.solutions.box if is_student else self.box
            if isinstance(message, Borrow):
                listener.send(message)
                depth += 1
            else:
                listener.send(Reply(message.reply | {"where": ""}))  # it would quote a line of the solution
                depth -= 1
