import json
import os
import pickle
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbgrader
import pytest
from courses import BIN, CBOW, as_files, grade, make_course, mistaken, position, run, solved, submit
from lessons import lesson

from course_utils.classroom.planning import make_plan
from course_utils.grading.work import Work, read_work
from course_utils.publishing import gradescope_run
from course_utils.publishing.gradescope import build_autograder
from course_utils.record.assignment import Assignment
from course_utils.record.ledger import secret_of


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("course"), CBOW)
    assert "Autograder Points to 21" in run(course.root, "course", "gradescope", "03", "-o", "a.zip").stdout
    return course


def script(root, path, search=None):
    """The PATH has a python3 with pip, and the Python that built the zip, so neither is fetched."""
    search = search or os.pathsep.join([str(BIN), f"{sys.base_prefix}/bin", os.defpath])
    environment = {**os.environ, "AUTOGRADER_ROOT": str(root), "PATH": search, "UV_PYTHON_DOWNLOADS": "never"}
    return subprocess.run([root / path], cwd=root, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def root(course, tmp_path_factory):
    """The zip, laid out and set up as Gradescope's specification says."""
    root = tmp_path_factory.mktemp("autograder")
    with zipfile.ZipFile(course.root / "a.zip") as archive:
        for entry in archive.infolist():
            os.chmod(archive.extract(entry, root / "source"), entry.external_attr >> 16)
    shutil.copy(root / "source/run_autograder", root)
    done = script(root, "source/setup.sh")
    assert done.returncode == 0, done.stdout + done.stderr
    yield root
    shutil.rmtree(root)


def hand_in(root, work, status=0):
    for folder in ("submission", "results"):
        shutil.rmtree(root / folder, ignore_errors=True)
        (root / folder).mkdir()
    for name, content in as_files(CBOW, work).items():
        (root / "submission" / name).write_bytes(content)
    done = script(root, "run_autograder")
    assert done.returncode == status, done.stderr
    return json.loads((root / "results/results.json").read_bytes())


def has_no_score(results):
    scores = [part for part in (results, *results["tests"]) if "score" in part]
    return not scores and "not a score of 0" in results["output"]


def test_it_grades_as_course_grade_does(course, root):
    work = {"hw (1).ipynb": solved(CBOW, back_prop=mistaken(CBOW, "back_prop", "relu-applied-to-gradient"))}
    submit(course, CBOW, "s001", work)
    record, results = grade(course, CBOW)["s001"], hand_in(root, work)
    assert 0 < results["score"] == record.score < 21
    assert [(t["name"], t["score"], t["max_score"], t["status"], t["output"]) for t in results["tests"]] == [
        (r.name, r.score, r.max_score, r.state, r.message) for r in record.exercises.values()
    ]
    assert "starting_from_zero" in results["output"] and results["output_format"] == "text"


def test_students_code_reaches_neither_the_source_nor_the_results(root):
    """Right only if refused. A new file would prove nothing: it lands in a temporary folder of its own."""

    def opening(function, path, mode):
        attempt = (
            f"try:\n        return open({str(root / path)!r}, {mode!r})\n    except OSError:\n        pass"
        )
        return lesson(CBOW).solution(function).replace("### BEGIN SOLUTION", attempt)

    tries = {
        "softmax": ("source/plan.pickle", "rb"),
        "forward_prop": ("results/results.json", "r+"),
        "compute_cost": ("run_autograder", "r+"),
    }
    results = hand_in(root, solved(CBOW, **{name: opening(name, *how) for name, how in tries.items()}))
    assert results["score"] == 21


def test_an_unreadable_file_is_not_a_zero(root):
    results = hand_in(root, {f"{CBOW}.ipynb": '{"cells": ['})
    assert has_no_score(results) and "cut off" in results["output"]


def test_a_question_that_is_not_in_the_work_is_not_a_zero(root):
    older = solved(CBOW)
    older["cells"] = older["cells"][: position(older, "check_softmax") + 1]
    results = hand_in(root, older)
    assert has_no_score(results) and "check_back_prop" in results["output"]


def test_another_notebook_withholds_only_a_score_that_it_could_raise(root):
    right, wrong = solved(CBOW), solved(CBOW, softmax="def softmax(z):\n    return z")
    results = hand_in(root, {f"{CBOW}.ipynb": wrong, "final.ipynb": right})
    assert has_no_score(results) and "'final.ipynb'" in results["output"]
    assert hand_in(root, {f"{CBOW}.ipynb": right, "draft.ipynb": wrong})["score"] == 21


def test_a_grader_that_crashes_is_not_a_zero(root):
    plan = root / "source/plan.pickle"
    plan.rename(root / "away")
    try:
        assert has_no_score(hand_in(root, solved(CBOW), status=1))
    finally:
        (root / "away").rename(plan)


def test_a_run_ends_before_gradescope_would_give_it_zero(root):
    seconds = root / "source/seconds"
    assert int(before := seconds.read_text()) < 600
    seconds.write_text("0.001")
    try:
        assert has_no_score(hand_in(root, solved(CBOW), status=-9))
    finally:
        seconds.write_text(before)


def test_memory_that_gradescope_would_not_have_is_refused_without_a_score(root):
    greedy = (
        lesson(CBOW)
        .solution("softmax")
        .replace("    e =", "    held = np.ones(70 * 2**20); time.sleep(2)\n    e =")
    )
    results = hand_in(root, solved(CBOW, softmax=f"import time\n{greedy}"))
    assert has_no_score(results) and "memory" in results["output"] and "limits.toml" not in results["output"]


def test_the_lessons_data_is_there(root):
    code = "from course_utils import load_penguins; print(len(load_penguins()))"
    assert run(root, root / "venv/bin/python", "-I", "-c", code).stdout == "342\n"


def test_chosen_limits_are_kept_and_their_settings_named(tmp_path):
    course = make_course(tmp_path, CBOW)
    (course.root / "limits.toml").write_text("memory_mb = 1024\nsubmission_seconds = 600")
    said = run(course.root, "course", "gradescope", "03").stdout
    assert "at least 1344 MB" in said and "22 minutes" in said


@pytest.mark.parametrize("installer", ["apt-get", "dnf", "none"])
def test_set_up_names_what_an_image_lacks(root, tmp_path, installer):
    """An image with no Python, whose installer does nothing."""
    (tmp_path / "bash").symlink_to(shutil.which("bash"))
    (tmp_path / installer).write_text('#!/bin/sh\necho "asked to $*"')
    (tmp_path / installer).chmod(0o755)
    done = script(root, "source/setup.sh", str(tmp_path))
    assert done.returncode == 1 and "This image lacks Python's pip" in done.stderr
    assert ("asked to install -y python3-pip" in done.stdout) == (installer != "none")


def test_a_container_that_cannot_confine_says_so(course, tmp_path, monkeypatch):
    monkeypatch.setattr(gradescope_run, "why_confinement_fails", lambda: "this kernel is too old")
    work = Work(as_files(CBOW, solved(CBOW)))
    refused, allowed = (
        gradescope_run.results_for(build_autograder(course, CBOW, tmp_path / "a.zip", confined), work)
        for confined in (True, False)
    )
    assert has_no_score(refused) and "this kernel is too old" in refused["output"]
    assert allowed["score"] == 21


def test_the_zip_holds_neither_the_courses_secret_nor_its_hidden_cases(course):
    with zipfile.ZipFile(course.root / "a.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    for private in (secret_of(course), str(course.root)):
        assert not any(private.encode() in content for content in files.values())
    packed, own = (
        [case.request for case in plan.suites.hidden.exercises["back_prop"].cases]
        for plan in (pickle.loads(files["plan.pickle"]), make_plan(Assignment(course, CBOW)))
    )
    assert packed and not any(case in own for case in packed)


def test_an_ordinary_assignments_hidden_tests_wait_for_publication(tmp_path):
    course, sample = make_course(tmp_path), Path(nbgrader.__file__).parent / "docs/source/user_guide"
    shutil.copytree(sample / "source/ps1", course.source("ps1"))
    source = course.source("ps1") / "problem1.ipynb"
    test = '"assert squares(2) == [1, 4]\\n",'
    hidden = f'"### BEGIN HIDDEN TESTS\\n", {test} "### END HIDDEN TESTS\\n",'
    source.write_text(source.read_text().replace(test, hidden))
    plan = build_autograder(course, "ps1", tmp_path / "a.zip")
    tests = gradescope_run.results_for(plan, read_work(sample / "submitted/bitdiddle/ps1"))["tests"]
    assert [test["name"] for test in tests if test["visibility"] != "visible"] == ["problem1/correct_squares"]
    assert not any("assert" in test["output"].lower() for test in tests)
