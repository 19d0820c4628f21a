"""Wrong answers fail, doing nothing earns nothing, and what is said of a failure is true."""

import inspect
import os
import signal
from functools import cache

import numpy as np
import pytest
from courses import make_course, run
from lessons import LESSONS, ROOT, lesson

from course_utils.authoring.lesson import load_lesson
from course_utils.authoring.variant import Variant
from course_utils.authoring.verify import verify_exercise
from course_utils.authoring.workers import Died, in_workers
from course_utils.judge.case import Case
from course_utils.judge.explain import explain
from course_utils.judge.idle import is_idle
from course_utils.judge.stored import load_suite
from course_utils.judge.verdict import judge
from course_utils.judge.wire import encode
from course_utils.publishing.new import new_lesson


@cache
def released(name):
    return load_suite((ROOT / "release" / name / "checks.json").read_bytes())


def result(number, name, old="", new="", body=""):
    """The public result of the solution with one edit, or with another body."""
    source = lesson(LESSONS[number - 1]).solution(name)
    assert old in source
    source = source.replace("### BEGIN SOLUTION", body) if body else source.replace(old, new)
    variant = Variant(lesson(LESSONS[number - 1]), name, source)
    return explain(judge(released(LESSONS[number - 1]).exercises[name], variant))


@pytest.mark.parametrize(
    ("number", "name", "old", "new"),
    [
        (3, "initialize_model", "return W1, W2,", "return W1, W1.T,"),
        (3, "initialize_model", "rng.random((N, 1))", "W1[:, -1:]"),
        (3, "initialize_model", "rng.random((V, N))", "rng.permutation(W1.T)"),
        (3, "gradient_descent", "V, C, batch_size)", "V, 2, batch_size)"),
        (3, "gradient_descent", "b2, batch_size)", "b2, 64)"),
        (3, "gradient_descent", "    batches =", "    C, batch_size = 2, 64\n    batches ="),
        (1, "gradient_descent", "    return", "        if losses[-1] < 1e-9: break\n    return"),
        (1, "numerical_gradient", "return gradient", "return gradient.squeeze()"),
        (
            4,
            "skipgram_pairs",
            "    given =",
            "    centres = np.array([*dict.fromkeys(centres)])\n    given =",
        ),
        (5, "cosine_similarity", "return 0.0", "return float(np.array_equal(u, v))"),
        (5, "cosine_similarity", "lengths == 0", "u.sum() == 0 or not v.any()"),
        (5, "logistic_loss", "return", "return np.mean(np.log1p(np.exp((1 - 2 * y) * z)))  #"),
    ],
)
def test_a_shortcut_fails(number, name, old, new):
    assert result(number, name, old, new).state == "failed"


@pytest.mark.parametrize(
    ("number", "name", "body"),
    [
        (4, "subsample", "return ids"),
        (4, "subsample", "return list(ids)"),
        (5, "score_text", "return 0.5"),
        (4, "draw_negatives", "return np.zeros((m, K), int)"),
        (4, "skipgram_pairs", "return np.ones((contexts.size, 1), int), np.ones(contexts.size, int)"),
        (3, "initialize_model", "return [np.zeros(s) for s in [(N, V), (V, N), (N, 1), (V, 1)]]"),
        (3, "initialize_model", "return [np.full(s, 0.5) for s in [(N, V), (V, N), (N, 1), (V, 1)]]"),
    ],
)
def test_doing_no_work_earns_nothing_under_no_false_name(number, name, body):
    got = result(number, name, body=body)
    assert (got.score, got.mistake, got.right) == (0, None, "")
    assert "only its arguments" in got.advice


def test_a_declared_mistake_that_does_no_work_keeps_its_name():
    assert result(2, "make_minibatches", body="return [(X, y)]").score == 0
    assert result(2, "make_minibatches", body="return []").mistake == "no-batches"


@pytest.mark.filterwarnings("ignore:Mean of empty slice")
@pytest.mark.parametrize("number", range(1, 6))
def test_no_exercise_pays_for_an_argument_handed_back(number):
    for name in lesson(LESSONS[number - 1]).exercises:
        parameters = list(inspect.signature(lesson(LESSONS[number - 1]).namespace[name]).parameters)
        for value in [*parameters, *(", ".join(parameters[:n]) for n in (2, 4)), "0", "[]"]:
            assert result(number, name, body=f"return {value}").score == 0, (name, value)


@pytest.mark.parametrize(
    ("function", "idle"),
    [
        (lambda a, b: {"low": a, "rest": [b, None, ""]}, True),
        (lambda a, b: (np.zeros(a), 1), True),
        (lambda a, b: (min(a, b), 0), False),  # always an argument, but not always the same one
        (lambda a, b: (a < b, a > b), False),
        (lambda a, b: np.full(3, a * b), False),
        (lambda a, b: (a, 7), False),  # the cases may happen to share a result
    ],
)
def test_real_work_is_not_taken_for_none(function, idle):
    calls = [
        (Case(*args).request, {"kind": "returned", "value": encode(function(*args)), "changed": []})
        for args in [(2, 5), (4, 3)]
    ]
    assert is_idle(calls) == idle
    assert not is_idle(calls[:1] * 2)


@pytest.mark.parametrize(
    ("number", "name", "old", "new", "advice"),
    [
        (5, "cosine_similarity", "lengths == 0", "u == 0", "one answer, or one for each"),
        (3, "initialize_model", "random((N, V))", "random(N, V)", "A shape is one argument"),
        (4, "train_step", "n, axis=0)", "n)", "back to where it was made"),
        (3, "softmax", "np.max(z, axis=0,", "np.max(z, z,", "such as an axis"),
        (1, "loss_function", "np.mean", "3 * np.mean", "it is 3 times what it should be"),
        (1, "predict", "m * x + b", "3 * (m * x + b)", "every value is 3 times"),
    ],
)
def test_advice_is_true(number, name, old, new, advice):
    assert advice in result(number, name, old, new).advice


def test_a_scalar_with_no_constant_ratio_draws_no_remark():
    assert result(1, "loss_function", "np.mean", "1 + np.mean").advice == ""


def test_an_error_in_a_helper_names_the_line_that_called_it():
    body = "return helper(data)\ndef helper(data):\n    1 / 0"
    assert "(reached from line 8 of compute_gradients)" in result(1, "compute_gradients", body=body).wrong


@pytest.fixture
def stats(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    course = make_course(tmp_path)
    new_lesson(course, "stats")
    return course.source("stats")


@pytest.mark.parametrize(
    ("parameters", "body", "cases", "fault"),
    [
        ("x, ddof=0", "return np.var(x, ddof=ddof)", "[Case(x)]", "fixes `ddof` at 0"),
        ("x, ddof=0", "return np.var(x, ddof=ddof)", "[Case(x), Case(x, 1)]", None),
        ("x, loud=False", "loud and print(x); return np.var(x)", "[Case(x)]", None),
        ("x", "return np.var(x) if len(x) else 0", "[Case(x)]", "no case makes `len(x)` false"),
        ("x", "return np.var(x) if len(x) else 0", "[Case(x), Case([])]", None),
        ("x, y", "return x @ y + 1", "[Case(x, 0 * x), Case(0 * x, x)]", "never together"),
        ("x", "return x.min(), x.max()", "[Case(x)]; variance.probe(_)", "`x.min()` for `x.max()`"),
    ],
)
def test_verify_looks_for_shortcuts_in_anybodys_lesson(stats, parameters, body, cases, fault):
    notebook = stats / "stats.ipynb"
    text = notebook.read_text().replace("def variance(x)", f"def variance({parameters})")
    notebook.write_text(text.replace("deviations = ", f"{body}; deviations = "))
    (stats / "exercises.py").write_text(
        "import numpy as np\nfrom course_utils.authoring import Case, Exercise\n"
        "def _(f, x):\n    return {'they are in order': bool(f(x)[0] <= f(x)[1])}\n"
        "variance, x = Exercise('variance', hints=['a', 'b']), np.array([1.0, 4.0, 2.0])\n"
        f"variance.draw = lambda rng: {cases}\n"
    )
    gaps = verify_exercise(load_lesson(stats), "variance", 1).gaps
    found = [one for one in gaps if ": add " in one]
    assert any(fault in one for one in found) if fault else not found


def test_verify_reports_a_worker_that_dies(stats):
    path = stats / "exercises.py"
    path.write_text(path.read_text().replace("return np.var(x)", "__import__('os')._exit(7)"))
    said = run(stats.parents[1], "course", "verify", "stats", "--seeds", "1", status=1).stdout
    assert "FAIL stats/variance" in said
    assert "exit code 7" in said


def test_a_dead_worker_loses_only_its_own_job():
    kill = f"__import__('os').kill(__import__('os').getpid(), {signal.SIGKILL})"
    jobs = [("1",), *[(kill,)] * min(os.cpu_count() + 1, 4), ("2",)]
    first, *dead, last = in_workers(eval, jobs)
    assert (first, set(dead), last) == (1, {Died(-signal.SIGKILL)}, 2)
    with pytest.raises(ZeroDivisionError):
        list(in_workers(eval, [("1 / 0",)]))
