"""Questions that are scored by an assert cell: the cells run in order, and nbgrader scores them."""

from dataclasses import replace
from typing import Any

from course_utils.grading.overlay import Overlay
from course_utils.grading.plan import Template
from course_utils.grading.scorecard import Scorecard
from course_utils.grading.sitting import Sitting
from course_utils.judge.result import Result
from course_utils.notebook.questions import Question
from course_utils.notebook.statements import split_statements
from course_utils.sandbox.box import Box, Stopped
from course_utils.sandbox.messages import CellRan, RunCell
from course_utils.sandbox.outputs import Outputs

HIDDEN_OUTPUT = "course_hidden_output"  # cell metadata: feedback must not show this cell's outputs
_SKIPPED = {"demo", "skip-execution"}  # the instructor's tags; a student's are never copied

Code = tuple[str, bool]  # source, and whether the instructor wrote it


def score(sitting: Sitting, questions: list[Question], card: Scorecard) -> None:
    session = Session(sitting.box)
    results = {
        template.name: session.run(template, candidate.overlay)
        for template in sitting.plan.templates
        if (candidate := sitting.notebooks.get(template.name))
    }
    for question in questions:
        nothing = Result(question.name, "not_attempted", 0.0, question.points)
        result = results.get(question.notebook, {}).get(question.cell, nothing)
        if result is None:
            result = replace(nothing, state="failed")
            card.unmarked.append(question.id)
            card.flags.append(f"{question.id} ended in a number above its points, so it needs a mark by hand")
        card.exercises[question.name] = replace(result, name=question.name)


class Session:
    """One submission's notebooks, which share a scratch folder as they do under nbgrader."""

    def __init__(self, box: Box):
        self.box = box
        self.budget = int(box.limits.output_mb * 2**20)
        self.has_seen_hidden = False  # after that, any output could repeat a hidden test

    def run(self, template: Template, laid: Overlay) -> dict[str, Result | None]:
        """Fill in the cells' outputs. Returns each test cell's result; None if nbgrader cannot score it."""
        self.box.stop()
        done: list[Code] = []
        results = {}
        for cell, origin in zip(laid.cells, laid.origins, strict=True):
            clean = None if origin is None else template.cells[origin]
            is_test = bool(clean and clean.is_test)
            if cell["cell_type"] != "code" or (
                _SKIPPED & set(cell["metadata"].get("tags", [])) and not is_test
            ):
                continue
            if origin is not None and template.cells[origin].source != template.released[origin]:
                self.has_seen_hidden = True
            is_given = bool(clean and not clean.is_answer and clean.source == cell["source"])
            cell["outputs"] = self._run_cell(cell["source"], is_given, done)
            cell["metadata"] = {**cell["metadata"], HIDDEN_OUTPUT: self.has_seen_hidden}
            if clean and is_test:
                results[clean.grade_id] = self._result(cell)
        return results

    def _run_cell(self, source: str, is_given: bool, done: list[Code]) -> list[dict[str, Any]]:
        outputs = Outputs(self.budget)
        try:
            self._catch_up(done)
            outputs.replay(self._execute(source, is_given, self.budget))
            done.append((source, is_given))
        except Stopped as stop:
            outputs.error("Stopped", str(stop), [])
            done += [(s.text, is_given) for s in split_statements(source) if s.kind != "other"]
        self.budget = outputs.budget
        return outputs.items

    def _catch_up(self, done: list[Code]) -> None:
        """After a lost process, a new one runs again what had run well."""
        while done and not self.box.is_running:
            for code in list(done):
                try:
                    self._execute(*code, 0)
                except Stopped:
                    done.remove(code)
                    break

    def _execute(self, source: str, is_given: bool, budget: int) -> Any:
        with self.box.timed(self.box.limits.cell_seconds):
            return self.box.ask(RunCell(source, budget, is_given), CellRan).outputs

    def _result(self, cell: dict[str, Any]) -> Result | None:
        from nbformat import from_dict
        from nbgrader.utils import determine_grade

        name = cell["metadata"]["nbgrader"]["grade_id"]
        errors = [output for output in cell["outputs"] if output["output_type"] == "error"]
        try:
            score, points = determine_grade(from_dict({**cell, "outputs": errors or cell["outputs"]}))
        except ValueError:  # it ended in a number above its points
            return None
        if score == points and not errors:
            return Result(name, "passed", points, points)
        if errors and errors[0]["ename"] == "NotImplementedError":
            return Result(name, "not_attempted", 0.0, points)
        wrong = (
            errors[0]["traceback"][-1].removesuffix(": ") if errors else "the test did not give full marks"
        )
        return Result(
            name, "failed", float(score), points, wrong="a test failed" if self.has_seen_hidden else wrong
        )
