"""`course init`, and nbgrader's own commands in a course that it has taken on."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import nbgrader
import pytest
from courses import REGRESSION, make_course, open_gradebook, run, submit
from terms import HW, WRONG, finals, grades, notebook, regrade, type_in, write_source

from course_utils.record.course import open_course
from course_utils.record.ledger import secret_of


def test_a_new_course_takes_a_lesson_and_keeps_its_exercises_from_students(tmp_path):
    run(tmp_path, "course", "init", "new")
    run(tmp_path / "new", "course", "new", "stats")
    for copy in ("exercises.py~", "exercises (1).py", "Copy of exercises.py", "stats.ipynb.bak"):
        shutil.copy(tmp_path / "new/source/stats/exercises.py", tmp_path / "new/source/stats" / copy)
    run(tmp_path / "new", "nbgrader", "generate_assignment", "stats", "--force")
    assert sorted(path.name for path in (tmp_path / "new/release/stats").iterdir()) == [
        "checks.json",
        "stats.ipynb",
    ]


def test_a_lesson_in_somebody_elses_course_stays_private_even_with_no_init(tmp_path):
    (tmp_path / "source").mkdir()
    write_source(course := open_course(tmp_path))
    (course.source(HW) / "exercises.py").write_text("# This one is for the students.")
    run(tmp_path, "course", "new", "stats")
    run(tmp_path, "nbgrader", "generate_assignment", "*", "--force")
    assert [path.parent.name for path in tmp_path.glob("release/*/exercises.py")] == [HW]


@pytest.mark.slow
def test_a_course_that_stock_has_graded_keeps_its_settings_scores_and_marks(tmp_path):
    config = "c.CourseDirectory.course_id = 'mine'\nc.CourseDirectory.submitted_directory = 'in'\n"
    (tmp_path / "nbgrader_config.py").write_text(config)
    write_source(course := open_course(tmp_path))
    run(tmp_path, "nbgrader", "generate_assignment", HW)
    for student, work in {"s001": notebook(), "s002": notebook(WRONG), "s003": notebook()}.items():
        submit(course, HW, student, work)
    run(tmp_path, "nbgrader", "autograde", HW)
    for student in ("s001", "s003"):
        type_in(course, student, score=1.5, comment="Good.")
    submit(course, HW, "s003", notebook(why="Second thoughts."))
    assert "hw: 3 handed in, 2 graded, 1 final" in run(tmp_path, "course", "init").stdout
    assert (tmp_path / "nbgrader_config.py").read_text() == config
    for _ in range(2):
        assert finals(course) == {"s001": 21.5, "s002": None, "s003": None}
        assert (grades(course)["s001"].comments, grades(course)["s002"].score) == ({"why": "Good."}, 0)
        run(tmp_path, "nbgrader", "autograde", HW)
    assert (course.autograded("s001", HW) / "result.json").exists()
    submit(course, HW, "s003", notebook())
    regrade(course)
    assert finals(course)["s003"] == 21.5


def test_an_older_gradebook_is_brought_up_to_date(tmp_path):
    course = make_course(tmp_path)
    shutil.copy(Path(nbgrader.__file__).parent / "tests/apps/files/gradebook.db", tmp_path)
    with closing(sqlite3.connect(tmp_path / "gradebook.db")) as old:
        old.execute("insert into student (id) values ('s001')")
        old.commit()
        assert "extra_credit" not in "".join(old.iterdump())
    secret_of(course)
    with open_gradebook(course) as book:
        assert book.find_student("s001").score == 0
    assert (tmp_path / "gradebook.db.before-format-2").exists()


def test_a_source_that_cannot_be_released_leaves_the_last_release(tmp_path):
    course = make_course(tmp_path, REGRESSION)
    path = course.source(REGRESSION) / f"{REGRESSION}.ipynb"
    source = json.loads(path.read_text())
    written = [cell for cell in source["cells"] if cell["metadata"].get("nbgrader", {}).get("solution")][-1]
    written["metadata"]["nbgrader"]["grade_id"] = "a bad id"
    path.write_text(json.dumps(source))
    run(tmp_path, "nbgrader", "generate_assignment", REGRESSION, "--force", status=1)
    assert (course.release(REGRESSION) / path.name).exists()


def test_verifying_an_empty_course_is_an_error(tmp_path):
    run(tmp_path, "course", "init")
    assert "no assignment to verify" in run(tmp_path, "course", "verify", status=2).stderr
