"""An instructor's week, command by command."""

import shlex
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import click

from course_utils.authoring.lesson import Lesson, load_lesson
from course_utils.demo import audit, canvas
from course_utils.demo.folder import make_demo_course
from course_utils.record.assignment import Assignment
from course_utils.record.course import Course
from course_utils.record.ledger import load_grades, open_ledger, secret_of
from course_utils.sandbox.launch import why_confinement_fails

_SHEET = "canvas-gradebook.csv"
_COMMENTS = {  # by share of the points
    1.0: "Clear and complete.",
    0.75: "Nearly there. Say *why* the last step holds.",
    0.5: "A good start. Now answer the last part of the question.",
    0.0: r"Start from the gradient, $\nabla L$, and see where it leads.",
}


@dataclass(frozen=True)
class _Week:
    course: Course
    size: int
    unconfined: bool
    run: Callable[[list[str]], None]

    def command(self, *arguments: str) -> None:
        click.secho(f"\n$ course {shlex.join(arguments)}", bold=True)
        self.run(list(arguments))

    def teach(self, lesson: Lesson) -> list[str]:
        """Returns whatever differs from what was put in."""
        name, short = lesson.name, lesson.name[:2]
        download, upload = f"submissions-{short}.zip", f"upload-{short}.csv"
        samples = canvas.demo_class(lesson, self.size)
        canvas.write_download(Path(download), self.course.release(name) / f"{name}.ipynb", samples)
        self.command("deadline", short, "--due", "2026-10-09 23:59", "--timezone", "America/New_York")
        self.command("grade", short, download, *(["--unconfined"] if self.unconfined else []))
        marks = _mark(self.course, name)
        click.secho(
            f"\n# Here you would run `course mark {short}`. {len(marks)} got sample marks.", bold=True
        )
        self.command("export", short, "--format", "canvas", "--roster", _SHEET, "-o", upload)
        self.command("feedback", short)
        self.command("report", short)
        return list(
            audit.mismatches(
                audit.expected_facts(lesson, secret_of(self.course), samples, marks),
                audit.found_facts(name, load_grades(self.course, name), Path(upload)),
            )
        )


def run_demo(
    course: Course, folder: Path, size: int, unconfined: bool, run: Callable[[list[str]], None]
) -> bool:
    """Whether every grade is as expected. `run` runs the `course` command with some arguments."""
    demo = make_demo_course(course, folder, canvas.LESSONS)
    reason = "you asked for that" if unconfined else why_confinement_fails()
    week = _Week(demo, size, bool(reason), run)
    with chdir(demo.root):
        lessons = [load_lesson(demo.source(name)) for name in canvas.LESSONS]
        points = {one.name: sum(cell.points for cell in one.cells) for one in lessons}
        canvas.write_sheet(Path(_SHEET), size, points)
        click.echo(f"A made-up class of {size} hands in {len(lessons)} lessons through Canvas.")
        click.secho(f"\n$ cd {shlex.quote(str(demo.root))}", bold=True)
        faults = [f"{lesson.name}: {fault}" for lesson in lessons for fault in week.teach(lesson)]
    click.secho("\nOpen these in a browser:", bold=True)
    for name in canvas.LESSONS:
        click.echo(f"  the class    {(demo.root / 'reports' / f'{name}.html').as_uri()}")
        click.echo(
            f"  one student  {(demo.feedback(demo.students(name)[2], name) / f'{name}.html').as_uri()}"
        )
    click.secho("\nMark the class, or look through its mistakes:", bold=True)
    click.echo(f"  cd {shlex.quote(str(demo.root))} && course mark {canvas.LESSONS[0][:2]}")
    if reason:
        click.echo(f"\nThe sample answers, which are the lessons' own code, ran unconfined: {reason}.")
    agreed = f"All {size * len(lessons)} submissions have the expected scores and named mistakes."
    click.echo("\n" + "\n".join([f"MISMATCH {fault}" for fault in faults] or [agreed]))
    return not faults


def _mark(course: Course, lesson: str) -> dict[str, dict[str, float]]:
    """Mark all but the last two students. Returns the marks by Canvas id and question."""
    marks = {}
    with open_ledger(Assignment(course, lesson)) as ledger:
        for grade in [grade for grade in ledger.grades() if grade.pending][:-2]:
            shares = {key: _share(grade.card.answers[key]) for key in grade.pending}
            scores = marks[grade.identity.id] = {k: shares[k] * grade.standings[k].max_score for k in shares}
            ledger.add(grade.mark(key, score) for key, score in scores.items())
            ledger.add(grade.comment(key, _COMMENTS[share]) for key, share in shares.items())
    return marks


def _share(essay: str) -> float:
    """A sample essay is a part of the model answer, so the longer the better."""
    return next(share for share in _COMMENTS if len(essay) >= 400 * share - 100)
