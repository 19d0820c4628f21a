"""The instructor's page: what to teach again, and what needs a human."""

from collections import defaultdict
from pathlib import Path

from course_utils.files import write_atomically
from course_utils.pages import tally
from course_utils.pages.outline import Outline, read_outline
from course_utils.pages.render import render
from course_utils.record.assignment import Assignment
from course_utils.record.course import Course
from course_utils.record.grades import Grade

_TO_TEACH = 5


def report_page(outline: Outline, grades: list[Grade]) -> str:
    graded = [grade for grade in grades if grade.status == "graded"]
    exercises = tally.exercises(graded)
    automatic = [sum(cell.score or 0 for cell in grade.exercises.values()) for grade in graded]
    final = [score for grade in graded if (score := grade.final_score) is not None]
    return render(
        "report.html",
        outline=outline,
        grades=grades,
        graded=graded,
        exercises=exercises,
        to_teach=tally.commonest(exercises, _TO_TEACH),
        written=tally.written(outline, graded),
        automatic=tally.distribution(automatic, sum(exercise.max_score for exercise in exercises)),
        # Blank work is final first, so until most are marked this would show a class that has failed.
        final=tally.distribution(final, grades[0].max_score) if 2 * len(final) > len(graded) else None,
        attention=_attention(grades),
    )


def _attention(grades: list[Grade]) -> list[tuple[bool, str, list[Grade]]]:
    """Each cause once, with whether it leaves its students with no score. Those come first."""
    causes: dict[tuple[bool, str], list[Grade]] = defaultdict(list)
    for grade in grades:
        if grade.status != "graded":
            causes[True, "; ".join(grade.notes)].append(grade)
        for flag in grade.flags:
            causes[False, flag].append(grade)
    rows = [(unscored, cause, students) for (unscored, cause), students in causes.items()]
    return sorted(rows, key=lambda row: (not row[0], -len(row[2])))


def write_report(course: Course, lesson: str, grades: list[Grade]) -> Path:
    path = course.root / "reports" / f"{lesson}.html"
    write_atomically(path, report_page(read_outline(Assignment(course, lesson)), grades))
    return path
