import random

import pytest
from courses import CBOW, REGRESSION, make_course, zipped

from course_utils.errors import CourseError
from course_utils.grading.work import read_work
from course_utils.lms import intake, unpack
from course_utils.record.ledger import read_identities

NB = f"{REGRESSION}.ipynb"


@pytest.fixture
def course(tmp_path):
    return make_course(tmp_path / "course", REGRESSION, CBOW)


def take(course, files, lesson=REGRESSION):
    path = course.root.parent / "download.zip"
    path.write_bytes(zipped(files))
    return intake.import_download(course, lesson, path)


def held(course, lesson=REGRESSION):
    return {s: read_work(course.submitted(s, lesson)).files for s in course.students(lesson)}


def kept(course):
    return {path.read_bytes() for path in (course.root / "history").rglob("*") if path.is_file()}


BLACKBOARD = "HW_1_s_00{}_attempt_2030-01-0{}-10-00-00{}".format
BRIGHTSPACE = "{}-9 - Student - Sep {}, 2030 926 PM/{}".format
FORMATS = {
    "canvas": (
        {f"a_b_LATE_7_70_{REGRESSION}-1.ipynb": "1", f"学生_8_80_{NB}": "2"},
        ["a_b_7", "学生_8"],
    ),
    "anonymous": ({f"LATE_anon_aB1_70_{NB}": "1", f"anon_Ab1_80_{NB}": "2"}, ["anon_aB1-2", "anon_Ab1"]),
    "moodle": (
        {f"Student_7_assignsubmission_file_/{NB}": "1", f"Student_8_assignsubmission_file_{NB}": "2"},
        ["student_7", "student_8"],
    ),
    "blackboard": (
        {
            BLACKBOARD(1, 1, f"_{NB}"): "old",
            BLACKBOARD(1, 2, f"_{NB}"): "1",
            BLACKBOARD(1, 2, ".txt"): "Name: Student 001 (s_001)\r\nAssignment: HW_1",
            BLACKBOARD(2, 1, f"_{NB}"): "2",
        },
        ["s_001", "s_002"],
    ),
    "brightspace": (
        {BRIGHTSPACE(7, 9, NB): "old", BRIGHTSPACE(7, 10, NB): "1", BRIGHTSPACE(8, 9, NB): "2"},
        ["student_7", "student_8"],
    ),
    "folders": ({f"s1/{NB}": "1", f"s[2]+/{NB}": "2"}, ["s1", "s_2"]),
    "nbgrader": (
        {f"s1/{REGRESSION}/{NB}": "1", f"s2/{REGRESSION}/{NB}": "2", f"s3/{CBOW}/x": ""},
        ["s1", "s2"],
    ),
    "zips": ({"s1.zip": zipped({f"hw/{NB}": "1"}), f"s2_{REGRESSION}.zip": zipped({NB: "2"})}, ["s1", "s2"]),
}


@pytest.mark.parametrize("wrapper", ["", "week 1/"])
@pytest.mark.parametrize("name", FORMATS)
def test_each_format_is_placed_and_importing_again_changes_nothing(course, name, wrapper):
    files, (first, second) = FORMATS[name]
    files = {wrapper + path: content for path, content in {**files, "notes.txt": ""}.items()}
    assert "notes.txt" in take(course, files).describe()
    assert held(course) == {first: {NB: b"1"}, second: {NB: b"2"}}
    identities = read_identities(course)[REGRESSION]
    assert bool(identities[first].late) == (name in ("canvas", "anonymous"))
    assert set(take(course, files).outcomes.values()) == {"unchanged"}
    assert read_identities(course)[REGRESSION] == identities


def test_a_pdf_or_a_broken_or_oversized_zip_gets_a_folder_and_stops_nobody(course, monkeypatch):
    monkeypatch.setattr(unpack, "_ROOM", 5000)
    big = zipped({NB: "1", "data.csv": "0" * 9000})
    report = take(course, {"s1.pdf": "%PDF", "s2.zip": "PK", "s3.zip": big, "s4.ipynb": "0" * 9000})
    assert held(course) == {"s1": {"s1.pdf": b"%PDF"}, "s2": {"s2.zip": b"PK"}, "s3": {NB: b"1"}, "s4": {}}
    assert "s3: left out 'data.csv'" in report.describe()


@pytest.mark.parametrize(
    "odd", ["x_1_assignsubmission_file_y.ipynb", "x_attempt_2030-01-01-10-00-00_y.ipynb"]
)
def test_one_students_file_name_does_not_decide_the_format(course, odd):
    take(course, {f"a_7_70_{odd}": "1", f"b_8_80_{NB}": "2", f"c_9_90_{NB}": "3"})
    assert list(held(course)) == ["a_7", "b_8", "c_9"]
    take(course, {odd: "1", "s002.ipynb": "2", "s003.ipynb": "3"}, CBOW)
    assert {"s002", "s003"} < set(held(course, CBOW))


def test_one_students_folder_with_two_notebooks_is_one_student(course):
    take(course, {"s001/hw (1).ipynb": "1", f"s001/{NB}": "2"})
    assert held(course) == {"s001": {"hw (1).ipynb": b"1", NB: b"2"}}


def test_an_older_download_does_not_replace_a_newer_attempt(course):
    outcomes = [take(course, {f"s_7_{n}_{NB}": str(n)}).outcomes["s_7"] for n in (2, 3, 1)]
    assert outcomes == ["new", "replaced", "older"]
    assert held(course) == {"s_7": {NB: b"3"}}
    assert kept(course) == {b"1", b"2", b"3"}


def test_a_student_stays_one_across_lessons(course):
    take(course, {f"old_7_1_{NB}": "1"})
    take(course, {"Student 1_5_assignsubmission_file/a.ipynb": "1"})
    take(course, {"new_7_2_a.ipynb": "1"}, CBOW)
    take(course, {"Student 1_9_assignsubmission_file/a.ipynb": "1"}, CBOW)
    assert course.students(CBOW) == course.students(REGRESSION) == ["old_7", "student_1"]


def test_only_the_collectors_timestamp_is_trusted(course):
    take(course, {"s_7_1_hw.zip": zipped({NB: "1", "Timestamp.txt.": "x"}), "t_8_2_timestamp.txt": "x"})
    take(course, {f"u/{REGRESSION}/{NB}": "1", f"u/{REGRESSION}/timestamp.txt": "2030-01-01 10:00"})
    assert [s for s, files in held(course).items() if "timestamp.txt" in map(str.lower, files)] == ["u"]


def test_any_file_names_are_kept_apart_and_inside_the_course(course):
    rng, names = random.Random(0), ["a", "A", "a.", "CON", "x" * 300, "é:?", "..", "timestamp.txt"]
    paths = {"/".join(rng.choices(names, k=rng.randint(1, 4))) for _ in range(200)}
    report = take(course, {f"S_1_assignsubmission_file/{path}": path for path in paths})
    inside = {path.encode() for path in paths if ".." not in path.split("/")}
    files = held(course)["s"]
    assert set(files.values()) == inside
    assert len({name.casefold() for name in files}) == len(inside) == len(paths) - len(report.unplaced)


def test_a_download_past_the_limit_is_refused_before_anything_is_written(course, monkeypatch):
    monkeypatch.setattr(intake, "MAX_TOTAL", 15)
    with pytest.raises(CourseError, match="unpacks to over"):
        take(course, {"s1.ipynb": "0" * 10, "s2.ipynb": "0" * 10})
    assert held(course) == {}
