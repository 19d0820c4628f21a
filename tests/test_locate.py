"""The card shows the learner's own faulty lines, and the search for them leaves no trace."""

import ast
import itertools
import linecache
import os
import sys
from contextlib import suppress
from dataclasses import replace
from textwrap import dedent

import numpy as np
import pandas as pd
import pytest
from lessons import ROOT, lesson

from course_utils.judge.case import Calls, Case
from course_utils.judge.local import local_call
from course_utils.judge.observe import observe
from course_utils.judge.suite import Checks, Suite
from course_utils.locate import advice, apart
from course_utils.locate.answer import editable, told
from course_utils.locate.edits import apply
from course_utils.locate.find import find
from course_utils.locate.propose import Proposer
from course_utils.locate.survey import survey
from course_utils.locate.trial import Runner
from course_utils.student.answers import LiveAnswer
from course_utils.student.library import suite_in

LISTS = [Case([3, 1, 4]), Case([-2, -7]), Case([5]), Case([2, 7, 1, 8])]
TOTAL = "def f(xs):\n    return sum(xs)"


@pytest.fixture(autouse=True)
def no_hurry(monkeypatch):
    for limit in ("SEARCH_SECONDS", "_PROCESSOR_SECONDS", "_SECONDS"):
        monkeypatch.setattr(apart, limit, 300)


def run_cell(source, namespace):
    name = f"<cell {hash(source)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    exec(compile(source, name, "exec"), namespace)


def attempt(source, solution=TOTAL, cases=LISTS, notebook=None, **options):
    """An answer to an exercise `f` that declares no mistake."""
    right, namespace = {}, {"__name__": "__main__", **(notebook or {})}
    exec(solution, right)
    checks = Checks("f", 1, (), (), (), 1e-4, 1e-6, False, "", tuple(cases), **options)
    with local_call(right["f"], right) as call:
        checks = replace(checks, expected=tuple(observe(checks, case, call) for case in cases))
    run_cell(dedent(source).strip(), namespace)
    return LiveAnswer(Suite("any", {"f": checks}), "f", namespace["f"], namespace)


def in_lesson(name, exercise, source):
    namespace = dict(lesson(name).namespace)
    run_cell(source, namespace)
    return LiveAnswer(suite_in(ROOT / "release" / name), exercise, namespace[exercise], namespace)


def searched(one):
    """In this process, with no clock, so that the outcome is the same on any machine."""
    source = "".join(linecache.getlines(apart._definition(one.function).__code__.co_filename))
    result = one.result()
    found = find(one.checks, source, result.behaviour, one.namespace, float("inf"))
    return advice.with_findings(result, one.checks, found, source).lines


def apart_from_the_kernel(one):
    return apart.with_lines(one.result(), one.checks, one.function, one.namespace).lines


def numbers(lines):
    return [line.number for line in lines]


def test_a_statement_after_its_loop_is_quoted_with_what_to_look_at():
    source = """
        def f(xs):
            out, total = [], 0
            for x in xs:
                total += x
            out.append(total)
            return out
    """
    one = attempt(source, "from itertools import accumulate\nf = lambda xs: list(accumulate(xs))")
    (line,) = apart_from_the_kernel(one)
    assert (line.number, line.text) == (5, "out.append(total)")
    assert line.advice.startswith("This runs once, after the loop.")
    assert "line 5: out.append(total)" in replace(one.result(), lines=[line]).message


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("t = 1\nfor x in xs:\n    t += x\nreturn t", [2]),
        ("t = 0\nfor x in xs:\n    t = x\nreturn t", [4]),
        ("t = 0\nfor x in xs:\n    t += x\n    return t", [5]),
        ("t = 0\nfor i in range(len(xs) + 1):\n    t += xs[i]\nreturn t", [3]),
        ("t = 0\nfor i in range(len(xs)):\n    t += i\nreturn t", [4]),
        ("t = 0\nfor x in xs:\n    t += x\nprint(t)", [5]),
        ("t = 0\nfor i in range(1, len(xs)):\n    t += xs[i]\nreturn t / 2", [3, 5]),
        ("import cmath\nraise SystemExit", []),
    ],
)
def test_plain_python_with_no_declared_mistake(body, expected):
    source = "def f(xs):\n" + "".join(f"    {line}\n" for line in body.split("\n"))
    assert numbers(searched(attempt(source))) == expected


@pytest.mark.parametrize(
    ("solution", "body", "expected"),
    [
        (
            "[max(x, 0) for x in xs]",
            "out = []\nfor x in xs:\n    if x > 0:\n        out.append(x)\nreturn out",
            [5],
        ),
        ("[x for x in xs if x > 3][:1]", "first = xs[:1]\nreturn [x for x in first if x > 3]", [2]),
        ("{x: xs.count(x) for x in xs}", "n = {}\nfor x in xs:\n    n[x] += 1\nreturn n", [4]),
        ("3 * (sum(xs) + 7)", "t = sum(xs) + 7\nreturn 3(t)", [3]),
        (
            "[sum(xs[: i + 1]) for i in range(len(xs))]",
            "out = []\nfor x in xs:\n    t = 0\n    t += x\n    out.append(t)\n    return out",
            [4, 7],
        ),
    ],
)
@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_kinds_of_mistake_in_lists_and_dictionaries(solution, body, expected):
    source = "def f(xs):\n" + "".join(f"    {line}\n" for line in body.split("\n"))
    assert numbers(searched(attempt(source, f"f = lambda xs: {solution}"))) == expected


def test_an_edge_that_no_small_edit_mends_is_shown_where_the_arithmetic_breaks_down():
    source = (
        "def f(xs):\n    spread = max(xs) - min(xs)\n    share = np.float64(xs[0]) / spread\n    return share"
    )
    solution = "f = lambda xs: xs[0] / (max(xs) - min(xs)) if xs[1:] else 123.4"
    (line,) = searched(attempt(source, solution, notebook={"np": np}))
    assert line.number == 3 and "breaks down" in line.advice


def test_both_of_two_mistakes_are_shown_and_neither_fix_is():
    source = """def rmsprop_step(theta, s, gradient, lr, beta=0.9, eps=1e-8):
    g = gradient(theta)
    s = beta * s + (1 - beta) * g * 2
    size = np.sqrt(s) + eps
    return theta + lr * g / size, s
"""
    one = in_lesson("02_optimizers", "rmsprop_step", source)
    lines = searched(replace(one, suite=Suite("any", {one.name: replace(one.checks, mistakes=())})))
    assert numbers(lines) == [3, 5]
    assert not any(symbol in line.advice for line in lines for symbol in ("**", "-", "minus", "square"))


def test_a_declared_mistake_is_explained_beside_another():
    source = """def momentum_step(theta, v, gradient, lr, beta=0.9):
    v = v * beta + gradient(v)
    return theta + lr * v, v
"""
    one = in_lesson("02_optimizers", "momentum_step", source)
    lines = searched(one)
    assert numbers(lines) == [2, 3]
    assert {line.advice for line in lines} & {mistake.message for mistake in one.checks.mistakes}


def test_it_says_nothing_when_either_of_two_lines_could_be_to_blame():
    source = "def f(xs):\n    a = 1\n    b = 2\n    return sum(xs) + 7 * (a - b)"
    assert numbers(searched(attempt(source))) == []
    assert numbers(searched(attempt(source.replace("    b = 2\n", "").replace(" - b", "")))) == [2]


def test_a_helper_in_the_same_cell_can_be_at_fault():
    source = "def add(a, b):\n    return a * b\n\ndef f(xs):\n    return add(xs[0], sum(xs[1:]))"
    assert numbers(searched(attempt(source))) == [2]


def test_keywords_printed_text_tables_and_classes():
    scaled = "def f(x, by=1):\n    y = x * by\n    return y"
    cases = [Case(3, kwargs={"by": 5}), Case(4), Case(7, kwargs={"by": 3})]
    assert numbers(searched(attempt(scaled.replace("*", "+"), scaled, cases))) == [2]
    counting = "def f(xs):\n    for i in range(len(xs)):\n        print(xs[i])"
    assert numbers(searched(attempt(counting.replace("xs[i]", "i"), counting, prints=True))) == [3]
    means = "def f(table):\n    groups = table.groupby('k')\n    return groups['v'].mean()"
    cases = [Case(pd.DataFrame({"k": list("aab"), "v": [1.0, 4.0, 2.0]}))]
    assert numbers(searched(attempt(means.replace("mean", "sum"), means, cases))) == [3]
    tally = "class f:\n def __init__(it):\n  it.n = 0\n def add(it, k):\n  it.n += k\n  return it.n"
    cases = [Calls("t = f()", "t.add(2)", "t.add(5)")]
    assert numbers(apart_from_the_kernel(attempt(tally.replace("+=", "="), tally, cases, kind="class"))) == [
        5
    ]


def test_the_notebooks_variables_and_output_are_left_alone(capfd):
    source = """
        def f(xs):
            calls.append(np.random.rand())
            print("working", file=sys.__stdout__)
            return 1 + sum(xs)
    """
    one = attempt(source, notebook={"calls": [], "np": np, "sys": sys})
    result, function = one.result(), one.function
    calls, random_state = list(one.namespace["calls"]), np.random.get_state()[1:3]
    sys.__stdout__.flush()
    capfd.readouterr()
    assert numbers(apart.with_lines(result, one.checks, function, one.namespace).lines) == [4]
    assert one.namespace["calls"] == calls and one.namespace["f"] is function
    assert np.random.get_state()[2] == random_state[1]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("act", ["open(path, 'a').close()", "import os; os.makedirs(path, exist_ok=True)"])
def test_an_answer_that_writes_is_not_run_again_where_it_shows(tmp_path, act):
    path = tmp_path / "log"
    one = attempt(f"def f(xs):\n    {act}\n    return 1 + sum(xs)", notebook={"path": str(path)})
    result = one.result()
    path.rename(tmp_path / "before")
    assert apart.with_lines(result, one.checks, one.function, one.namespace).lines == []
    assert not path.exists()


@pytest.mark.slow
def test_edits_that_never_end_or_grow_without_bound_are_abandoned():
    source = """
        def f(n):
            value, text, i = 2, "ab", 0
            while i <= n:
                try:
                    value = value * 2
                    text = text + "c"
                    i += 1
                except:
                    pass
            return value ** 2 // value, len(text)
    """
    one = attempt(source, "f = lambda n: (2 ** (n + 1), n + 2)", [Case(40), Case(3), Case(0)])
    assert set(numbers(searched(one))) <= {2, 3}


def test_an_endless_loop_is_located(monkeypatch):
    for module in ("judge.local", "locate.trial"):
        monkeypatch.setattr(f"course_utils.{module}.SECONDS", 0.1)
    source = "def f(xs):\n    t = i = 0\n    while i < len(xs):\n        t += xs[i]\n    i += 1\n    return t"
    assert numbers(searched(attempt(source))) == [5]


def test_a_search_that_sticks_is_ended(monkeypatch):
    source = "def f(xs):\n    if os.getpid() != kernel: sum(itertools.repeat(0))\n    return 1 + sum(xs)"
    monkeypatch.setattr(apart, "_PROCESSOR_SECONDS", 0.4)
    one = attempt(source, notebook={"os": os, "itertools": itertools, "kernel": os.getpid()})
    assert apart_from_the_kernel(one) == []


@pytest.mark.parametrize("held", [lambda: (n for n in "cannot be copied"), lambda: np.zeros(3_000_000)])
def test_the_card_comes_without_lines_if_the_notebook_cannot_be_copied(held):
    one = attempt("def f(xs):\n    held\n    return 1 + sum(xs)", notebook={"held": held()})
    assert apart_from_the_kernel(one) == []


def test_only_our_words_and_the_learners_own_come_back_from_the_search():
    source = "def f(xs):\n    return xs"
    one, findings = attempt(source), [[2, "variable", "some other text", "other text"], [9, "sign", "", ""]]
    (line,) = advice.with_findings(one.result(), one.checks, findings, source).lines
    assert line.number == 2 and "other text" not in line.advice
    assert advice.with_findings(one.result(), one.checks, {"not": "findings"}, source).lines == []


@pytest.mark.parametrize(
    ("name", "exercise"), [("02_optimizers", "make_minibatches"), ("05_using_vectors", "score_text")]
)
def test_every_edit_has_advice_compiles_and_leaves_the_answer_as_it_was(name, exercise):
    source = lesson(name).solution(exercise)
    one, tree = in_lesson(name, exercise, source), editable(source, exercise)
    before, runner = ast.dump(tree), Runner(one.checks, one.namespace)
    proposer = Proposer(tree, survey(runner, tree, 1, [0]), told(one.checks, one.namespace), "values")
    edits = [edit for _, edit in proposer.edits(0, 9, set())]
    assert len(edits) > 300
    for edit in edits:
        with suppress(SyntaxError):  # such as a `break` outside a loop; a malformed tree raises another error
            compile(apply(tree, edit), "", "exec")
    assert {edit.kind for edit in edits} <= advice._ADVICE.keys()
    assert ast.dump(tree) == before
