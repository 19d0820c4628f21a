"""What users stored with any release opens whole. Each file in stored/ is a course, and never changes."""

import json
import sqlite3
from contextlib import closing

import pytest
from courses import grade, make_course
from lessons import ROOT

from course_utils.errors import CourseError
from course_utils.judge.stored import load_suite
from course_utils.record.facts import Origin, Store
from course_utils.record.ledger import load_grades, open_record, secret_of


@pytest.mark.parametrize(
    "stored", sorted(ROOT.glob("tests/stored/format-*.json")), ids=lambda path: path.stem
)
def test_a_stored_course_opens_and_regrades(tmp_path, stored):
    course, files = make_course(tmp_path), json.loads(stored.read_text())
    with closing(sqlite3.connect(tmp_path / "gradebook.db")) as gradebook:
        gradebook.executescript(files.pop("gradebook.sql"))
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
    assert list(load_suite(files["release/stats/checks.json"]).exercises) == ["variance"]
    for _ in range(2):
        (result,) = load_grades(course, "stats")
        assert (result.final_score, result.comments) == (2.0, {"why_doubling": "Why?"})
        assert (result.identity.id, result.lateness.late, result.lateness.due.year) == ("7", True, 2030)
        grade(course, "stats")


def test_a_newer_format_is_refused_by_name(tmp_path):
    course = make_course(tmp_path)
    with open_record(course) as db:
        Store(db, "").add([Origin("", format=99)])
    with pytest.raises(CourseError, match="newer release"):
        secret_of(course)
    with pytest.raises(CourseError, match="newer release"):
        load_suite('{"format": 99}')
