"""What is done once for the class, or more cheaply than in a kernel, changes nothing that a notebook sees."""

import base64
import io
import json

import numpy as np
import pytest
from courses import CBOW, as_files, code, grade, make_course, mistaken, position, solved
from lessons import lesson
from ordinary import NAME, answer, asserts, filled, given, hand_in, write_course
from PIL import Image

from course_utils.authoring.build import PUBLIC, build_suites
from course_utils.authoring.variant import Variant
from course_utils.classroom.planning import make_plan
from course_utils.classroom.release import generate
from course_utils.grading.grader import Grader
from course_utils.grading.recall import Recall
from course_utils.grading.work import Work
from course_utils.judge.verdict import judge, score
from course_utils.record.assignment import Assignment
from course_utils.record.course import open_course

ROWS = 100_000
READ = "np.loadtxt('table.txt')"
SAVED = "plt.savefig('usual.png', bbox_inches='tight')\nprint(plt.imread('usual.png').shape[:2])"


@pytest.fixture(scope="module")
def run_answer(tmp_path_factory):
    cells = [
        given("import numpy as np\nimport matplotlib.pyplot as plt"),
        answer("a", f"table = {READ}"),
        asserts("t", f"assert table.sum() == {12 * ROWS}"),
    ]
    files = {f"source/{NAME}/table.txt": "12\n" * ROWS}
    course = open_course(write_course(tmp_path_factory.mktemp("fast"), cells, files=files))
    released = json.loads(generate(course, NAME)[f"{NAME}.ipynb"])
    with Grader(make_plan(Assignment(course, NAME))) as grader:

        def run(source):
            card = grader.grade("s001", Work(as_files(NAME, filled(released, a=source))))
            return card.score, json.loads(card.files[f"{NAME}.ipynb"])["cells"][1]["outputs"]

        yield run


def test_a_table_that_was_parsed_ahead_is_each_students_own(run_answer):
    unparsed = "np.lib._npyio_impl._read = None"  # so that only the copy can serve
    assert run_answer(f"{unparsed}\ntable = {READ}")[0] == 1
    assert run_answer(f"table = {READ}\ntable += 1")[0] == 0
    assert run_answer(f"first = {READ}\nfirst += 1\ntable = {READ}")[0] == 1
    assert run_answer(f"table = {READ[:-1]}, skiprows=1)")[0] == 0
    assert run_answer(f"open('table.txt', 'w').write('13\\n' * {ROWS})\ntable = {READ}")[0] == 0


@pytest.mark.parametrize("legend", ["", "plt.legend(['far'], bbox_to_anchor=(1.5, 1))"])
def test_a_figure_shows_all_that_was_drawn(run_answer, legend):
    _, (printed, shown) = run_answer(f"plt.bar([1], [1], color='red')\n{legend}\n{SAVED}")
    image = np.array(Image.open(io.BytesIO(base64.b64decode(shown["data"]["image/png"]))))
    assert np.allclose(image.shape[:2], eval(printed["text"]), atol=2)
    assert (image[..., :3] == (255, 0, 0)).all(axis=2).mean() > 0.3


def test_a_library_sees_the_variables_that_were_set_before_its_import(tmp_path):
    cells = [
        given("import os\nos.environ['MPLBACKEND'] = 'pdf'"),
        answer("a", "expected = 'pdf'"),
        asserts("t", "import matplotlib\nassert matplotlib.get_backend() == expected"),
    ]
    course = open_course(write_course(tmp_path, cells))
    released = json.loads(generate(course, NAME)[f"{NAME}.ipynb"])
    answers = {
        "import sys\nassert 'matplotlib' in sys.modules\nexpected = 'pdf'": 1,  # still imported ahead
        "os.environ['MPLBACKEND'] = expected = 'svg'": 1,
        "%env MPLBACKEND=svg\nexpected = 'pdf'": 0,
    }
    with Grader(make_plan(Assignment(course, NAME))) as grader:
        for source, points in answers.items():
            assert grader.grade("s001", Work(as_files(NAME, filled(released, a=source)))).score == points


@pytest.fixture(scope="module")
def results_of(tmp_path_factory):
    with Grader(make_plan(Assignment(make_course(tmp_path_factory.mktemp("cbow"), CBOW), CBOW))) as grader:
        yield lambda notebook: grader.grade("s001", Work(as_files(CBOW, notebook))).exercises


def failed(results):
    return {name for name, result in results.items() if result.state != "passed"}


def test_two_mistakes_that_cancel_cost_points_once(results_of):
    wrong = {"back_prop": "sign-flipped", "gradient_descent": "ascent"}
    notebook = solved(CBOW, **{name: mistaken(CBOW, name, label) for name, label in wrong.items()})
    assert failed(results_of(notebook)) == {"back_prop"}


def test_what_a_full_run_leaves_in_the_process_costs_no_other_exercise(results_of):
    notebook = solved(CBOW, gradient_descent="def gradient_descent(*args):\n    return args[9]")
    notebook["cells"].insert(position(notebook, "back_prop"), code("np.log = np.log2"))
    assert failed(results_of(notebook)) == {"gradient_descent"}


def test_cases_that_are_sent_together_keep_the_replies_before_a_crash(results_of):
    softmax = lesson(CBOW).solution("softmax").replace("def softmax(", "def right(")
    softmax += "\nimport os\ndef softmax(z):\n    return right(z) if abs(z).max() < 100 else os._exit(3)"
    result = results_of(solved(CBOW, softmax=softmax))["softmax"]
    assert "ended the Python process" in result.wrong and 0 < result.score < result.max_score


@pytest.mark.parametrize("name", ["initialize_model", "softmax"])
def test_a_recalled_verdict_is_the_judges_own(name):
    checks, recall = build_suites(lesson(CBOW), PUBLIC)[0].exercises[name], Recall()
    solution = lesson(CBOW).solution(name)
    sources = [solution, *(one.code(solution) for one in lesson(CBOW).exercises[name].wrong_answers)]
    for source in [one for one in sources if "default_rng()" not in one] * 2:
        ours, theirs = (way(checks, Variant(lesson(CBOW), name, source)) for way in (recall.judge, judge))
        assert (ours.wrong, score(ours)) == (theirs.wrong, score(theirs))
    first, second = (recall.judge(checks, Variant(lesson(CBOW), name, solution)) for _ in range(2))
    assert first is second


@pytest.mark.slow
def test_an_assignments_large_data_is_stored_once_however_many_files_it_has(tmp_path):
    files = {f"source/{NAME}/data/{n}.txt": "" for n in range(1001)} | {f"source/{NAME}/big": "x" * 2**21}
    cells = [answer("a", "size = len(open('big').read())"), asserts("t", "assert size == 2**21")]
    course = open_course(write_course(tmp_path, cells, files=files))
    for student in ("s001", "s002"):
        hand_in(tmp_path, student, json.loads((course.source(NAME) / f"{NAME}.ipynb").read_text()))
    assert [card.score for card in grade(course, NAME).values()] == [1, 1]
    assert (course.autograded("s001", NAME) / "big").samefile(course.autograded("s002", NAME) / "big")
