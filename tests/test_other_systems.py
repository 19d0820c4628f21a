"""A learner's commands where nothing can confine, with Windows' and macOS's ways put on for the test."""

import json
import subprocess
import sys
import tempfile
from types import SimpleNamespace

import psutil
import pytest
from boxes import execute
from courses import CBOW, REGRESSION, make_course, mistaken, run, solved

from course_utils.classroom.release import generate
from course_utils.sandbox import launch, meters
from course_utils.sandbox.box import Box
from course_utils.sandbox.launch import Launcher, Setup
from course_utils.sandbox.limits import Limits
from course_utils.sandbox.messages import CellRan, RunCell
from course_utils.sandbox.watchdog import Stopped
from course_utils.student.notebook_check import check_notebook


@pytest.fixture
def spawning(monkeypatch):
    monkeypatch.setattr(launch, "Forking", launch.Spawning)
    monkeypatch.setattr(meters, "SHOWS_SLEEP", False)


def test_a_learners_check_never_asks_about_confinement(tmp_path, monkeypatch, spawning):
    monkeypatch.setenv("COURSE_SANDBOX", "nothing that exists")
    monkeypatch.setattr(launch, "_landlocked", None)
    (tmp_path / "mine.ipynb").write_text(json.dumps(solved(CBOW)))
    assert check_notebook(tmp_path / "mine.ipynb").all_passed


def test_output_survives_a_console_in_cp1252(tmp_path):
    folder, console = tmp_path / "Łódź [a] & b", {"PYTHONIOENCODING": "cp1252"}
    assert (
        "\\u0141"
        in run(
            tmp_path, "bash", "-c", f"course lab --copy-only '{folder}' | tr -d '\\200-\\377'", env=console
        ).stdout
    )
    wrong = mistaken(CBOW, "back_prop", "star-for-matrix-product")
    (folder / "mine.ipynb").write_text(json.dumps(solved(CBOW, back_prop=wrong)))
    assert "only \\u2299 does" in run(folder, "course", "check", "mine.ipynb", status=1, env=console).stdout
    script = f"import numpy as np\nfrom course_utils import check\n{wrong}\ncheck(back_prop)"
    assert "only ? does" in run(folder, sys.executable, "-c", script, env=console).stdout


def test_sleep_counts_where_every_process_is_said_to_be_running(spawning):
    launcher = Launcher(Setup(Limits(), confined=False))
    with Box(launcher, {}) as box:
        execute(box, "pass")
        with pytest.raises(Stopped) as stopped, box.timed(1):
            box.ask(RunCell("while True: time.sleep(0.2)", 100, False), CellRan)
    launcher.close()
    assert stopped.value.cause is None  # by the limit itself, and not by running out of patience


@pytest.mark.parametrize(("share", "asleep"), [(0, True), (0.005, True), (0.05, False), (1, False)])
def test_waiting_for_a_core_is_not_sleep(spawning, share, asleep):
    meter, grain = meters.SleepMeter(), 1 / 64  # Windows counts processor time in such steps
    looks = [meter.is_asleep([], share * 0.05 * n // grain * grain, 0.05) for n in range(200)]
    assert sum(looks) > 150 if asleep else not any(looks)


@pytest.mark.parametrize("reading", [lambda own: 0, lambda own: own], ids=["refused", "the grader's own"])
def test_the_clock_counts_where_processor_time_cannot_be_read(spawning, monkeypatch, reading):
    meter, own = meters.SleepMeter(), [0.01 * n for n in range(100)]
    monkeypatch.setattr(meters, "time", SimpleNamespace(process_time=iter(own).__next__))
    assert all([meter.is_asleep([psutil.Process()], reading(now), 0.05) for now in own][10:])


def test_a_lesson_is_released_where_temporary_paths_hold_backslashes(tmp_path, monkeypatch):
    course = make_course(tmp_path / "course", REGRESSION)
    (temporary := tmp_path / r"C:\Users\x (y)").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    assert f"{REGRESSION}.ipynb" in generate(course, REGRESSION)


def test_a_spawned_loop_ends_with_the_command_that_started_it():
    script = """
from course_utils.sandbox import launch
from course_utils.sandbox.box import Box
from course_utils.sandbox.messages import CellRan, RunCell
launch.Forking = launch.Spawning
box = Box(launch.Launcher(launch.Setup(launch.Limits(), confined=False)), {})
box.ask(RunCell("pass", 100, False), CellRan)
box.send(RunCell("while True: pass", 100, False))
print(flush=True)
input()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=-1, stdout=-1) as command:
        command.stdout.readline()
        (child,) = psutil.Process(command.pid).children()
        command.kill()
    try:
        child.wait(30)
    except psutil.TimeoutExpired:  # in a container, nothing may reap it
        status = child.status()
        child.kill()
        assert status == psutil.STATUS_ZOMBIE


@pytest.mark.slow
def test_workers_with_no_fork_server_leave_no_scratch_folders(tmp_path):
    make_course(tmp_path, REGRESSION)
    (temporary := tmp_path / "temporary").mkdir()
    script = f"""
from course_utils.classroom.planning import make_plan
from course_utils.grading.pool import grade_in_parallel
from course_utils.record.assignment import Assignment
from course_utils.record.course import open_course
from course_utils.sandbox import launch
launch.Forking = launch.Spawning
list(grade_in_parallel(make_plan(Assignment(open_course(), "{REGRESSION}"), confined=False), [], 1))
"""
    run(tmp_path, sys.executable, "-c", script, env={"TMPDIR": str(temporary)})
    assert not list(temporary.iterdir())
