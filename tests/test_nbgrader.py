"""It is still nbgrader: its own commands work in this course, and its own assignments under our grader."""

import csv
import json
import shutil
from pathlib import Path

import nbformat
import nbgrader
import pytest
from courses import CBOW, blank, code, grade, make_course, mistaken, position, records, run, solved, submit
from nbgrader.api import Gradebook

from course_utils.classroom.release import release_lesson
from course_utils.demo.students import fill_in
from course_utils.record.course import open_course
from course_utils.record.ledger import secret_of

SAMPLE = Path(nbgrader.__file__).parent / "docs/source/user_guide"
FILE = f"{CBOW}.ipynb"
WRONG = solved(CBOW, softmax=mistaken(CBOW, "softmax", "overflow"))


def cell_scores(folder):
    with Gradebook(f"sqlite:///{folder}/gradebook.db") as gradebook:
        return {
            (student.id, notebook.name, cell.name): (cell.auto_score, cell.max_score, cell.needs_manual_grade)
            for student in gradebook.students
            for submission in student.submissions
            for notebook in submission.notebooks
            for cell in notebook.grades
        }


def test_nbgrader_autograde_gives_the_same_grades(tmp_path):
    ours, theirs = (make_course(tmp_path / name, CBOW) for name in "ab")
    secret_of(ours)
    shutil.copy(ours.root / "gradebook.db", theirs.root)
    pry = f"raise ValueError(open('{theirs.root}/gradebook.db', 'rb').read())"
    prying = solved(CBOW, softmax=f"def softmax(z):\n    {pry}")
    works = {"s001": WRONG, "s002": {"hw (1).ipynb": "\ufeff" + json.dumps(solved(CBOW))}, "s003": prying}
    for course in (ours, theirs):
        for student, work in (works | {"s004": {FILE: "{"}}).items():
            submit(course, CBOW, student, work)
    grade(ours, CBOW)
    assert "s004: no score (unreadable)" in run(theirs.root, "nbgrader", "autograde", CBOW, status=1).stderr
    assert records(theirs, CBOW) == records(ours, CBOW)
    assert cell_scores(theirs.root) == cell_scores(ours.root)
    denied = records(theirs, CBOW)["s003"].exercises["softmax"].wrong
    assert denied.startswith(("PermissionError", "FileNotFoundError"))  # the latter under a /tmp of its own


def test_a_broken_configuration_does_not_unconfine_nbgrader(tmp_path):
    course = make_course(tmp_path, CBOW)
    submit(course, CBOW, "s001", solved(CBOW, softmax=f"open('{tmp_path}/escaped', 'w')"))
    run(tmp_path, "nbgrader", "generate_assignment", CBOW, "--force")
    with (tmp_path / "nbgrader_config.py").open("a") as config:
        config.write("oops(")
    assert "cannot be loaded" in run(tmp_path, "nbgrader", "autograde", CBOW, status=1).stderr
    assert not (tmp_path / "escaped").exists()


def test_the_exchange_from_release_to_feedback(tmp_path):
    course, home = make_course(tmp_path / "course", CBOW), tmp_path / "student"
    home.mkdir()
    shutil.rmtree(course.root / "release")
    options = [
        f"--Exchange.root={course.root}/exchange",
        f"--Exchange.cache={home}/cache",
        "--course=word-vectors",
    ]
    run(course.root, "nbgrader", "generate_assignment", CBOW)
    run(course.root, "nbgrader", "release_assignment", CBOW)
    run(home, "nbgrader", "fetch_assignment", CBOW, *options)
    assert sorted(path.name for path in (home / CBOW).iterdir()) == [FILE, "checks.json"]
    (home / CBOW / FILE).write_text(json.dumps(WRONG))
    run(home, "nbgrader", "submit", CBOW, *options)
    for command in ("collect", "autograde", "generate_feedback", "release_feedback"):
        run(course.root, "nbgrader", command, CBOW)
    run(home, "nbgrader", "fetch_feedback", CBOW, *options)
    (page,) = home.glob(f"{CBOW}/feedback/*/{CBOW}.html")
    assert "<strong>overflow</strong>" in page.read_text()
    run(course.root, "nbgrader", "export")
    (row,) = csv.DictReader((course.root / "grades.csv").read_text().splitlines())
    assert (float(row["raw_score"]), float(row["max_score"])) == (20.5, 25)


@pytest.mark.slow
def test_validate_and_the_stock_executor_agree_with_the_checks(tmp_path):
    course = make_course(tmp_path, CBOW)
    for student, work in {"right": solved(CBOW), "wrong": WRONG, "blank": blank(CBOW)}.items():
        submit(course, CBOW, student, work)

    def validate(student):
        return run(course.submitted(student, CBOW), "nbgrader", "validate", FILE).stdout

    assert "Success!" in validate("right")
    assert "FAILED ON 8 CELL" in validate("blank")
    assert "mistake: overflow" in validate("wrong")
    (tmp_path / "nbgrader_config.py").write_text("")
    (tmp_path / "nbgrader_config.json").unlink()
    run(tmp_path, "nbgrader", "generate_assignment", CBOW, "--force", "--CourseDirectory.ignore=exercises.py")
    run(tmp_path, "nbgrader", "autograde", CBOW)
    scores = {
        student: cell_scores(tmp_path)[student, CBOW, "check_softmax"][0] for student in course.students(CBOW)
    }
    assert scores == {"right": 4, "wrong": 3.5, "blank": 0}


def sample_course(folder):
    shutil.copytree(SAMPLE / "source/ps1", folder / "source/ps1")
    for number, student in enumerate(sorted((SAMPLE / "submitted").iterdir()), 1):
        shutil.copytree(student, folder / f"submitted/s{number:03d}")
    (folder / "nbgrader_config.py").write_text("")
    return folder


def test_nbgraders_sample_course_gets_stocks_scores(tmp_path):
    stock, ours = sample_course(tmp_path / "stock"), sample_course(tmp_path / "ours")
    run(stock, "nbgrader", "generate_assignment", "ps1")
    run(stock, "nbgrader", "autograde", "ps1")
    run(ours, "course", "grade", "ps1")
    expected = cell_scores(stock)
    assert {0, None} < {score for score, _, _ in expected.values()}
    assert cell_scores(ours) == expected
    with Gradebook(f"sqlite:///{stock}/gradebook.db") as gradebook:
        totals = {one.student_id: one.score for one in gradebook.assignment_submissions("ps1")}
    exported = json.loads(run(ours, "course", "export", "ps1", "--format", "json").stdout)
    assert {row["student"]: row["score"] for row in exported} == totals
    run(stock, "course", "grade", "ps1")  # over what stock nbgrader left
    assert cell_scores(stock) == expected


def nbgrader_cell(source, grade_id, **flags):
    meta = {"grade": False, "solution": False, "locked": False, "schema_version": 3, "grade_id": grade_id}
    return nbformat.v4.new_code_cell(source, metadata={"nbgrader": meta | flags})


SOLUTION = "def {}:\n    ### BEGIN SOLUTION\n    return {}\n    ### END SOLUTION"
HIDDEN = (
    "assert double(1) == 2\n### BEGIN HIDDEN TESTS\nassert double(7654321) == 15308642\n### END HIDDEN TESTS"
)
DOUBLE, TOTAL = "def double(x):\n    return 2 * x", "def total():\n    return int(open('data/n.txt').read())"
ON_STDERR = """import sys
def complain():
    print("wrong", file=sys.stderr)
if total() != 42:
    complain()"""
TOTALS = {  # each student's total(), and their scores
    "off-by-42": ("def total():\n    return 0", (2, 0, 0)),
    "displays": ("def total():\n    for _ in range(3000): display(1)\n    return 21", (2, 0, 0.25)),
    "logs": ("import logging\ndef total():\n    logging.warning('x')\n    return 42", (2, 1, 0.5)),
}
ORDINARY = {  # each student's double(), and their scores for its test, total()'s, and the partial one
    "right": (DOUBLE, (2, 1, 0.5)),
    "warns": (
        "import sys, warnings\n"
        "def double(x):\n    warnings.warn('x'); print(x, file=sys.stderr); return 2 * x",
        (2, 1, 0.5),
    ),
    "installs": (f"%pip install x\n!pip install x\n%matplotlib inline\n{DOUBLE}", (2, 1, 0.5)),
    "loops-after": (f"{DOUBLE}\nwhile True: pass", (2, 1, 0.5)),
    "public-only": ("def double(x):\n    return 2", (0, 1, 0.5)),
    "loops": ("def double(x):\n    while True: pass", (0, 1, 0.5)),
    "exits": ("def double(x):\n    import os; os._exit(0)", (0, 1, 0.5)),
    "floods": ("def double(x):\n    for _ in range(5000): display(x); print('x' * 10**4)", (0, 1, 0.5)),
    "tells": ("def double(x):\n    global seen; seen = x; print(x); assert x == 1, x; return 2", (0, 1, 0.5)),
}


@pytest.fixture(scope="module")
def ordinary(tmp_path_factory):
    folder = make_course(tmp_path_factory.mktemp("ordinary")).root
    (folder / "source/ps/data").mkdir(parents=True)
    (folder / "source/ps/data/n.txt").write_text("42")
    (folder / "limits.toml").write_text("cell_seconds = 2")
    cells = [
        nbgrader_cell(SOLUTION.format("double(x)", "2 * x"), "double", solution=True),
        nbgrader_cell(SOLUTION.format("total()", "42"), "total", solution=True),
        nbgrader_cell(HIDDEN, "test_double", grade=True, points=2),
        nbgrader_cell(ON_STDERR, "test_total", grade=True, points=1),
        nbgrader_cell("total() / 84", "partial", grade=True, points=0.5),
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / "source/ps/ps.ipynb")
    course = open_course(folder)
    release_lesson(course, "ps")

    def answered(double, total=TOTAL):
        return fill_in(folder / "release/ps/ps.ipynb", {"double": double, "total": total})

    for student, (double, _) in ORDINARY.items():
        notebook = answered(double)
        notebook["cells"].append(code("print(seen)"))
        submit(course, "ps", student, {"ps.ipynb": notebook, "data/n.txt": "0", "numpy.py": "1/0"})
    for student, (total, _) in TOTALS.items():
        submit(course, "ps", student, answered(DOUBLE, total))
    notebook = answered(DOUBLE)
    submit(course, "ps", "stripped", {"cells": [code(cell["source"]) for cell in notebook["cells"][::-1]]})
    notebook["cells"] += [notebook["cells"][0], notebook["cells"].pop(position(notebook, "test_total"))]
    submit(course, "ps", "copied", notebook)
    notebook = fill_in(folder / "release/ps/ps.ipynb", {"test_total": "pass"})
    for cell in notebook["cells"]:
        cell["metadata"]["tags"] = ["skip-execution"]
    submit(course, "ps", "skips", notebook)
    return course, grade(course, "ps")


def test_ordinary_assignments_withstand_the_same_trouble(ordinary):
    expected = {student: scores for student, (_, scores) in (ORDINARY | TOTALS).items()}
    expected |= {"stripped": (2, 1, 0.5), "copied": (2, 1, 0.5), "skips": (0, 0, 0)}
    assert {
        s: tuple(r.score for r in record.exercises.values()) for s, record in ordinary[1].items()
    } == expected


def test_nbgraders_feedback_shows_no_hidden_test(ordinary):
    course = ordinary[0]
    assert (course.autograded("tells", "ps") / "ps.ipynb").read_text().count("7654321") >= 3
    run(course.root, "nbgrader", "generate_feedback", "ps", "--student", "tells")
    assert "test_double" in (course.feedback("tells", "ps") / "ps.html").read_text()
    assert not [p for p in course.feedback("tells", "ps").glob("*.*") if "7654321" in p.read_text()]
