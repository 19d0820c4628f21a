"""Every attempt's files are kept in history/, and submitted/ holds those of the one that counts."""

import os
import shutil
from pathlib import Path
from uuid import uuid4

from course_utils.files import stage
from course_utils.grading.work import Work, read_work
from course_utils.record.course import Course


def _kept(course: Course, student: str, lesson: str, digest: str) -> Path:
    return course.history(student, lesson) / digest[:12]


def keep(course: Course, student: str, lesson: str, work: Work) -> None:
    folder = _kept(course, student, lesson, work.digest)
    if not folder.exists() and not work.refusal:
        stage(folder, work.files).rename(folder)


def fetch(course: Course, student: str, lesson: str, digest: str) -> Work | None:
    work = read_work(_kept(course, student, lesson, digest))
    return work if work.digest == digest else None


def place(course: Course, student: str, lesson: str, work: Work | None) -> None:
    """Make the student's folder hold `work`, or nothing. Whatever it held stays in history/."""
    folder = course.submitted(student, lesson)
    staged = stage(folder, work.files) if work else None
    if folder.is_dir():
        present = read_work(folder)
        keep(course, student, lesson, present)
        aside = course.history(student, lesson) / f"replaced-{uuid4().hex[:8]}"
        aside.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(folder, aside)
        # The old folder stays whole if it holds anything that `keep` does not take, such as checkpoints.
        if sum(len(files) for _, _, files in os.walk(aside)) == len(present.files):
            shutil.rmtree(aside)
    if staged:
        staged.rename(folder)
