"""One submission in, one result out. Whatever happens, it returns, and a failure of ours is never a zero."""

import json
from contextlib import suppress

from course_utils.grading import by_assert, by_check, by_person
from course_utils.grading.choose import Ungradable, choose
from course_utils.grading.data_files import data_files
from course_utils.grading.plan import Plan
from course_utils.grading.scorecard import Scorecard, Status
from course_utils.grading.sitting import Scorer, Sitting
from course_utils.grading.work import EXCHANGE_FILES, Work
from course_utils.notebook.cells import OversizedNotebook
from course_utils.notebook.questions import Kind, Question
from course_utils.sandbox.box import Box
from course_utils.sandbox.launch import Launcher, SandboxError

_SCORERS: dict[Kind, Scorer] = {"check": by_check.score, "assert": by_assert.score, "person": by_person.score}


def new_card(plan: Plan, student: str, work: Work, status: Status, *notes: str) -> Scorecard:
    return Scorecard(
        student, plan.lesson, status, plan.max_score, notes=list(notes), work=work.digest, checks=plan.checks
    )


def failure(plan: Plan, student: str, work: Work, error: BaseException) -> Scorecard:
    cause = f"the grader failed: {type(error).__name__}: {error}"[:500]
    return new_card(plan, student, work, "grader_error", cause)


class Grader:
    """Grades submissions one at a time, keeping the fork server warm between them."""

    def __init__(self, plan: Plan):
        self.plan = plan
        self._launcher: Launcher | None = None
        self._solutions_box: Box | None = None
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
        self._launcher = self._solutions_box = None

    def grade(self, student: str, work: Work) -> Scorecard:
        for _ in range(2):
            try:
                return self._grade(student, work)
            except Ungradable as problem:
                return new_card(self.plan, student, work, problem.status, *problem.causes)
            except OversizedNotebook as problem:
                return new_card(self.plan, student, work, "too_large", f"the notebook {problem.cause}")
            except Exception as error:
                self.close()
                failed = failure(self.plan, student, work, error)
        return failed

    def _grade(self, student: str, work: Work) -> Scorecard:
        plan, choice = self.plan, choose(self.plan, work)
        card = new_card(plan, student, work, "graded", *choice.notes)
        card.flags += choice.flags
        reserved = {*plan.files, *(f"{one.name}.ipynb" for one in plan.templates)} - {*plan.editable}
        card.files, strays = data_files(work, next(iter(choice.chosen.values())).path, reserved)
        card.notes += strays
        for template in plan.templates:
            answers = choice.chosen[template.name].overlay.answers if template.name in choice.chosen else {}
            ids = [cell.grade_id for cell in template.cells if cell.is_answer]
            card.answers |= {plan.key(template.name, one): answers.get(one, "") for one in ids}
        self._launcher = self._launcher or Launcher(plan.setup)
        self._solutions_box = self._solutions_box or Box(self._launcher, plan.files, is_shared=True)
        with Box(self._launcher, plan.files | card.files) as box:
            sitting = Sitting(plan, choice.chosen, box, self._solutions_box)
            for kind, score in self._scorers.items():
                score(sitting, [question for question in plan.questions if question.kind == kind], card)
            if box.is_out_of_time:
                card.flags.append("it ran out of time as a whole, so its later exercises could not pass")
        card.absent = [question.id for question in plan.questions if _is_absent(question, sitting, card)]
        for template in plan.templates:
            if candidate := choice.chosen.get(template.name):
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
