"""Whose work each file of a download is, and what of it is kept."""

import io
import json
import zipfile

import pytest
from courses import REGRESSION

from course_utils.errors import CourseError
from course_utils.files import walk
from course_utils.grading.work import read_work
from course_utils.lms.archive import zip_entries
from course_utils.lms.downloads import recognise
from course_utils.lms.plain import sort_plain
from course_utils.lms.unpack import unpack

NB = f"{REGRESSION}.ipynb"
NOTEBOOK = json.dumps({"cells": [{"cell_type": "code", "source": "1"}], "nbformat": 4})


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def entries(files):
    files = files if isinstance(files, dict) else dict.fromkeys(files, NOTEBOOK)
    return zip_entries(zipfile.ZipFile(io.BytesIO(zipped(files))))


def attempts(files):
    found = entries(files)
    return recognise(found, {NB}) or sort_plain(found, "download", REGRESSION, [REGRESSION])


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
        attempts(["hw.ipynb", "hw (1).ipynb", "hw (2).ipynb"])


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
