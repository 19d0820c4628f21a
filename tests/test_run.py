"""The run itself: interrupted, repeated, contended, and after the work or the checks change."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import psutil
import pytest
from courses import (
    BIN,
    CBOW,
    REGRESSION,
    as_files,
    grade,
    make_course,
    mistaken,
    open_gradebook,
    position,
    records,
    run,
    solved,
    submit,
)
from lessons import LESSONS, lesson

from course_utils.classroom.planning import make_plan
from course_utils.classroom.run import Options, grade_class
from course_utils.demo.students import BLANK, fill_in, sample_class
from course_utils.errors import CourseError
from course_utils.grading.grader import Grader
from course_utils.grading.work import Work
from course_utils.record.assignment import Assignment
from course_utils.record.ledger import load_grades
from course_utils.sandbox import landlock
from course_utils.sandbox.native import Forking

FILE, WRITTEN = f"{CBOW}.ipynb", "starting_from_zero"
OVERFLOWS = solved(CBOW, softmax=mistaken(CBOW, "softmax", "overflow"))


@pytest.fixture
def course(tmp_path):
    return make_course(tmp_path / "course", CBOW)


def enrol(course, size, name=CBOW):
    samples = list(sample_class(lesson(name), size))
    for sample in samples:
        submit(course, name, sample.student, fill_in(course.release(name) / f"{name}.ipynb", sample.answers))
    return {sample.student: sample.faults for sample in samples}


def faults(course, name=CBOW):
    return {
        student: {
            function: BLANK if result.state == "not_attempted" else result.mistake
            for function, result in record.exercises.items()
            if result.state != "passed"
        }
        for student, record in records(course, name).items()
    }


def gradebook_scores(course):
    load_grades(course, CBOW)
    with open_gradebook(course) as gradebook:
        return {s.student_id: pytest.approx(s.score) for s in gradebook.assignment_submissions(CBOW)}


def scores(course):
    return {student: record.score for student, record in records(course, CBOW).items()}


def start_grading(course, *options):
    """Returns once some results, but not all, are in."""
    process = subprocess.Popen(
        [BIN / "course", "grade", CBOW, *options], cwd=course.root, stdout=subprocess.PIPE
    )
    while not any(course.root.glob(f"autograded/*/{CBOW}/result.json")):
        assert process.poll() is None
        time.sleep(0.01)
    return process


def mark(course, student, points):
    with open_gradebook(course) as gradebook:
        cell = gradebook.find_grade(WRITTEN, CBOW, CBOW, student)
        cell.manual_score, cell.needs_manual_grade = points, False
        gradebook.find_comment(WRITTEN, CBOW, CBOW, student).manual_comment = "Well put."
        gradebook.db.commit()


def edit_source(course, change):
    path = course.source(CBOW) / FILE
    notebook = json.loads(path.read_text())
    change(notebook)
    path.write_text(json.dumps(notebook))


@pytest.mark.parametrize("name", LESSONS)
def test_a_class_of_mixed_answers_gets_just_its_own_mistakes(tmp_path, name):
    course = make_course(tmp_path, name)
    expected = enrol(course, 80, name)
    grade(course, name)
    assert faults(course, name) == expected


def test_a_killed_run_is_finished_by_the_next_and_leaves_nothing_running(course):
    expected = enrol(course, 200)
    with start_grading(course) as process:
        family = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    _, alive = psutil.wait_procs(family, timeout=10)
    assert [member for member in alive if member.status() != psutil.STATUS_ZOMBIE] == []
    unfinished = [g for g in load_grades(course, CBOW) if g.status != "graded"]
    assert unfinished
    assert {g.score for g in unfinished} == {None}
    assert f"{len(unfinished)} run now" in run(course.root, "course", "grade", CBOW).stdout
    assert faults(course) == expected
    assert gradebook_scores(course) == scores(course)


@pytest.mark.slow
def test_a_worker_or_fork_server_that_dies_costs_nobody_anything(course):
    expected = enrol(course, 300)
    with start_grading(course, "--workers", "2") as process:
        workers = [p for p in psutil.Process(process.pid).children() if p.children()]
        workers[0].children()[0].kill()
        time.sleep(0.2)
        workers[1].kill()
        assert process.wait() == 0
    assert faults(course) == expected


def test_ctrl_c_ends_in_one_line(course):
    enrol(course, 200)
    with start_grading(course) as process:
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130


def test_the_graders_own_failure_is_not_a_zero(course, monkeypatch):
    submit(course, CBOW, "s001", solved(CBOW))
    with monkeypatch.context() as patch:
        patch.setattr(Forking, "start", lambda *_: os.close(-1))
        assert grade_class(course, CBOW, Options()).grader_failed
    record = records(course, CBOW)["s001"]
    assert (record.status, record.score) == ("grader_error", None)
    assert gradebook_scores(course) == {}
    assert grade(course, CBOW)["s001"].all_passed


def test_a_resubmission_is_graded_afresh_and_the_earlier_one_is_kept(course):
    submit(course, CBOW, "s001", OVERFLOWS)
    earlier = (course.submitted("s001", CBOW) / FILE).read_bytes()
    assert grade(course, CBOW)["s001"].score == 20.5
    assert grade_class(course, CBOW, Options()).unchanged == 1
    submit(course, CBOW, "s001", solved(CBOW))
    assert "s001: 20.5 -> 21 (new work)" in grade_class(course, CBOW, Options()).describe()
    assert gradebook_scores(course) == {"s001": 21}
    assert earlier in [path.read_bytes() for path in course.history("s001", CBOW).glob(f"*/{FILE}")]


def test_a_changed_check_regrades_and_lists_who_moved(course):
    submit(course, CBOW, "s001", OVERFLOWS)
    submit(course, CBOW, "s002", solved(CBOW))
    with (course.source(CBOW) / "my_vectors.txt").open("wb") as large_and_ignored:
        large_and_ignored.truncate(101 * 2**20)
    grade(course, CBOW)
    with (course.source(CBOW) / "exercises.py").open("a") as file:
        file.write(
            "\ndraw = softmax.draw\nsoftmax.cases(lambda rng: [c for c in draw(rng) if not c.aspect])\n"
        )
    assert grade_class(course, CBOW, Options()).changes == {"s001": "20.5 -> 21"}


def test_manual_marks_survive_and_are_flagged_when_the_answer_changes(course):
    submit(course, CBOW, "s001", solved(CBOW))
    grade(course, CBOW)
    mark(course, "s001", 1.5)
    submit(course, CBOW, "s001", OVERFLOWS)
    grade(course, CBOW)
    assert load_grades(course, CBOW)[0].standings[WRITTEN].score == 1.5
    submit(course, CBOW, "s001", {FILE: "{"})
    assert grade(course, CBOW)["s001"].score is None
    submit(course, CBOW, "s001", solved(CBOW, **{WRITTEN: "Something else."}))
    for _ in range(2):
        assert grade(course, CBOW, force=True)["s001"].flags == []
        (result,) = load_grades(course, CBOW)
        assert f"changed since it was marked: {WRITTEN}" in result.flags
    assert (result.standings[WRITTEN].score, result.comments) == (None, {})
    assert WRITTEN in result.pending
    mark(course, "s001", 1)
    assert WRITTEN not in str(load_grades(course, CBOW)[0].flags)


def test_cells_can_be_added_and_dropped_after_marking(course):
    def add_question(notebook):
        cell = json.loads(json.dumps(notebook["cells"][position(notebook, WRITTEN)]))
        cell["id"] = cell["metadata"]["nbgrader"]["grade_id"] = "added"
        notebook["cells"].append(cell)

    submit(course, CBOW, "s001", solved(CBOW))
    grade(course, CBOW)
    mark(course, "s001", 2)
    edit_source(course, add_question)
    run(course.root, "nbgrader", "generate_assignment", CBOW, "--force")
    run(course.root, "course", "release", "--check")
    grade(course, CBOW)
    (result,) = load_grades(course, CBOW)
    assert (result.max_score, result.standings[WRITTEN].score, "added" in result.pending) == (27, 2, True)
    edit_source(course, lambda notebook: notebook["cells"].pop(position(notebook, WRITTEN)))
    assert f"{WRITTEN} is no longer asked" in grade_class(course, CBOW, Options()).describe()
    assert gradebook_scores(course) == {"s001": 21}


def test_a_lost_gradebook_is_filled_again(course):
    submit(course, CBOW, "s001", solved(CBOW))
    grade(course, CBOW)
    (course.root / "gradebook.db").unlink()
    grade(course, CBOW)
    assert gradebook_scores(course) == {"s001": 21}


def test_a_second_grader_and_a_locked_gradebook_are_refused_in_one_line(course):
    submit(course, CBOW, "s001", solved(CBOW))
    with course.lock():
        assert "Another command" in run(course.root, "course", "grade", CBOW, status=2).stderr
    grade(course, CBOW)
    with closing(sqlite3.connect(course.root / "gradebook.db")) as other:
        other.execute("begin exclusive")
        error = run(course.root, "course", "grade", CBOW, "--force", status=2).stderr
    assert "locked" in error
    assert error.count("\n") == 1
    assert gradebook_scores(course) == {"s001": 21}


def test_without_confinement_it_grades_only_when_told_to(course, monkeypatch):
    submit(course, CBOW, "s001", solved(CBOW))
    monkeypatch.setattr(landlock, "version", lambda: 0)
    monkeypatch.setenv("PATH", "")  # so no container engine either
    with pytest.raises(CourseError, match="--unconfined"):
        grade(course, CBOW)
    assert grade(course, CBOW, confined=False)["s001"].all_passed


def test_each_course_has_hidden_cases_of_its_own(tmp_path):
    def hidden(folder):
        plan = make_plan(Assignment(make_course(tmp_path / folder, REGRESSION), REGRESSION))
        return plan.suites.hidden.exercises["loss_function"].cases[-1].request

    assert hidden("a") == hidden("a") != hidden("b")


@pytest.mark.slow
def test_dask_gives_the_same_grades_though_a_worker_is_killed(course, tmp_path):
    enrol(course, 200)
    local = grade(course, CBOW)
    shutil.rmtree(course.root / "autograded")
    details, elsewhere = tmp_path / "scheduler.json", tmp_path / "elsewhere"
    elsewhere.mkdir()

    def dask(*arguments):
        command = [
            BIN / "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--scheduler-file",
            details,
            "--no-dashboard",
        ]
        command += ["--dashboard-address", "127.0.0.1:0"]
        return subprocess.Popen(command, cwd=elsewhere, stderr=subprocess.DEVNULL)

    cluster = [
        dask("scheduler", "--port", "0"),
        *(dask("worker", "--no-nanny", "--nthreads", "1") for _ in "ab"),
    ]
    try:
        while not details.exists() or not details.read_text().endswith("}"):
            assert cluster[0].poll() is None
            time.sleep(0.1)
        with start_grading(course, "--scheduler", json.loads(details.read_text())["address"]) as process:
            busy = next(worker for worker in cluster[1:] if psutil.Process(worker.pid).children())
            assert len(list(course.root.glob(f"autograded/*/{CBOW}/result.json"))) < 200
            busy.kill()
            assert process.wait() == 0
    finally:
        for member in cluster:
            member.kill()
            member.wait()
    assert records(course, CBOW) == local


@pytest.mark.parametrize("name", LESSONS)
def test_every_declared_answer_gets_the_same_verdict_in_the_sandbox(tmp_path, name):
    """Every exercise at once, so each mistake is also met on top of wrong earlier ones."""
    exercises = lesson(name).exercises
    answers = {key: exercise.right_answers + exercise.wrong_answers for key, exercise in exercises.items()}
    with Grader(make_plan(Assignment(make_course(tmp_path, name), name))) as grader:

        def verdicts(chosen):
            code = {key: answer.code(lesson(name).solution(key)) for key, answer in chosen.items()}
            record = grader.grade("s001", Work(as_files(name, solved(name, **code))))
            return {key: (result.state, result.mistake) for key, result in record.exercises.items()}

        for turn in range(max(map(len, answers.values()))):
            chosen = {key: options[turn % len(options)] for key, options in answers.items()}
            for key, verdict in verdicts(chosen).items():
                if chosen[key] in exercises[key].right_answers:
                    assert verdict == ("passed", None), (turn, key)
                    continue
                if verdict[0] == "passed":  # it undoes an earlier function's mistake, which has been paid for
                    verdict = verdicts({key: chosen[key]})[key]
                assert verdict == ("failed", chosen[key].label), (turn, key)
