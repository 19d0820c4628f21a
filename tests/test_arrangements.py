"""However a notebook is arranged, `check`, Validate, `course check` and `course grade` give one verdict."""

import copy
import json
import os
import random
import re
import shutil
from contextlib import closing, suppress

import pytest
from courses import CBOW, as_files, blank, code, make_course, position, run, solved
from lessons import ROOT

from course_utils.classroom.planning import make_plan
from course_utils.grading.by_check import check_cells
from course_utils.grading.grader import Grader
from course_utils.grading.holding import Allowance, Witness
from course_utils.grading.scorecard import Scorecard
from course_utils.grading.work import Work
from course_utils.notebook.cells import Cell, cells_of
from course_utils.notebook.program import Program
from course_utils.record.assignment import Assignment
from course_utils.sandbox.box import Box
from course_utils.sandbox.launch import Launcher
from course_utils.student.answers import LiveAnswer

SEEDS = 15
# Each answer turns on one value: its text, with the right value and a wrong one.
ANSWERS = {
    "softmax": ("def softmax(z):\n    e = np.exp(z - z.max(0))\n    return e / e.sum({})", 0, None),
    "compute_cost": ("def compute_cost(y, yhat, n):\n    return {} * np.sum(y * np.log(yhat)) / n", -1, 1),
    "forward_prop": (
        "def forward_prop(x, W1, W2, b1, b2):\n"
        "    h = np.maximum(W1 @ x + b1, {})\n    return W2 @ h + b2, h",
        0,
        0.25,
    ),
}
# Where that value is kept: how the answer reads it, the cells that make it, and one that changes it.
STYLES = [
    ("N", ["N = V"], "N = V"),
    ("N()", ["def N():\n    return V"], "def N():\n    return V"),
    ("N.value", ["class N:\n    value = V"], "N.value = V"),
    (
        "N.value",
        ["class N:\n    @classmethod\n    def setup(cls, value):\n        cls.value = value", "N.setup(V)"],
        "N.setup(V)",
    ),
    ("N['k']", ["N = {}", "def fill_N():\n    N.update(k=V)", "fill_N()"], "N['k'] = V"),
    ("N.k", ["from numpy.random import seed as seed_N", "N = lambda: seed_N\nN.k = V"], "setattr(N, 'k', V)"),
    ("N[-1]", ["N = []", "alias_N = N", "alias_N.append(V)"], "N.append(V)"),
    ("N()", ["import functools, os", "@functools.cache\ndef N():\n    return V"], "N = lambda: V"),
    ("eval(os.environ['N'])", ["import os", "os.environ.update(N='V')"], "os.environ['N'] = 'V'"),
]


def arranged(seed):
    draw, notebook = random.Random(seed), solved(CBOW)
    cells = notebook["cells"] = [c for c in notebook["cells"] if "demo" not in c["metadata"].get("tags", [])]
    for name, (text, right, wrong) in ANSWERS.items():

        def spelt(source, value):
            return source.replace("N", f"kept_{name}_{seed}").replace("V", repr(value))  # noqa: B023

        reader, makers, changer = draw.choice(STYLES)
        first, later = (draw.choice([right, right, wrong]) for _ in range(2))
        cell = cells[at := position(notebook, name)]
        cell["source"] = text.format(spelt(reader, None))
        if draw.random() < 0.3:  # a copy, with a draft above the answer or the stub below it
            draft, stub = text.format(wrong), blank(CBOW)["cells"][position(blank(CBOW), name)]["source"]
            cells.insert(at, copy.deepcopy(cell) | {"source": draw.choice([draft, stub])})
        start = draw.choice([0, at, at, position(notebook, f"check_{name}") + 1, len(cells)])
        cells[start:start] = own = [code(spelt(maker, first)) for maker in makers]
        if draw.random() < 0.4:
            cells.insert(draw.randint(cells.index(own[-1]) + 1, len(cells)), code(spelt(changer, later)))
        if draw.random() < 0.2:
            cells.pop(position(notebook, f"check_{name}"))
    if draw.random() < 0.3:
        cells.remove(next(cell for cell in cells if re.search("import .*check", "".join(cell["source"]))))
    if draw.random() < 0.3:  # an answer, moved anywhere
        cell = cells.pop(
            position(notebook, draw.choice(["initialize_model", "back_prop", "gradient_descent"]))
        )
        cells.insert(draw.randrange(len(cells)), cell)
    return notebook


def passes_at_home(notebook, suite):
    """What `check` says in a kernel that has the lesson's imports: during Run All, or run again after it."""
    passed, namespace = {}, {"__name__": "__main__"}

    def check(name):
        return LiveAnswer(suite, name, namespace[name], namespace).result().state == "passed"

    exec(suite.given[0][0], namespace)
    for cell in (cell for cell in cells_of(notebook) if cell.kind == "code"):
        with suppress(NameError, KeyError):
            if cell.is_test:
                passed[name] = check(name := cell.grade_id.removeprefix("check_"))
            else:
                exec(cell.source, namespace)
    return {name for name in ANSWERS if passed.get(name) or check(name)}


def passed_in(card):
    return {name for name in ANSWERS if card.exercises[name].state == "passed"}


def test_one_verdict_however_the_notebook_is_arranged(tmp_path, monkeypatch):
    monkeypatch.setattr("os.environ", dict(os.environ))
    plan, counts = make_plan(Assignment(make_course(tmp_path, CBOW), CBOW)), set()
    with Grader(plan) as grader, closing(Launcher(plan.setup)) as launcher:
        for seed in range(SEEDS):
            notebook, checked = arranged(seed), Scorecard("", CBOW, "graded", 0)
            with Box(launcher, {}) as box:
                check_cells(checked, Witness(box, Allowance()), cells_of(notebook), plan.suites.public)
            graded = grader.grade("s001", Work(as_files(CBOW, notebook)))
            expected = passes_at_home(notebook, plan.suites.public)
            assert passed_in(graded) == passed_in(checked) == expected, seed
            others = {name: one.state for name, one in graded.exercises.items() if name not in ANSWERS}
            assert set(others.values()) == {"passed"}, seed  # one mistake costs points once
            assert not any(result.held for result in graded.exercises.values()), seed
            counts.add(len(expected))
    assert counts >= {1, 2, 3}


def test_a_full_run_leaves_out_an_edited_demo():
    cells = [Cell("code", "train(5)", metadata={"tags": ["demo"]}), Cell("code", "set_up()\ndef f(): pass")]
    assert [step.statement.text for step in Program(cells, ["f"]).run_all("f")] == [
        "set_up()",
        "def f(): pass",
    ]


@pytest.mark.slow
@pytest.mark.parametrize("axis", [0, None])
def test_the_commands_agree_on_a_late_helper_and_a_deleted_check(tmp_path, axis):
    cost = ANSWERS["compute_cost"][0].format("sign()")
    notebook = solved(CBOW, softmax=ANSWERS["softmax"][0].format(axis), compute_cost=cost)
    notebook["cells"].pop(position(notebook, "check_softmax"))
    notebook["cells"] = [cell for cell in notebook["cells"] if "demo" not in cell["metadata"].get("tags", [])]
    notebook["cells"].append(code("def sign():\n    return -1"))
    (tmp_path / "mine.ipynb").write_text(json.dumps(notebook))
    shutil.copy(ROOT / "release" / CBOW / "checks.json", tmp_path)
    checked = run(tmp_path, "course", "check", "mine.ipynb", status=int(axis is None)).stdout
    validated = run(tmp_path, "nbgrader", "validate", "mine.ipynb").stdout
    assert ("Success!" in validated) == (axis == 0)
    for output in (checked, validated):
        assert ("softmax: 0 of 4" in output) == (axis is None)
        assert "compute_cost: 0" not in output
