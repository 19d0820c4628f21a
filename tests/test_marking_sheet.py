"""Marks through a spreadsheet."""

import csv
import io

import openpyxl
import pytest
from click.testing import CliRunner
from courses import grade
from marked import LESSON, WHY, graded_class, grades, hand_in, mark, scores

from course_utils import cli
from course_utils.errors import CourseError

COMMENT = "- Très bien; say “why”,\nplease."


@pytest.fixture
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return graded_class(tmp_path)


def command(*options):
    return CliRunner().invoke(
        cli.course, ["mark", LESSON, *options], standalone_mode=False, catch_exceptions=False
    )


def exported():
    command("--export", "out.csv")
    with open("out.csv", encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def imported(rows, encoding="utf-8", separator=",", above=()):
    table = [*above, list(next(iter(rows))), *(list(row.values()) for row in rows)]
    if encoding == "xlsx":
        book = openpyxl.Workbook()
        for row in table:
            book.active.append([float(one) if one.replace(".", "").isdigit() else one for one in row])
        book.save("in.csv")
    else:
        text = io.StringIO()
        csv.writer(text, delimiter=separator).writerows(table)
        with open("in.csv", "wb") as file:
            file.write(text.getvalue().encode(encoding, "replace"))
    return command("--import", "in.csv", "--marker", "ta")


@pytest.mark.parametrize(
    "saved",
    [
        {},
        {"encoding": "utf-8-sig", "separator": ";", "above": [["Week 3"], []]},
        {"encoding": "utf-16", "separator": "\t"},
        {"encoding": "xlsx"},
    ],
)
def test_it_reads_the_same_however_it_was_saved(course, saved):
    rows = exported()
    assert rows["s004"]["answer"].startswith("'=1+1;'=2+2") and rows["s006"]["score"] == "0"
    rows["s001"] |= {"score": "0,75" if saved.get("separator") == ";" else "0.75", "comment": COMMENT}
    rows["007"] |= {"score": "1", "student": "7"}
    done = imported(list(rows.values())[::-1], **saved)
    assert (done.return_value, done.output) == (0, "Marks saved: 2. Comments saved: 1.\n")
    assert scores(course) == {"007": 1, "s001": 0.75, "s002": None, "s003": None, "s004": None, "s006": 0}
    first = grades(course)["s001"]
    assert (first.comments[WHY], first.standings[WHY].mark.marker) == (COMMENT, "ta")
    for again in (rows, exported()):
        assert imported(again.values(), **saved).output == "Marks saved: 0. Comments saved: 0.\n"


def test_what_has_changed_since_is_reported_and_not_applied(course):
    mark(course, "s004", 0.25, "Old.")
    rows = exported()
    for student in ("s001", "s002", "s003"):
        rows[student]["score"] = "1"
    hand_in(course, "s001", "Another answer.")
    grade(course, LESSON)
    mark(course, "s002", 0.5)
    mark(course, "s004", 0.75, "New.")
    done = imported(rows.values())
    assert done.return_value == 1 and done.output.count("Not applied") == 2
    assert "s001, why_doubling: the answer or its points have changed" in done.output
    assert "s002, why_doubling: its mark has changed since the export, to 0.5" in done.output
    assert [scores(course)[f"s00{n}"] for n in (1, 2, 3, 4)] == [None, 0.5, 1, 0.75]
    assert grades(course)["s004"].comments[WHY] == "New."


def test_bad_rows_are_named(course):
    rows = exported()
    bad = [
        rows["s001"] | {"score": "01.Mai"},
        rows["s001"] | {"score": "46143"},
        rows["s001"] | {"score": "1", "key": ""},
        rows["s001"] | {"score": "1", "student": "s002"},
        rows["s003"] | {"score": "1"},
        rows["s003"] | {"score": "0"},
    ]
    lines = imported(bad).output.splitlines()
    causes = (
        "Marks saved: 0",
        "'01.Mai' is not",
        "from 0 to 1",
        "key is missing",
        "another row's",
        "disagree",
    )
    assert all(cause in line for cause, line in zip(causes, lines, strict=True))


def test_a_narrow_encoding_spoils_no_comment(course):
    mark(course, "s001", 1, "Très bien: β.")
    rows = exported()
    rows["s001"]["score"], rows["s002"]["comment"] = "0.5", "Désolé."
    assert "s002, why_doubling: its comment is not in UTF-8" in imported(rows.values(), "cp1252").output
    assert (scores(course)["s001"], grades(course)["s001"].comments[WHY]) == (0.5, "Très bien: β.")


def test_an_export_does_not_write_over_marks(course):
    imported([exported()["s001"] | {"score": "1"}])
    command("--export", "in.csv")
    path = course.root / "in.csv"
    path.write_bytes(path.read_bytes().replace(b"It doubles.,,", b"It doubles.,1,"))
    with pytest.raises(CourseError, match="holds marks that are not in the record"):
        command("--export", "in.csv")
