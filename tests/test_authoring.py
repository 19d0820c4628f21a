"""An instructor's own lesson, and `course verify` as a judge of checks that are weak or wrong."""

import json

import pytest
from courses import grade, make_course, run, submit
from lessons import LESSONS, lesson

from course_utils.authoring.lesson import load_lesson
from course_utils.authoring.mutants import mutants
from course_utils.authoring.verify import verify_exercise
from course_utils.classroom.release import release_lesson
from course_utils.demo.students import fill_in
from course_utils.errors import CourseError
from course_utils.publishing.new import new_lesson


@pytest.fixture
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    course = make_course(tmp_path)
    new_lesson(course, "stats")
    return course


def edit(course, old, new, file="exercises.py"):
    """Returns the number of the line that was edited."""
    path = course.source("stats") / file
    text = path.read_text()
    path.write_text(text.replace(old, new, 1))
    return text[: text.index(old)].count("\n") + 1


def faults(course):
    return "\n".join(verify_exercise(load_lesson(course.source("stats")), "variance", 5).faults)


@pytest.mark.parametrize("name", LESSONS)
@pytest.mark.slow
def test_the_lessons_are_proved(name):
    """On a few seeds. `make verify` runs all 200."""
    for function in lesson(name).exercises:
        proof = verify_exercise(lesson(name), function, 8)
        assert proof.faults + proof.gaps + proof.suggestions == []
        assert proof.caught > 0


def test_the_course_has_enough_exercises():
    assert sum(len(lesson(name).exercises) for name in LESSONS) >= 28


def test_a_new_lesson_goes_from_verify_to_report(course):
    assert "0 survived; 0 faults" in run(course.root, "course", "verify", "stats", "--seeds", "20").stdout
    wrong = fill_in(
        course.release("stats") / "stats.ipynb", {"variance": "variance = lambda x: np.var(x, ddof=1)"}
    )
    submit(course, "stats", "s001", wrong)
    (course.release("stats") / "mine.ipynb").write_text(json.dumps(wrong))
    at_home = json.loads(
        run(course.release("stats"), "course", "check", "mine.ipynb", "--json", status=1).stdout
    )
    assert at_home["exercises"]["variance"]["mistake"] == "divided-by-n-minus-1"
    assert grade(course, "stats")["s001"].exercises["variance"].mistake == "divided-by-n-minus-1"
    run(course.root, "course", "report", "stats")
    assert "divided-by-n-minus-1" in (course.root / "reports/stats.html").read_text()


def test_declarations_can_read_data_files_and_recurse(course):
    (course.source("stats") / "zero.txt").write_text("0")
    edit(
        course,
        "return np.var(x)",
        "return from_the_library(list(x)) if hasattr(x, 'T') else np.var(x) + ZERO",
    )
    edit(course, "+ ZERO", "+ np.loadtxt('zero.txt')")
    edit(course, "variance = Exercise(", "open('zero.txt').close()\nvariance = Exercise(")
    assert faults(course) == ""


def test_new_never_writes_over_a_lesson(course):
    for name in ("stats", "../outside"):
        with pytest.raises(CourseError):
            new_lesson(course, name)


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("return np.var(x)", "return np.std(x)", "from_the_library fails on the public cases"),
        ('"/ (len(x) - 1)"', '"/ x.size"', "the mistake divided-by-n-minus-1 passes"),
        (
            '("deviations**2", "deviations")',
            '("/ len(x)", "/ (x.size - 1)")',
            "not-squared is taken for divided",
        ),
        ("rng.normal(size=5)", "np.random.normal(size=5)", "from `rng` alone"),
    ],
)
def test_verify_finds_faulty_declarations(course, old, new, fault):
    edit(course, old, new)
    assert fault in faults(course)


def test_verify_finds_cases_that_let_a_mutant_through(course):
    path = course.source("stats") / "exercises.py"
    rarely_telling = "lambda rng: [Case(np.array([-1.0, 1.0]) + (rng.random() < 0.05))]"
    path.write_text(f"{path.read_text()}\nvariance.cases({rarely_telling})\n")
    assert "a mutant behaves differently" in faults(course)


@pytest.mark.parametrize(
    ("old", "new", "offset", "cause"),
    [
        ("for n in (3, 8):", "for n in (3, 8)", 0, "SyntaxError"),
        ("rng.normal(size=5)", "rng.nomral(size=5)", 0, "AttributeError"),
        ("    hints=[", "    hnits=[", -2, "hnits"),
        ('    "variance",', '    "varience",', -1, "Did you mean 'variance'"),
        ('("/ len(x)"', '("/ n"', -3, "occurs 0 times"),
        ('"/ (len(x) - 1)"', '"/ (len(x) - 1"', -3, "SyntaxError"),
        ("yield Case(1e9", "yield print(1e9 if 0 else 0) or dict(a=1e9", -4, "only Case"),
    ],
)
def test_a_fault_is_reported_with_its_file_and_line(course, old, new, offset, cause):
    line = edit(course, old, new) + offset
    with pytest.raises(CourseError, match=rf"source/stats/exercises.py:{line}: .*{cause}"):
        faults(course)


def test_a_failed_release_leaves_the_old_one(course):
    before = (course.release("stats") / "stats.ipynb").read_bytes()
    edit(course, "### END SOLUTION", "", "stats.ipynb")
    with pytest.raises(CourseError, match="cell 4: put `### BEGIN"):
        release_lesson(course, "stats")
    assert (course.release("stats") / "stats.ipynb").read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new", "file"),
    [
        ("Run the cell", "Run this cell", "stats.ipynb"),
        ("(3, 8)", "(3, 9)", "exercises.py"),
        ("Start by", "Begin by", "exercises.py"),
    ],
)
def test_drift_is_noticed(course, old, new, file):
    assert not release_lesson(course, "stats", write=False)
    edit(course, old, new, file)
    assert release_lesson(course, "stats", write=False)


def test_every_kind_of_mutant_is_made():
    solution = "def f(a, b):\n    c = -a.T @ b + 2\n    return np.sum(np.maximum(c, b), axis=0)"
    made = "\n".join(mutant.source for mutant in mutants(solution))
    for text in ("b - 2", "c = a.T", "b + 3", "axis=1", "-a @", "maximum(b, c)", "    pass", "np.mean("):
        assert text in made
