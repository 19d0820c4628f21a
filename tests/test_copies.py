"""Copies are flagged on strong evidence only."""

from dataclasses import replace

from courses import grade
from lessons import LESSONS, ROOT
from marked import LESSON, WHY, edit_cell, graded_class, grades, hand_in

from course_utils.lms.table import grade_table
from course_utils.marking import views
from course_utils.marking.desk import Desk
from course_utils.pages.feedback import write_feedback
from course_utils.pages.report import write_report
from course_utils.record.assignment import Assignment
from course_utils.record.copies import find_copies
from course_utils.record.course import open_course
from course_utils.record.identity import Identity

MODEL = (
    "Doubling every number doubles the mean as well, so each deviation from the mean doubles too.\n"
    "The variance averages the squares of those deviations, and each square is four times what it was."
)
ESSAY = (
    "I rolled a die many times and wrote down twice the number each time, and the spread of my results "
    "seemed to be a good deal wider than before, so my guess is that the variance must go up a lot."
)
BODY = """def variance(x):
    running_total_of_squares = 0.0
    for position_in_array in range(len(x)):
        distance_from_middle = x[position_in_array] - np.mean(x)
        running_total_of_squares += distance_from_middle * distance_from_middle
    return running_total_of_squares / {}"""


def test_copies_are_flagged_for_the_instructor_and_change_no_score(tmp_path):
    course = graded_class(tmp_path)
    edit_cell(course, WHY, MODEL)
    hand_in(course, "a1", f"My answer: {MODEL.upper()}", BODY.format("len(x)"))
    hand_in(course, "a2", MODEL[:90], BODY.format("len(x)"))
    for student in ("b1", "b2"):
        hand_in(course, student, ESSAY.replace(" ", "  ", int(student[1])), BODY.format("(len(x) + 7)"))
    for student in ("c1", "c2"):  # the same code, but a mistake that everybody makes
        hand_in(course, student, f"{ESSAY} {student}", BODY.format("(len(x) - 1)"))
    grade(course, LESSON)
    found = grades(course)
    pair = (
        "possible copy: variance is the same rare wrong code from b1, b2",
        f"possible copy: {WHY} is the same long answer from b1, b2",
    )
    source = (f"possible copy: {WHY} holds the text of source/",)
    assert {s: g.flags for s, g in found.items() if g.flags} == {"a1": source, "b1": pair, "b2": pair}
    assert (found["a1"].score, found["a1"].pending) == (found["a2"].score, found["a2"].pending) == (2, [WHY])
    everyone = list(found.values())
    assert (
        source[0] in grade_table(everyone) and pair[0] in write_report(course, LESSON, everyone).read_text()
    )
    assert "possible copy" not in write_feedback(course, LESSON, everyone)["b1"].read_text()
    assert sum("copy" in row for row in views.state(Desk(course, LESSON), WHY, "", 0)["rows"]) == 3

    team = [replace(found[student], identity=Identity(group="team")) for student in ("b1", "b2")]
    assert not list(find_copies(Assignment(course, LESSON), team))


def test_our_model_answers_are_flagged_but_not_short_code_or_a_pasted_question(tmp_path):
    sample = grades(graded_class(tmp_path))["s001"]
    for name in LESSONS:
        assignment = Assignment(open_course(ROOT), name)
        model = {key: cell.source for key, (_, cell) in assignment.cells.items() if cell.is_answer}
        written = {one.id for one in assignment.questions if not one.is_automatic}
        prose = "\n".join(
            c.source for c in assignment.notebooks[name] if c.kind != "code" and not c.is_answer
        )
        copied, pasted = (
            [replace(sample, student=s, card=replace(sample.card, answers=answers)) for s in ("a", "b")]
            for answers in (model, dict.fromkeys(written, prose))
        )
        assert {copy.cell for copy in find_copies(assignment, copied)} - {"gradient_descent"} == written
        assert not list(find_copies(assignment, pasted))
