"""One submission in, one result out. A failure of ours is never a zero."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from course_utils.grading import by_assert, by_check, by_person
from course_utils.grading.choose import Selection, Ungradable, choose
from course_utils.grading.holding import Allowance, Witness
from course_utils.grading.plan import Plan
from course_utils.grading.rehearsal import Needs, SolutionFails, Trial, rehearse
from course_utils.grading.scorecard import Scorecard, Status
from course_utils.grading.sitting import Scorer, Sitting
from course_utils.grading.warming import must_start_cold, table_readings
from course_utils.grading.work import EXCHANGE_FILES, Work
from course_utils.notebook.cells import OversizedNotebook
from course_utils.notebook.questions import Kind, Question
from course_utils.sandbox.backend import CannotConfine
from course_utils.sandbox.box import Box
from course_utils.sandbox.launch import WARM_SHELL, Launcher, SandboxError, Setup
from course_utils.sandbox.limits import Limits

_SCORERS: dict[Kind, Scorer] = {"check": by_check.score, "assert": by_assert.score, "person": by_person.score}


def new_card(plan: Plan, student: str, work: Work, status: Status, *notes: str) -> Scorecard:
    return Scorecard(
        student, plan.lesson, status, plan.max_score, notes=list(notes), work=work.digest, checks=plan.checks
    )


def failure(plan: Plan, student: str, work: Work, error: BaseException) -> Scorecard:
    cause = f"the grader failed: {type(error).__name__}: {error}"[:500]
    return new_card(plan, student, work, "grader_error", cause)


def _launch(setup: Setup) -> Launcher:
    try:
        return Launcher(setup)
    except CannotConfine as refusal:
        raise SolutionFails(str(refusal)) from None


class Grader:
    """Grades submissions one at a time, keeping the fork server warm between them."""

    def __init__(self, plan: Plan):
        self.plan = plan
        self._launcher: Launcher | None = None
        self._cold: Launcher | None = None  # one that has imported none of the assignment's libraries
        self._solutions_box: Box | None = None
        self._needs: Needs | None = None
        # With no `check` to score, the cells are run even if none is a test, so that markers see outputs.
        kinds = {question.kind for question in plan.questions} | (set() if plan.suites else {"assert"})
        self._scorers = {kind: scorer for kind, scorer in _SCORERS.items() if kind in kinds}

    def __enter__(self) -> "Grader":
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        if self._launcher:
            if self._solutions_box:
                with suppress(SandboxError):  # the fork server may be what failed
                    self._solutions_box.reset()
            self._launcher.close()
        if self._cold:
            self._cold.close()
        self._launcher = self._cold = self._solutions_box = None

    def start(self) -> Needs:
        """Grade the solution, unless that has been done. Raises `SolutionFails`."""
        if not self._launcher:
            self._launcher = _launch(self.plan.setup)
            self._launcher.warm(table_readings(self.plan, self._launcher.backend.put))
            self._needs = self._needs or rehearse(self.plan, self._try_solution)
            self._launcher.warm([f"import {module}" for module in self._needs.usage.modules])
        assert self._needs
        return self._needs

    def grade_all(self, jobs: Sequence[tuple[str, Work]]) -> list[Scorecard]:
        """Even with no jobs, the solution is tried. Any other failure is left for a card to report."""
        try:
            self.start()
        except Exception as error:
            self.close()
            if isinstance(error, SolutionFails):
                raise
        return [self.grade(*job) for job in jobs]

    def grade(self, student: str, work: Work) -> Scorecard:
        for _ in range(2):
            try:
                needs, selection = self.start(), choose(self.plan, work)
                with self._box(work, selection, needs.limits) as box:
                    return self._score(student, work, selection, Witness(box, needs.allowance))
            except Ungradable as problem:
                return new_card(self.plan, student, work, problem.status, *problem.causes)
            except OversizedNotebook as problem:
                return new_card(self.plan, student, work, "too_large", f"the notebook {problem.cause}")
            except SolutionFails:
                self.close()
                raise
            except Exception as error:
                self.close()
                failed = failure(self.plan, student, work, error)
        return failed

    def _try_solution(self, limits: Limits) -> Trial:
        work = self.plan.solution
        selection = choose(self.plan, work)
        with self._box(work, selection, limits) as box:
            card = self._score("solution", work, selection, witness := Witness(box, Allowance()))
            trial = Trial(card, box.usage(), witness.met)
        if self._solutions_box:
            self._solutions_box.reset()
        self._solutions_box = None
        return trial

    def _box(self, work: Work, selection: Selection, limits: Limits) -> Box:
        """A folder as stock would have it, but with the student's own notebooks: ours hold hidden tests."""
        own = {f"{name}.ipynb": work.files[candidate.path] for name, candidate in selection.chosen.items()}
        files = self.plan.files | selection.files | own
        return Box(self._launcher_for(selection), files, place=self.plan.place, limits=limits)

    def _launcher_for(self, selection: Selection) -> Launcher:
        assert self._launcher
        cells = [cell for one in selection.chosen.values() for cell in one.overlay.cells]
        if not must_start_cold(self.plan, [cell["source"] for cell in cells if cell["cell_type"] == "code"]):
            return self._launcher
        self._cold = self._cold or _launch(replace(self.plan.setup, imports=(WARM_SHELL,)))
        return self._cold

    def _score(self, student: str, work: Work, selection: Selection, witness: Witness) -> Scorecard:
        plan, box = self.plan, witness.box
        card = new_card(plan, student, work, "graded", *selection.notes)
        card.flags += selection.flags
        card.rivals, card.files = selection.rivals, dict(selection.files)
        for template in plan.templates:
            answers = (
                selection.chosen[template.name].overlay.answers if template.name in selection.chosen else {}
            )
            ids = [cell.grade_id for cell in template.cells if cell.is_answer]
            card.answers |= {plan.key(template.name, one): answers.get(one, "") for one in ids}
        assert self._launcher
        self._solutions_box = self._solutions_box or Box(
            self._launcher, plan.files, is_shared=True, place=plan.place, limits=box.limits
        )
        sitting = Sitting(plan, selection.chosen, box, self._solutions_box, witness)
        for kind, score in self._scorers.items():
            score(sitting, [question for question in plan.questions if question.kind == kind], card)
        card.absent = [question.id for question in plan.questions if _is_absent(question, sitting, card)]
        for template in plan.templates:
            if candidate := selection.chosen.get(template.name):
                notebook = template.notebook | {"cells": candidate.overlay.cells}
                card.files[f"{template.name}.ipynb"] = json.dumps(notebook).encode()
        card.files |= {name: work.files[name] for name in EXCHANGE_FILES if name in work.files}
        return card


def _is_absent(question: Question, sitting: Sitting, card: Scorecard) -> bool:
    """Whether it may have been added since the student got their copy, and costs them points."""
    candidate, result = sitting.notebooks.get(question.notebook), card.exercises.get(question.name)
    found = (
        {sitting.plan.key(question.notebook, one) for one in candidate.overlay.found} if candidate else set()
    )
    is_answered = card.answers.get(question.answer) or (result and result.state == "passed")
    return not (question.id in found or question.answer in found or is_answered)
