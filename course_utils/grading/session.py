"""Running a notebook's cells in order in a sandbox, as a kernel would."""

from dataclasses import dataclass, replace
from typing import Any

from course_utils.grading.holding import Excuse, Witness
from course_utils.notebook.statements import split_statements
from course_utils.sandbox.box import Box, Stopped
from course_utils.sandbox.messages import CellRan, RunCell
from course_utils.sandbox.outputs import Outputs


@dataclass(frozen=True)
class Ran:
    source: str
    outputs: list[dict[str, Any]]
    excuses: list[Excuse]  # what it met that stock nbgrader would have allowed

    @property
    def error(self) -> dict[str, Any] | None:
        return next((output for output in self.outputs if output["output_type"] == "error"), None)


class Session:
    """One submission's notebooks, which share a scratch folder as they do under nbgrader."""

    def __init__(self, box: Box, witness: Witness):
        box.reset()
        self.box, self.witness = box, witness
        self._budget = int(box.limits.output_mb * 2**20)
        self._done: list[RunCell] = []

    def next_notebook(self) -> None:
        self.box.stop()
        self._done = []

    def run(self, source: str, is_given: bool) -> Ran:
        """`is_given` says that the instructor wrote the cell."""
        outputs, was_stopped = Outputs(self._budget), False
        try:
            self._catch_up()
            outputs.replay(self._execute(RunCell(source, self._budget, is_given)))
            self._done.append(RunCell(source, 0, is_given))
        except Stopped as stop:
            was_stopped = True
            outputs.error("Stopped", str(stop), [])
            self._done += [
                RunCell(s.text, 0, is_given) for s in split_statements(source) if s.kind != "other"
            ]
        self._budget = outputs.budget
        ran = Ran(source, outputs.items, [])
        return replace(ran, excuses=self.witness.take(was_stopped, has_raised=bool(ran.error)))

    def _catch_up(self) -> None:
        """After a lost process, a new one runs again what had run well."""
        while self._done and not self.box.is_running:
            for cell in list(self._done):
                try:
                    self._execute(cell)
                except Stopped:
                    self._done.remove(cell)
                    break

    def _execute(self, cell: RunCell) -> list[dict[str, Any]]:
        with self.box.timed(self.box.limits.cell_seconds):
            return self.box.ask(cell, CellRan).outputs
