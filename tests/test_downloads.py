"""Whose work each file of a download is, and what of it is kept."""

import io
import json
import random
import zipfile
from datetime import UTC, datetime

import pytest
from courses import REGRESSION, blank, make_course, zipped

from course_utils.errors import CourseError
from course_utils.files import walk
from course_utils.grading.work import read_work
from course_utils.lms.archive import zip_entries
from course_utils.lms.downloads import recognise
from course_utils.lms.intake import import_download
from course_utils.lms.owners import Owners
from course_utils.lms.plain import sort_plain
from course_utils.lms.unpack import unpack

NB = f"{REGRESSION}.ipynb"
NOTEBOOK = json.dumps({"cells": [{"cell_type": "code", "source": "1"}], "nbformat": 4})


def entries(files):
    files = files if isinstance(files, dict) else dict.fromkeys(files, NOTEBOOK)
    return zip_entries(zipfile.ZipFile(io.BytesIO(zipped(files))))


def attempts(files):
    found = entries(files)
    return recognise(found, {NB}) or sort_plain(found, "download", Owners(REGRESSION, [REGRESSION]))


def owners(files):
    return {who.id: len(found) for who, found in attempts(files).items()}


@pytest.mark.parametrize("name", ["s001.ipynb.txt", "s001.json", "s001.ipynb.json", "s001.txt", "s001.IPYNB"])
def test_a_notebook_is_known_by_what_it_holds(name):
    assert owners({name: NOTEBOOK, "s002.ipynb": "", "data.json": '{"a": 1}'}) == {"s001": 1, "s002": 1}
    assert list(unpack(entries({"hw.zip": zipped({name: NOTEBOOK})}), ()).files) == [name]


def test_a_zip_in_a_zip_is_opened_down_to_a_limit():
    data = zipped({"x.csv": "1"})
    inner = zipped({"again.zip": zipped({f"hw/{NB}": "1", "hw/data.zip": data})})
    assert unpack(entries({"hw.zip": inner}), ()).files == {NB: b"1", "data.zip": data}
    for _ in range(20):
        inner = zipped({"hw.zip": inner})
    assert list(unpack(entries({"hw.zip": inner}), ()).files) == ["hw.zip"]


@pytest.mark.parametrize("folder", ["venv", "venv/lib", "env/Lib/site-packages/pip", "node_modules/a"])
def test_installed_packages_crowd_out_nothing(tmp_path, folder):
    files = {f"{folder}/m{n}.py": b"" for n in range(1500)}
    own = {"helpers.py": b"1", NB: b"2", "venv/draft.ipynb": b"3"}
    assert unpack(entries({"hw.zip": zipped(files | own)}), ()).files == own
    for name in {folder, "venv"}:
        (tmp_path / name).mkdir(parents=True, exist_ok=True)
    for name, content in (files | own).items():
        (tmp_path / name).write_bytes(content)
    assert read_work(tmp_path).files == own


def test_past_the_limit_the_files_beside_the_notebook_are_kept():
    unpacked = unpack(entries(dict.fromkeys([*(f"data/{n}" for n in range(1500)), "helpers.py", NB], "")), ())
    assert {"helpers.py", NB} < set(unpacked.files)
    assert "left out 'data/" in unpacked.notes[0]


@pytest.mark.parametrize("copy", ["s001 (1)", "s001(2)", "s001 - Copy", "s001-Copy1", "Copy of s001"])
@pytest.mark.parametrize("end", [".ipynb", f"/{NB}", f"_{NB}"])
def test_a_copy_is_the_same_students(copy, end):
    assert owners([f"s001{end}", copy + end, f"s002{end}"]) == {"s001": 2, "s002": 1}
    assert owners([copy + end, f"s002{end}"]) == {"s001": 1, "s002": 1}


def test_numbered_files_are_not_merged():
    assert owners(["team (1).ipynb", "team (2).ipynb"]) == {"team (1)": 1, "team (2)": 1}
    with pytest.raises(CourseError, match="may be several students'"):
        attempts(["lab.ipynb", "lab (1).ipynb", "lab (2).ipynb"])


def test_the_walk_follows_no_link_and_outlives_a_folder(tmp_path):
    for name in ("a/b", "skipped/c", "gone"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path)
    seen = set()
    for path, _ in walk(tmp_path, "skipped".__eq__):
        seen.add(path)
        if path == "gone":
            (tmp_path / path).rmdir()
    assert seen == {"a", "a/b", "gone", "link"}


def test_a_canvas_quiz_is_a_class():
    names = [
        f"doe_a1001_question_77_5001_{NB}",
        "doe_a1001_question_78_5003_b.py",
        "_1002_question_77_5002_hw.ipynb",
    ]
    found = {(who.lms, who.id, who.name): len(files) for who, files in attempts(names).items()}
    assert found == {("Canvas", "1001", "doe_a"): 2, ("Canvas", "1002", ""): 1}
    assert owners(["a_1001_5001_hw1_question_2_3_x.ipynb", f"b_1002_5002_{NB}"]) == {"1001": 1, "1002": 1}


@pytest.mark.parametrize(
    "names",
    [
        [f"team_1_1001_5001_{NB}", f"team_2_1002_5002_{NB}"],
        ["team_1_1001_5001_hw.ipynb", "team_2_LATE_1002_5002_hw.ipynb"],
        ["a_1_1001_5001_hw.ipynb", "b_1_1002_5002_hw.ipynb"],
        ["team_1_1001_5001_hw.ipynb", "team_2_1002_text.html"],
        ["team_99_1001_5001_hw.ipynb", "team_100_1002_5002_hw.ipynb"],
        ["cs_2030_1001_5001_hw.ipynb", "owls_1002_5002_hw.ipynb"],
        ["a_1001_5001_3_hw.ipynb", "b_1002_5002_3_hw.ipynb"],
        ["a_1001_5001_20300131_hw.ipynb", "b_1002_5002_123456_hw.ipynb"],
    ],
)
def test_a_number_in_a_canvas_groups_name_or_a_files_is_no_user(names):
    assert owners(names) == {"1001": 1, "1002": 1}


def test_a_canvas_name_is_read_right_or_refused_whatever_its_numbers():
    rng = random.Random(0)
    for _ in range(200):
        users, first = rng.sample(range(1000, 99999), rng.randint(1, 6)), rng.randint(10**5, 10**8)
        names = [
            f"{rng.choice(['a', 'a_b', f'team_{n}', f'team_10{n}'])}{rng.choice(['', '', '_LATE'])}_{user}_"
            f"{first + n}_{rng.choice(['hw.ipynb', '3_hw.ipynb', '2030_hw.ipynb', NB])}"
            for n, user in enumerate(users, 1)
        ]
        try:
            assert owners(names) == dict.fromkeys(map(str, users), 1), names
        except CourseError as error:
            assert "may be the work of" in str(error) and not any("LATE" in n or NB in n for n in names)


@pytest.mark.parametrize(("word", "label"), [("attempt", "Name"), ("poging", "Naam"), ("尝试", "姓名")])
def test_blackboard_in_any_language(word, label):
    name = f"HW_1_s_00{{}}_{word}_2030-01-0{{}}-10-00-00{{}}".format
    files = {name(1, 1, "_a.ipynb"): "", name(1, 2, "_a.ipynb"): "", name(2, 1, "_a.ipynb"): ""}
    found = attempts(files | {name(1, 2, ".txt"): f"\ufeff{label}: Student 1 (s_001)\r\nX: HW_1 (a)"})
    assert [(who.id, who.handed_in[8:10]) for who in found] == [
        ("s_001", "01"),
        ("s_001", "02"),
        ("s_002", "01"),
    ]


def test_files_that_only_hold_a_time_are_not_blackboards():
    assert len(owners([f"hw_1_{name}_2030-01-01-10-00-00_a.ipynb" for name in ("x", "y")])) == 2


def test_a_blackboard_groups_work_is_each_members():
    stem = "HW_Team A_attempt_2030-01-01-10-00-00"
    receipt = (
        "Name: Student 1 (s001)\nName: Student 2 (s002)\nAssignment: HW (a)\n\nComments:\nName: X (s003)"
    )
    found = attempts({f"{stem}.txt": receipt, f"{stem}_{NB}": "1"})
    assert [(who.id, who.group, files[1].parts) for who, files in found.items()] == [
        ("s001", "Team A", (NB,)),
        ("s002", "Team A", (NB,)),
    ]


@pytest.mark.parametrize(
    ("shape", "login"),
    [
        ("{0}-654321 - Student {0} - Sep 24, 2024 926 PM/{1}", ""),
        ("{0}-654321 - Student {0} - 24 september 2024 2126/{1}", ""),
        ("{0}-654321 - Student {0} - 24 de septiembre de 2024 2126/{1}", ""),
        ("{0}-654321 - N0{0} - Student {0}- 24 September, 2024 926 PM - {1}", "N011"),
        ("{0}-654321 - A0{0}_Student_{0}_Sep 24, 2024 926 PM_{1}", "A011"),
        ("654321-{0} - Student {0} - Sep 24, 2024 926 PM - {1}", ""),
    ],
)
def test_brightspaces_shapes(shape, login):
    (who, files), _ = attempts([shape.format(n, NB) for n in (11, 12)]).items()
    assert (who.lms, who.id, who.name, who.login, files[0].parts) == (
        "Brightspace",
        "11",
        "Student 11",
        login,
        (NB,),
    )
    assert who.attempt == datetime(2024, 9, 24, 21, 26, tzinfo=UTC).timestamp()


CLASS = {f"a_1001_5001_{NB}": "", f"b_1002_5002_{NB}": ""}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (["HW_1_s_001_attempt_2030-01-01-10-00-00_a.ipynb"], "no .txt receipt"),
        (["team_101_1001_5001_hw.ipynb"], "user 101 or 1001"),
        (["team_2001_1001_5001_hw.ipynb", "team_2002_1002_5002_hw.ipynb"], "user 2002 or 1002"),
        (["a_1001_5001_hw.ipynb", "b_1001_5002_hw.ipynb"], "both have the id 1001"),
        (["hw_1_2030_s001.ipynb", "hw_1_2030_s002.ipynb"], "one user"),
        (["hw_1_1001_a.ipynb", "hw_1_1002_b.ipynb", "hw_1_1003_c.ipynb"], "one user"),
        ([f"{name}_7_assignsubmission_file/{NB}" for name in "AB"], "both have the id 7"),
        ([f"9-{n} - Student - Sep 24, 2024 926 PM/{NB}" for n in (1, 2)], "several of one name"),
        ({"submissions.zip": zipped(CLASS)}, "Canvas's download of 2"),
        ([f"{section}/{name}" for section in "AB" for name in CLASS], "Canvas's download of 2"),
    ],
)
def test_a_download_whose_students_cannot_be_told_apart_is_refused(files, cause):
    with pytest.raises(CourseError, match=cause):
        attempts(files)


@pytest.mark.parametrize("last", ["hw.ipynb.txt", "hw.json", "hw.zip"])
def test_the_last_attempt_counts_for_each_member_however_it_was_saved(tmp_path, last):
    course = make_course(tmp_path / "course", REGRESSION)
    stem, work = "HW_Team A_poging_2030-01-0{}-10-00-00".format, json.dumps(blank(REGRESSION)).encode()
    files = {f"{stem(day)}.txt": "Naam: A (s001)\nNaam: B (s002)" for day in (1, 2)}
    files[f"{stem(1)}_draft.ipynb"] = work + b" "
    files[f"{stem(2)}_{last}"] = zipped({"a.zip": zipped({NB: work})}) if last == "hw.zip" else work
    (tmp_path / "download.zip").write_bytes(zipped(files))
    import_download(course, REGRESSION, tmp_path / "download.zip")
    held = {
        s: list(read_work(course.submitted(s, REGRESSION)).files.values())
        for s in course.students(REGRESSION)
    }
    assert held == {"s001": [work], "s002": [work]}
