"""What students get: release/, the wheel, and their working folder."""

import ast
import json
import subprocess
import sys
import sysconfig
import tomllib
import zipfile

import pytest
from courses import CBOW, REGRESSION, make_course, mistaken, run, solved, submit
from lessons import LESSONS, ROOT, lesson, run_lesson
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from course_utils.student import workspace

FILE = f"{CBOW}/{CBOW}.ipynb"


def secrets():
    """Each solution's longest line, and the start of each model answer."""
    for name in LESSONS:
        for cell in lesson(name).cells:
            if cell.is_answer and cell.kind == "code":
                body = cell.source.split("### BEGIN SOLUTION")[1].split("### END SOLUTION")[0]
                yield max((line.strip() for line in body.splitlines()), key=len)
            elif cell.is_answer:
                yield cell.source[:60].partition("\\")[0]


def leaks(files):
    text = "\n".join(content.decode(errors="replace") for content in files)
    return [secret for secret in secrets() if secret in text or json.dumps(secret)[1:-1] in text]


def test_the_release_matches_the_source_and_holds_no_solution():
    run(ROOT, "course", "release", "--check")
    assert len(leaks(path.read_bytes() for path in ROOT.glob("source/*/*.ipynb"))) >= 28
    assert leaks(path.read_bytes() for path in ROOT.glob("release/*/*") if path.is_file()) == []


@pytest.mark.parametrize("name", LESSONS)
def test_run_all_on_an_untouched_notebook_is_calm(tmp_path, name):
    result = run_lesson(name, tmp_path, {"modules": "list(__import__('sys').modules)"}, version="release")
    assert result.text.count("not attempted yet") == len(lesson(name).exercises)
    assert result.stderr == ""
    assert "nbgrader" not in result.values["modules"]


@pytest.mark.parametrize("python", ["3.11", "3.13", "3.15"])
@pytest.mark.parametrize("system", ["linux x86_64", "darwin arm64", "darwin x86_64", "win32 AMD64"])
def test_the_pins_meet_pyproject(python, system):
    machine = dict(zip(("sys_platform", "platform_machine"), system.split(), strict=True))
    machine |= {"python_version": python, "python_full_version": f"{python}.7"}

    def applying(lines):
        found = (Requirement(line) for line in lines if not line.startswith("#"))
        return [(canonicalize_name(r.name), r) for r in found if not r.marker or r.marker.evaluate(machine)]

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lists = {
        "requirements-test.txt": project["optional-dependencies"]["test"],
        "requirements.txt": project["dependencies"],
    }
    for file, wanted in lists.items():
        pins = dict(applying((ROOT / file).read_text().splitlines()))
        for name, need in applying(wanted):
            assert str(pins[name].specifier)[2:] in need.specifier, need
    assert not pins.keys() & {"pandas", "future-typing", "ujson"}  # heavy; a start-up hook; compiled


def test_the_learners_half_imports_nothing_that_windows_lacks(tmp_path):
    (tmp_path / "mine.ipynb").write_text(json.dumps(solved(CBOW)))
    script = """
import sys, shutil, tempfile, click, psutil, subprocess, numpy.random, importlib.metadata
sys.modules.update(dict.fromkeys(["nbgrader", "fcntl", "resource", "termios", "pwd", "pyseccomp"]))
sys.platform = "win32"
from course_utils import *
from course_utils.cli import main
sys.argv = ["course", "check", "mine.ipynb"]
main()
"""
    assert "6 of 6 exercises pass" in run(tmp_path, sys.executable, "-c", script).stdout


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed_outside_the_checkout(tmp_path, origin):
    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (packages,) = venv.glob("lib/*/site-packages")
    if origin == "wheel":
        run(ROOT, sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, ".")
        (what,) = tmp_path.glob("*.whl")
        with zipfile.ZipFile(what) as wheel:
            assert leaks(map(wheel.read, wheel.namelist())) == []
    else:
        what = f"git+{ROOT.as_uri()}"
    run(tmp_path, sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--no-deps", what)
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    assert not list(packages.rglob("exercises.py"))
    located = run(tmp_path, venv / "bin/python", "-c", "import course_utils; print([course_utils.__file__])")
    assert ast.literal_eval(located.stdout)[0].startswith(str(venv))

    command = venv / "bin/course"
    run(tmp_path, command, "lab", "--copy-only")
    assert "0 of 6 exercises pass" in run(tmp_path, command, "check", f"my-course/{FILE}", status=1).stdout
    (tmp_path / "my-course" / FILE).write_text(json.dumps(solved(CBOW)))
    asking = "from course_utils import solution\ndef softmax(z): return z\nsolution(softmax)"
    assert "without solutions" in run(tmp_path / "my-course" / CBOW, venv / "bin/python", "-c", asking).stdout
    run(tmp_path, command, "check", f"my-course/{FILE}")
    course = make_course(tmp_path / "course", CBOW)
    submit(course, CBOW, "s001", solved(CBOW))
    graded = run(course.root, command, "grade", CBOW, env={"PATH": "/usr/bin:/bin"})
    assert "1 of 1 graded" in graded.stdout


def test_lab_never_loses_work_and_shows_progress(tmp_path):
    workspace.fill(tmp_path)
    work = json.dumps(solved(CBOW, compute_cost=mistaken(CBOW, "compute_cost", "sign-flipped")))
    (tmp_path / FILE).write_text(work)
    (tmp_path / CBOW / "checks.json").write_text("from an older release")
    (tmp_path / REGRESSION / f"{REGRESSION}.ipynb").write_text("{")
    page = json.loads((tmp_path / "Start.ipynb").read_text())
    page["cells"].append({"cell_type": "markdown", "id": "mine", "metadata": {}, "source": "My own notes"})
    (tmp_path / "Start.ipynb").write_text(json.dumps(page))

    workspace.fill(tmp_path)
    assert (tmp_path / FILE).read_text() == work
    start = (tmp_path / "Start.ipynb").read_text()
    for text in ("My own notes", "5 of 6 exercises", "Next: `compute_cost`", "cannot be checked", "0 of "):
        assert text in start

    for _ in range(2):
        run(tmp_path, "course", "lab", "--fresh", "03", "--copy-only")
    assert (tmp_path / FILE).read_bytes() == (ROOT / "release" / FILE).read_bytes()
    assert (tmp_path / CBOW / f"{CBOW}-old-1.ipynb").read_text() == work
