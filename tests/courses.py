"""Helpers for tests that need a course folder, submissions and the real commands."""

import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

from lessons import ROOT, lesson
from nbgrader.api import Gradebook

from course_utils.classroom.run import Options, grade_class
from course_utils.demo.students import copy_course, fill_in, model_answers
from course_utils.record.course import open_course
from course_utils.record.ledger import load_grades

REGRESSION, CBOW = "01_gradient_descent", "03_word_embeddings"
BIN = Path(sys.executable).parent


def make_course(folder, *lessons):
    folder.mkdir(parents=True, exist_ok=True)
    copy_course(ROOT, folder, list(lessons))
    return open_course(folder)


def blank(name):
    return fill_in(ROOT / "release" / name / f"{name}.ipynb", {})


def solved(name, **answers):
    """The student version with the model answers, except for `answers`."""
    return fill_in(ROOT / "release" / name / f"{name}.ipynb", model_answers(lesson(name)) | answers)


def mistaken(name, function, mistake):
    """The source of one of the lesson's known mistakes."""
    answer = next(a for a in lesson(name).exercises[function].wrong_answers if a.label == mistake)
    return answer.code(lesson(name).solution(function))


def code(source, **metadata):
    return {
        "cell_type": "code",
        "source": source,
        "metadata": metadata,
        "outputs": [],
        "execution_count": None,
    }


def position(notebook, grade_id):
    ids = [cell["metadata"].get("nbgrader", {}).get("grade_id") for cell in notebook["cells"]]
    return ids.index(grade_id)


def as_files(name, work):
    """`work` is a notebook, or a dict from file names to notebooks, text or bytes."""
    files = {f"{name}.ipynb": work} if "cells" in work else work
    texts = {
        key: json.dumps(value, indent=1) if isinstance(value, dict) else value for key, value in files.items()
    }
    return {key: value.encode() if isinstance(value, str) else value for key, value in texts.items()}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def submit(course, name, student, work):
    for file, content in as_files(name, work).items():
        path = course.submitted(student, name) / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def records(course, name):
    return {one.student: one.card for one in load_grades(course, name)}


def open_gradebook(course):
    """As the formgrader and instructors' own scripts do."""
    return Gradebook(course.database.render_as_string(), course.directory.course_id or "default_course")


def grade(course, name, **options):
    """Grade in this process, and return every student's record."""
    grade_class(course, name, Options(**options))
    return records(course, name)


def run(folder, *command, status=0, env=None):
    """Run an installed command, such as `course` or `nbgrader`, as a user would."""
    environment = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", **(env or {})}
    done = subprocess.run(
        list(map(str, command)), cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done
