"""Each LMS's sheet, however it was saved: filling it in, and reading times from it."""

import csv
import io
from datetime import UTC, date, datetime, time

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course_utils.errors import CourseError
from course_utils.lms import sheet as sheets
from course_utils.lms.fill import Score, fill_sheet
from course_utils.lms.sheet import read_number, read_sheet, with_columns
from course_utils.lms.times import read_times
from course_utils.record.identity import Identity
from course_utils.record.timestamps import read_time

LESSON = "01_gradient_descent"
WHEN = '"Thursday, 31 January 2030, 11:59 PM"'
# In each, {} is the cell of the first student, who has 15.25 of 20.
SHEETS = {
    "canvas": """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (4),Lesson 1: Gradient Descent (5)
    Points Possible,,,,,10,40
"One, Élève",1,001,s1,A,7,{}
"Two, Student",2,002,s2,A,8,
""",
    "moodle": f"""Identifier,First name,Last name,Email address,Status,Grade,Maximum Grade,\
Grade can be changed,Last modified (submission),Last modified (grade)
Participant 1,Élève,One,s1@example.org,Submitted for grading,{{}},40,Yes,{WHEN},-
Participant 2,Student,Two,s2@example.org,No submission,,40,Yes,-,-
""",
    "blackboard": """Last Name,First Name,Username,Student ID,Total [Total Pts: up to 50 Score] |3,\
Gradient Descent [Total Pts: 40 Score] |5
One,Élève,s1,001,7,{}
Two,Student,s2,002,8,Needs Grading
""",
    "brightspace": """OrgDefinedId,Username,Last Name,First Name,Quiz Points Grade,\
Gradient Descent Points Grade <Numeric MaxPoints:40 Weight:10>,End-of-Line Indicator
#001,#s1,One,Élève,7,{},#
#002,#s2,Two,Student,8,,#
""",
}
PEOPLE = {
    "canvas": Identity("Canvas", "1", "oneélève"),
    "moodle": Identity("Moodle", "1", "Élève One"),
    "blackboard": Identity("Blackboard", "S1"),
    "brightspace": Identity("Brightspace", "2", "Élève One"),
}


def table(text):
    return list(csv.reader(io.StringIO(text)))


def as_text(rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def as_workbook(rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    page = book.create_sheet()  # after an empty one
    for row in rows:
        page.append([float(text) if str(text).isdigit() and text[0] != "0" else text or None for text in row])
    book.save(content)
    return content.getvalue()


SAVERS = {
    "plain": as_text,
    "utf-16": lambda rows: as_text(rows, "utf-16", delimiter="\t"),
    "excel": lambda rows: as_text(rows, "cp1252", delimiter=";"),
    "bom": lambda rows: as_text(rows, "utf-8-sig", lineterminator="\n"),
    "workbook": as_workbook,
}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "sheet").write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "sheet"

    return save


def filled(path, lms, *people, title=None):
    scores = [Score(f"s{n}", who, 15.25, 20) for n, who in enumerate(people, 1)]
    content, report = fill_sheet(lms, path, LESSON, scores, title)
    return content.decode(), "\n".join(report)


@pytest.mark.parametrize("how", SAVERS)
@pytest.mark.parametrize("lms", SHEETS)
def test_every_sheet_is_filled_in_however_it_was_saved(saved, lms, how):
    path = saved(SAVERS[how]([["Grades"], [], *table(SHEETS[lms].format(""))]))
    expected = SAVERS["plain" if how == "workbook" else how](table(SHEETS[lms].format("30.5")))
    for who in (PEOPLE[lms], Identity(id="s1")):
        content, report = fill_sheet(lms, path, LESSON, [Score("s1", who, 15.25, 20)])
        assert content == expected
        assert report[0].startswith("Filled in 1 of 2 rows")


@pytest.mark.parametrize(
    ("lms", "old", "new", "heading"),
    [
        ("canvas", "{}", "N/A", "Not assigned"),
        ("canvas", "{}", "ex", "Excused"),
        ("blackboard", "{}", "Exempt", "Excused"),
        ("moodle", "{},40,Yes", ",40,No", "Locked"),
        ("moodle", "Submitted for grading,{}", "Draft (not submitted) - Graded,", "Only a draft"),
    ],
)
def test_a_row_that_takes_no_score_is_left_and_listed(saved, lms, old, new, heading):
    text = SHEETS[lms].replace(old, new)
    content, report = filled(saved(text), lms, PEOPLE[lms])
    assert content == text
    assert report.startswith("Filled in 0 of 2") and f"\n{heading}" in report


GERMAN = """ID,Vollständiger Name,Status,Gruppe,Bewertung,Bestwertung,Änderbar,Geändert (Abgabe),Geändert
Teilnehmer/in1,Student 1,Abgegeben,Team 1,,"20,00",Ja,"Dienstag, 5. März 2030, 12:05",-
Teilnehmer/in2,Student 2,Abgegeben,Team 1,,"20,00",Ja,"Dienstag, 5. März 2030, 12:05",-
Teilnehmer/in3,Student 3,Abgegeben,Team 1,,"20,00",Nein,"Dienstag, 5. März 2030, 12:05",-
Teilnehmer/in4,Student 4,Entwurf (nicht abgegeben),Team 2,,"20,00",Ja,-,-
Teilnehmer/in5,Student 5,Keine Abgabe,Team 11,,"20,00",Ja,-,-
"""


@pytest.mark.parametrize("titles", [{}, {"ID": "Identifier", "Gruppe": "Group", "Bewertung": "Grade"}])
def test_a_moodle_groups_score_reaches_its_members(saved, titles):
    header, *rows = table(GERMAN)
    path = saved(as_text([[titles.get(title, title) for title in header], *rows]))
    content, report = filled(
        path, "moodle", Identity("Moodle", "5", "Team 1"), Identity("Moodle", "1", "Team 2")
    )
    assert [row[4] for row in table(content)[1:]] == ["15,25", "15,25", "", "", ""]
    assert "Locked" in report and "draft" in report


def test_another_assignments_worksheet_is_refused(saved):
    with pytest.raises(CourseError, match="None of the 1 students"):
        filled(saved(GERMAN), "moodle", Identity("Moodle", "1", "Student 2"))


def test_a_canvas_quiz_finds_a_student_whose_name_ends_in_a_digit(saved):
    text = "Student,ID,Section,A (5)\nStudent 1,23,A,{}\nOther,123,A,\n"
    assert filled(saved(text.format("")), "canvas", Identity("Canvas", "123", "student"))[0] == text.format(
        15.25
    )


def test_brightspace_namesakes_need_a_login_and_a_group_its_column(saved):
    text = "Username,Last Name,First Name,Teams,A Points Grade\n#a,X,Y,Team 1,{}\n#b,X,Y,Team 1,{}\n"
    path, who = saved(text.format("", "")), ("Brightspace", "7", "Y X")
    content, report = filled(path, "brightspace", Identity(*who))
    assert content == text.format("", "") and "Fits several rows" in report
    assert filled(path, "brightspace", Identity(*who, login="B"))[0] == text.format("", 15.25)
    assert filled(path, "brightspace", Identity(*who, group="Team 1"))[0] == text.format(15.25, 15.25)


def test_blackboards_titles(saved):
    text = "Achternaam,Voornaam,Gebruikersnaam,A [Punten: 10 Score] |1,B [Total Pts: 2,000 Score] |2,"
    path = saved(
        text.replace("B [Total Pts: 2,000 Score] |2", '"B [Total Pts: 2,000 Score] |2"')
        + "C [Total Pts: 10 Letter] |3\nX,Y,s1,,,\n"
    )
    assert filled(path, "blackboard", PEOPLE["blackboard"], title="A")[0].endswith("s1,7.62,,\n")
    assert filled(path, "blackboard", PEOPLE["blackboard"], title="2")[0].endswith("s1,,1525,\n")
    with pytest.raises(CourseError, match="primary display"):
        filled(path, "blackboard", PEOPLE["blackboard"], title="C")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\xd0\xcf\x11\xe0", "old or encrypted"),
        (as_workbook([["a"]])[:900], "damaged"),
        (as_workbook([["b"]]), "is not a table"),
        (as_workbook([["a"] * 200]), "past the limit"),
        (b'a\n"cut', "damaged"),
        (b"", "is not a table"),
    ],
    ids=range(6),
)
def test_what_is_no_table_is_refused_by_name(saved, monkeypatch, content, cause):
    monkeypatch.setattr(sheets, "MAX_CELLS", 100)
    with pytest.raises(CourseError, match=cause):
        read_sheet(saved(content), with_columns("a"), "a table")


def test_a_workbooks_numbers_are_never_ambiguous(saved):
    numbers = [1.234, 0.125, 1234.5, 7.0, -2.5, 0.1 + 0.2]
    (row,) = read_sheet(saved(as_workbook([["a"], numbers])), with_columns("A"), "").rows
    assert [read_number(text) for text in row] == pytest.approx(numbers)


@settings(derandomize=True, max_examples=100, database=None, deadline=None)
@given(st.integers(-(10**9), 10**9), st.sampled_from([",.", ".,", " ,", ("", "."), ("", ",")]))
def test_a_number_reads_the_same_in_any_locale(cents, marks):
    text = f"{cents / 100:,.2f}".translate({ord(","): marks[0], ord("."): marks[1]})
    assert read_number(text) == cents / 100
    assert read_number("1,000") is read_number("1.000") is read_number("1,2,3") is None


def instants(path, people):
    return {student: read_time(text, UTC) for student, text in read_times(path, people).items()}


@pytest.mark.parametrize("how", SAVERS)
def test_times_from_a_worksheet_or_a_table(saved, how):
    people = {"s1": PEOPLE["moodle"], "s2": Identity("Moodle", "2", "Student Two")}
    for text in (SHEETS["moodle"].format(""), "Student,Time\nS1,2030-01-31 23:59\ns2,\ns3,soon\n"):
        path = saved(SAVERS[how](table(text)))
        assert instants(path, people) == {"s1": datetime(2030, 1, 31, 23, 59, tzinfo=UTC)}


@pytest.mark.parametrize(
    "text",
    [
        "Dienstag, 5. März 2030, 12:05",
        "martes, 5 de marzo de 2030, 12:05",
        "mardi 5 mars 2030, 12:05",
        "вторник, 5 марта 2030, 12:05",
        "2030年 03月 5日(火曜日) 12:05",
    ],
)
def test_times_in_moodles_languages_and_of_groups(saved, text):
    path = saved(GERMAN.replace("Dienstag, 5. März 2030, 12:05", text))
    people = {"team_1": Identity("Moodle", "5", "Team 1")}
    assert instants(path, people) == {"team_1": datetime(2030, 3, 5, 12, 5, tzinfo=UTC)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("student,time\ns1,01/02/2030 10:00", "s1.*more than one date"),
        ("student,time\ns1,5 listopada 2030 10:00", "is not a time"),
        ("student,time\ns1,2030-01-01 10:00\ns1,2030-01-02 10:00", "several rows for s1"),
        ("student,time\ns9,2030-01-01 10:00", "none of the students"),
        ("s1,2030-01-01 10:00", "columns student and time"),
    ],
)
def test_an_unclear_time_is_refused(saved, text, cause):
    with pytest.raises(CourseError, match=cause):
        read_times(saved(text), {"s1": Identity()})


def test_a_table_may_go_by_the_lms_id_and_split_its_times(saved):
    path = saved(as_workbook([["ID", "Date", "Time"], ["1", date(2030, 1, 2), time(10, 30)]]))
    assert instants(path, {"one_1": PEOPLE["canvas"]}) == {"one_1": datetime(2030, 1, 2, 10, 30, tzinfo=UTC)}
