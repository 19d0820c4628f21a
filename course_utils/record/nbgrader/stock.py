"""Taking on work that nbgrader itself has graded."""

from collections.abc import Mapping
from contextlib import suppress

from course_utils.grading.scorecard import Scorecard
from course_utils.grading.work import Work, digest_of, read_work
from course_utils.judge.result import Result
from course_utils.notebook.cells import UnreadableNotebook, read_cells
from course_utils.notebook.questions import key_of
from course_utils.record.assignment import Assignment
from course_utils.record.nbgrader.rows import NO_RESPONSE, CellRows
from course_utils.record.timestamps import TIMESTAMP


def card_from_rows(
    assignment: Assignment, student: str, work: Work | None, rows: CellRows
) -> Scorecard | None:
    """None if it cannot be told what the rows were given for. `work` is what submitted/ holds now."""
    folder = assignment.course.autograded(student, assignment.name)
    graded = read_work(folder).files if folder.is_dir() else {}
    answers = _answers(assignment, graded)
    if work and not answers:
        return None
    is_same = work and _answers(assignment, work.files) == answers
    is_same = is_same and work and work.files.get(TIMESTAMP) == graded.get(TIMESTAMP)
    blank = {cell.key for cell, row in rows if row.get("auto_comment") == NO_RESPONSE}
    scores = {cell.key: row["auto_score"] or 0.0 for cell, row in rows if "auto_score" in row}
    automatic = [one for one in assignment.questions if one.is_automatic]
    return Scorecard(
        student,
        assignment.name,
        "graded",
        sum(question.points for question in automatic),
        {
            one.name: Result(one.name, "passed" if score == one.points else "failed", score, one.points)
            for one in automatic
            for score in [scores.get(one.id, 0.0)]
        },
        answers={key: "" if key in blank else text for key, text in answers.items()},
        work=work.digest if work and is_same else digest_of(graded),
    )


def _answers(assignment: Assignment, files: Mapping[str, bytes]) -> dict[str, str]:
    answers: dict[str, str] = {}
    for name in assignment.notebooks:
        with suppress(KeyError, UnreadableNotebook):
            cells = [cell for cell in read_cells(files[f"{name}.ipynb"]) if cell.is_answer]
            answers |= {key_of(name, cell.grade_id, len(assignment.notebooks)): cell.source for cell in cells}
    return answers
