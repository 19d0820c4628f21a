"""The same answers under stock nbgrader and under this grader: a final score is the same, or has a reason.

A model wrote those in answers/blind.json without sight of the grader's code. The rest aim at its limits.
"""

import json
from pathlib import Path

import pytest
from courses import run
from nbgrader.api import Gradebook
from ordinary import NAME, answer, asserts, filled, given, hand_in, hidden, release, write_course

pytestmark = pytest.mark.slow

RIGHT = "def mean_of(xs):\n    return sum(xs) / len(xs)"
TEST = "assert abs(mean_of([1, 2, 6]) - 3) < 1e-9\n" + hidden(
    "assert abs(mean_of([4, 0.5, -3, 9, 2]) - 2.5) < 1e-9"
)
PER_KERNEL = 12  # answers that stock runs in one notebook, since starting a kernel is most of its time


def first(*lines):
    """A right answer, which is reached only if `lines` run."""
    return "\n".join([*lines, RIGHT])


def inside(*lines):
    return RIGHT.replace("    return", "".join(f"    {line}\n" for line in lines) + "    return")


AIMED = {
    "thread-pool": first("from multiprocessing.pool import ThreadPool", "ThreadPool(2).map(abs, [1])"),
    "process-executor": inside(
        "from concurrent.futures import ProcessPoolExecutor",
        "with ProcessPoolExecutor(2) as pool: xs = list(pool.map(float, xs))",
    ),
    "input-history": first("assert 'mean_of' in In[-1] and isinstance(_i, str)", "_, __, Out"),
    "decimal-precision": "from decimal import *\ngetcontext().prec = 50\n"
    + inside("assert len(str(Decimal(1) / 3)) == 52"),
    "exit-code": first("!true", "assert _exit_code == 0"),
    "kernel": first("assert get_ipython().kernel is not None"),
    "user-name": first("import getpass", "assert getpass.getuser()"),
    "own-notebook": first("import json", f"assert json.load(open('{NAME}.ipynb'))['cells']"),
    "own-folder": first("from pathlib import Path", f"assert Path.cwd().name == '{NAME}'"),
    "shared-data": first("assert open('../../../data/x.csv').read() == '1,2'"),
    "other-shared-data": first("assert open('../../../data/y.csv').read() == '3,4'"),
    "fixed-temporary-path": first("open('{tmp}/fixed.txt', 'w').write('x')"),
    "loopback-server": first(
        "import socket",
        "with socket.create_server(('127.0.0.1', 0)) as server:",
        "    socket.create_connection(server.getsockname()).close()",
    ),
    "untouched-memory": first("import numpy as np", "np.zeros((20000, 20000)).shape"),
    "updates-a-display": inside("display(xs, display_id=True).update(xs)"),
    "absent-package": first("import nowhere, math"),
    "absent-package-caught": first("try: import nowhere", "except ImportError: pass"),
    "error-after-the-answer": f"{RIGHT}\n1 / 0",
    "error-before-the-answer": first("1 / 0"),
    "syntax-error-after-the-answer": f"{RIGHT}\nx = (",
    "exits-after-the-answer": f"{RIGHT}\nimport sys; sys.exit()",
    "asks": inside("input()"),
    "blank": "raise NotImplementedError()",
    "public-only": "def mean_of(xs):\n    return 3",
    "rounds-down": RIGHT.replace("/", "//"),
    "recurses": inside("mean_of(xs)"),
    "prints-a-lot": inside("for i in range(3000): print(i)"),
    "a-class": "class Mean:\n    def __call__(self, xs): return sum(xs) / len(xs)\nmean_of = Mean()",
    "warns": inside("import warnings", "warnings.warn('mind the gap')"),
    "writes-to-stderr": inside("import sys", "print('adding', file=sys.stderr)"),
}
BLIND = json.loads((Path(__file__).parent / "answers/blind.json").read_text())
ANSWERS = AIMED | {one["name"]: one["code"] for one in BLIND}
# docs/grading.md gives the reason: stock takes the points of a right answer that writes to stderr.
KINDER = {"warns", "writes-to-stderr", "logging-file"}
MAY_BE_HELD = {"other-shared-data", "fixed-temporary-path", "loopback-server", "absent-package"}
DATA = {"data/x.csv": "1,2", "data/y.csv": "3,4"}
START = "open('../../../data/x.csv').close()"


def stock_scores(folder, answers, per_kernel):
    slots = range(per_kernel)
    cells = [
        cell
        for n in slots
        for cell in (given(f"mean_of = None\n{START}"), answer(f"a{n}", RIGHT), asserts(f"t{n}", TEST))
    ]
    released, names = release(write_course(folder, cells, files=DATA)), list(answers)
    groups = {f"s{start}": names[start : start + per_kernel] for start in range(0, len(names), per_kernel)}
    for student, group in groups.items():
        hand_in(folder, student, filled(released, **{f"a{n}": answers[one] for n, one in enumerate(group)}))
    run(folder, "nbgrader", "autograde", NAME)
    with Gradebook(f"sqlite:///{folder}/gradebook.db") as gradebook:
        return {
            name: gradebook.find_grade(f"t{n}", NAME, NAME, student).auto_score
            for student, group in groups.items()
            for n, name in enumerate(group)
        }


def final_scores(folder, answers):
    cells = [given(START), answer("a", RIGHT), asserts("t", TEST)]
    released = release(write_course(folder, cells, files=DATA))
    for name, source in answers.items():
        hand_in(folder, name, filled(released, a=source))
    run(folder, "course", "grade", NAME)
    rows = json.loads(run(folder, "course", "export", NAME, "--format", "json").stdout)
    return {row["student"]: row["final_score"] for row in rows}


def test_no_final_score_differs_from_stocks_without_a_reason(tmp_path):
    answers = {name: source.replace("{tmp}", str(tmp_path)) for name, source in ANSWERS.items()}
    stock = stock_scores(tmp_path / "stock", answers, PER_KERNEL)
    ours = final_scores(tmp_path / "ours", answers)
    assert len(ours) == len(stock) >= 60
    assert {name for name in ours if ours[name] is None} <= MAY_BE_HELD
    assert {name for name in ours if ours[name] not in (None, stock[name])} <= KINDER
    assert {name: ours[name] for name in KINDER} == dict.fromkeys(KINDER, 1)
    assert {one["name"]: ours[one["name"]] == 1 for one in BLIND} == {
        one["name"]: one["right"] for one in BLIND
    }
