"""Feedback shows what every answer drew, from a run that has met no hidden test."""

import json
import shutil

import pytest
from courses import grade, run
from ordinary import NAME, answer, asserts, filled, hand_in, hidden, write_course

from course_utils.classroom import rerun
from course_utils.classroom.connect import connect
from course_utils.classroom.feedback import give_feedback
from course_utils.classroom.planning import make_plan
from course_utils.classroom.release import generate
from course_utils.grading.work import Work
from course_utils.publishing.gradescope_run import results_for
from course_utils.record.assignment import Assignment
from course_utils.record.course import open_course
from course_utils.record.ledger import load_grades
from course_utils.sandbox.backend import CannotConfine

SECRET, LEFT_OUT = "swordfish", "it could repeat a hidden test"
CELLS = [
    answer("first", "x = 1"),
    asserts("t1", "assert x > 0, 'not positive'\n" + hidden(f"word = '{SECRET}'\nassert x == 1, word")),
    answer("second", "y = 2"),
    asserts("t2", "assert y == 2, 'not two'\n" + hidden(f"assert y, '{SECRET}'")),
    answer("third", "z = 3"),
    asserts("t3", "assert word and z"),  # without the hidden tests, even the solution fails this
]
DRAWS = "from IPython.display import SVG\ndisplay(SVG('<svg><circle r=\"9\"/></svg>'))\n"
SAVES = "y = 2\nopen('saved.txt', 'a').write('|'.join(In))"
REPEATS = """
import pathlib
z = 3
print('history:', *In, globals().get('word'))
for path in pathlib.Path().iterdir():
    print('file:', path.name, path.is_file() and path.read_text())
"""
CLASS = {
    "draws": {"first": "x = 1\nprint(6 * 111)", "second": DRAWS + "y = 2", "third": "z = 3\nprint(7 * 111)"},
    "repeats": {"first": "x = 1", "second": SAVES, "third": REPEATS},
    "wrong": {"first": "x = 5", "second": "y = 0", "third": "z = 3\nprint(chr(0xD800))"},  # it has no UTF-8
    "silent": {"first": "x = 1", "second": "y = 2", "third": "z = 3"},
    "blank": {},
}


def feedback(course):
    notes = []
    pages = give_feedback(course, NAME, load_grades(course, NAME), notes.append)
    return {student: page.read_text() for student, page in pages.items()}, "\n".join(notes)


@pytest.fixture(scope="module")
def first_time(tmp_path_factory):
    course = open_course(write_course(tmp_path_factory.mktemp("course"), CELLS))
    released = json.loads(generate(course, NAME)[f"{NAME}.ipynb"])
    for student, answers in CLASS.items():
        hand_in(course.root, student, filled(released, **answers))
    cards = grade(course, NAME)
    assert not (course.root / ".course/outputs").exists()
    pages, notes = feedback(course)
    assert not notes and cards == {one.student: one.card for one in load_grades(course, NAME)}
    return course, pages


@pytest.fixture
def course(first_time, tmp_path):
    return open_course(shutil.copytree(first_time[0].root, tmp_path / "copy"))


@pytest.fixture
def no_sandbox(monkeypatch):
    def refuse(_setup):
        raise CannotConfine("no sandbox here")

    monkeypatch.setattr(rerun, "for_this_machine", refuse)


def test_every_answer_shows_what_it_drew(first_time):
    page = first_time[1]["draws"]
    assert "666" in page and "data:image/svg+xml" in page and "777" in page and LEFT_OUT not in page


def test_an_answer_that_prints_the_hidden_test_shows_it_to_markers_alone(first_time):
    course, pages = first_time
    graded = json.loads((course.autograded("repeats", NAME) / f"{NAME}.ipynb").read_text())
    history, _, files = graded["cells"][4]["outputs"][0]["text"].partition("file:")
    assert SECRET in history and SECRET in files
    assert "file: saved.txt" in pages["repeats"] and f"file: {NAME}.ipynb" in pages["repeats"]
    assert not [student for student, page in pages.items() if SECRET in page]


def test_a_public_assert_says_why_it_failed_even_below_a_hidden_one(first_time):
    assert "AssertionError: not two" in first_time[1]["wrong"]


def test_only_work_with_outputs_withheld_runs_again_and_only_once(first_time, course, no_sandbox):
    assert len(list(course.root.glob(".course/outputs/*/*"))) == 3
    assert feedback(course) == (first_time[1], "")


def test_without_a_sandbox_a_page_says_what_it_leaves_out(course, no_sandbox):
    shutil.rmtree(course.root / ".course")
    pages, notes = feedback(course)
    assert "no sandbox here" in notes and SECRET not in "".join(pages.values())
    assert "666" in pages["draws"] and "777" not in pages["draws"] and pages["draws"].count(LEFT_OUT) == 2
    assert LEFT_OUT not in pages["silent"]


def test_a_changed_test_outdates_what_was_kept(course, no_sandbox):
    source = course.source(NAME) / f"{NAME}.ipynb"
    source.write_text(source.read_text().replace("not two", "other than two"))
    assert "no sandbox here" in feedback(course)[1]


@pytest.mark.slow
def test_nbgrader_runs_it_too_and_names_work_whose_files_are_gone(course):
    for folder in (".course", "feedback", "history", "submitted/wrong"):
        shutil.rmtree(course.root / folder)
    connect(course)
    log = run(course.root, "nbgrader", "generate_feedback", NAME).stderr
    assert "wrong: the files that were graded are gone" in log
    assert "777" in (course.feedback("draws", NAME) / f"{NAME}.html").read_text()
    assert LEFT_OUT in (course.feedback("wrong", NAME) / f"{NAME}.html").read_text()


def test_a_page_says_which_failed_tests_have_a_hidden_part(first_time):
    counts = {student: page.count("has a hidden part") for student, page in first_time[1].items()}
    assert (counts["wrong"], counts["silent"]) == (2, 0)


def test_gradescope_says_why_a_test_failed_only_above_the_first_hidden_one(tmp_path):
    cells = [answer("zero", "w = 1"), asserts("t0", "assert w, 'w is zero'"), *CELLS]
    course = open_course(write_course(tmp_path, cells))
    released = json.loads(generate(course, NAME)[f"{NAME}.ipynb"])
    notebook = filled(released, zero="w = 0", first="x = 5", second="y = 2", third="raise Exception(word)")
    work = Work({f"{NAME}.ipynb": json.dumps(notebook).encode()})
    results = results_for(make_plan(Assignment(course, NAME)), work)
    assert "w is zero" in results["tests"][0]["output"] and SECRET not in json.dumps(results)
