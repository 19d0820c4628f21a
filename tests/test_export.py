import csv
import io
import json
from dataclasses import replace

import pytest
from courses import REGRESSION, grade, make_course, open_gradebook, run, solved, submit

from course_utils.errors import CourseError
from course_utils.grading.scorecard import Scorecard
from course_utils.lms.canvas import fill_canvas
from course_utils.lms.moodle import feedback_folder, fill_moodle
from course_utils.lms.table import grade_table
from course_utils.record.deadlines import Lateness
from course_utils.record.grades import Cell, Grade, load_grades
from course_utils.record.identity import Identity

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (4),Lesson 1: Gradient Descent (5)
    Points Possible,,,,,10.00,40.00
Élève 1,1,001,s1,A,7.00,{}
Student 2,2,002,s2,A,8.00,
Student 3,3,003,s3,A,,EX
Student 4,4,004,s4,A,,
"""
MOODLE = """ID,Name,Status,Bewertung,Bestwertung,Zuletzt geändert
Teilnehmer/in1,Student 1,,{},"10,00",-
Teilnehmer/in2,Student 2,,,"10,00",-
Teilnehmer/in3,Student 3,,{},"10,00",-
Teilnehmer/in9,Somebody Else,,,"10,00",-
"""


def class_of(lms):
    """Out of 20: one final, one waiting, one with extra credit, and one who is in no sheet."""
    cells = {
        1: Cell(15.25, 20, None),
        2: Cell(None, 20, None, True),
        3: Cell(22, 20, None),
        9: Cell(1, 20, None),
    }
    record = Scorecard("", REGRESSION, "graded", 0)
    return [
        Grade(f"s{n}", "", Identity(lms, str(n), f"Student {n}"), record, 20, Lateness(), {"essay": cell})
        for n, cell in cells.items()
    ]


@pytest.mark.parametrize("lms", ["Canvas", ""])
@pytest.mark.parametrize("excel", [False, True])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_canvas_gets_final_scores_and_keeps_every_other_byte(tmp_path, lms, excel, encoding):
    def saved(score):
        text = CANVAS.format(score)
        return (text.replace(",", ";").replace(".", ",").replace("\n", "\r\n") if excel else text).encode(
            encoding
        )

    (tmp_path / "sheet").write_bytes(saved(""))
    content, report = fill_canvas(tmp_path / "sheet", REGRESSION, class_of(lms), None)
    assert content == saved("30.5")
    assert {"  s2 (waits for essay)", "  s9", "  'Student 4 (4)'"} <= set(report)


def test_an_unclear_column_must_be_named(tmp_path):
    (tmp_path / "sheet").write_text(CANVAS.format(""), encoding="utf-8")
    with pytest.raises(CourseError, match="--column"):
        fill_canvas(tmp_path / "sheet", "02_optimizers", class_of("Canvas"), None)
    assert fill_canvas(tmp_path / "sheet", "02_optimizers", class_of("Canvas"), "5")[0].count(b"30.5") == 1


def test_a_german_moodle_worksheet_is_scaled_capped_and_matched_by_name_too(tmp_path):
    (tmp_path / "sheet").write_text("Woche 1\n" + MOODLE.format("", ""), encoding="utf-8")
    grades = class_of("Moodle")
    grades[0] = replace(grades[0], cells={"essay": Cell(15, 20, None)})
    assert fill_moodle(tmp_path / "sheet", grades, None)[0].decode() == MOODLE.format('"7,5"', "10")
    assert feedback_folder(grades[0]) == "Student 1_1_assignsubmission_file_"


def test_a_worksheet_without_names_is_matched_by_number(tmp_path):
    (tmp_path / "sheet").write_text("Identifier,Grade,Last modified (grade)\nParticipant 1,,-\n")
    assert fill_moodle(tmp_path / "sheet", class_of("Moodle"), None)[0].endswith(b"Participant 1,15.25,-\n")


def test_students_text_never_becomes_a_formula():
    table = grade_table([replace(class_of("")[0], name="=1+1", notes=("a;=2",))])
    (row,) = csv.DictReader(io.StringIO(table))
    assert (row["name"], row["notes"]) == ("'=1+1", "a,=2")


def test_marks_reach_every_export_and_a_changed_answer_waits_again(tmp_path):
    course = make_course(tmp_path, REGRESSION)
    cells = [cell["metadata"].get("nbgrader", {}) for cell in solved(REGRESSION)["cells"]]
    essays = [cell["grade_id"] for cell in cells if cell.get("grade") and cell.get("solution")]

    def hand_in(text):
        submit(course, REGRESSION, "s1", solved(REGRESSION, **dict.fromkeys(essays, text)))

    def mark():
        with open_gradebook(course) as book:
            for essay in essays:
                row = book.find_grade(essay, REGRESSION, REGRESSION, "s1")
                row.manual_score, row.needs_manual_grade = 1, False
            book.db.commit()
        return load_grades(course, REGRESSION)[0]

    hand_in("Because.")
    submit(course, REGRESSION, "s2", {"hw.pdf": "%PDF"})
    auto = grade(course, REGRESSION)["s1"].score
    one, two = json.loads(run(tmp_path, "course", "export", "01", "--format", "json").stdout)
    assert (one["score"], one["final_score"], one["pending"]) == (auto, None, sorted(essays))
    assert (two["status"], two["score"]) == ("no_notebook", None)
    assert mark().final_score == auto + len(essays)
    run(tmp_path, "nbgrader", "export", "--exporter=course_utils.lms.nbgrader_export.CsvExport")
    rows = csv.DictReader((tmp_path / "grades.csv").read_text().splitlines())
    assert [row["score"] for row in rows] == [str(auto + len(essays)), ""]
    hand_in("For another reason.")
    assert load_grades(course, REGRESSION)[0].status == "not_graded"
    grade(course, REGRESSION)
    assert load_grades(course, REGRESSION)[0].pending == sorted(essays)
    resolved = mark()
    assert (resolved.final_score, resolved.flags) == (auto + len(essays), ())
