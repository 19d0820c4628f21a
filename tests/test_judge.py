"""The judge's parts: plain data, comparing values, and the learner's own `check`."""

import random
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from courses import CBOW, REGRESSION, blank, mistaken, position
from lessons import lesson

import course_utils
from course_utils.errors import CourseError
from course_utils.judge import local
from course_utils.judge.compare import difference
from course_utils.judge.wire import Opaque, decode, encode
from course_utils.sandbox.channel import pack, unpack
from course_utils.templating import with_code


def differs(got, expected):
    return difference(decode(unpack(pack(encode(got)))), expected, 1e-4, 1e-6, "it")


def random_value(rng, depth=0):
    leaves = [
        lambda: rng.choice([None, True, "wörd", rng.randint(-(10**9), 10**9), rng.gauss(0, 1), float("inf")]),
        lambda: np.random.default_rng(rng.randrange(99)).normal(size=[rng.randrange(4) for _ in range(3)]).T,
        lambda: np.arange(rng.randrange(5), dtype=rng.choice(["i1", "u8", "f4", ">f8"])),
        lambda: {rng.randrange(9) for _ in range(3)},
    ]
    nests = [list, tuple, lambda items: dict(enumerate(items))]
    if depth == 3 or rng.random() < 0.4:
        return rng.choice(leaves)()
    return rng.choice(nests)([random_value(rng, depth + 1) for _ in range(rng.randrange(4))])


def test_any_plain_value_crosses_the_wire_unchanged():
    rng = random.Random(0)
    for _ in range(500):
        value = random_value(rng)
        back = decode(unpack(pack(encode(value))))
        assert type(back) is type(value)
        np.testing.assert_equal(back, value)
        assert differs(value, value) is None


def test_only_data_is_decoded():
    assert decode(encode(object())) == Opaque("an object of type object")
    assert isinstance(decode(encode(iter(int, 1))), Opaque)
    with pytest.raises(ValueError, match="numbers"):
        decode({"array": ["O", [1], "AAAAAAAAAAA="]})


@pytest.mark.parametrize(
    "got", [0.5, np.float32(0.5), np.array(0.5), np.array([0.5]), [0.5], Fraction(1, 2), Decimal("0.5")]
)
def test_a_scalar_may_take_any_form(got):
    assert differs(got, 0.5) is None


@pytest.mark.parametrize(
    ("got", "expected", "sentence"),
    [
        ([1.0, 2.0], np.array([1.0, 2.0]), None),
        ((np.array([1.0]), 2), np.array([1.0, 2.0]), None),
        (np.array([1.0, 2.0]), [1.0, 2.0], None),
        (Counter("aab"), {"a": 2, "b": 1}, None),
        (np.array(["a", "b"]), ["a", "b"], None),
        (np.array([[1.0], [2.0]]), np.array([1.0, 2.0]), "it has shape (2, 1), expected (2,)"),
        (np.array([[1.0, 2.5]]), np.array([[1.0, 2.0]]), "it[0, 1] is 2.5, expected 2"),
        (1.0004, 1.0, "it is 1.0004, expected 1"),
        (float("nan"), 1.0, "it is nan, expected 1"),
        (1e300, float("inf"), "it is 1e+300, expected inf"),
        (1_000_001, 1_000_000, "it is 1000001, expected 1000000"),
        ("0.5", 0.5, "it is '0.5', expected one number"),
        ([0.5, 0.5], 0.5, "it is [0.5, 0.5], expected one number"),
        (None, np.zeros(2), "it is None, expected an array of shape (2,)"),
        ([1.0], [1.0, 2.0], "it has 1 item, expected 2"),
        ([[1, 2], [3]], np.ones((2, 2)), "it is [[1, 2], [3]], expected an array of shape (2, 2)"),
    ],
)
def test_differences_are_told_exactly(got, expected, sentence):
    assert differs(got, expected) == sentence


@pytest.fixture
def notebook(tmp_path, monkeypatch, capsys):
    """Runs cells in one namespace, far from any checks.json, and returns what the last one printed."""
    monkeypatch.chdir(tmp_path)
    namespace = {}

    def run(*cells):
        for cell in cells:
            capsys.readouterr()
            exec(cell, namespace)
        return capsys.readouterr().out

    return run


def test_check_names_the_mistake_and_shows_a_call_that_repeats_it(notebook):
    notebook(*lesson(CBOW).program, mistaken(CBOW, "back_prop", "relu-applied-to-gradient"))
    said = notebook("check(back_prop)")
    for part in (
        "2.5 of 5 points",
        "ok     grad_W2 and grad_b2",
        "wrong  grad_W1[",
        "relu-applied-to-gradient",
    ):
        assert part in said
    assert notebook(f"print(len({said.split('Try it: ')[1].split('    ')[0]}))") == "4\n"


def test_a_function_on_a_wrong_one_is_blocked_and_says_by_what(notebook):
    notebook(*lesson(CBOW).program, mistaken(CBOW, "back_prop", "no-relu-mask"))
    assert "It uses `back_prop`" in notebook("check(gradient_descent)")
    assert "waiting for `back_prop`." in notebook("assert not ready(softmax, back_prop)")


def test_a_stub_is_calm(notebook):
    stub = blank(CBOW)["cells"][position(blank(CBOW), "softmax")]["source"]
    assert "not attempted yet" in notebook(lesson(CBOW).program[0], stub, "check(softmax)")


@pytest.mark.parametrize("name", [REGRESSION, CBOW])
def test_two_lessons_can_share_a_functions_name(notebook, name):
    assert "4 of 4 points" in notebook(*lesson(name).program, "check(gradient_descent)")


def test_a_variable_from_the_notebook_is_named(notebook):
    source = "n = 342\ndef loss_function(data, theta):\n    return np.sum(data @ theta) / n"
    assert "reads `n` from the notebook" in notebook(
        *lesson(REGRESSION).program, source, "check(loss_function)"
    )


def test_an_alias_that_prints_passes_quietly(notebook):
    notebook(*lesson(CBOW).program, "right = softmax\nsoftmax = lambda z: print('noise') or right(z)")
    assert notebook("check(softmax)").splitlines()[0] == "softmax: 4 of 4 points"


def test_a_list_passes_with_a_tip(notebook):
    notebook(*lesson(CBOW).program, "right = softmax\nsoftmax = lambda z: right(z).tolist()")
    assert "4 of 4 points" in (said := notebook("check(softmax)"))
    assert "as an `np.array`" in said


def test_an_argument_that_is_put_back_is_unchanged(notebook):
    notebook(*lesson(CBOW).program, "right = compute_cost")
    source = (
        "def compute_cost(y, yhat, m):\n    yhat += 0.1\n    yhat -= %s\n    return right(y, yhat + %s, m)"
    )
    assert "3 of 3" in notebook(source % (0.1, 0), "check(compute_cost)")
    assert "changes-argument" in notebook(source % (0.2, 0.1), "check(compute_cost)")


def test_an_endless_loop_is_interrupted(notebook, monkeypatch):
    monkeypatch.setattr(local, "SECONDS", 0.2)
    assert "time limit" in notebook(
        lesson(CBOW).program[0], "def softmax(z):\n    while True: pass", "check(softmax)"
    )


def test_hints_come_one_at_a_time(notebook):
    hints = lesson(CBOW).exercises["compute_cost"].hints
    notebook(*lesson(CBOW).program)
    for text in hints:
        said = notebook("hint(compute_cost)")
        assert [one for one in hints if one in said] == [text]


def test_cards_set_code_and_escape_the_rest():
    assert with_code("`a<b` & <i>") == "<code>a&lt;b</code> &amp; &lt;i&gt;"


def test_misuse_gets_a_clear_error(notebook):
    with pytest.raises(CourseError, match="Did you mean 'softmax'"):
        notebook(lesson(CBOW).program[0], "def sofmax(z): pass", "check(sofmax)")
    with pytest.raises(CourseError, match="without quotes"):
        course_utils.check("softmax")
