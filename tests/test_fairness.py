"""Equal to stock nbgrader, or not final: the solution goes first, and the course's settings count."""

import json
import sys
import venv
from dataclasses import replace

import nbformat
import pytest
from courses import CBOW, REGRESSION, as_files, code, make_course, run, solved
from ordinary import NAME, answer, asserts, filled, given, hand_in, hidden, write_course

from course_utils.classroom.execution import limits_and_rules
from course_utils.classroom.planning import make_plan
from course_utils.classroom.release import generate
from course_utils.errors import CourseError
from course_utils.grading.cluster import grade_on_cluster
from course_utils.grading.grader import Grader
from course_utils.grading.rehearsal import SolutionFails, Trial, rehearse
from course_utils.grading.scorecard import Scorecard
from course_utils.grading.work import Work
from course_utils.record.assignment import Assignment
from course_utils.record.course import open_course
from course_utils.sandbox.usage import Usage

RIGHT, WRONG = "def f(x):\n    return 2 * x", "def f(x):\n    return x"
SIMPLE = [answer("f", RIGHT), asserts("t", "assert f(2) == 4")]


def planned(folder, cells, config="", **options):
    course = open_course(write_course(folder, cells, config, **options))
    return make_plan(Assignment(course, NAME)), json.loads(generate(course, NAME)[f"{NAME}.ipynb"])


def graded(grader, notebook, **files):
    card = grader.grade("s001", Work(as_files(NAME, {f"{NAME}.ipynb": notebook, **files})))
    assert card.status == "graded", card.notes
    return card


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """One whose solution reads shared data, with the settings that can be tried side by side."""
    cells = [
        given("import sys\nn = int(open('../../../data/n.txt').read())"),
        given("raise SystemExit", "never"),
        given("shown = 2", "demo"),
        answer("f", RIGHT),
        answer("g", "g = 4"),
        asserts("hidden", hidden("assert f(n) == 4")),
        asserts("t", "print('noise', file=sys.stderr)\nassert g == 4"),
    ]
    config = """
c.IgnorePattern.enabled, c.IgnorePattern.pattern = True, "^noise"
c.ExecutePreprocessor.skip_cells_with_tag = "never"
c.CourseDirectory.ignore = ["*.log"]
"""
    folder = tmp_path_factory.mktemp("course")
    plan, released = planned(folder, cells, config, files={"data/n.txt": "2", "data/marks.txt": "2"})
    with Grader(plan) as grader:
        yield lambda files={}, change=lambda cells: None, **answers: _graded(
            grader, released, files, change, answers
        )


def _graded(grader, released, files, change, answers):
    notebook = filled(released, **{"f": RIGHT, "g": "g = 4", **answers})
    change(notebook["cells"])
    return graded(grader, notebook, **files)


def holds(card):
    return {name: result.held for name, result in card.exercises.items() if result.held}


def test_the_solutions_data_is_opened_and_the_settings_count(course):
    card = course()
    assert (card.score, card.notes, card.flags, holds(card)) == (2, [], [], {})
    assert course({"n.txt": "4"}, g="g = int(open('n.txt').read())").score == 2
    assert course({"n.log": "4"}, g="g = int(open('n.log').read())").score == 1


def test_a_cell_below_a_wholly_hidden_test_stays_below_it(course):
    card = course(change=lambda cells: cells.insert(6, code(WRONG)))
    assert (card.score, card.notes) == (2, [])


def test_cells_count_in_the_students_order_and_with_a_demos_variable(course):
    assert course(change=lambda cells: cells.insert(3, cells.pop(4)), f=f"k = g\n{RIGHT}").score == 2
    assert course(g="g = 2 * shown").score == 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("import nowhere, math", "a package that the grader lacks (nowhere)"),
        ("open('../../../data/marks.txt')", "denied a file;"),
        (f"open('../../../source/{NAME}/{NAME}.ipynb')", "denied a file;"),
        ("raise MemoryError", "memory"),
    ],
)
def test_points_lost_to_the_grader_are_held(course, line, cause):
    card = course(g=f"{line}\ng = 4")
    assert (card.score, list(holds(card))) == (1, ["t"])
    assert cause in holds(card)["t"]


def test_a_wrong_answer_is_final_whatever_a_scratch_cell_lacks(course):
    card = course(change=lambda cells: cells.insert(0, code("import nowhere")), f=WRONG)
    assert (card.score, holds(card)) == (1, {})


def test_what_the_solution_did_without_may_still_be_needed(tmp_path):
    reads = "open('../../../data/n.txt').close()\nopen('../../../nbgrader_config.py').close()"
    plan, released = planned(tmp_path, [given(reads), *SIMPLE], files={"data/n.txt": ""})
    with Grader(plan) as grader:
        assert graded(grader, filled(released, f=f"{reads.split()[0]}\n{RIGHT}")).score == 1
        assert list(holds(graded(grader, filled(released, f=f"{reads}\n{RIGHT}")))) == ["t"]


def test_a_lesson_holds_only_what_the_grader_may_have_cost(tmp_path):
    softmax = "def softmax(z):\n    e = {}.exp(z - z.max(0))\n    return e / e.sum({})"
    answers = {
        "import nowhere\n" + softmax.format("nowhere", 0): "lacks (nowhere)",
        softmax.format("__import__('nowhere')", 0): "lacks (nowhere)",
        f"open('{tmp_path}/nbgrader_config.py')\n" + softmax.format("np", None): "",
        "import nowhere, numpy\n" + softmax.format("numpy", None): "",
    }
    with Grader(make_plan(Assignment(make_course(tmp_path, CBOW), CBOW))) as grader:
        for source, cause in answers.items():
            held = holds(grader.grade("s001", Work(as_files(CBOW, solved(CBOW, softmax=source)))))
            assert list(held) == (["softmax"] if cause else []), source
            assert cause in held.get("softmax", "")


def test_an_answer_may_read_what_a_waiting_demo_makes(tmp_path):
    notebook = solved(REGRESSION)
    last = [
        cell for cell in notebook["cells"] if "def " in cell["source"] and "nbgrader" in cell["metadata"]
    ][-1]
    last["source"] = last["source"].replace("    return ", "    print(loss)\n    return ")
    assert "print(loss)" in last["source"]
    with Grader(make_plan(Assignment(make_course(tmp_path, REGRESSION), REGRESSION))) as grader:
        assert grader.grade("s001", Work(as_files(REGRESSION, notebook))).all_passed


@pytest.mark.parametrize(
    ("solution", "words"),
    [
        (WRONG, "AssertionError"),
        (f"import nowhere\n{RIGHT}", "(nowhere); install that"),
        (f"open('../../../source/{NAME}/{NAME}.ipynb')\n{RIGHT}", "is not opened to students"),
        (f"import os; os.listdir('../../../submitted/s001')\n{RIGHT}", "is not opened to students"),
    ],
)
def test_a_solution_that_fails_is_named_with_its_cause(tmp_path, solution, words):
    cells = [answer("f", solution), asserts("t", hidden("assert f(2) == 4"))]
    plan, released = planned(tmp_path, cells, files={"submitted/s001/x": ""})
    with Grader(plan) as grader, pytest.raises(SolutionFails, match="t earns 0 of 1") as failure:
        graded(grader, released)
    assert words in str(failure.value)


@pytest.mark.slow
def test_nobody_is_scored_until_the_solution_passes(tmp_path):
    _, released = planned(tmp_path, [answer("f", WRONG), *SIMPLE[1:]])
    for number in range(6):
        hand_in(tmp_path, f"s{number}", filled(released, f=RIGHT))
    assert "nobody was scored" in run(tmp_path, "course", "grade", NAME, status=2).stderr
    assert not list(tmp_path.glob("autograded/*/*"))
    write_course(tmp_path, [answer("f", WRONG), asserts("t", "assert f(2) == 4", tags=["unsolved"])])
    assert "6 of 6 graded" in run(tmp_path, "course", "grade", NAME).stdout


def test_default_limits_grow_but_never_so_as_to_change_a_final_score(tmp_path):
    plan, _ = planned(tmp_path, SIMPLE)

    def needs(plan, **usage):
        return rehearse(plan, lambda _limits: Trial(Scorecard("", "", "graded", 0), Usage(**usage), []))

    assert needs(plan, memory_mb=900).limits.memory_mb == 4096
    outcomes = [needs(plan, longest_seconds=seconds) for seconds in (2.9, 3.1, 9.9, 10.1, 45)]
    assert [one.limits.cell_seconds for one in outcomes] == [30, 30, 30, 60, 240]
    assert [one.allowance.is_time_tight for one in outcomes] == [False, True, True, True, True]
    chosen = replace(plan, rules=replace(plan.rules, chosen_limits=("memory_mb",)))
    assert needs(chosen, memory_mb=900).limits.memory_mb == 1024


@pytest.mark.parametrize(
    ("config", "seconds"),
    [
        ("", 30),
        ("c.Execute.timeout = 90", 90),
        ("c.ExecutePreprocessor.timeout = 5", 5),
        ("c.Execute.timeout = None", 600),
    ],
)
def test_nbgraders_time_out_is_the_limit(tmp_path, config, seconds):
    assert limits_and_rules(open_course(write_course(tmp_path, SIMPLE, config)))[0].cell_seconds == seconds


@pytest.mark.parametrize(
    ("config", "name"),
    [
        ("c.Execute.timeout_func = lambda cell: 5", "Execute.timeout_func"),
        ("c.Execute.enabled = False", "Execute.enabled"),
        ("c.ExecutePreprocessor.on_cell_start = print", "Execute.on_cell_start"),
        ("c.Execute.extra_arguments = ['--pylab']", "--pylab"),
        ("c.Autograde.post_convert_hook = print", "Autograde.post_convert_hook"),
        ("c.Autograde.sanitize_preprocessors.append('mine.Step')", "adds mine.Step"),
        ("c.Autograde.autograde_preprocessors = ['nbgrader.preprocessors.Execute']", "lacks SaveAutoGrades"),
        ("c.Execute.timeout = 'long'", "timeout"),
        ("c.Execute.kernel_name = 'elsewhere'", "'elsewhere', is not installed"),
    ],
)
def test_a_setting_that_cannot_be_honoured_stops_the_run_by_name(tmp_path, config, name):
    with pytest.raises(CourseError, match=name):
        make_plan(Assignment(open_course(write_course(tmp_path, SIMPLE, config)), NAME))


def test_the_kernels_own_python_runs_the_work(tmp_path, monkeypatch):
    venv.create(tmp_path / "env", symlinks=True)
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "only_there.py").write_text("FACTOR = 2")
    (packages / "ours.pth").write_text("\n".join(path for path in sys.path if path.endswith("site-packages")))
    argv = [f"{tmp_path}/env/bin/python", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = {"argv": argv, "display_name": "", "language": "python", "env": {"ZERO": "0"}}
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "course"))
    solution = "import only_there, os\nf = lambda x: only_there.FACTOR * x + int(os.environ['ZERO'])"
    files = {"kernels/other/kernel.json": json.dumps(spec)}
    plan, released = planned(
        tmp_path / "course", [answer("f", solution), *SIMPLE[1:]], kernel="other", files=files
    )
    with Grader(plan) as grader:
        assert graded(grader, filled(released, f=solution)).score == 1


def test_another_assignment_with_the_same_ids_is_not_a_zero(tmp_path):
    def titled(title):
        return [nbformat.v4.new_markdown_cell(title), *SIMPLE]

    other = nbformat.v4.new_notebook(cells=titled("# Second"))
    plan, released = planned(tmp_path, titled("# First"), files={"source/two/two.ipynb": json.dumps(other)})
    with Grader(plan) as grader:
        assert grader.grade("s001", Work(as_files(NAME, other))).status == "wrong_notebook"
        released["cells"][0]["source"] = "# An earlier title"
        assert graded(grader, filled(released, f=RIGHT)).score == 1


def test_verify_shows_where_the_asserts_are_weak(tmp_path):
    cells = [answer("f", "def f(x):\n    return x * x + 1"), asserts("t", "assert f(2) == 5")]
    shown = run(
        write_course(tmp_path, [*cells, asserts("free", "pass")]), "course", "verify", status=1
    ).stdout
    assert "the solution earns 2 of 2" in shown
    assert "FAULT: free gives points to a blank" in shown
    assert "no test notices line 3: `x * x` to `x + x`" in shown
    assert "x * x - 1" not in shown


@pytest.mark.slow
def test_on_a_cluster_too_the_solution_goes_first(tmp_path):
    from distributed import LocalCluster

    good, released = planned(tmp_path / "good", SIMPLE)
    bad, _ = planned(tmp_path / "bad", [answer("f", WRONG), *SIMPLE[1:]])
    jobs = [("s001", Work(as_files(NAME, filled(released, f=RIGHT))))]
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **options) as cluster:
        assert [card.score for card in grade_on_cluster(good, jobs, cluster.scheduler_address)] == [1]
        with pytest.raises(SolutionFails):
            next(grade_on_cluster(bad, jobs, cluster.scheduler_address))
