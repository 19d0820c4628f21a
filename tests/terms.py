"""A small assignment, for tests of the record: an assert worth 20 points, and a written question worth 2."""

import json

import nbformat
from courses import make_course, open_gradebook, zipped

from course_utils.classroom.run import Options, grade_class
from course_utils.lms.intake import import_download
from course_utils.record.ledger import load_grades

HW = "hw"
RIGHT, WRONG = "def double(x):\n    return 2 * x", "def double(x):\n    return x"
_KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


def cell(kind, source, grade_id, **flags):
    meta = {"grade": False, "solution": False, "locked": False, "schema_version": 3, "grade_id": grade_id}
    new = nbformat.v4.new_code_cell if kind == "code" else nbformat.v4.new_markdown_cell
    return new(source, id=grade_id, metadata={"nbgrader": meta | flags})


def notebook(code=RIGHT, why="Because.", points=2, test="assert double(2) == 4", more=None, title=HW):
    """With `why=None` it lacks that question; `more` is the answer to one that was added later."""
    cells = [
        nbformat.v4.new_markdown_cell(f"# {title}", id="title"),
        cell("code", code, "double", solution=True),
        cell("code", test, "test", grade=True, points=20),
    ]
    for name, text, worth in (("why", why, points), ("more", more, 8)):
        if text is not None:
            cells.append(nbformat.v4.new_markdown_cell(f"Say {name}.", id=f"ask-{name}"))
            cells.append(cell("markdown", text, name, grade=True, solution=True, points=worth))
    return nbformat.v4.new_notebook(cells=cells, metadata=_KERNEL)


def write_source(course, lesson=HW, **options):
    solution = "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
    course.source(lesson).mkdir(parents=True, exist_ok=True)
    text = json.dumps(notebook(solution, title=lesson, **{"why": "The model answer."} | options))
    (course.source(lesson) / f"{lesson}.ipynb").write_text(text)


def small_course(folder):
    write_source(course := make_course(folder))
    return course


def download(course, files, lesson=HW):
    """Import a zip of these notebooks, or texts."""
    texts = {name: one if isinstance(one, str | bytes) else json.dumps(one) for name, one in files.items()}
    (path := course.root / "download.zip").write_bytes(zipped(texts))
    return import_download(course, lesson, path)


def blackboard(student, day, name="hw.ipynb"):
    return f"HW_{student}_attempt_2030-01-{day:02d}-10-00-00_{name}"


def moodle(number, name="hw.ipynb"):
    return f"Student {number}_{number}_assignsubmission_file/{name}"


def type_in(course, student, question="why", score=None, extra=None, comment=None, lesson=HW):
    """As the formgrader does."""
    with open_gradebook(course) as book:
        if score is not None or extra is not None:
            row = book.find_grade(question, lesson, lesson, student)
            row.manual_score, row.extra_credit, row.needs_manual_grade = score, extra, False
        if comment is not None:
            book.find_comment(question, lesson, lesson, student).manual_comment = comment
        book.db.commit()


def grades(course, lesson=HW):
    return {grade.student: grade for grade in load_grades(course, lesson)}


def finals(course, lesson=HW):
    return {student: grade.final_score for student, grade in grades(course, lesson).items()}


def regrade(course, lesson=HW, **options):
    return grade_class(course, lesson, Options(**options)).describe()
