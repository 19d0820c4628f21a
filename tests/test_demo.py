import csv
import shutil

import pytest
from click.testing import CliRunner
from courses import CBOW, REGRESSION, make_course, run

from course_utils import cli
from course_utils.demo import week
from course_utils.demo.folder import make_demo_course
from course_utils.errors import CourseError
from course_utils.record.course import open_course
from course_utils.record.ledger import load_grades


@pytest.fixture
def course(tmp_path):
    return make_course(tmp_path / "course", REGRESSION, CBOW)


def test_the_demo_walks_the_week(course):
    output = run(course.root, "course", "demo", "--students", "10").stdout
    commands = [line.split()[2] for line in output.splitlines() if line.startswith("$ course")]
    assert commands == ["deadline", "grade", "export", "feedback", "report"] * 2
    assert "All 20 submissions have the expected" in output and "unconfined" not in output
    assert {path.name for path in course.root.iterdir()} == {
        *("course-demo", "nbgrader_config.json", "nbgrader_config.py", "release", "source")
    }
    demo = open_course(course.root / "course-demo")
    for lesson in (REGRESSION, CBOW):
        right, blank, late, renamed, copied, cut, odd, *_ = grades = load_grades(demo, lesson)
        assert right.card.all_passed and blank.final_score == 0 and late.lateness.late
        assert "homework (1).ipynb" in str(renamed.notes) and copied.status == "graded" and cut.score is None
        assert any(r.state == "failed" and not r.mistake for r in odd.card.exercises.values())
        assert sum(bool(grade.pending) for grade in grades) == 2
        assert (demo.root / "reports" / f"{lesson}.html").as_uri() in output
        assert len(list(demo.root.glob(f"feedback/*/{lesson}/{lesson}.html"))) == 10
    with (demo.root / "upload-03.csv").open(encoding="utf-8-sig") as file:
        assert sum(bool(row[-1]) for row in list(csv.reader(file))[2:]) == 7


def test_a_wrong_grade_fails_the_demo_and_it_runs_where_it_cannot_confine(course, monkeypatch):
    def misgraded(demo, lesson):
        grades = load_grades(demo, lesson)
        results = grades[0].card.exercises
        results["gradient_descent"] = grades[1].card.exercises["gradient_descent"]
        return grades

    monkeypatch.chdir(course.root)
    monkeypatch.setattr(week, "load_grades", misgraded)
    monkeypatch.setattr(week, "why_confinement_fails", lambda: "this is Darwin")
    done = CliRunner().invoke(cli.course, ["demo", "--students", "8"], standalone_mode=False)
    assert done.return_value == 1, done.exception
    assert done.output.count("MISMATCH") == done.output.count("Canvas id 1001, gradient_descent") == 2
    assert "--unconfined" in done.output and "ran unconfined: this is Darwin" in done.output


def test_it_replaces_only_its_own_folder(course, tmp_path):
    folder = tmp_path / "demo"
    (make_demo_course(course, folder, [CBOW]).root / "old.txt").touch()
    shutil.copytree(folder, tmp_path / "copy")
    again = make_demo_course(course, folder, [CBOW])
    assert not (folder / "old.txt").exists()
    for start, target in (
        (course, tmp_path / "copy"),
        (course, course.root),
        (course, tmp_path),
        (again, folder),
    ):
        before = sorted(tmp_path.rglob("*"))
        with pytest.raises(CourseError):
            make_demo_course(start, target, [CBOW])
        assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("setting", ["root = '{}'", "db_url = 'sqlite:///{}/grades.db'"])
def test_it_never_writes_to_the_real_course(course, tmp_path, setting):
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write(f"c.CourseDirectory.{setting.format(course.root)}\n")
    with pytest.raises(CourseError, match="fixed folder or gradebook"):
        make_demo_course(course, tmp_path / "demo", [CBOW])
