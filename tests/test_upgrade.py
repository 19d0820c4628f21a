"""A term that commit 6e02926 wrote, with what that commit exported for it, opens with the same figures."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from lessons import ROOT
from terms import finals, grades, regrade, type_in

from course_utils.record.course import open_course
from course_utils.record.ledger import secret_of

STORED = json.loads((ROOT / "tests/stored/terms/format-1.json").read_text())
KILLED_AT_STATEMENT = """
import os, signal, sys
from sqlalchemy import Engine, event
from course_utils.record.course import open_course
from course_utils.record.ledger import secret_of
course, left = open_course(), 0
for left in range(1, 1000, 9):
    if os.fork() == 0:
        @event.listens_for(Engine, "after_cursor_execute")
        def count(*_):
            global left
            if (left := left - 1) == 0:
                os.kill(os.getpid(), signal.SIGKILL)
        secret_of(course)
        os._exit(0)
    print(status := os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
    if status == 0:
        break
"""


def unpack(folder, gradebook=None):
    for name, text in STORED["files"].items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    with closing(sqlite3.connect(gradebook or folder / "gradebook.db")) as db:
        db.executescript(STORED["files"]["gradebook.sql"])
    return open_course(folder)


def assert_as_it_was(course):
    for lesson, rows in STORED["exports"].items():
        now = grades(course, lesson)
        assert list(now) == [row["student"] for row in rows]
        for row in rows:
            summary = now[row["student"]].summary()
            assert {key: summary[key] for key in row if key != "exercises"} == {
                key: value for key, value in row.items() if key != "exercises"
            }
            assert [one["score"] for one in summary["exercises"].values()] == [
                one["score"] for one in row["exercises"].values()
            ]


def test_the_figures_are_the_same_before_a_regrade_and_after_one(tmp_path):
    course = unpack(tmp_path)
    assert_as_it_was(course)
    assert secret_of(course) == STORED["files"][".course/secret"]
    with closing(sqlite3.connect(tmp_path / "gradebook.db.before-format-2")) as backup:
        assert sorted(backup.iterdump()) == sorted(_dump_of(STORED["files"]["gradebook.sql"]))
    for view in (".course", "autograded"):
        shutil.rmtree(tmp_path / view)
    assert_as_it_was(course)
    for lesson in STORED["exports"]:
        assert " 0 unchanged" in regrade(course, lesson)
    assert_as_it_was(course)
    type_in(course, "s003", "why_doubling", 1, lesson="stats")
    assert finals(course, "stats")["s003"] == 3


def _dump_of(script):
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(script)
        return list(db.iterdump())


def test_it_survives_being_killed_at_any_point(tmp_path):
    course = unpack(tmp_path)
    ends = subprocess.check_output(
        [sys.executable, "-c", KILLED_AT_STATEMENT], cwd=tmp_path, text=True
    ).split()
    assert len(ends) > 5 and set(ends[:-1]) == {str(-signal.SIGKILL)} and ends[-1] == "0"
    assert_as_it_was(course)


def test_marks_whose_answers_were_deleted_before_the_upgrade_are_kept_but_not_final(tmp_path):
    course = unpack(tmp_path)
    shutil.rmtree(tmp_path / "autograded")
    regrade(course, "stats")
    first = grades(course, "stats")["s001"]
    assert (first.score, first.final_score, first.pending) == (3.5, None, ["why_doubling"])
    assert first.comments == {"why_doubling": "Well put."}


def test_a_gradebook_that_went_astray_comes_home(tmp_path):
    assert_as_it_was(unpack(tmp_path / "term?1", gradebook=tmp_path / "term"))


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_a_read_only_copy_can_be_exported(tmp_path, monkeypatch, is_upgraded):
    course = unpack(tmp_path)
    if is_upgraded:
        secret_of(course)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    monkeypatch.setattr(os, "access", lambda _path, mode: mode != os.W_OK)  # root may write anywhere
    assert_as_it_was(course)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
