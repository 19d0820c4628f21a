"""A small graded class for the tests of marking. It is graded once, and each test gets a copy."""

import json
import shutil
import tempfile
from functools import cache
from pathlib import Path

from courses import grade, make_course, submit

from course_utils.demo.students import fill_in
from course_utils.judge.stored import load_suite
from course_utils.publishing.new import new_lesson
from course_utils.record.assignment import Assignment
from course_utils.record.course import open_course
from course_utils.record.ledger import load_grades, open_ledger

LESSON, WHY, CHECK = "stats", "why_doubling", "check_variance"
RIGHT = "def variance(x):\n    return np.var(x)"
BIASED = "def variance(x):\n    return np.var(x, ddof=1)"
HOSTILE = "<img src=x onerror='window.pwned=1'><script>window.pwned=1</script> [a](javascript:pwned=1)"
ESSAYS = {
    "s001": "Four times: $(2d)^2 = 4d^2$.",
    "s002": "It doubles.",
    "s003": "It doubles.",
    "s004": f"=1+1;=2+2 {HOSTILE}",
    "007": "Größer, by β.",
    "s006": None,
}
RUBRIC = """
[why_doubling]
right = { points = 0, text = "All there." }
factor = { points = -0.5, text = "The factor is $4$." }
reason = { points = -0.25, text = "Say why." }
"""


def hand_in(course, student, essay, code=RIGHT):
    answers = {"variance": code} | ({WHY: essay} if essay else {})
    submit(course, LESSON, student, fill_in(course.release(LESSON) / f"{LESSON}.ipynb", answers))


@cache
def _graded():
    folder = tempfile.TemporaryDirectory()
    course = make_course(Path(folder.name))
    new_lesson(course, LESSON)
    (course.source(LESSON) / "rubric.toml").write_text(RUBRIC)
    public = load_suite((course.release(LESSON) / "checks.json").read_text()).exercises["variance"]
    known = [case.args[0].tolist() for case in public.cases]
    by_heart = f"def variance(x):\n    return np.var(x) if x.tolist() in {known} else -123.0"
    for student, essay in ESSAYS.items():
        code = {"s002": BIASED, "s003": BIASED + "  # mine", "s004": by_heart}.get(student, RIGHT)
        hand_in(course, student, essay, code)
    grade(course, LESSON)
    return folder


def graded_class(folder):
    shutil.copytree(_graded().name, folder, dirs_exist_ok=True)
    return open_course(folder)


def grades(course):
    return {one.student: one for one in load_grades(course, LESSON)}


def scores(course, question=WHY):
    return {student: one.standings[question].score for student, one in grades(course).items()}


def mark(course, student, score, comment=None):
    """As another marker would, in another program."""
    with open_ledger(Assignment(course, LESSON), [student]) as ledger:
        ledger.add([ledger.grade(student).mark(WHY, score, marker="other")])
        if comment:
            ledger.add([ledger.grade(student).comment(WHY, comment, "other")])


def edit_cell(course, grade_id, source=None, **metadata):
    path = course.source(LESSON) / f"{LESSON}.ipynb"
    notebook = json.loads(path.read_text())
    for cell in notebook["cells"]:
        if cell["metadata"].get("nbgrader", {}).get("grade_id") == grade_id:
            cell["metadata"]["nbgrader"] |= metadata
            cell["source"] = source or cell["source"]
    path.write_text(json.dumps(notebook))
