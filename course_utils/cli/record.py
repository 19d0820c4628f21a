"""`course settle` and `course undo`: the instructor's decisions."""

import click

from course_utils.errors import CourseError
from course_utils.wording import counted, some_of


@click.command()
@click.argument("lesson")
@click.option(
    "--points",
    type=click.Choice(["keep", "scale"]),
    help="Marks that were given out of other points: keep them, up to the new maximum, or scale them.",
)
@click.option(
    "--absent",
    type=click.Choice(["count", "excuse"]),
    help="A question that is not in a student's notebook: count it as 0, or excuse it.",
)
@click.option(
    "--changed",
    type=click.Choice(["keep", "drop"]),
    help="Marks whose answer has since changed: give them to the new answer, or leave them with the old.",
)
@click.option(
    "--held",
    type=click.Choice(["count", "excuse", "full"]),
    help="Points lost to a limit of the grader's: count the score as it is, excuse it, or give full marks.",
)
@click.option(
    "--earlier-attempt", is_flag=True, help="The earlier attempt in submitted/ is the one to count."
)
@click.option(
    "--chosen-file", is_flag=True, help="Of a student's files, the one that was graded is to count."
)
@click.option("--only", metavar="TEXT", default="", help="Just this question, or the causes that hold TEXT.")
@click.option("--student", "students", metavar="ID", multiple=True, help="Just this student. Repeatable.")
@click.option("--excuse", metavar="ID", multiple=True, help="Excuse a student from the whole lesson.")
@click.option("--unexcuse", metavar="ID", multiple=True, help="Take that back.")
def settle(
    lesson: str,
    earlier_attempt: bool,
    chosen_file: bool,
    only: str,
    students: tuple[str, ...],
    excuse: tuple[str, ...],
    unexcuse: tuple[str, ...],
    **decisions: str | None,
) -> None:
    """List what keeps LESSON's scores from being final; with options, settle it for the class first.

    An excused question earns the share of its points that the student has on the others.
    """
    from course_utils.record import settle as settling
    from course_utils.record.assignment import Assignment
    from course_utils.record.course import open_course
    from course_utils.record.ledger import open_ledger

    course = open_course()
    lesson = course.find_lesson(lesson)
    decisions["attempt"] = "count" if earlier_attempt else None
    decisions["file"] = "count" if chosen_file else None
    with open_ledger(Assignment(course, lesson)) as ledger:
        lines = settling.excuse(ledger, dict.fromkeys(excuse, True) | dict.fromkeys(unexcuse, False))
        for kind, decision in decisions.items():
            if not decision:
                continue
            if not (count := settling.settle(ledger, kind, decision, only, students)):
                raise CourseError(f"Nothing like that is waiting. `course settle {lesson}` lists what is.")
            lines.append(f"Settled for {counted(count, 'student')}.")
        grades = ledger.grades()
        lines += [*settling.dropped(ledger), *settling.waiting(lesson, grades)]
    for (cause, needs_grading), group in settling.unscored(grades).items():
        step = f"`course grade {lesson}`" if needs_grading else "they hand in again"
        lines += [f"Not final until {step}:", f"  {cause} ({some_of([one.student for one in group])})"]
    final = sum(grade.final_score is not None for grade in grades)
    click.echo("\n".join([*lines, f"{lesson}: {final} of {len(grades)} scores are final."]))


@click.command()
@click.argument("lesson")
@click.argument("number", required=False, type=int)
@click.option("--list", "only_list", is_flag=True, help="List the imports, with their numbers.")
def undo(lesson: str, number: int | None, only_list: bool) -> None:
    """Take back the last download that was graded for LESSON, or the one with this NUMBER.

    Each student's earlier attempt counts again, with its score and marks. The files stay in history/.
    """
    from course_utils.record.assignment import Assignment
    from course_utils.record.course import open_course
    from course_utils.record.imports import list_imports, undo_import

    course = open_course()
    assignment = Assignment(course, course.find_lesson(lesson))
    if only_list:
        lines = [f"{one.number}  {one.at}  {one.source}" for one in list_imports(assignment)]
        click.echo("\n".join(lines) or "No download has been imported.")
        return
    with course.lock():
        taken, count = undo_import(assignment, number)
    click.echo(
        f"Took back import {taken.number}, {taken.source}. That changes which attempt counts for {count}."
    )
    click.echo(f"`course grade {assignment.name}` grades any that has no score, and renews autograded/.")
