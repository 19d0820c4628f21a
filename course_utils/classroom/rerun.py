"""Outputs that students may see. A process that has met a hidden test could repeat it, so work whose outputs
follow one runs again, from the files that were handed in, with the tests as they were released."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from course_utils.classroom.cache import Cache, key_for
from course_utils.errors import CourseError
from course_utils.grading.plan import Plan, Template
from course_utils.grading.pool import Job, cores, grade_in_parallel
from course_utils.grading.rehearsal import UNSOLVED
from course_utils.grading.scorecard import Scorecard
from course_utils.grading.work import read_work
from course_utils.pages.outputs import Shown, as_graded, shown_to_student
from course_utils.record import history
from course_utils.record.assignment import Assignment
from course_utils.record.grades import Grade
from course_utils.sandbox.launch import for_this_machine
from course_utils.toolkit.progress import progress_bar


def rerun(assignment: Assignment, grades: list[Grade]) -> tuple[Callable[[str], Shown | None], str]:
    """A way to look up each student's new outputs, and a note if some could not be made."""
    cache, keys, jobs = Cache(assignment, "outputs", Shown), {}, {}
    for grade in grades:
        card, graded = grade.card, as_graded(assignment, grade.student)
        if any(card.answers.get(answer) for answer in graded.withheld):
            keys[grade.student] = key = key_for(assignment.checks, card.work, card.engine, graded.digest)
            jobs[key] = card
    cause = cache.fill(jobs, _run_all)
    note = cause and f"Some pages do not show the outputs that follow a hidden test: {cause}"
    return lambda student: cache.get(keys[student]) if student in keys else None, note


def _released(template: Template) -> Template:
    """The solution need not pass what is left of a test, which may rest on a hidden one above it."""
    cells = []
    for stored, cell, source in zip(
        template.notebook["cells"], template.cells, template.released, strict=True
    ):
        metadata = stored["metadata"] | {"tags": [*cell.tags, UNSOLVED]}
        cells.append(stored | {"source": source, "metadata": metadata})
    return replace(template, notebook=template.notebook | {"cells": cells})


def _run_all(plan: Plan, cards: dict[str, Scorecard], cache: Cache[Shown]) -> None:
    """It is the grader that runs them, so they get the same files and limits. Its scores are thrown away."""
    course, causes = cache.assignment.course, []
    public = replace(plan, templates=list(map(_released, plan.templates)), setup=for_this_machine(plan.setup))

    def jobs() -> Iterator[Job]:
        for key, card in cards.items():
            kept = history.fetch(course, card.student, plan.lesson, card.work)
            work = kept or read_work(course.submitted(card.student, plan.lesson))
            if work.digest == card.work:
                yield key, work
            else:
                causes.append(f"{card.student}: the files that were graded are gone")

    again = grade_in_parallel(public, jobs(), min(cores(), len(cards)))
    for card in progress_bar(again, len(cards), "Running without hidden tests"):
        if card.status == "graded":
            cache.put(card.student, shown_to_student(cache.assignment, card.files))
        else:
            causes.append(f"{cards[card.student].student}: {'; '.join(card.notes)}")
    if causes:
        raise CourseError(f"{len(causes)} could not be run again, such as {causes[0]}.")
