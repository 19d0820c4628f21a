"""Names that people type neither invent a student nor merge two."""

import random
import unicodedata

import pytest
from courses import make_course, zipped

from course_utils.errors import CourseError
from course_utils.grading.work import read_work
from course_utils.lms.intake import import_download

BLANK = '{"cells": [], "metadata": {}, "nbformat": 4}'


@pytest.fixture
def empty(tmp_path):
    """An assignment whose notebooks are not named after it."""
    course = make_course(tmp_path / "course")
    course.source("ps").mkdir(parents=True)
    for name in ("arrays", "loops"):
        (course.source("ps") / f"{name}.ipynb").write_text(BLANK)
    return course


@pytest.fixture
def course(empty):
    take(empty, ["s001/arrays.ipynb", "s002/arrays.ipynb"], "first")
    take(empty, ["doea_101_9_arrays.ipynb"], "canvas")
    take(empty, ["Élève Trois_7_assignsubmission_file/arrays.ipynb"], "moodle")
    return empty


def take(course, names, download="download", lesson="ps"):
    """Each file holds its own name."""
    path = course.root.parent / f"{download}.zip"
    path.write_bytes(zipped({name: f"{download}: {name}" for name in names}))
    return import_download(course, lesson, path)


def held(course):
    return {s: read_work(course.submitted(s, "ps")).files for s in course.students("ps")}


@pytest.mark.parametrize(
    "names",
    [
        ["arrays.ipynb", "loops.ipynb"],
        ["arrays.ipynb", "arrays (1).ipynb", "data/x.csv"],
        ["arrays.ipynb", "arrays_final.ipynb", "v2.ipynb"],
        ["s001.ipynb", "attempt.ipynb"],
        ["part1/arrays.ipynb", "part2/loops.ipynb"],
        ["work/arrays.ipynb"],
        ["mine.ipynb"],
    ],
)
@pytest.mark.parametrize(
    ("download", "folder"),
    [("late", "s001/"), ("late", "week 1/S001_ps/"), ("s001", "s001/"), ("s001", ""), ("ps-s001 (1)", "")],
)
def test_one_students_late_work_is_theirs(course, names, download, folder):
    assert take(course, [folder + name for name in names], download).outcomes == {"s001": "replaced"}
    assert sorted(held(course)["s001"]) == sorted(names)


@pytest.mark.parametrize(
    ("names", "student"),
    [
        (["s001_arrays.ipynb", "loops-S001 (1).ipynb"], "s001"),
        (["s001_ps_corrected.ipynb"], "s001"),
        (["s001 week2 loops.ipynb"], "s001"),
        (["doea.ipynb"], "doea_101"),
        (["101/arrays.ipynb"], "doea_101"),
        (["Élève Trois - ps.ipynb"], "élève_trois"),
    ],
)
def test_a_student_is_known_by_any_name_that_they_have_had(course, names, student):
    report = take(course, names)
    assert (report.outcomes, report.newcomers) == ({student: "replaced"}, [])
    assert len(held(course)[student]) == len(names)


def test_a_lone_notebook_or_moodle_folder_is_its_students(course, tmp_path):
    lone = tmp_path / unicodedata.normalize("NFD", "Élève Trois.ipynb")
    folder = tmp_path / "Élève Trois_7_assignsubmission_file"
    folder.mkdir()
    for path, download in ((lone, lone), (folder / "mine.ipynb", folder)):
        path.write_text(path.name)
        assert import_download(course, "ps", download).outcomes == {"élève_trois": "replaced"}


@pytest.mark.parametrize(
    ("download", "names", "cause"),
    [
        ("s001", ["arrays.ipynb", "s002.ipynb"], "may be another's: 's002'"),
        ("late", ["s001/aa.ipynb", "s001/bb.ipynb"], "may be another's: 'aa'"),
        ("late", ["monday/s001.ipynb", "tuesday/s009.ipynb"], "another's work: 's001'"),
        ("all", [f"room {group}/s0{group}{n}/loops.ipynb" for group in "56" for n in "12"], "another's work"),
        ("late", ["s002 2/arrays.ipynb", "s009/arrays.ipynb"], "may be s002"),
        ("late", ["s002_loops.ipynb", "s002_loops_old.ipynb"], "may be s002"),
        ("late", ["trois.ipynb"], "may be élève_trois"),
        ("s009", ["arrays.ipynb", "old/arrays.ipynb"], "named after no student"),
        ("s009", ["Untitled.ipynb"], "named after no student"),
    ],
)
def test_what_could_be_read_two_ways_is_refused(course, download, names, cause):
    before = held(course)
    with pytest.raises(CourseError, match=cause):
        take(course, names, download)
    assert held(course) == before


def test_new_students_are_named_and_the_handout_is_nobodys(course):
    report = take(course, ["arrays.ipynb", "s008.ipynb", "s009/arrays.ipynb", "s002 2/ps/aa.ipynb"])
    assert sorted(report.newcomers) == ["s002_2", "s008", "s009"]
    assert "s002_2, s008, s009" in report.describe() and "'arrays.ipynb'" in report.unplaced[0]


@pytest.mark.parametrize(
    "shape", ["{}.ipynb", "{}_2.ipynb", "{} HW 2.ipynb", "{}_2/a.ipynb", "all/{}/2/a.ipynb"]
)
@pytest.mark.parametrize("order", [("2", "ps"), ("ps", "2")])
def test_a_lesson_that_is_a_number_is_no_part_of_an_id(empty, shape, order):
    empty.source("2").mkdir()
    (empty.source("2") / "loops.ipynb").write_text(BLANK)
    people = ["2", "3", "s", "s_2", "s_3", "team_1", "team_2", "team_3"]
    for lesson in order:
        take(empty, map((shape if lesson == "2" else "week 1/{}/a.ipynb").format, people), lesson=lesson)
        assert sorted(empty.students(lesson)) == people
    assert take(empty, ["s_2.ipynb"], "late", "2").outcomes == {"s_2": "replaced"}


@pytest.mark.parametrize("seed", range(25))
def test_a_class_keeps_its_students_however_each_download_is_laid_out(empty, seed):
    rng = random.Random(seed)
    pool = [
        "s001",
        "S001",
        "s001 b",
        "team (1)",
        "team (2)",
        "7",
        "1007",
        "s002@x.example",
        "s-3",
        "é",
        "hw34",
    ]
    people, first = rng.sample(pool, rng.randint(3, len(pool))), None
    for turn in range(3):
        shape = rng.choice(
            ["{}.ipynb", "{}/arrays.ipynb", "{}_ps/a.ipynb", "loops_{}.ipynb", "{}/ps/a.ipynb"]
        )
        wrapper = rng.choice(["", "week 1/", "submissions/ps/"])
        names = {wrapper + shape.format(one): one for one in people}
        take(empty, names, f"turn {turn}")
        found = {
            student: names[content.decode().partition(": ")[2]]
            for student, files in held(empty).items()
            for content in files.values()
        }
        assert sorted(found.values()) == sorted(people) and found == (first := first or found)
