import csv
import io
import json
from dataclasses import replace

import pytest
from courses import CBOW, REGRESSION, grade, make_course, open_gradebook, run, solved, submit

from course_utils.errors import CourseError
from course_utils.grading.scorecard import Scorecard
from course_utils.lms.fill import fill_sheet, score_of
from course_utils.lms.intake import import_download
from course_utils.lms.moodle import feedback_folder
from course_utils.lms.table import grade_table
from course_utils.lms.term import fill_lessons, fill_totals, term_table, transcripts
from course_utils.notebook.questions import Question
from course_utils.record.deadlines import Lateness
from course_utils.record.doubts import Doubt
from course_utils.record.grades import Grade
from course_utils.record.identity import Identity
from course_utils.record.ledger import load_grades
from course_utils.record.standings import Standing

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


def fill_canvas(path, lesson, grades, title):
    return fill_sheet("canvas", path, lesson, [score_of(one) for one in grades], title)


def fill_moodle(path, grades, title):
    return fill_sheet("moodle", path, REGRESSION, [score_of(one) for one in grades], title)


def class_of(lms):
    """Out of 20: one final, one waiting, one with extra credit, and one who is in no sheet."""
    scores = {1: 15.25, 2: None, 3: 22, 9: 1}
    return [graded(f"s{n}", Identity(lms, str(n), f"Student {n}"), score) for n, score in scores.items()]


def graded(student, who, score):
    essay = Standing(Question("essay", "essay", "person", 20, "", "essay", "essay"), score)
    doubts = (Doubt("unmarked", "essay"),) if score is None else ()
    card = Scorecard(student, REGRESSION, "graded", 0)
    return Grade(student, who.name, who, card, 20, Lateness(), {"essay": essay}, doubts=doubts)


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
    grades[0] = graded("s1", grades[0].identity, 15)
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
    assert (resolved.final_score, resolved.doubts) == (auto + len(essays), ())


def term():
    """In lesson b, s1 is final, s2 waits, s3 is missing, and s4 is excused."""
    who = {f"s{n}": Identity("Canvas", str(n), late=False) for n in range(1, 5)}
    grades = {
        "a": [graded(student, who[student], 10) for student in who],
        "b": [graded("s1", Identity(id="s1"), 0), graded("s2", who["s2"], None)],
    }
    return transcripts(grades, {"a": set(), "b": {"s4"}})


def test_the_term_shows_why_each_blank_is_blank():
    assert term_table(term(), ["a", "b", "c"]).splitlines() == [
        "student,a,b,c,total,max_total,name,missing,excused,pending",
        "s1,10,0,,10,40,,,,",
        "s2,10,,,,40,,,,b: waits for essay",
        "s3,10,,,10,40,,b,,",
        "s4,10,,,10,20,,,b,",
    ]


@pytest.mark.parametrize("zero_missing", [False, True])
def test_the_term_goes_into_a_sheet_by_lesson_or_as_a_total(tmp_path, zero_missing):
    path = tmp_path / "sheet"
    path.write_text(
        "Student,ID,Section,A (1),B (2),All (3)\nPoints Possible,,,20,20,100\n"
        + "".join(f"X,{n},,,,\n" for n in range(1, 5))
    )

    def cells(filled):
        return [line.split(",", 3)[3] for line in filled[0].decode().splitlines()[2:]]

    missing = ("10,0,", ",,25") if zero_missing else ("10,,", ",,")
    assert cells(fill_lessons("canvas", path, term(), zero_missing)) == [
        "10,0,",
        "10,,",
        missing[0],
        "10,EX,",
    ]
    assert cells(fill_totals("canvas", path, term(), "all", zero_missing)) == [
        ",,25",
        ",,",
        missing[1],
        ",,50",
    ]


def test_a_zero_for_missing_work_replaces_no_score(tmp_path):
    """One student came under two ids, and another has a score from their group."""
    path, text = (
        tmp_path / "sheet",
        "Student,ID,SIS Login ID,Section,A (1),B (2)\nX,1,s1,,{},{}\nY,2,s2,,{},7\n",
    )
    path.write_text(text.format("", "", ""))
    grades = {
        "a": [graded(f"x_{n}", Identity("Canvas", n), 10) for n in "12"],
        "b": [graded("s1", Identity(), 5)],
    }
    content, _ = fill_lessons("canvas", path, transcripts(grades, {"a": set(), "b": set()}), True)
    assert content.decode() == text.format(10, 5, 10)


@pytest.mark.slow
def test_a_term_from_downloads_to_the_sheet(tmp_path):
    course = make_course(tmp_path / "course", REGRESSION, CBOW)
    cells = [cell["metadata"].get("nbgrader", {}) for cell in solved(REGRESSION)["cells"]]
    unwritten = {cell["grade_id"]: "" for cell in cells if cell.get("grade") and cell.get("solution")}
    for name, lesson, work in [
        ("s1_1001_5001_a.ipynb", REGRESSION, solved(REGRESSION, **unwritten)),
        ("s2_1002_5002_a.ipynb", REGRESSION, solved(REGRESSION, **unwritten)),
        ("s21002_question_7_5003_a.ipynb", CBOW, solved(CBOW)),
    ]:
        (tmp_path / name).write_text(json.dumps(work))
        import_download(course, lesson, tmp_path / name)
    score = grade(course, REGRESSION)["s1_1001"].score
    run(course.root, "course", "settle", "03", "--excuse", "s1_1001")
    one, two = json.loads(run(course.root, "course", "export", "--all", "--format", "json").stdout)
    assert (one["lessons"], one["total"], one["excused"]) == ({REGRESSION: score, CBOW: None}, score, [CBOW])
    assert (two["student"], two["total"], two["pending"]) == ("s2_1002", None, {CBOW: "not_graded"})
    (tmp_path / "sheet").write_text(f"Student,ID,Section,{CBOW} (1)\nS1,1001,,\nS2,1002,,\n")
    done = run(course.root, "course", "export", "03", "--format", "canvas", "--roster", tmp_path / "sheet")
    assert done.stdout.splitlines()[1:] == ["S1,1001,,EX", "S2,1002,,"]
