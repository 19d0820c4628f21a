"""`course release --standalone`: one notebook, run where this package is not, and then handed in."""

import base64
import io
import json
import os
import re
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import nbformat
import pytest
from courses import CBOW, code, grade, make_course, mistaken, run, solved, submit
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpec
from lessons import LESSONS, ROOT, lesson
from nbclient import NotebookClient
from test_release import leaks

from course_utils.demo.students import model_answers
from course_utils.errors import CourseError
from course_utils.publishing.new import new_lesson
from course_utils.publishing.standalone import write_standalone
from course_utils.record.course import open_course

ABSENT = ("course_", "word_vectors", "_word_vectors", "nbgrader", "jupyterlab", "sqlalchemy", "cloudpickle")


def standalone(course, name, folder):
    write_standalone(course, name, folder / "one.ipynb")
    return nbformat.read(folder / "one.ipynb", as_version=4)


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """A Python with the common packages, and without ours, its data or one of its needs."""
    venv = tmp_path_factory.mktemp("bare")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (packages,) = venv.glob("lib/*/site-packages")
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if not path.name.lower().startswith(ABSENT) and path.suffix != ".pth":
            (packages / path.name).symlink_to(path)
    run(venv, venv / "bin/python", "-c", "import course_utils", status=1)
    return venv / "bin/python"


def outputs(notebook, python, folder, **settings):
    """Each code cell's outputs, after Run All."""
    kernel = AsyncKernelManager()
    kernel._kernel_spec = KernelSpec(
        argv=[str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"], language="python"
    )
    notebook = nbformat.from_dict(notebook)
    client = NotebookClient(notebook, kernel, timeout=600, resources={"metadata": {"path": str(folder)}})
    client.execute(env={**os.environ, "HOME": str(folder.parent), **settings}, cleanup_kc=True)
    return [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]


@pytest.mark.slow
@pytest.mark.parametrize("name", LESSONS)
def test_it_gives_the_same_cards_where_the_package_is_absent(name, bare, tmp_path):
    notebook = standalone(open_course(ROOT), name, tmp_path)
    function, exercise = next(iter(lesson(name).exercises.items()))
    undeclared = lesson(name).solution(function).replace("m * x", "m * b")
    answers = [mistaken(name, function, exercise.wrong_answers[0].label), undeclared]
    tries = [f"{source}\ncheck({function})\nhint({function})" for source in answers]
    tries += [f"{lesson(name).solution(one)}\ncheck({one})" for one in lesson(name).exercises]
    notebook.cells += map(nbformat.v4.new_code_cell, tries)
    there = outputs(notebook, bare, tmp_path)
    said = json.dumps(there)
    assert "Ready." in there[0][-1].text
    assert said.count("not attempted yet (") == 2 * len(lesson(name).exercises)  # as text, and as a card
    assert '"stderr"' not in said

    cards = [cell[0].data for cell in there[-len(tries) :]]
    assert f"mistake: {exercise.wrong_answers[0].label}" in cards[0]["text/plain"]
    assert all("✓" in card["text/html"] for card in cards[2:])
    if name == LESSONS[0]:
        assert "course-line" in cards[1]["text/html"]
        imports = nbformat.v4.new_code_cell(lesson(name).program[0])
        at_home = nbformat.v4.new_notebook(cells=[imports, *notebook.cells[-len(tries) :]])
        assert cards == [cell[0].data for cell in outputs(at_home, sys.executable, tmp_path)[1:]]
    assert any(hint in there[-len(tries)][1].data["text/plain"] for hint in exercise.hints)


@pytest.mark.slow
def test_an_instructors_lesson_brings_its_data_and_says_when_it_is_offline(tmp_path, bare):
    course = make_course(tmp_path / "course")
    new_lesson(course, "stats")
    (course.source("stats") / "heights.txt").write_text("1 2 6")
    notebook = standalone(course, "stats", tmp_path)
    notebook.cells.append(nbformat.v4.new_code_cell("print(np.loadtxt('heights.txt').sum())"))
    (tmp_path / "work").mkdir()
    assert outputs(notebook, bare, tmp_path / "work")[-1][0].text == "9.0\n"

    notebook = standalone(open_course(ROOT), CBOW, tmp_path)
    del notebook.cells[1:]
    (said,) = outputs(notebook, bare, tmp_path / "work", PIP_NO_INDEX="1")
    assert "Check that you are online" in json.dumps(said)


def test_it_holds_no_solution(tmp_path):
    run(ROOT, "course", "release", "03", "--standalone", "-o", tmp_path / "one.ipynb")
    text = (tmp_path / "one.ipynb").read_bytes()
    nbformat.validate(nbformat.reads(text, as_version=4))
    packed = zipfile.ZipFile(io.BytesIO(base64.b64decode(re.search(rb'b\\"([\w+/=]+)', text)[1])))
    assert leaks([text, *map(packed.read, packed.namelist())]) == []
    assert not [name for name in packed.namelist() if re.search("authoring|publishing|demo|exercises", name)]


def test_it_never_writes_over_a_lesson(tmp_path):
    course = make_course(tmp_path, CBOW)
    with pytest.raises(CourseError, match="somewhere else"):
        write_standalone(course, CBOW, course.source(CBOW) / f"{CBOW}.ipynb")


def test_handed_in_it_is_graded_like_any_other(tmp_path):
    course = make_course(tmp_path, CBOW)
    answers = model_answers(lesson(CBOW)) | {"back_prop": mistaken(CBOW, "back_prop", "no-relu-mask")}
    submit(course, CBOW, "usual", solved(CBOW, **answers))
    notebook = standalone(course, CBOW, tmp_path)
    for cell in notebook.cells:
        cell.source = answers.get(cell.metadata.get("nbgrader", {}).get("grade_id"), cell.source)
    submit(course, CBOW, "standalone", notebook)

    # Colab saves nbformat 4.0, with ids of its own. And a student may put their own code in any cell.
    notebook.nbformat_minor = 0
    for number, cell in enumerate(notebook.cells):
        del cell["id"]
        cell.metadata["id"] = f"c{number}"
        cell.source = cell.source.replace("e = np.exp(", "e = exp(")
    notebook.cells[0].source += "\nfrom numpy import exp"
    notebook.cells.append(code(""))
    submit(course, CBOW, "colab", notebook)

    cards = grade(course, CBOW)
    assert 0 < cards["usual"].score == cards["standalone"].score == cards["colab"].score
    for field in ("exercises", "notes", "flags", "answers"):
        assert getattr(cards["standalone"], field) == getattr(cards["usual"], field)
    assert (cards["colab"].notes, cards["colab"].flags) == (cards["usual"].notes, [])
    assert not any(b"_set_up" in path.read_bytes() for path in tmp_path.glob("autograded/*/*/*.ipynb"))
