"""One submission in, one result out. Whatever happens, it returns, and a failure of ours is never a zero."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace

from course_utils.grading.choose import Candidate, Ungradable, choose
from course_utils.grading.data_files import data_files
from course_utils.grading.functions import Functions
from course_utils.grading.lessons import grade_lesson
from course_utils.grading.ordinary import Session
from course_utils.grading.plan import Plan, Template
from course_utils.grading.record import Record, Status
from course_utils.grading.work import EXCHANGE_FILES, Work
from course_utils.judge.result import Result
from course_utils.notebook.cells import Cell, OversizedNotebook
from course_utils.notebook.program import Program
from course_utils.sandbox.box import Box
from course_utils.sandbox.launch import Launcher, SandboxError


@dataclass(frozen=True)
class Graded:
    record: Record
    files: dict[str, bytes] = field(
        default_factory=dict
    )  # for autograded/: the notebooks, and the student's data
    scores: dict[str, float | None] = field(
        default_factory=dict
    )  # by graded cell; None where a human must mark


def ungraded(plan: Plan, student: str, work: Work, status: Status, *causes: str) -> Graded:
    return Graded(
        Record(
            student, plan.lesson, status, plan.max_score, notes=causes, work=work.digest, checks=plan.checks
        )
    )


def failure(plan: Plan, student: str, work: Work, error: BaseException) -> Graded:
    return ungraded(
        plan, student, work, "grader_error", f"the grader failed: {type(error).__name__}: {error}"[:500]
    )


@dataclass
class _Sheet:
    """A result, while it is being filled in."""

    notes: list[str]
    flags: list[str]
    exercises: dict[str, Result] = field(default_factory=dict)
    tests: dict[str, str] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)
    scores: dict[str, float | None] = field(default_factory=dict)


class Grader:
    """Grades submissions one at a time, keeping the nursery warm between them."""

    def __init__(self, plan: Plan):
        self.plan = plan
        self._launcher: Launcher | None = None
        self._solutions_box: Box | None = None
        if plan.answers:
            cells = [Cell("code", source) for source in plan.answers.solutions]
            self._solutions = Program(cells, list(plan.answers.public.exercises))

    def __enter__(self) -> "Grader":
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        if self._launcher:
            if self._solutions_box:
                with suppress(SandboxError):  # the nursery may be what failed
                    self._solutions_box.reset()
            self._launcher.close()
        self._launcher = self._solutions_box = None

    def grade(self, student: str, work: Work) -> Graded:
        for _ in range(2):
            try:
                return self._grade(student, work)
            except Ungradable as problem:
                return ungraded(self.plan, student, work, problem.status, *problem.causes)
            except OversizedNotebook as problem:
                return ungraded(self.plan, student, work, "too_large", f"the notebook {problem.cause}")
            except Exception as error:
                self.close()
                failed = failure(self.plan, student, work, error)
        return failed

    def _grade(self, student: str, work: Work) -> Graded:
        plan, choice = self.plan, choose(self.plan, work)
        sheet = _Sheet(choice.notes, choice.flags)
        reserved = {*plan.files, *(f"{template.name}.ipynb" for template in plan.templates)} - {
            *plan.editable
        }
        own_files, strays = data_files(work, next(iter(choice.chosen.values())).path, reserved)
        sheet.notes += strays
        self._launcher = self._launcher or Launcher(plan.setup)
        for template in plan.templates:
            self._note_answers(sheet, template, choice.chosen.get(template.name))
        with Box(self._launcher, plan.files | own_files) as box:
            session = Session(box)
            for template in plan.templates:
                candidate = choice.chosen.get(template.name)
                if plan.answers and candidate:
                    self._grade_lesson(sheet, box, candidate)
                else:
                    self._grade_ordinary(sheet, session, template, candidate)
            if box.is_out_of_time:
                sheet.flags.append("it ran out of time as a whole, so its later exercises could not pass")
        for template in plan.templates:
            if candidate := choice.chosen.get(template.name):
                notebook = template.notebook | {"cells": candidate.overlay.cells}
                own_files[f"{template.name}.ipynb"] = json.dumps(notebook).encode()
        record = replace(
            ungraded(plan, student, work, "graded", *sheet.notes).record,
            exercises=sheet.exercises,
            tests=sheet.tests,
            flags=tuple(sheet.flags),
            answers=sheet.answers,
        )
        own_files |= {name: work.files[name] for name in EXCHANGE_FILES if name in work.files}
        return Graded(record, own_files, sheet.scores)

    def _note_answers(self, sheet: _Sheet, template: Template, candidate: Candidate | None) -> None:
        for cell in template.cells:
            key = self.plan.key(template.name, cell.grade_id)
            if cell.is_answer:
                sheet.answers[key] = candidate.overlay.answers[cell.grade_id] if candidate else ""
            if cell.is_manual:
                is_unsure = candidate and cell.grade_id in candidate.overlay.unsure
                is_blank = not candidate or (cell.is_answer and not sheet.answers[key] and not is_unsure)
                sheet.scores[key] = 0.0 if is_blank else None
                if is_unsure:
                    sheet.notes.append(
                        f"{key} is blank, but other cells were added or changed, so it is left for a human"
                    )

    def _grade_lesson(self, sheet: _Sheet, box: Box, candidate: Candidate) -> None:
        answers = self.plan.answers
        assert answers
        self._solutions_box = self._solutions_box or Box(box.launcher, self.plan.files, is_shared=True)
        solutions = Functions(
            self._solutions_box, self._solutions
        )  # the process is kept, but loads them afresh
        marked = grade_lesson(box, candidate.cells, answers.public, solutions, answers.hidden)
        sheet.exercises, sheet.tests = marked.results, answers.tests
        sheet.notes += marked.notes
        sheet.answers |= marked.code
        by_test = {answers.tests[name]: result for name, result in marked.results.items()}
        sheet.scores |= {test: result.score for test, result in by_test.items()}
        for cell in candidate.overlay.cells:
            if result := by_test.get(cell["metadata"].get("nbgrader", {}).get("grade_id")):
                cell["outputs"] = [{"output_type": "stream", "name": "stdout", "text": result.message}]

    def _grade_ordinary(
        self, sheet: _Sheet, session: Session, template: Template, candidate: Candidate | None
    ) -> None:
        results = session.run(template, candidate.overlay) if candidate else {}
        for cell in template.cells:
            if cell.is_test:
                key = self.plan.key(template.name, cell.grade_id)
                nothing = Result(key, "not_attempted", 0.0, cell.points)
                result = results.get(cell.grade_id, nothing)
                sheet.exercises[key] = replace(result or replace(nothing, state="failed"), name=key)
                sheet.tests[key], sheet.scores[key] = key, result.score if result else None
                if result is None:
                    sheet.flags.append(
                        f"{key} ended in a number above its points, so it needs a mark by hand"
                    )
