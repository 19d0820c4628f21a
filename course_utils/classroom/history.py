"""Every version of a submission is kept, so that a resubmission never loses the one before it."""

import shutil

from course_utils.classroom.course import Course
from course_utils.grading.work import Work


def keep(course: Course, student: str, lesson: str, work: Work) -> None:
    """Store `work` in history/<student>/<lesson>/<digest>/, unless it is there already."""
    folder = course.history(student, lesson) / work.digest[:12]
    if folder.exists() or not work.files:
        return
    partial = folder.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    for name, content in work.files.items():
        (partial / name).parent.mkdir(parents=True, exist_ok=True)
        (partial / name).write_bytes(content)
    partial.rename(folder)
