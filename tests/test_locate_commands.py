"""The faulty lines in `check`, `course check` and `course feedback`, and not in `course grade`."""

import json
import re
import shutil

import pytest
from courses import grade, make_course, run, solved, submit

from course_utils.classroom import lines
from course_utils.record.ledger import load_grades
from course_utils.sandbox.backend import CannotConfine

LESSON = "01_gradient_descent"
LOSS = """import numpy as np
%time 1 + 1

def loss_function(data, theta):
    errors = predict(data[:, 0], theta) + data[:, 1]  # <b>
    return np.mean(errors**2)"""
PREDICT = "def predict(x, theta):\n    b, m = theta\n    return m * x + b"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("course"), LESSON)
    submit(course, LESSON, "s001", solved(LESSON, loss_function=LOSS))
    submit(course, LESSON, "s002", solved(LESSON, loss_function=LOSS.replace("<b>", "another comment")))
    renamed = LOSS.replace("errors", "misses")
    submit(course, LESSON, "s003", solved(LESSON, predict=PREDICT, loss_function=renamed))
    grade(course, LESSON)
    return course


def numbers(grades):
    return {
        one.student: {name: [x.number for x in r.lines] for name, r in one.card.exercises.items() if r.lines}
        for one in grades
    }


@pytest.mark.slow
def test_course_check_counts_lines_within_the_cell(course):
    notebook = course.submitted("s001", LESSON) / f"{LESSON}.ipynb"
    exercises = json.loads(run(course.root, "course", "check", "--json", notebook, status=1).stdout)[
        "exercises"
    ]
    assert exercises["loss_function"]["lines"] == [5]
    assert "line 5: errors = predict(" in exercises["loss_function"]["message"]
    assert exercises["predict"]["lines"] == []


def test_each_distinct_answer_is_searched_once_and_not_in_grading(course, monkeypatch):
    cache, searched, search = course.root / ".course" / "lines" / LESSON, [], lines._search
    shutil.rmtree(cache, ignore_errors=True)
    monkeypatch.setattr(lines, "_search", lambda *args: searched.append(args[-1]) or search(*args))
    grades = load_grades(course, LESSON)
    assert not any(numbers(grades).values())
    assert lines.find_lines(course, LESSON, grades) == ""
    found = numbers(grades)
    assert found["s001"] == found["s002"] and list(found["s001"]) == ["loss_function"]
    assert found["s003"].keys() == {"predict", "loss_function"}  # with a stand-in for its own predict
    assert sorted(searched) == ["loss_function", "loss_function", "predict"]
    lines.find_lines(course, LESSON, again := load_grades(course, LESSON))
    assert numbers(again) == found and len(searched) == 3
    min(cache.iterdir()).write_text("damaged")
    lines.find_lines(course, LESSON, again := load_grades(course, LESSON))
    assert numbers(again) == found and len(searched) == 4


@pytest.mark.slow
def test_the_page_quotes_the_line_as_text(course):
    run(course.root, "course", "feedback", LESSON)
    page = (course.feedback("s001", LESSON) / f"{LESSON}.html").read_text(encoding="utf-8")
    (quoted,) = re.findall('<code class="line">(.*?)</code>', page)
    assert quoted == "errors = predict(data[:, 0], theta) + data[:, 1]  # &lt;b&gt;"


def test_without_a_sandbox_the_pages_go_without_lines(course, monkeypatch):
    def refuse(_setup):
        raise CannotConfine("no sandbox here")

    monkeypatch.setattr(lines, "Launcher", refuse)
    shutil.rmtree(course.root / ".course" / "lines", ignore_errors=True)
    grades = load_grades(course, LESSON)
    assert "no sandbox here" in lines.find_lines(course, LESSON, grades)
    assert not any(numbers(grades).values())
