"""The demo's own course folder. Nothing outside it is written, and nothing else is ever deleted."""

import shutil
from pathlib import Path

from course_utils.demo.students import copy_course
from course_utils.errors import CourseError
from course_utils.record.course import CONFIG, Course, open_course

_MARKER = ".course-demo"  # holds the folder's path, so that a copy of a demo does not pass for one


def make_demo_course(course: Course, folder: Path, lessons: list[str]) -> Course:
    folder = folder.resolve()
    for lesson in lessons:
        if not (course.source(lesson).is_dir() and course.release(lesson).is_dir()):
            raise CourseError(f"The demo needs the lesson {lesson} in source/ and release/.")
    if course.root.is_relative_to(folder) or any(folder.is_relative_to(course.source(x)) for x in lessons):
        raise CourseError(f"The demo needs a folder of its own, and {folder} holds this course's files.")
    _empty(folder)
    (folder / _MARKER).write_bytes(bytes(folder))
    copy_course(course.root, folder, lessons)
    demo = open_course(folder)
    places = [demo.root, *(step("s", "l") for step in (demo.submitted, demo.autograded, demo.feedback))]
    is_inside = all(place.resolve().is_relative_to(folder) for place in places)
    if not is_inside or not demo.directory.db_url.startswith(f"sqlite:///{folder}"):
        raise CourseError(f"{CONFIG} names a fixed folder or gradebook, which the demo would write to.")
    return demo


def _empty(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    contents, marker = list(folder.iterdir()), folder / _MARKER
    if contents and not (marker.is_file() and marker.read_bytes() == bytes(folder)):
        raise CourseError(f"{folder} is not empty, and the demo did not make it. Name another folder.")
    for path in contents:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif path != marker:
            path.unlink()
