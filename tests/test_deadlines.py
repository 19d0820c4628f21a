import json
from datetime import UTC, datetime, timedelta

import pytest
from courses import REGRESSION, blank, grade, make_course, open_gradebook, run, solved, submit

from course_utils.errors import CourseError
from course_utils.lms.intake import import_download
from course_utils.record.ledger import load_grades
from course_utils.record.policy import edit_policy, read_policy
from course_utils.record.timestamps import read_time


@pytest.mark.parametrize(
    "text",
    [
        *(f"2030-01-02 21:00:00 {zone}" for zone in ("-0800", "PST", "GMT-8", "America/Los_Angeles")),
        *("2030-01-03 05:00:00.000000 UTC", "2030-01-03 05:00:00", "2030-01-03T05:00:00Z"),
        *("2030-01-02T21:00-08:00", "Jan 2, 2030 9:00 PM PST", "Wed Jan  2 21:00:00 PST 2030"),
    ],
)
def test_one_instant_in_many_spellings(text):
    assert read_time(text, UTC) == datetime(2030, 1, 3, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2030-01-02 21:00 CST", "ambiguous"),
        ("01/02/2030 21:00", "more than one date"),
        ("2030-01-02", "no time of day"),
        ("2030-11-03 01:30 America/New_York", "clocks change"),
        ("", "not a time"),
    ],
)
def test_an_unclear_time_is_named(text, cause):
    with pytest.raises(CourseError, match=cause):
        read_time(text, UTC)


@pytest.mark.parametrize("change", [{"due": "2030-01-02"}, {"cap": "120"}, {"grace": "5"}, {"timezone": "x"}])
def test_a_bad_setting_is_not_written(tmp_path, change):
    course = make_course(tmp_path, REGRESSION)
    with pytest.raises(CourseError):
        edit_policy(course, REGRESSION, change, {})
    assert read_policy(course, REGRESSION).due is None
    assert not (tmp_path / "deadlines.toml").exists()


def test_penalties_follow_the_policy_without_a_regrade(tmp_path):
    course = make_course(tmp_path / "course", REGRESSION)
    times = {"grace": "02 12:10 PST", "day": "02 17:00 -0800", "cap": "20 12:00 UTC", "vague": "02 17:00 IST"}
    for student, time in times.items():
        submit(
            course, REGRESSION, student, {"a.ipynb": solved(REGRESSION), "timestamp.txt": f"2030-01-{time}"}
        )
    upload = tmp_path / "HW_lms_attempt_2030-01-03-13-00-00_a.ipynb"
    upload.write_text(json.dumps(solved(REGRESSION)))
    import_download(course, REGRESSION, upload)
    full = grade(course, REGRESSION)["day"].score
    due = "--due", "2030-01-02 12:00", "--timezone", "America/Los_Angeles"
    shown = run(
        course.root, "course", "deadline", "01", *due, "--grace=15m", "--percent-per-day=10", "--cap=50"
    )
    assert "day: late by 5 hours, loses 10%" in shown.stdout
    grades = {g.student: g for g in load_grades(course, REGRESSION)}
    shares = {student: round(g.score / full, 6) for student, g in grades.items()}
    assert shares == {"grace": 1, "day": 0.9, "lms": 0.8, "cap": 0.5, "vague": 1}
    assert "late penalty" in grades["vague"].pending and grades["vague"].final_score is None
    run(course.root, "course", "deadline", "01", "--extend", "day", "1 day")
    with open_gradebook(course) as book:
        day, cap = (book.find_submission(REGRESSION, student) for student in ("day", "cap"))
        assert (day.timestamp, day.late_submission_penalty) == (datetime(2030, 1, 3, 1), 0)
        assert cap.late_submission_penalty == full / 2


def test_nbgraders_own_dates_count_and_come_back(tmp_path):
    course = make_course(tmp_path, REGRESSION)
    submit(course, REGRESSION, "s1", {"a.ipynb": blank(REGRESSION), "timestamp.txt": "2030-01-05 00:00 UTC"})
    grade(course, REGRESSION)
    with open_gradebook(course) as book:
        book.update_or_create_assignment(REGRESSION, duedate="2030-01-01 00:00:00 UTC")
        book.grant_extension(REGRESSION, "s1", days=1)
    for due, extension, days in [("none", "none", 3), ("2030-01-02 00:00 UTC", "2d", 1), ("none", "none", 3)]:
        run(course.root, "course", "deadline", "01", "--due", due, "--extend", "s1", extension)
        with open_gradebook(course) as book:
            assert book.find_submission(REGRESSION, "s1").total_seconds_late == days * 86400
        assert load_grades(course, REGRESSION)[0].lateness.by == timedelta(days=days)
