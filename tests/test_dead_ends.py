"""Whatever state a learner's kernel and notebook are in, they get one calm line that says what to do."""

import json
import shutil
from pathlib import Path

import pytest
from courses import CBOW, REGRESSION, blank, code, solved
from fresh_kernel import run_sessions
from lessons import LESSONS, ROOT, lesson
from traitlets.config import Config

from course_utils.notebook.cells import cells_of
from course_utils.notebook.statements import split_statements
from course_utils.student.server import validate

OPTIMISERS = "02_optimizers"


def save(folder: Path, name, notebook):
    """Put the notebook beside its checks, and return its code by cell id."""
    shutil.copy(ROOT / "release" / name / "checks.json", folder)
    (folder / f"{name}.ipynb").write_text(json.dumps(notebook))
    return {cell.id: cell.source for cell in cells_of(notebook) if cell.kind == "code"}


def answers(name):
    return [cell.source for cell in cells_of(solved(name)) if cell.is_answer and cell.kind == "code"]


@pytest.mark.parametrize(
    "name", [REGRESSION, *(pytest.param(n, marks=pytest.mark.slow) for n in LESSONS[1:])]
)
def test_any_cell_can_be_the_first_after_a_restart(tmp_path, name):
    cells = save(tmp_path, name, solved(name))
    sessions = {(key, "alone"): [source] for key, source in cells.items()}
    for function in lesson(name).exercises:
        sessions[function, "checked"] = [cells["imports"], cells[function], f"check({function})"]
    for label, shown in run_sessions(tmp_path, sessions).items():
        assert not shown.tracebacks, label
        if shown.failed or (label[1] == "checked" and "ok " not in shown.text):
            assert shown.has_button, (label, shown.text)
            assert "has not run since the kernel started" in shown.text.splitlines()[-1], label


@pytest.mark.parametrize("name", LESSONS)
def test_a_demo_waits_for_all_that_the_demos_it_builds_on_wait_for(name):
    """Otherwise Run All would stop at it, in a notebook that is partly done."""
    exercises = set(lesson(name).exercises)
    calls = {f: exercises & split_statements(lesson(name).solution(f))[-1].reads for f in exercises}
    waits_for = {}
    for source, _ in lesson(name).given:
        for statement in split_statements(source):
            guard = exercises & statement.reads if "ready" in statement.reads else set()
            for _ in exercises:
                guard = guard.union(*(calls[function] for function in guard))
            if statement.kind != "definition":
                for read in statement.reads - statement.binds:
                    assert waits_for.get(read, set()) <= guard, (read, statement.text)
            waits_for |= dict.fromkeys(statement.binds, guard)
    assert any(waits_for.values())


@pytest.fixture(scope="module")
def regression(tmp_path_factory):
    """Sessions that begin with Run All on the blank lesson, saved with some of the learner's own cells."""
    folder, notebook = tmp_path_factory.mktemp("regression"), blank(REGRESSION)
    notebook["cells"] += [code("def late(x):\n    return x"), code("def typo(x)\n    return x")]
    next(cell for cell in notebook["cells"] if cell["id"] == "other_units")["source"] = "Stable, but slow."
    cells = save(folder, REGRESSION, notebook)
    right = answers(REGRESSION)
    sessions = {key: [*right, cells[key]] for key in ("ravine-map", "back_to_grams", "three_rates", "slider")}
    sessions |= {
        "still waiting": [*right[:-1], "print(scaled)"],
        "stub": ["predict(*example(predict))"],
        "by name": ['hint("predict")'],
        "misspelt": ['hint("predcit")'],
        "ungraded": ['hint("first_try")'],
        "called": [*right, "check(predict(*example(predict)))"],
        "not imported": ["sigmoid(0)"],
        "broken": ["typo(1)"],
        "own slip": ["def predict(x, theta):\n    return slope * x", "predict(1, 2)"],
        "own name": ["print(nonsense)"],
        "endless": [
            "import course_utils.judge.local as local; local.SECONDS = 0.01",
            "def predict(x, theta):\n    while True: pass",
            "check(predict)",
        ],
        "interrupted": ["def predict(x, theta):\n    raise KeyboardInterrupt", "check(predict)"],
        "untried": ["solution(predict)"],
        "tried": ["def predict(x, theta):\n    return x < '<b>'", "solution(predict)"],
        "unwritten": ['solution("largest_safe_rate")'],
        "written": ['solution("other_units")'],
        "no such question": ['solution("question 1")'],
        "graded": [*right, "%env NBGRADER_EXECUTION=autograde", "solution(predict)"],
    }
    return run_sessions(folder, sessions, first=[source for key, source in cells.items() if key])


@pytest.mark.parametrize("cell", ["ravine-map", "back_to_grams", "three_rates", "slider"])
def test_a_cell_after_a_demo_that_was_waiting(regression, cell):
    shown = regression[cell]
    assert (shown.failed, shown.has_button, shown.text.count("\n")) == (False, True, 0)
    assert "has yet to run with your answers" in shown.text


@pytest.mark.parametrize(
    ("session", "words"),
    [
        ("still waiting", "waiting for `standardize`"),
        ("stub", "`predict` is not written yet"),
        ("by name", "Hint 2 of"),
        ("misspelt", "Did you mean 'predict'?"),
        ("ungraded", 'Run `ask("first_try")`'),
        ("called", "Pass the function itself"),
        ("not imported", "from course_utils import sigmoid"),
        ("broken", "The cell that defines `typo` cannot run (line 1"),
        ("interrupted", "Stopped."),
        ("untried", "Have a go at `predict` first"),
        ("unwritten", "Write your own answer first"),
        ("no such question", "'largest_safe_rate', 'other_units'"),
    ],
)
def test_a_calm_line(regression, session, words):
    assert not regression[session].tracebacks
    assert words in regression[session].text


@pytest.mark.parametrize("session", ["own slip", "own name"])
def test_a_learners_own_error_keeps_its_traceback(regression, session):
    assert (regression[session].text, len(regression[session].tracebacks)) == ("", 1)


def test_the_card_does_not_suggest_a_call_that_hangs(regression):
    assert "still running" in regression["endless"].text
    assert "example(" not in regression["endless"].text


def test_solutions_come_beside_the_learners_own_and_never_in_grading(regression):
    assert regression["tried"].text == (
        "Your predict:\ndef predict(x, theta):\n    return x < '<b>'\n\n"
        "A worked solution:\ndef predict(x, theta):\n    m, b = theta\n    return m * x + b"
    )
    assert "<b>" not in regression["tried"].html
    assert "> Stable, but slow.\n\n**A model answer**\n\n> It is stable" in regression["written"].text
    assert regression["graded"].text == ""


def test_deleted_cells_and_an_old_list_of_functions(tmp_path):
    notebook = solved(OPTIMISERS)
    notebook["cells"] = [cell for cell in notebook["cells"] if cell["id"] not in ("load_data", "adam_step")]
    cells = save(tmp_path, OPTIMISERS, notebook)
    stub = "def plain_step(theta, gradient, lr):\n    raise NotImplementedError()"
    sessions = {
        "data": [*answers(OPTIMISERS), cells["batches_in_order"]],
        "answer": ["check(adam_step)"],
        "old list": [stub, "steps = [plain_step]", cells["plain_step"], "ready(*steps)"],
    }
    shown = run_sessions(tmp_path, sessions, first=[cells["imports"], cells["runner"]])
    assert "No cell above makes `mass`" in shown["data"].text
    assert "mass = table[:, 3] / 1000" in shown["data"].text
    assert "def adam_step(theta, v, s, t, gradient, lr" in shown["answer"].text
    assert "an older version of `plain_step`" in shown["old list"].text


@pytest.mark.parametrize("slip", ["print(1 / 0)", "print(1", "hint(standardize)"])
def test_catching_up_names_the_cell_at_which_it_stopped(tmp_path, slip):
    notebook = solved(REGRESSION)
    notebook["cells"] = [cell for cell in notebook["cells"] if "plot" not in "".join(cell["source"])]
    notebook["cells"].insert(2, code(f"# Mine\n{slip}") | {"id": "mine"})
    cells = save(tmp_path, REGRESSION, notebook)
    sessions = {
        "stopped": [cells["imports"], cells["mine"], cells["check_predict"]],
        "mended": [cells["imports"], cells["mine"], "print(1)", cells["check_predict"]],
        "skipped": [cells["imports"], cells["check_predict"], cells["check_loss_function"]],
    }
    shown = run_sessions(tmp_path, sessions)
    assert all(one.has_button and not one.tracebacks for one in shown.values())
    assert "an error in cell [2] above" in shown["stopped"].text and shown["stopped"].text.endswith("# Mine")
    assert all("has not run since the kernel started" in shown[key].text for key in ("mended", "skipped"))


def test_words_of_ones_own(tmp_path):
    cells = save(tmp_path, CBOW, solved(CBOW))
    groups = cells["pca"][cells["pca"].index("groups = {") : cells["pca"].index("chosen =")]
    small = "groups = {'a': ['my', 'thy', 'his'], 'b': ['shall', 'will']}\n"
    queries = cells["neighbours"].replace('"hath"', '"Kingg"')
    sessions = {
        "long": [cells["guesses"].replace("my good lord of york", "my good lord of york is here")],
        "rare": [cells["guesses"].replace("lord of york", "lord of zzzz")],
        "query": [queries],
        "unknown": [cells["pca"].replace(groups, small.replace("thy", "zzzz"))],
        "few": [cells["pca"].replace(groups, small), cells["distances"]],
    }
    first = [cells[key] for key in ("imports", "tokens", "plays", "vocabulary")] + answers(CBOW)
    first += [cells["baselines"], "trained = untrained", cells["neighbours"]]
    shown = run_sessions(tmp_path, sessions, first)
    assert not any(one.tracebacks for one in shown.values())
    assert "has 7 words. Give exactly five" in shown["long"].text
    assert "Did you mean 'king'" in shown["query"].text
    assert all("'zzzz' is not among the 1,000 words" in shown[key].text for key in ("rare", "unknown"))
    assert (shown["few"].failed, shown["few"].text.startswith("<Figure")) == (False, True)


@pytest.mark.slow
def test_validate_runs_an_assert_cell_too_and_bears_a_copied_cell(tmp_path):
    notebook = solved(REGRESSION)
    notebook["cells"] = [cell for cell in notebook["cells"] if cell["id"] in ("imports", "predict")]
    test = {"grade": True, "grade_id": "own", "locked": True, "solution": False, "points": 1}
    notebook["cells"] += [
        notebook["cells"][1] | {"id": "pasted"},
        code("assert predict(1, [1, 1]) == 3", nbgrader=test) | {"id": "own"},
    ]
    save(tmp_path, REGRESSION, notebook)
    (failure,) = validate(tmp_path / f"{REGRESSION}.ipynb", Config())["failed"]
    assert "AssertionError" in failure["raw_error"]
