"""Commands for those who write lessons."""

from pathlib import Path

import click

from course_utils.errors import CourseError


@click.command()
@click.argument("name")
def new(name: str) -> None:
    """Make a small working lesson to edit, in source/NAME/."""
    from course_utils.publishing.new import new_lesson
    from course_utils.record.course import open_course

    folder = new_lesson(open_course(), name)
    click.echo(f"Made {folder / f'{name}.ipynb'} and exercises.py beside it.")
    click.echo(f"Edit both, then run `course verify {name}` and `course release {name}`.")


@click.command()
@click.argument("lesson", required=False)
@click.option("--check", is_flag=True, help="Change nothing; exit 1 if release/ is out of date.")
@click.option("--standalone", is_flag=True, help="Instead write LESSON as one notebook, for Colab.")
@click.option(
    "--output",
    "-o",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="With --standalone, the notebook to write.  [default: LESSON-standalone.ipynb]",
)
def release(lesson: str | None, check: bool, standalone: bool, output: Path | None) -> int:
    """Build the students' version of LESSON, or of every lesson, in release/."""
    from course_utils.classroom.release import release_lesson, tell_of_changes
    from course_utils.record.course import open_course

    course = open_course()
    if standalone or output:
        from course_utils.publishing.standalone import write_standalone

        if not (standalone and lesson) or check:
            raise click.UsageError("For one notebook, use: course release LESSON --standalone [-o FILE]")
        lesson = course.find_lesson(lesson)
        output = output or Path(f"{lesson}-standalone.ipynb")
        write_standalone(course, lesson, output)
        click.echo(f"Wrote {output}, which brings its own checks and holds no solution.")
        return 0
    stale = False
    for name in [course.find_lesson(lesson)] if lesson else course.lessons():
        changed = release_lesson(course, name, write=not check)
        stale |= changed
        click.echo(f"{name}: {('out of date' if check else 'released') if changed else 'up to date'}")
        for line in tell_of_changes(course, name) if course.students(name) and not check else ():
            click.echo(line)
    return int(check and stale)


@click.command()
@click.argument("lesson", required=False)
@click.option("--seeds", default=200, show_default=True, type=click.IntRange(1), help="Hidden seeds to try.")
@click.option("--only", metavar="FUNCTION", help="Verify just this exercise.")
@click.option("--verbose", "-v", is_flag=True, help="Also list the mutants that behave like the solution.")
def verify(lesson: str | None, seeds: int, only: str | None, verbose: bool) -> int:
    """Prove the checks of LESSON, or of every lesson.

    For each exercise: the solution and every other right answer earn everything, the stub earns nothing,
    each known mistake fails under its own name, and so does every mutant of the solution that behaves
    differently. For assert cells: the solution passes, the blank fails, and the mutants that survive show
    where the tests are weak. Exits 1 on any fault.
    """
    from course_utils.authoring.proof import summary
    from course_utils.authoring.verify import verify_lessons
    from course_utils.classroom.planning import make_plan
    from course_utils.classroom.proving import prove
    from course_utils.record.assignment import Assignment
    from course_utils.record.course import open_course
    from course_utils.sandbox.launch import why_confinement_fails

    course = open_course()
    names = [course.find_lesson(lesson)] if lesson else course.lessons()
    if not names:
        raise CourseError("source/ holds no assignment to verify. `course new NAME` starts one.")
    assignments = [Assignment(course, name) for name in names]
    faults = 0
    for one in assignments:
        if not one.has_checks or any(question.kind == "assert" for question in one.questions):
            outcome = prove(make_plan(one, confined=not why_confinement_fails()), only)
            faults += len(outcome.faults)
            click.echo(outcome.describe())
    if folders := [course.source(one.name) for one in assignments if one.has_checks]:
        proofs = []
        for proof in verify_lessons(folders, seeds, only):
            proofs.append(proof)
            faults += len(proof.faults)
            click.echo(proof.describe(verbose))
        click.echo(summary(proofs))
    return int(faults > 0)
