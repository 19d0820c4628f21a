"""What an author's cases would leave unjudged, and how `course verify` tells of it."""

import pytest
from courses import make_course, run
from manual import one_exercise
from test_kinds import F, Marker, body

from course_utils.authoring.lesson import load_lesson
from course_utils.authoring.proof import Proof, summary
from course_utils.authoring.verify import verify_exercise
from course_utils.errors import CourseError

PRINTS = body("f(x)", "print(x)")
BAG = """class Bag:
    ### BEGIN SOLUTION
    made = 0
    def __init__(self):
        self.items = []
        Bag.made += 1
    def add(self, item):
        if item is None:
            raise ValueError
        self.items.append(item)
    ### END SOLUTION"""


def marker(folder, solution, options, name="f"):
    return Marker(one_exercise(folder, f"check({name})", solution, f"Exercise({name!r}, {options})"))


@pytest.mark.parametrize(
    ("solution", "options"),
    [
        (PRINTS, "cases=[Case(1)]"),
        (PRINTS, "cases=[Case([1])], in_place=True"),
        (PRINTS, "cases=[Calls('x = 1', 'f(x)')]"),
        (body("f(x)", "return print(x)"), "cases=lambda rng: [Case(rng.random())]"),
        (body("f(x)", "str(x)"), "cases=[Case(1)], prints=True"),
    ],
)
def test_an_exercise_that_judges_nothing_is_an_error(tmp_path, solution, options):
    with pytest.raises(CourseError, match=r"exercises.py:5: nothing that f does is judged"):
        marker(tmp_path, solution, options)


def test_it_is_neither_verified_nor_released(tmp_path):
    make_course(tmp_path)
    one_exercise(tmp_path / "source", "check(f)", PRINTS, "Exercise('f', cases=[Case(1)])")
    for command in ("verify", "release"):
        assert "exercises.py:5: nothing" in run(tmp_path, "course", command, "manual", status=2).stderr
    assert not (tmp_path / "release/manual").exists()


def test_an_exception_is_enough_to_judge(tmp_path):
    solution = body("f(x)", "if x < 0: raise ValueError")
    mark = marker(tmp_path, solution, "cases=[Case(1), Case(-1, raises=ValueError)]")
    assert [mark("f", one).state for one in (solution, "def f(x): pass")] == ["passed", "failed"]


def test_a_function_that_only_works_in_place_is_judged_by_its_arguments(tmp_path):
    mark = marker(tmp_path, body("f(xs)", "xs.sort()"), "cases=[Case([3, 1, 2])], in_place=True")
    assert mark("f", "def f(xs):\n    xs[:] = sorted(xs)\n    return xs").state == "passed"
    assert mark("f", "def f(xs): xs.reverse()").wrong.startswith("after the call, xs[0] is 2, expected 1")
    copied = mark("f", "def f(xs): return sorted(xs)")
    assert (copied.score, copied.mistake) == (0, None) and "not a copy" in copied.advice


def test_objects_that_share_a_list_fail_and_the_card_repeats_it(tmp_path):
    steps = "'b = Bag()', ('b.add(None)', ValueError), 'b.add(1)', 'b.items'"
    mark = marker(tmp_path, BAG, f"cases=[Calls({steps}), Calls('b = Bag()', 'Bag.made')]", "Bag")
    assert [len(case.steps) for case in mark.public.exercises["Bag"].cases] == [8, 2]
    assert mark("Bag").state == "passed"
    assert mark("Bag", None, ("made = 0", "made, items = 0, []"), ("self.items = []", "pass")).score == 0
    late = BAG.replace("if item is None", "self.items.append(item)\n        if item is None")
    late, namespace = late.replace("ValueError\n        self.items.append(item)", "ValueError"), {}
    exec(f"{late}\n{mark('Bag', late).retry}", namespace)
    assert namespace["b"].items == [None, 1]


def test_an_error_names_the_case_and_takes_no_slip_for_a_plan(tmp_path):
    with pytest.raises(CourseError, match=r"case 2 \(f\(None\); odd\): TypeError.*raises="):
        marker(tmp_path / "a", F, "cases=[Case(1, hidden=True), Case(None, note='odd')]")
    for folder, solution, case in (("b", body("f(x)", "return y"), "1"), ("c", F, "1, n=2")):
        with pytest.raises(CourseError, match=rf"case 1 \(f\({case}\)\)") as caught:
            marker(tmp_path / folder, solution, f"cases=[Case({case.replace('n=2', 'kwargs=dict(n=2)')})]")
        assert "raises=" not in str(caught.value)


def test_labels_are_listed_as_written(tmp_path):
    solution = body("f(x)", "plt.plot(x)", "plt.title('Daily Use')")
    folder = one_exercise(tmp_path, "check(f)", solution, "Exercise('f', plots=True, cases=[Case([1, 3])])")
    assert "'Daily Use'" in verify_exercise(load_lesson(folder), "f", 1).describe(verbose=False)


def test_the_summary_counts_the_seeds_that_were_tried():
    proofs = [Proof("a", "f", right=1, seeds=count) for count in (0, 8, 200)]
    assert summary(proofs).startswith("3 exercises on 8 to 200 hidden seeds: 3 right answers,")
    assert summary(proofs[:1]).startswith("1 exercise: 1 right answer,")
