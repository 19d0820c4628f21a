"""The lesson of docs/authoring.md, with every kind of question in one notebook, from release to report."""

import json

import pytest
from courses import code, grade, make_course, position, run, submit
from manual import NAME, write_lesson

from course_utils.authoring.lesson import load_lesson
from course_utils.classroom.planning import make_plan
from course_utils.classroom.release import release_lesson
from course_utils.demo.students import fill_in
from course_utils.grading.work import Work
from course_utils.publishing.gradescope_run import results_for
from course_utils.record.assignment import Assignment
from course_utils.student.notebook_check import check_notebook

pytestmark = pytest.mark.slow

EDITS = {
    "factorial": ("return 1 if", "return 1.0 if"),
    "share": ("people < 1", "False"),
    "countdown": ("Go!", "Go"),
    "takings": ('"sum"', '"mean"'),
    "Account": ("-= amount", "+= amount"),
    "plot_takings": ("pounds", "euros"),
    "mean_height": ("mean()", "sum() / 5"),
    "sturdy": ('"b"', '"a"'),
    "smallest": ("return best", "from helpers import least\n    return least(numbers)"),
    "asserted": ('+ "!"', '+ "!" * bool(text)'),
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("mixed"))
    lesson = load_lesson(write_lesson(course.root / "source"))
    release_lesson(course, NAME)
    model = {cell.grade_id: cell.source for cell in lesson.cells if cell.is_answer}

    def answered(**answers):
        return fill_in(course.release(NAME) / f"{NAME}.ipynb", answers)

    wrong = answered(**model | {name: model[name].replace(*edit) for name, edit in EDITS.items()})
    untidy = answered(**model | {"mean_height": "known = heights.copy()\nknown.dropna(inplace=True)"})
    untidy["cells"].insert(
        position(untidy, "check_mean_height"), code("mean_height = known.sum() / len(known)")
    )
    untidy["cells"] += [
        code("for mean_height in heights: pass"),
        answered()["cells"][position(wrong, "Account")],
    ]
    guessing = answered(sturdy='sturdy = "a"', mean_height="mean_height = heights.meen()")
    guessing["cells"].append(code('sturdy = "b"'))
    submit(course, NAME, "right", answered(**model))
    submit(course, NAME, "untidy", untidy)
    submit(course, NAME, "wrong", {f"{NAME}.ipynb": wrong, "helpers.py": "least = min"})
    submit(course, NAME, "guessing", guessing)
    return course


@pytest.fixture(scope="module")
def cards(course):
    return grade(course, NAME)


@pytest.mark.parametrize("student", ["right", "untidy"])
def test_right_answers_earn_everything(cards, student):
    card = cards[student]
    assert [result.message for result in card.exercises.values() if result.state != "passed"] == []
    assert (card.score, card.unmarked, card.flags) == (48, ["why"], [])


def test_each_wrong_answer_loses_its_own_points(cards):
    assert {name: (r.score, r.mistake) for name, r in cards["wrong"].exercises.items() if r.score < 4} == {
        "factorial": (0, None),
        "share": (3, None),
        "countdown": (0, None),
        "takings": (0, "mean-for-total"),
        "Account": (2.66, "adds"),
        "plot_takings": (2, None),
        "mean_height": (2, "counted-the-gap"),
        "sturdy": (0, "chose-a"),
        "smallest": (0, "forbidden-function"),
        "asserts": (0, None),
    }


def test_a_choice_gets_one_guess_and_a_blank_is_calm(cards):
    card = cards["guessing"]
    tried = {name: result for name, result in card.exercises.items() if result.state != "not_attempted"}
    assert (card.score, list(tried)) == (0, ["mean_height", "sturdy"])
    assert "meen" in tried["mean_height"].wrong
    assert not any("NotImplementedError" in note for note in card.notes)


def test_feedback_and_the_report_explain_without_the_key(course, cards):
    run(course.root, "course", "feedback", NAME)
    run(course.root, "course", "report", NAME)
    page = next(course.root.glob(f"feedback/wrong/{NAME}/*.html")).read_text()
    assert all(
        words in page for words in ("Every value pulls", "not a height of 0", "a.balance", "least = min")
    )
    assert not any(words in page for words in ("1.69", "in the middle", "shout(&#34;&#34;)"))
    assert "chose-a" in (course.root / f"reports/{NAME}.html").read_text()


def test_at_home_values_and_choices_are_only_answered(course):
    mine = course.release(NAME) / "mine.ipynb"
    mine.write_bytes((course.submitted("right", NAME) / f"{NAME}.ipynb").read_bytes())
    card = check_notebook(mine)
    mine.unlink()
    assert card.all_passed
    assert [name for name, r in card.exercises.items() if r.state != "passed"] == ["mean_height", "sturdy"]


def test_gradescope_holds_back_what_could_be_guessed(course):
    content = (course.submitted("guessing", NAME) / f"{NAME}.ipynb").read_bytes()
    results = results_for(make_plan(Assignment(course, NAME)), Work({f"{NAME}.ipynb": content}))
    later = [test["name"] for test in results["tests"] if test["visibility"] != "visible"]
    assert later == ["mean_height", "sturdy", "asserts"], json.dumps(results)


def test_answers_that_rest_on_one_another(tmp_path):
    solved = "{}\n    ### BEGIN SOLUTION\n    {}\n    ### END SOLUTION".format
    value = "### BEGIN SOLUTION\n{}\n### END SOLUTION".format
    model = {
        "double": solved("def double(x):", "return 2 * x"),
        "row": solved("def row(n):", "print('#' * n)"),
        "square": solved("def square(n):", "for _ in range(n): row(n)"),
        "total": value("total = double(sum(xs))"),
        "ax": value("ax = plt.gca(); ax.plot(xs)"),
    }
    calls = {name: f'check("{name}")' if name in ("total", "ax") else f"check({name})" for name in model}
    declarations = (
        "from course_utils.authoring import Case, Exercise\n"
        "cases = [Case(2), Case(3), Case(40, hidden=True)]\n"
        "Exercise('double', cases=cases), Exercise('total'), Exercise('ax', plots=True)\n"
        "Exercise('row', cases=cases, prints=True), Exercise('square', cases=cases, prints=True)"
    )
    examples = [
        ("# given cell", "import matplotlib.pyplot as plt\nfrom course_utils import check\nxs = [7, 9]"),
        *((f"# answer cell, followed by {calls[name]}", source) for name, source in model.items()),
        ("# exercises.py", declarations),
    ]
    course = make_course(tmp_path)
    write_lesson(course.root / "source", examples)
    release_lesson(course, NAME)
    slips = {"double": "def double(x): return 2 * x if x < 9 else 0", "row": "def row(n): print('#')"}
    notebook = fill_in(course.release(NAME) / f"{NAME}.ipynb", model | slips)
    notebook["cells"].insert(1, code("plt.hist(xs)"))  # a notebook closes this figure at the end of its cell
    submit(course, NAME, "s001", notebook)
    scores = {name: result.score for name, result in grade(course, NAME)["s001"].exercises.items()}
    assert scores == {"double": 0, "row": 0, "square": 4, "total": 4, "ax": 4}
