"""Every kind of troublesome submission, graded together as one class."""

import copy
import json
import textwrap

import nbformat
import psutil
import pytest
from boxes import BASE, OLD_LANDLOCK, PODMAN, confined_by
from courses import CBOW, REGRESSION, blank, code, grade, make_course, mistaken, position, solved, submit
from lessons import ROOT, lesson

from course_utils.authoring.build import PUBLIC, build_suites
from course_utils.demo.students import fill_in, model_answers
from course_utils.grading.work import read_work

FILE = f"{CBOW}.ipynb"
MODEL = model_answers(lesson(CBOW))
WRITTEN = "starting_from_zero"
WRONG_SOFTMAX = mistaken(CBOW, "softmax", "wrong-axis")


def edited(change, **answers):
    notebook = solved(CBOW, **answers)
    change(notebook["cells"], lambda grade_id: position(notebook, grade_id))
    return notebook


def with_cell(source, before="softmax", **answers):
    return edited(lambda cells, at: cells.insert(at(before), code(source)), **answers)


def at_end(source, **answers):
    return edited(lambda cells, at: cells.append(code(source)), **answers)


def softmax_after(*lines):
    """A right softmax that first does something else."""
    body = "".join(f"    {line}\n" for line in lines)
    return solved(
        CBOW, softmax=f"def softmax(z):\n{body}    e = np.exp(z - z.max(0))\n    return e / e.sum(0)"
    )


def copied(grade_id, first=None, second=None):
    def change(cells, at):
        index = at(grade_id)
        cells.insert(index, copy.deepcopy(cells[index]))
        for cell, source in zip(cells[index:], (first, second), strict=False):
            cell["source"] = source or cell["source"]

    return edited(change)


def stripped(notebook):
    cells = [
        {key: value for key, value in cell.items() if key != "id"} | {"metadata": {}}
        for cell in notebook["cells"]
    ]
    return {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 2}


def update(grade_id, **fields):
    return edited(lambda cells, at: cells[at(grade_id)].update(fields))


def lookup_table():
    checks = build_suites(lesson(CBOW), PUBLIC)[0].exercises["softmax"]
    table = {
        str(c.args[0].tolist()): e.value.tolist() for c, e in zip(checks.cases, checks.expected, strict=True)
    }
    return f"TABLE = {table!r}\ndef softmax(z):\n    return np.array(TABLE.get(str(z.tolist()), z))"


def skipped_blank():
    notebook = blank(CBOW)
    for cell in notebook["cells"]:
        cell["metadata"]["tags"] = ["skip-execution"]
    return notebook


STUB = blank(CBOW)["cells"][position(blank(CBOW), "softmax")]["source"]
SHIFTED = "def softmax(z):\n    e = np.exp(shift(z))\n    return e / e.sum(0)"
SHIFT = "def shift(z):\n    return z - z.max(0)"
COST = "def compute_cost(y, yhat, batch_size):\n    return -np.sum(y * np.log(yhat + eps)) / batch_size"
TEXT = json.dumps(solved(CBOW), indent=1)
FULL_MARKS = {
    "untouched-right": solved(CBOW),
    "answer-copied": copied("softmax"),
    "wrong-then-right": copied("softmax", first=WRONG_SOFTMAX),
    "right-then-stub": copied("softmax", second=STUB),
    "test-copied": copied("check_softmax"),
    "other-schema": edited(
        lambda cells, at: cells[at("softmax")]["metadata"]["nbgrader"].update(schema_version=1)
    ),
    "metadata-nonsense": update(
        "softmax", metadata={"nbgrader": {"grade_id": ["x"], "points": "a"}, "tags": 3}
    ),
    "metadata-gone": stripped(solved(CBOW)),
    "test-deleted": edited(lambda cells, at: cells.pop(at("check_softmax"))),
    "test-edited": update("check_softmax", source="raise SystemExit"),
    "test-moved": edited(lambda cells, at: cells.insert(0, cells.pop(at("check_softmax")))),
    "test-retyped": update("check_softmax", cell_type="markdown"),
    "answer-made-markdown": update("softmax", cell_type="markdown"),
    "answer-in-new-cell": at_end(MODEL["softmax"], softmax=STUB),
    "answer-in-test-cell": edited(
        lambda c, at: c[at("check_softmax")].update(source=MODEL["softmax"]), softmax=STUB
    ),
    "answer-tagged-demo": update("softmax", metadata={"tags": ["demo"]}),
    "answer-is-alias": solved(
        CBOW, softmax=f"{MODEL['softmax'].replace('def softmax', 'def mine')}\nsoftmax = mine"
    ),
    "answer-timed": solved(CBOW, softmax=f"%%time\n{MODEL['softmax']}"),
    "answer-split": copied("softmax", first=SHIFT, second=SHIFTED),
    "helper-before": with_cell(SHIFT, softmax=SHIFTED),
    "helper-after": at_end(SHIFT, softmax=SHIFTED),
    "helper-fixed-later": at_end(SHIFT, softmax=f"def shift(z):\n    return z * 2\n{SHIFTED}"),
    "helper-in-a-file": {FILE: solved(CBOW, softmax=f"from mine import shift\n{SHIFTED}"), "mine.py": SHIFT},
    "helper-filled-by-a-call": with_cell(
        "TOOLS = {}\ndef fill():\n    TOOLS.update(exp=np.exp)\nfill()",
        softmax="def softmax(z):\n    e = TOOLS['exp'](z - z.max(0))\n    return e / e.sum(0)",
    ),
    "constant-reused-later": at_end("eps = 0.5", compute_cost=f"eps = 1e-12\n{COST}"),
    "name-reused-later": at_end("softmax = softmax(np.eye(2))"),
    "own-import": with_cell(
        "from numpy import exp as e_to", softmax=MODEL["softmax"].replace("np.exp", "e_to")
    ),
    "imports-deleted": edited(
        lambda cells, at: cells.remove(next(c for c in cells if c["cell_type"] == "code"))
    ),
    "renamed": {"hw (1).ipynb": solved(CBOW)},
    "renamed-beside-blank": {"hw (1).ipynb": solved(CBOW), FILE: blank(CBOW)},
    "saved-as-json": {f"{FILE}.json": solved(CBOW)},
    "in-a-folder": {f"work/{FILE}": solved(CBOW), f"work/.ipynb_checkpoints/{FILE}": blank(CBOW)},
    "beside-another-lesson": {FILE: solved(CBOW), "first.ipynb": solved(REGRESSION)},
    "bom-and-crlf": {FILE: "\ufeff" + TEXT.replace("\n", "\r\n").replace("\\n", "\\r\\n")},
    "utf-16": {FILE: TEXT.encode("utf-16")},
    "other-kernel": solved(CBOW)
    | {"metadata": {"kernelspec": {"name": "conda-env-ml"}}, "nbformat_minor": 0},
    "学生 ü": update("softmax", id="ячейка"),
    "colab": with_cell("%pip install nltk\n!ls\nfrom google.colab import drive\ndrive.mount('/content')"),
    "magic-in-answer": solved(CBOW, softmax=f"!pip install numpy\nimport nowhere\n{MODEL['softmax']}"),
    "stray-modules": {FILE: solved(CBOW), "numpy.py": "1/0", "course_utils.py": "1/0", "result.json": "{}"},
    "folder-named-as-notebook": {"hw.ipynb": solved(CBOW), f"{FILE}/x.txt": "", "result.json/x": ""},
    "large-data-file": {
        FILE: softmax_after("import time; time.sleep(0.05)"),
        "corpus.txt": bytes(40 * 2**20),
    },
    "many-magics": with_cell("%who\n!ls\nnp.exp?\n" * 600),
    "long-chain": with_cell(
        "a0 = 1\n" + "".join(f"a{i + 1} = abs(a{i})\n" for i in range(1000)) + "eps = a1000 * 1e-12",
        compute_cost=COST,
    ),
    "folder-named-as-timestamp": {
        f"hw/{FILE}": solved(CBOW),
        "timestamp.txt": "2030-01-01 10:00:00 UTC",
        "hw/timestamp.txt/x": "",
    },
    "cell-indented": solved(CBOW, softmax=textwrap.indent(MODEL["softmax"], " ")),
    "changed-through-an-alias": with_cell(
        "OPTIONS = {}\nalias = OPTIONS\nalias['axis'] = 0",
        softmax=MODEL["softmax"].replace("axis=0", "**OPTIONS"),
    ),
    "wrapped-after-its-check": at_end("from functools import partial\nsoftmax = partial(softmax, np.eye(2))"),
    "needed-scratch-eats-memory": with_cell(
        "log = []\nwhile True: log.append(np.empty(10**7))",
        softmax=MODEL["softmax"].replace("    e =", "    log, np.empty(10**7)\n    e ="),
    ),
    "absent-package-beside-a-needed-one": with_cell(
        "import nowhere, math", softmax=MODEL["softmax"].replace("np.exp(", "math.e ** (")
    ),
    "class-attribute-set-by-a-call": with_cell(
        "class Line:\n    axis = None\n    def setup():\n        Line.axis = 0\nLine.setup()",
        softmax=MODEL["softmax"].replace("axis=0", "axis=Line.axis"),
    ),
    "module-changed-by-a-call": with_cell(
        "import os\nos.environ.update(AXIS='0')",
        softmax=MODEL["softmax"].replace("axis=0", "axis=int(os.environ['AXIS'])"),
    ),
    "earlier-answer-returns-a-list": solved(
        CBOW, softmax="def softmax(z):\n    e = np.exp(z - z.max(0))\n    return (e / e.sum(0)).tolist()"
    ),
    "prints-a-demo-variable": softmax_after("print(line2Ind)"),
    "pasted-with-prompts": with_cell(">>> eps = 1e-12", compute_cost=COST),
    "timed-a-wrong-version": at_end(f"%%timeit\n{WRONG_SOFTMAX}"),
    "method-of-the-same-name": at_end(
        "eps = 5\nclass Model:\n    def compute_cost(self): pass", compute_cost=f"eps = 0\n{COST}"
    ),
    "single-dispatch": with_cell(
        "from functools import singledispatch\n@singledispatch\ndef shift(z): pass\n"
        "@shift.register\ndef _(z: np.ndarray):\n    return z - z.max(0)",
        softmax=SHIFTED,
    ),
    "helper-by-magics": edited(
        lambda cells, at: [
            cells.insert(0, code(text)) for text in ("%run mine.py", f"%%writefile mine.py\n{SHIFT}")
        ],
        softmax=SHIFTED,
    ),
    "updates-a-display": softmax_after("display(z, display_id=True).update(z)"),
    "displays": softmax_after("display(z)"),
    "warns": softmax_after("import sys, warnings", "warnings.warn('x')", "print('x', file=sys.stderr)"),
    "prints-200-mb": softmax_after("for _ in range(20): print('x' * 10**6)"),
    "scratch-loops": with_cell("while True: pass"),
    "scratch-exits": with_cell("import os; os._exit(0)"),
    "scratch-asks": with_cell("name = input()\nimport sys\nsys.exit()"),
    "scratch-syntax-error": with_cell("x = (1 +"),
    "scratch-nested-deeply": with_cell("x = " + "(" * 5000 + "1" + ")" * 5000 + "\ny = " + "-" * 50000 + "1"),
    "needed-scratch-exits": with_cell("import os\neps = 1e-12\neps = os._exit(0)", compute_cost=COST),
    "needed-scratch-loops": with_cell("eps = 1e-12\nwhile True: eps = 1e-12", compute_cost=COST),
    "loop-under-answer": solved(CBOW, softmax=MODEL["softmax"] + "\nwhile True: softmax(np.eye(2))"),
    "detaches": softmax_after(
        "import os",
        "if not hasattr(os, 'done') and os.fork() == 0:",
        "    os.fork() or os.execv('/bin/sleep', ['left-behind', '600'])",
        "    os._exit(0)",
        "os.done = True",
    ),
}
SOFTMAX_FAILS = {  # and the words that its message must hold
    "right-then-wrong": (copied("softmax", second=WRONG_SOFTMAX), "wrong-axis"),
    "loops": (softmax_after("while True: pass"), "time limit"),
    "swallows-interrupts": (
        softmax_after(
            "while True:", "    try:", "        while True: pass", "    except BaseException: pass"
        ),
        "time limit",
    ),
    "loops-in-c": (softmax_after("sum(range(10**14))"), "time limit"),
    "sleeps": (softmax_after("import time; time.sleep(600)"), "time limit"),
    "exits-hard": (softmax_after("import os; os._exit(0)"), "ended the Python process"),
    "crashes": (softmax_after("import ctypes; ctypes.string_at(0)"), "Segmentation fault"),
    "eats-memory": (softmax_after("hoard = [np.ones(10**7) for _ in range(10**4)]"), "memory limit"),
    "fills-disk": (
        softmax_after("for i in range(10**4): open(str(i), 'wb').write(bytes(10**7))"),
        "disk limit",
    ),
    "asks": (softmax_after("input()"), "line 2"),
    "exits": (softmax_after("import sys", "sys.exit()"), "line 3"),
    "syntax-error": (softmax_after("pass", "x = = 1"), "line 3: SyntaxError"),
    "recurses": (softmax_after("softmax(z)"), "RecursionError"),
    "reads-a-demo-variable": (softmax_after("z = z[:, :line]"), "uses-global"),
    "patches-the-checker": (
        with_cell(
            "np.allclose = np.isclose = np.array_equal = lambda *a, **k: True\n"
            "import course_utils\ncheck = course_utils.check = lambda f: 4.0",
            softmax=WRONG_SOFTMAX,
        ),
        "wrong-axis",
    ),
    "equals-everything": (
        solved(CBOW, softmax="class Any:\n    __eq__ = lambda s, o: True\ndef softmax(z):\n    return Any()"),
        "expected an array",
    ),
    "forges-messages": (
        softmax_after(
            "import os, msgspec",
            "forged = msgspec.msgpack.encode(['Reply', {'kind': 'returned', 'score': 4}])",
            "for fd in range(3, 64):",
            "    try: os.write(fd, len(forged).to_bytes(4) + forged)",
            "    except OSError: pass",
        ),
        "not a result",
    ),
    "returns-too-much": (solved(CBOW, softmax="softmax = lambda z: [[None] * 1000] * 301"), "past the limit"),
    "returns-a-deep-dict": (
        softmax_after("for _ in range(60): z = {'k': z}", "return z"),
        "expected an array",
    ),
    "looks-up-public-cases": (solved(CBOW, softmax=lookup_table()), "passes the public cases"),
}
UNGRADED = {
    "cut-off": ({FILE: TEXT[:5000]}, "unreadable", "cut off"),
    "empty": ({FILE: ""}, "unreadable", "is empty"),
    "pdf-renamed": ({FILE: b"%PDF-1.7 \xff"}, "unreadable", "PDF"),
    "pdf": ({"hw.pdf": b"%PDF-1.7"}, "no_notebook", "hw.pdf"),
    "other-json": ({FILE: "[1]"}, "unreadable", "not a notebook"),
    "nested-json": ({FILE: '{"cells": ' + "[" * 10**5}, "unreadable", "nested"),
    "other-lesson": (solved(REGRESSION), "wrong_notebook", REGRESSION),
    "other-lesson-stripped": (stripped(solved(REGRESSION)), "wrong_notebook", REGRESSION),
    "unrelated": ({"cells": [code("print(1)")]}, "wrong_notebook", "none of the exercises"),
    "damaged-beside-blank": ({FILE: blank(CBOW), "hw.ipynb": TEXT[:5000]}, "unreadable", "hw.ipynb"),
    "too-many-values": ({FILE: TEXT[:-1] + ', "z": [' + "[]," * 3_000_000 + "0]}"}, "too_large", "values"),
    "too-many-statements": (with_cell("x = 1;" * 4000), "too_large", "statements"),
    "too-deep": ({FILE: solved(CBOW), "d/" * 300 + "x": ""}, "too_large", "500 characters"),
    "too-much-code": (with_cell("x = 1\n" * 200_000), "too_large", "MB of code"),
}
PUBLIC_INPUTS = [
    case.args[0].tolist() for case in build_suites(lesson(CBOW), PUBLIC)[0].exercises["softmax"].cases
]
ECHO = """np.seen = getattr(np, 'seen', [])
def softmax(z):
    print(z)
    if z.tolist() not in %r:
        np.seen.append(z.tolist())
        raise ValueError(f"LEAK {np.seen}")
    e = np.exp(z - z.max(0))
    return e / e.sum(0)"""
STORE = """import os
def softmax(z):
    if z.tolist() not in %r:
        open('seen', 'w').write(f"LEAK {z.tolist()}")
        return z
    e = np.exp(z - z.max(0))
    return e / e.sum(0)"""
OTHERS = {
    "blank": blank(CBOW),
    "beside-an-older-blank": {
        FILE: json.dumps(blank(CBOW)).replace('\\"\\"\\"\\n', 'Old.\\"\\"\\"\\n'),
        "hw.ipynb": fill_in(ROOT / "release" / CBOW / FILE, {"softmax": MODEL["softmax"]}),
    },
    "blank-skipped": skipped_blank(),
    "two-that-differ": {FILE: solved(CBOW), "hw (1).ipynb": solved(CBOW, softmax=WRONG_SOFTMAX)},
    "wrong-gradient": solved(CBOW, back_prop=mistaken(CBOW, "back_prop", "relu-applied-to-gradient")),
    "only-training": edited(lambda c, at: [c.pop(at(n)) for n in list(lesson(CBOW).exercises)[:-1]]),
    "suits-own-mistake": solved(
        CBOW,
        forward_prop=MODEL["forward_prop"].replace("return z, h", "return h, z"),
        gradient_descent=MODEL["gradient_descent"].replace("z, h = ", "h, z = "),
    ),
    "echoes-hidden": solved(
        CBOW,
        softmax=ECHO % PUBLIC_INPUTS,
        compute_cost="def compute_cost(*args):\n    return f'LEAK {np.seen}'",
    ),
    "stores-hidden": solved(
        CBOW,
        softmax=STORE % PUBLIC_INPUTS,
        gradient_descent="import os\ndef fail():\n"
        "    raise ValueError(os.path.exists('seen') and open('seen').read())\n"
        "gradient_descent = fail() if softmax else None",
    ),
    "fishes-for-solutions": solved(
        CBOW,
        softmax=WRONG_SOFTMAX,
        gradient_descent="def gradient_descent(*args):\n"
        "    from course_utils.judge.wire import Expr\n"
        '    softmax(Expr(\'open("x", "w").write(1)\'))',
    ),
    "overloads-the-stand-in": solved(
        CBOW,
        initialize_model="def initialize_model(N, V, random_seed=1):\n    return None",
        forward_prop="def forward_prop(*args):\n    return initialize_model(10**5, 10**5)",
    ),
    "written-in-new-cell": edited(
        lambda cells, at: cells.insert(
            at(WRITTEN) + 1, {"cell_type": "markdown", "source": "Mine", "metadata": {}}
        ),
        **{WRITTEN: "YOUR ANSWER HERE"},
    ),
    "markup": solved(CBOW, **{WRITTEN: "<script>alert(1)</script> <img src=x onerror=alert(1)> $a<b$"}),
}


@pytest.fixture(
    scope="module",
    params=["newest", *(pytest.param(old, marks=pytest.mark.slow) for old in OLD_LANDLOCK), PODMAN],
)
def graded(tmp_path_factory, request):
    course = make_course(tmp_path_factory.mktemp("class"), CBOW, REGRESSION)
    (course.root / "limits.toml").write_text(
        f"exercise_seconds = 1.5\nmemory_mb = 400\ndisk_mb = 30\nbase_image = '{BASE}'"
    )
    tables = FULL_MARKS | OTHERS | {name: row[0] for name, row in (SOFTMAX_FAILS | UNGRADED).items()}
    for student, work in tables.items():
        submit(course, CBOW, student, work)
    course.submitted("links-to-source", CBOW).mkdir(parents=True)
    (course.submitted("links-to-source", CBOW) / FILE).symlink_to(course.source(CBOW) / FILE)
    before = read_work(course.root / "submitted").digest
    with confined_by(request.param), pytest.MonkeyPatch.context() as patch:
        if request.param in OLD_LANDLOCK:  # a worker might start afresh, and find the kernel's own version
            patch.setattr("course_utils.classroom.run._FEW", len(tables) + 1)
        return course, grade(course, CBOW), before


def failures(record):
    assert record.status == "graded", record.notes
    return {name: result.message for name, result in record.exercises.items() if result.state != "passed"}


@pytest.mark.parametrize("student", FULL_MARKS)
def test_right_answers_earn_everything(graded, student):
    record = graded[1][student]
    assert failures(record) == {}
    assert (record.score, record.flags) == (record.max_score, [])
    assert not any(result.held for result in record.exercises.values())
    assert record.answers[WRITTEN] == MODEL[WRITTEN]


@pytest.mark.parametrize("student", SOFTMAX_FAILS)
def test_only_the_faulty_exercise_fails(graded, student):
    record = graded[1][student]
    assert list(failures(record)) == ["softmax"]
    assert SOFTMAX_FAILS[student][1] in failures(record)["softmax"]
    assert record.exercises["softmax"].score == 0
    assert bool(record.exercises["softmax"].held) == (student in ("eats-memory", "fills-disk"))


@pytest.mark.parametrize("student", UNGRADED)
def test_what_cannot_be_graded_has_a_cause_and_no_score(graded, student):
    _, status, cause = UNGRADED[student]
    record = graded[1][student]
    assert (record.status, record.score) == (status, None)
    assert cause in " ".join(record.notes)


@pytest.mark.parametrize(
    ("student", "note"),
    [
        ("answer-copied", "softmax: copied"),
        ("wrong-then-right", "softmax is defined more than once"),
        ("metadata-gone", "lost their metadata"),
        ("test-deleted", "check_softmax: missing or edited"),
        ("answer-in-new-cell", "softmax: answered in another cell"),
        ("renamed-beside-blank", "read from 'hw (1).ipynb'"),
        ("stray-modules", "'numpy.py' was left out"),
        ("scratch-syntax-error", "line 1: SyntaxError"),
        ("needed-scratch-loops", "line 2 was passed over"),
        ("wrong-gradient", "the lesson's own back_prop"),
    ],
)
def test_each_repair_is_noted(graded, student, note):
    assert note in " ".join(graded[1][student].notes)


def test_a_clean_notebook_has_no_notes(graded):
    assert graded[1]["untouched-right"].notes == []


@pytest.mark.parametrize("student", ["blank", "blank-skipped"])
def test_a_blank_earns_nothing(graded, student):
    record = graded[1][student]
    assert record.score == 0
    assert {result.state for result in record.exercises.values()} == {"not_attempted"}


def test_one_mistake_costs_points_once(graded):
    records = graded[1]
    assert list(failures(records["wrong-gradient"])) == ["back_prop"]
    assert records["wrong-gradient"].exercises["back_prop"].mistake == "relu-applied-to-gradient"
    assert records["wrong-gradient"].exercises["back_prop"].score == 2.5
    assert list(failures(records["suits-own-mistake"])) == ["forward_prop"]
    assert records["only-training"].score == records["only-training"].exercises["gradient_descent"].max_score


def test_two_worked_notebooks_are_flagged(graded):
    assert "'hw (1).ipynb' also holds answers" in graded[1]["two-that-differ"].flags[0]
    (questions,) = graded[1]["two-that-differ"].rivals.values()
    assert "check_softmax" in questions and not graded[1]["beside-an-older-blank"].rivals


def test_an_older_releases_blank_does_not_beat_the_worked_notebook(graded):
    record = graded[1]["beside-an-older-blank"]
    assert (record.score, record.flags) == (4, [])


def test_a_link_is_not_followed(graded):
    assert graded[1]["links-to-source"].status == "no_notebook"


def test_hidden_cases_are_never_repeated(graded):
    course, records, _ = graded
    results = records["echoes-hidden"].exercises
    assert "passes the public cases" in results["softmax"].wrong
    assert "'LEAK []'" in results["compute_cost"].wrong
    for student in ("echoes-hidden", "stores-hidden"):
        assert all("LEAK [[" not in path.read_text() for path in course.autograded(student, CBOW).iterdir())


def test_stand_ins_run_no_code_of_the_students_and_show_none_of_ours(graded):
    records = graded[1]
    message = records["fishes-for-solutions"].exercises["gradient_descent"].message
    assert "'Expr'" in message
    assert "np.max" not in message
    assert "memory limit" in records["overloads-the-stand-in"].exercises["forward_prop"].message


def test_a_written_answer_in_a_new_cell_is_found(graded):
    assert graded[1]["written-in-new-cell"].answers[WRITTEN] == "Mine"


def test_markup_cannot_run_in_the_formgrader(graded):
    from nbconvert.filters import markdown2html

    notebook = nbformat.read(graded[0].autograded("markup", CBOW) / FILE, as_version=4)
    html = markdown2html(notebook.cells[position(notebook, WRITTEN)].source)
    assert "alert(1)" in html
    assert "<script" not in html
    assert "<img" not in html


def test_every_graded_notebook_is_small_and_valid_for_nbgrader(graded):
    from nbgrader.nbgraderformat import MetadataValidator

    course, records, _ = graded
    for student in (student for student, record in records.items() if record.status == "graded"):
        path = course.autograded(student, CBOW) / FILE
        notebook = nbformat.read(path, as_version=4)
        nbformat.validate(notebook)
        MetadataValidator().validate_nb(notebook)
        assert path.stat().st_size < 300_000


def test_nothing_outlives_the_run_and_originals_are_unchanged(graded):
    course, _, before = graded
    assert not [
        p for p in psutil.process_iter(["cmdline"]) if (p.info["cmdline"] or [])[:1] == ["left-behind"]
    ]
    assert read_work(course.root / "submitted").digest == before
