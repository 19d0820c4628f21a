"""Choosing a way to confine, and what each must let ordinary work do."""

import os
import shutil
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from importlib.metadata import version
from itertools import count
from pathlib import PurePosixPath, PureWindowsPath

import psutil
import pytest
from boxes import BASE, OLD_LANDLOCK, PODMAN, attempt, execute, launcher_on, need_podman, outputs_of
from courses import BIN, submit
from nbgrader.apps import NbGraderAPI
from terms import HW, WRONG, notebook, regrade, small_course
from test_ways import WAYS, WAYS_WITH_NAMESPACES, faults

from course_utils.errors import CourseError
from course_utils.record.ledger import load_grades
from course_utils.sandbox import landlock, launch, native, room
from course_utils.sandbox.backend import SandboxError
from course_utils.sandbox.box import Box, Stopped
from course_utils.sandbox.container.paths import inside, outside
from course_utils.sandbox.container.pins import pins
from course_utils.sandbox.limits import Limits, read_limits
from course_utils.sandbox.usage import Cause

LIMITS = Limits(memory_mb=300, disk_mb=20)
# As under WSL2 with mirrored networking: Linux allows one listener, so ours cannot be installed.
BEHIND_A_LISTENER = """
import os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.NOTIFY, "acct")
rules.load()
from course_utils.cli import main
main()
"""


@pytest.fixture(scope="module", params=["landlock 1", PODMAN])
def launcher(request):
    with closing(launcher_on(request.param, LIMITS)) as launcher:
        yield launcher


@pytest.fixture(scope="module", params=[PODMAN])
def container(request):
    with closing(launcher_on(request.param, LIMITS)) as launcher:
        yield launcher


@pytest.fixture
def course(tmp_path):
    course = small_course(tmp_path / "course")
    (course.root / "limits.toml").write_text(f"base_image = '{BASE}'")
    submit(course, HW, "s001", notebook())
    submit(course, HW, "s002", notebook(WRONG))
    return course


@pytest.fixture
def programs(tmp_path):
    """A folder to stand for the PATH, so that a test finds only the engine that it puts there."""
    (folder := tmp_path / "programs").mkdir()
    return folder


def scores(course):
    return {grade.student: grade.card.score for grade in load_grades(course, HW)}


@pytest.mark.parametrize("name", ["pool", "executor", "joblib", "magics", "stopping a program", "user"])
def test_ordinary_work_works(launcher, name):
    assert faults(launcher, WAYS[name]) == []


@pytest.mark.parametrize("backend", OLD_LANDLOCK)
def test_what_an_old_landlock_refuses_has_a_cause(backend):
    refused = ["os.truncate('f', 0)", *(["os.rename('f', 'd/f')"] if backend == "landlock 1" else [])]
    with closing(launcher_on(backend, LIMITS)) as launcher, Box(launcher, {"f": b"x", "d/g": b"x"}) as box:
        for source in refused:
            assert "Error" in execute(box, source)
            assert [cause.kind for cause in box.take_causes()] == ["system"]
        allowed = "import shutil; open('f', 'w').truncate(1); shutil.move('f', 'd'); print(os.listdir())"
        assert execute(box, allowed) == "['d']\n"


def test_data_is_read_by_either_path_and_what_is_denied_is_named(launcher, tmp_path):
    for name in ("data/deep/x.csv", "source/key.txt"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("text")
    (tmp_path / "data/key").symlink_to(tmp_path / "source/key.txt")
    limits = replace(LIMITS, readable=(str(tmp_path / "data"),))
    with Box(launcher, {}, place=tmp_path / "autograded/s001/hw", limits=limits) as box:
        source = "print(open('../../../data/deep/x.csv').read(), open(path).read())"
        assert execute(box, source, path=str(tmp_path / "data/deep/x.csv")) == "text text\n"
        assert box.take_causes() == []
        assert "Error" in execute(box, "open('../../../source/key.txt')")
        assert box.take_causes() == [Cause("file", str(tmp_path / "source/key.txt"))]
        assert "Error" in execute(box, "open('../../../data/key')")


def test_time_is_measured_and_limited(launcher):
    with Box(launcher, {}) as box:
        with pytest.raises(Stopped, match="time limit") as stop:
            outputs_of(box, "import time; time.sleep(99)", seconds=0.3)
        assert (stop.value.cause, box.usage().seconds > 0.3) == (None, True)
        assert execute(box, "print(1)") == "1\n"


def test_a_machine_that_runs_out_of_memory_is_the_graders_failure(monkeypatch):
    source = "os.kill(os.getpid(), signal.SIGKILL)"
    with closing(launcher_on("newest", LIMITS)) as launcher:
        with pytest.raises(Stopped, match="Killed"):
            attempt(launcher, source)
        monkeypatch.setattr(room, "_kills_for_memory", count().__next__)
        with pytest.raises(SandboxError, match="machine ran out of memory"):
            attempt(launcher, source)


@pytest.mark.parametrize("name", ["a server", "shared memory"])
def test_what_a_container_refuses_has_a_cause(container, name):
    assert any(isinstance(fault, Cause) for fault in faults(container, WAYS_WITH_NAMESPACES[name]))


def test_a_run_in_a_container_leaves_nothing_for_the_next(container):
    writable = "!find . / -path /proc -prune -o ! -type l ! -type c -writable -print 2>/dev/null"
    leave = "open('/tmp/a', 'w'); open('b', 'w'); print(subprocess.Popen(['sleep', '99']).pid)"
    look = "print(os.listdir('/tmp'), os.listdir('/dev/shm'), os.listdir('/dev/mqueue'), os.listdir())"
    with Box(container, {}) as box:
        assert execute(box, writable).split() == ["."]
        pid = int(execute(box, leave))
        assert attempt(container, look) == "[] [] [] []\n"
        assert execute(box, "print(sorted(os.listdir('/tmp')))") == "['a']\n"
    assert attempt(container, look) == "[] [] [] []\n"
    gone = "import psutil\nfor p in psutil.process_iter():\n    if p.pid == pid: p.wait(30)\nprint('gone')"
    assert attempt(container, gone, pid=pid) == "gone\n"


def test_a_container_has_no_network_and_all_that_the_lessons_import(container):
    source = """
import course_utils, course_utils.plots
for name in course_utils.__all__: getattr(course_utils, name)
print(len(course_utils.load_lexicon()) > 1000, os.listdir('/sys/class/net'))"""
    assert attempt(container, source) == "True ['lo']\n"


def test_a_container_that_is_lost_is_the_graders_failure(container, monkeypatch):
    monkeypatch.setenv("COURSE_SANDBOX", "podman")
    other = launch.Launcher(replace(container.setup, imports=()))
    with closing(other), pytest.raises(SandboxError, match="container ended"), Box(other, {}) as box:
        execute(box, "")
        other.backend._engine.kill()
        execute(box, "")


@pytest.mark.slow
def test_with_no_landlock_the_button_uses_podman_and_builds_once(course, programs, monkeypatch, capfd):
    need_podman()
    (programs / "podman").symlink_to(shutil.which("podman"))
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setattr(landlock, "version", lambda: 0)
    monkeypatch.chdir(course.root)
    spy = "import os\nassert os.getcwd().startswith('/scratch/')\ndef double(x): return 2 * x"
    submit(course, HW, "s001", notebook(spy))
    before = psutil.Process().children()
    for student in ("s001", "s002"):
        capfd.readouterr()
        result = NbGraderAPI(config=course.config).autograde(HW, student)
        assert result["success"], result
    assert "Building" not in capfd.readouterr().err
    assert scores(course) == {"s001": 20, "s002": 0}
    assert set(psutil.Process().children()) <= set(before)


@pytest.mark.parametrize(
    ("target", "name", "value"), [(landlock, "version", int), (sys, "platform", "darwin")]
)
def test_with_nothing_to_confine_by_it_says_what_to_install(
    course, programs, monkeypatch, target, name, value
):
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setattr(target, name, value)
    with pytest.raises(
        CourseError, match=r"(?s)needs .*Linux.*Install Docker Desktop or Podman.*--unconfined"
    ):
        regrade(course)
    monkeypatch.undo()
    assert not any(course.root.glob("autograded/*/*/result.json"))


def test_an_engine_that_is_not_running_is_named(course, programs, monkeypatch):
    (programs / "docker").write_text("#!/bin/sh\necho 'no daemon' >&2; exit 1")
    (programs / "docker").chmod(0o755)
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setattr(landlock, "version", lambda: 0)
    with pytest.raises(CourseError, match=r"does not answer \(no daemon\). Start Docker Desktop"):
        regrade(course)


def test_a_failed_build_stops_the_run_with_the_engines_words(course, programs, monkeypatch):
    (programs / "docker").write_text('#!/bin/sh\n[ "$1" = version ] || { echo "no such wheel"; exit 1; }')
    (programs / "docker").chmod(0o755)
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setenv("COURSE_SANDBOX", "docker")
    with pytest.raises(CourseError, match=rf"(?s)from {BASE}.*no such wheel.*requirements.txt"):
        regrade(course)


def test_a_kernel_that_has_landlock_but_cannot_confine_is_found_out(course, programs):
    command = [sys.executable, "-c", BEHIND_A_LISTENER, "grade", HW]
    done = subprocess.run(
        command,
        cwd=course.root,
        env=os.environ | {"PATH": f"{programs}:{BIN}"},
        capture_output=True,
        text=True,
    )
    assert done.returncode
    assert "could not be confined (OSError: [Errno 16]" in done.stderr
    assert "Install Docker" in done.stderr
    assert not any(course.root.glob("autograded/*/*/result.json"))


def test_the_trial_notices_each_thing_that_is_not_refused(monkeypatch):
    assert launch.why_confinement_fails() is None
    monkeypatch.setattr(native, "Locks", lambda *_: None)
    said = launch.why_confinement_fails()
    for fault in ("read a private", "write outside", "truncate a file,", "by opening", "network", "Unix"):
        assert fault in said


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_image_gets_the_courses_pins_and_what_else_it_imports(tmp_path, encoding):
    listed = "# ours\nNumPy==2.0.0 \\\n  --hash=sha256:0\n-e .\npywin32==311\n-r more.txt\n\nscipy  # any"
    (tmp_path / "requirements.txt").write_bytes(listed.replace("\n", "\r\n").encode(encoding))
    (tmp_path / "more.txt").write_text("-r requirements.txt\nword_vectors_course @ git+https://example.org/c")
    (tmp_path / "hw.ipynb").write_text('{"source": ["x = 1\\n", "from sklearn import svm\\nimport pandas"]}')
    found = pins(str(tmp_path / "requirements.txt"), str(tmp_path))
    assert found[:2] == ["NumPy==2.0.0", f"scipy=={version('scipy')}"]
    assert {f"{name}=={version(name)}" for name in ("scikit-learn", "pandas", "msgspec")} <= set(found)
    assert not [line for line in found[2:] if line.startswith(("numpy", "-", "word", "pywin"))]


def test_a_base_image_is_only_a_name(tmp_path):
    (tmp_path / "limits.toml").write_text('base_image = "python\\nRUN true"')
    with pytest.raises(CourseError, match="must name an image"):
        read_limits(tmp_path / "limits.toml")


@pytest.mark.parametrize(
    "path",
    [PureWindowsPath(r"C:\Users\é b\c"), PureWindowsPath(r"\\server\share\c"), PurePosixPath("/Users/a/c")],
)
def test_a_hosts_path_goes_in_and_comes_back(path):
    assert PurePosixPath(inside(path / "autograded")).is_absolute()
    assert outside(f"{inside(path / 'autograded')}/../data/x.csv") == str(path / "data" / "x.csv")
