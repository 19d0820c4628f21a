"""Corrections reach a learner's notebooks, and cost them nothing."""

import copy
import json
import random
import shutil

import nbformat
import pytest
from click.testing import CliRunner
from courses import REGRESSION, blank, code, grade, make_course, solved, submit
from lessons import ROOT, lesson

from course_utils.cli.learner import lab
from course_utils.demo.students import fill_in, model_answers
from course_utils.notebook.cells import cells_of
from course_utils.student import library
from course_utils.student.merge import fingerprint, merge
from course_utils.student.progress import progress_table

FILE = f"{REGRESSION}/{REGRESSION}.ipynb"
FIRST_RELEASE = ROOT / "tests/stored/01_gradient_descent.ipynb"


def sources(notebook):
    return {cell.id: cell.source for cell in cells_of(notebook)}


def edited(notebook, **changes):
    """A copy with these cells' text changed, or without them where it is None."""
    notebook = copy.deepcopy(notebook)
    for cell in notebook["cells"]:
        cell["source"] = changes.get(cell["id"], cell["source"])
    notebook["cells"] = [cell for cell in notebook["cells"] if cell["source"] is not None]
    return notebook


@pytest.fixture
def course(tmp_path, monkeypatch):
    """Runs `course lab` on an install that holds one lesson, whose release the test may change."""
    shutil.copytree(ROOT / "release" / REGRESSION, tmp_path / "release" / REGRESSION)
    monkeypatch.setattr(library, "_PACKAGE", tmp_path / "course_utils")
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path / "runtime"))
    monkeypatch.setattr("course_utils.student.workspace.progress_table", lambda folder: "")

    def run(*options):
        arguments = [str(tmp_path / "mine"), "--copy-only", *options]
        return CliRunner().invoke(lab, arguments, catch_exceptions=False).output

    return run


def test_a_correction_is_announced_and_brought_in(tmp_path, course):
    course()
    work = edited(solved(REGRESSION), play_with_loss="print('my guess')", train=None)
    work["cells"].insert(5, code("helper = 1") | {"id": "own"})
    (tmp_path / "mine" / FILE).write_text(json.dumps(work))
    assert "newer release" not in course()

    newer = edited(blank(REGRESSION), recap="Mended.", predict="def predict(x, theta): ...", agree_text=None)
    newer["cells"].insert(1, code("print('new')") | {"id": "added"})
    (tmp_path / "release" / FILE).write_text(json.dumps(newer))
    assert f"a newer release of {REGRESSION}" in course()
    assert "`course lab --update`" in progress_table(tmp_path / "mine")
    assert json.loads((tmp_path / "mine" / FILE).read_text()) == work

    said = course("--update")
    assert "4 cells renewed" in said
    assert "starter text has changed for predict" in said
    assert "newer release" not in said
    updated = nbformat.read(tmp_path / "mine" / FILE, as_version=4)
    nbformat.validate(updated)
    expected = sources(edited(work, recap="Mended.", agree_text=None))
    assert sources(updated) == expected | {key: sources(newer)[key] for key in ("added", "train")}
    assert [key for key in sources(updated) if key != "own"] == list(sources(newer))
    assert "is up to date" in course("--update", "01")
    (kept,) = (tmp_path / "mine" / REGRESSION).glob("*-old-*")
    assert json.loads(kept.read_text()) == work


@pytest.mark.parametrize("has_record", [False, True])
def test_a_notebook_from_the_first_release(tmp_path, course, has_record):
    """With a record, it has been put in the place of a newer copy."""
    if has_record:
        course()
    old = json.loads(FIRST_RELEASE.read_text(encoding="utf-8"))
    own = {"predict": "def predict(x, theta):\n    return math.nan", "other_units": "Mine."}
    work = edited(old, imports=sources(old)["imports"] + "\nimport math", **own)
    (tmp_path / "mine" / REGRESSION).mkdir(parents=True, exist_ok=True)
    (tmp_path / "mine" / FILE).write_text(json.dumps(work), encoding="utf-8-sig")
    assert "newer release" in course()
    assert "You had changed 1 cell" in course("--update")
    updated = list(sources(json.loads((tmp_path / "mine" / FILE).read_text())).values())
    assert updated.pop(1).endswith("\nimport math")
    assert updated == list(sources(edited(blank(REGRESSION), **own)).values())


def test_corrected_data_is_renewed_unless_the_learner_has_edited_it(tmp_path, course):
    release, mine = tmp_path / "release" / REGRESSION / "data", tmp_path / "mine" / REGRESSION / "data"
    release.mkdir()
    for name in ("mended", "both", "edited"):
        (release / name).write_text("first")
    course()
    for name in ("both", "edited"):
        (mine / name).write_text("mine")
    for text in ("second", "third"):
        for name in ("mended", "both"):
            (release / name).write_text(text)
        said = course("--update")
        assert {p.name: p.read_text() for p in mine.iterdir()} == {
            "mended": text,
            "both": "mine",
            "edited": "mine",
        }
        assert said.count("left as it is") == 1 and str(mine / "both") in said
    (tmp_path / "mine" / ".data.json").unlink()
    (mine / "both").rename(mine / "both-mine")
    course("--update")
    assert [(mine / name).read_text() for name in ("both", "both-mine", "edited")] == [
        "third",
        "mine",
        "mine",
    ]


def test_without_its_record_an_update_loses_no_edit(tmp_path, course):
    course()
    (tmp_path / "mine/.releases.json").write_text("{")
    (tmp_path / "mine" / FILE).write_text(json.dumps(edited(blank(REGRESSION), recap="My notes.")))
    (tmp_path / "release" / FILE).write_text(json.dumps(edited(blank(REGRESSION), recap="Mended.")))
    course("--update")
    *_, mine, theirs = sources(json.loads((tmp_path / "mine" / FILE).read_text())).values()
    assert (mine.endswith("My notes."), theirs) == (True, "Mended.")


@pytest.mark.parametrize("seed", range(40))
def test_any_merge_keeps_all_that_the_learner_wrote_and_brings_all_that_is_new(seed):
    rng, base = random.Random(seed), blank(REGRESSION)

    def changed(who):
        keys = rng.sample(list(sources(base)), 14)
        notebook = edited(base, **{key: f"{who} {key}." for key in keys[:10]}, **dict.fromkeys(keys[10:]))
        cells = notebook["cells"]
        cells.insert(rng.randrange(len(cells)), code(f"{who} added.") | {"id": who})
        cells.insert(rng.randrange(len(cells)), cells.pop(rng.randrange(len(cells))))
        return notebook

    mine, newer = changed("learner"), changed("author")
    mine["cells"].append(rng.choice(mine["cells"]) | {"id": "pasted"})
    if seed % 4 == 0:
        mine["cells"] = [{key: value for key, value in c.items() if key != "id"} for c in mine["cells"]]
    merged = merge(mine, fingerprint(cells_of(base)), newer).notebook
    nbformat.validate(nbformat.from_dict(merged))
    text = "\n".join(sources(merged).values())
    answered = {cell.grade_id for cell in cells_of(mine) if cell.is_answer and "learner" in cell.source}
    wanted = [cell for cell in cells_of(mine) if cell.source.startswith("learner")]
    wanted += [c for c in cells_of(newer) if c.source.startswith("author") and c.grade_id not in answered]
    assert [cell.source for cell in wanted if cell.source not in text] == []
    assert merge(merged, fingerprint(cells_of(newer)), newer).renewed == 0


def test_the_first_releases_notebook_still_grades_cleanly(tmp_path):
    classroom = make_course(tmp_path, REGRESSION)
    submit(classroom, REGRESSION, "s001", fill_in(FIRST_RELEASE, model_answers(lesson(REGRESSION))))
    submit(classroom, REGRESSION, "s002", fill_in(FIRST_RELEASE, {}))
    worked, untouched = grade(classroom, REGRESSION).values()
    assert (worked.all_passed, list(worked.notes), list(worked.flags)) == (True, [], [])
    assert (list(untouched.unmarked), list(untouched.notes), list(untouched.flags)) == ([], [], [])


@pytest.mark.parametrize(
    ("answer", "words"), [("YOUR ANSWER HERE", "Next: written question 2"), ("Mine.", "all done")]
)
def test_the_start_page_counts_written_answers(tmp_path, course, answer, words):
    course()
    (tmp_path / "mine" / FILE).write_text(json.dumps(solved(REGRESSION, other_units=answer)))
    assert words in progress_table(tmp_path / "mine")


def test_a_start_page_of_the_learners_own_is_left_alone(tmp_path, course):
    course()
    own = json.dumps({"cells": [code("print('mine')")], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    (tmp_path / "mine/Start.ipynb").write_text(own)
    course()
    assert (tmp_path / "mine/Start.ipynb").read_text() == own
