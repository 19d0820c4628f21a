import random
import re

import pytest
from courses import CBOW, blank, grade, make_course, mistaken, run, solved, submit

from course_utils.pages import tally
from course_utils.pages.outline import read_outline
from course_utils.pages.report import report_page
from course_utils.record.assignment import Assignment
from course_utils.record.ledger import load_grades

MEDIAN = "def compute_cost(y, yhat, batch_size):\n    return np.median(-np.sum(y * np.log(yhat), axis=0))"
MEDIAN_TOO = "def compute_cost(y, p, m):\n    return -np.median((np.log(p) * y).sum(0))"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("course"), CBOW)
    overflow = solved(CBOW, softmax=mistaken(CBOW, "softmax", "overflow"))
    for student, work in {
        **dict.fromkeys(("over1", "over2", "over3"), overflow),
        "median1": solved(CBOW, compute_cost=MEDIAN),
        "median2": solved(CBOW, compute_cost=MEDIAN_TOO),
        "constant": solved(CBOW, compute_cost="def compute_cost(y, yhat, batch_size):\n    return 77.0"),
        "right": solved(CBOW),
        "blank": blank(CBOW),
        "cut": {f"{CBOW}.ipynb": '{"cells": ['},
    }.items():
        submit(course, CBOW, student, work)
    grade(course, CBOW)
    return course


@pytest.fixture(scope="module")
def outline(course):
    return read_outline(Assignment(course, CBOW))


@pytest.fixture(scope="module")
def graded(course):
    return [one for one in load_grades(course, CBOW) if one.status == "graded"]


def test_students_are_grouped_by_mistake_and_by_behaviour(outline, graded):
    exercises = {one.name: one for one in tally.exercises(graded)}
    groups = tally.commonest(list(exercises.values()), 5)
    assert [(g.result.mistake, [one.student for one in g.students]) for g in groups] == [
        ("overflow", ["over1", "over2", "over3"]),
        (None, ["median1", "median2"]),
        (None, ["constant"]),
    ]
    assert groups[1].code == MEDIAN_TOO
    softmax = exercises["softmax"]
    assert (softmax.passed, softmax.failed, softmax.blank) == (4, 3, 1)


def test_unmarked_and_blank_answers_make_no_mean(outline, graded):
    tallies = [(one.blank, one.marked, len(one.waiting), one.mean) for one in tally.written(outline, graded)]
    assert tallies == [(1, 0, 7, None)] * 2


def test_the_page_leads_with_the_commonest_mistake_and_counts_no_ungraded_work(course):
    assert "reports" in run(course.root, "course", "report", "03").stdout
    page = (course.root / "reports" / f"{CBOW}.html").read_text(encoding="utf-8")
    text = " ".join(re.sub("<[^>]+>", " ", page.partition("<body>")[2]).split())
    assert re.search(r"What to teach again .*? 38% 3 of 8 overflow in softmax .* What needs a human", text)
    assert re.search(r"No score: .*? is cut off .*? cut .*? Scores", text)
    assert "Autograded exercises 8 students" in text and "Final scores" not in text
    assert set(re.findall('href="#(.+?)"', page)) <= set(re.findall('id="(.+?)"', page))


def test_a_class_with_no_score_or_no_fault_has_a_page(course, outline):
    grades = {one.student: one for one in load_grades(course, CBOW)}
    assert "No exercise has been graded" in report_page(outline, [grades["cut"]])
    assert "passed every exercise" in report_page(outline, [grades["right"]])
    assert "did not attempt it" in report_page(outline, [grades["blank"]])


def test_a_large_class_gets_no_more_examples(outline, graded):
    assert report_page(outline, graded * 250).count("<pre") == report_page(outline, graded).count("<pre") == 3


def test_every_score_is_in_one_bin():
    rng = random.Random(0)
    scores = [rng.uniform(-1, 30) for _ in range(500)]
    assert sum(tally.distribution(scores, 21).counts) == 500
    assert tally.distribution([0, 6.3, 14.7, 21, 23], 21).counts == [1, 0, 0, 1, 0, 0, 0, 1, 0, 2]


def test_a_lesson_that_nobody_handed_in_is_one_clear_line(tmp_path):
    make_course(tmp_path, CBOW)
    assert run(tmp_path, "course", "report", "03", status=2).stderr.startswith("course: Nobody has handed in")
