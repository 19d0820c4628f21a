"""The ordinary events of a term. After each, a final score is right or is withheld."""

import csv
import json
import random
import shutil
import tracemalloc
from dataclasses import replace

import nbformat
import pytest
from courses import make_course, open_gradebook, run, submit
from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme
from terms import (
    HW,
    RIGHT,
    WRONG,
    blackboard,
    cell,
    download,
    finals,
    grades,
    moodle,
    notebook,
    regrade,
    small_course,
    type_in,
    write_source,
)

from course_utils.classroom.release import release_lesson
from course_utils.errors import CourseError
from course_utils.record import history
from course_utils.record.assignment import Assignment, as_released
from course_utils.record.course import open_course
from course_utils.record.facts import Ruling
from course_utils.record.imports import undo_import
from course_utils.record.ledger import open_ledger
from course_utils.record.policy import edit_policy
from course_utils.record.settle import give_times, settle

BLANK = "YOUR ANSWER HERE"
PENALTY = {"due": "2030-01-10 12:00", "timezone": "UTC", "percent_per_day": "10"}


@pytest.fixture(scope="module")
def marked_once(tmp_path_factory):
    course = small_course(tmp_path_factory.mktemp("marked"))
    download(course, {blackboard("s001", 9): notebook(), blackboard("s002", 12): notebook()})
    edit_policy(course, HW, PENALTY, {})
    regrade(course)
    for student in ("s001", "s002"):
        type_in(course, student, score=2, comment="Good.")
    assert finals(course) == {"s001": 22, "s002": 17.6}
    return course


@pytest.fixture
def course(marked_once, tmp_path):
    return open_course(shutil.copytree(marked_once.root, tmp_path / "course"))


def decide(course, kind, decision, *students):
    with open_ledger(Assignment(course, HW)) as ledger:
        return settle(ledger, kind, decision, students=students)


def doubts(course, student="s001"):
    return [doubt.kind for doubt in grades(course)[student].doubts]


def test_other_points_wait_until_the_marks_are_kept_or_scaled(course):
    write_source(course, points=10)
    assert "why was marked out of 2, and is now worth 10" in run(course.root, "course", "release").stdout
    assert doubts(course) == ["points", "regrade"]
    assert "course settle hw --points keep|scale" in regrade(course)
    assert finals(course) == {"s001": None, "s002": None}
    assert decide(course, "points", "keep", "s002") == 1
    assert "2 of 2 scores are final" in run(course.root, "course", "settle", HW, "--points", "scale").stdout
    assert finals(course) == {"s001": 30, "s002": 17.6}
    assert grades(course)["s001"].comments == {"why": "Good."}
    write_source(course, points=2)
    regrade(course)
    assert finals(course) == {"s001": 22, "s002": 17.6}


@pytest.mark.parametrize("change", [{"points": 0}, {"why": None}])
def test_a_question_that_is_worth_nothing_or_dropped_keeps_its_marks_aside(course, change):
    write_source(course, **change)
    assert "The marks that 2 had for it are kept" in regrade(course)
    assert (finals(course)["s001"], grades(course)["s001"].max_score) == (20, 20)
    write_source(course)
    regrade(course)
    assert finals(course)["s001"] == 22


def test_a_mark_never_moves_to_another_notebooks_question(course):
    second = course.source(HW) / "part2.ipynb"
    second.write_text((course.source(HW) / "hw.ipynb").read_text().replace("# hw", "# part2"))
    both = {"hw.ipynb": notebook(), "part2.ipynb": notebook(why="For another reason.", title="part2")}
    download(course, {blackboard("s001", 10, name): work for name, work in both.items()})
    regrade(course)
    assert {key: one.score for key, one in grades(course)["s001"].standings.items() if "why" in key} == {
        "hw/why": 2,
        "part2/why": None,
    }
    with open_ledger(Assignment(course, HW)) as ledger:
        ledger.add([ledger.grade("s001").mark("part2/why", 0.5)])
    second.unlink()
    regrade(course)
    assert finals(course)["s001"] == 22


def test_a_held_score_is_settled_for_just_the_question_that_was_named(course):
    with open_ledger(Assignment(course, HW)) as ledger:
        card = ledger.grade("s001").card
        held = replace(card.exercises["test"], state="failed", score=0, held="a cause")
        ledger.add_cards([replace(card, exercises={"test": held})])
        settle(ledger, "held", "full", about="test")
        (ruling,) = ledger.of(Ruling)[""]
        ledger.add([Ruling("held", "a cause", "", "s001")])  # as Undo on the marking page leaves
    assert (ruling.subject, finals(course)["s001"]) == ("test: a cause", 22)


def test_no_mark_counts_above_its_maximum(course):
    type_in(course, "s001", "test", score=25)
    assert doubts(course) == ["points"]
    decide(course, "points", "keep")
    assert finals(course)["s001"] == 22


def test_an_added_question_waits_to_be_counted_or_excused(course):
    write_source(course, more="The model answer.")
    submit(
        course,
        HW,
        "s003",
        {"hw.ipynb": notebook(WRONG, BLANK, more=BLANK), "timestamp.txt": "2030-01-01 10:00"},
    )
    regrade(course)
    assert finals(course) == {"s001": None, "s002": None, "s003": 0}
    assert grades(course)["s001"].notes == ()
    decide(course, "absent", "count", "s002")
    decide(course, "absent", "excuse")
    assert grades(course)["s001"].standings["more"].is_excused
    assert finals(course)["s001"] == 30


def test_a_notebook_that_was_not_handed_in_waits_to_be_counted(tmp_path):
    course = small_course(tmp_path)
    second = nbformat.v4.new_notebook(cells=[cell("code", "assert True", "free", grade=True, points=1)])
    second.metadata = notebook().metadata
    (course.source(HW) / "second.ipynb").write_text(json.dumps(second))
    submit(course, HW, "s001", {"hw.ipynb": notebook(why=BLANK)})
    assert "second.ipynb was not handed in" in regrade(course)
    assert (finals(course), doubts(course)) == ({"s001": None}, ["absent"])
    decide(course, "absent", "count")
    assert finals(course) == {"s001": 20}


def test_a_mark_its_comment_and_its_extra_credit_stay_with_their_answer(course):
    type_in(course, "s001", "test", extra=0.5)
    assert finals(course)["s001"] == 22.5
    shutil.rmtree(course.root / "autograded")
    download(course, {blackboard("s001", 10): notebook("def double(x):\n    return x + x", "Otherwise.")})
    regrade(course)
    changed = grades(course)["s001"]
    assert (changed.score, changed.pending, changed.comments) == (20, ["why"], {})
    decide(course, "changed", "keep")
    assert (finals(course)["s001"], grades(course)["s001"].comments) == (22, {"why": "Good."})
    type_in(course, "s001", score=1, comment="Less good.")
    assert finals(course)["s001"] == 21
    undo_import(Assignment(course, HW), None)
    assert (finals(course)["s001"], grades(course)["s001"].comments) == (22.5, {"why": "Good."})


def test_views_and_the_work_itself_can_be_deleted(course):
    for folder in (".course", "autograded", "submitted"):
        shutil.rmtree(course.root / folder)
        assert finals(course) == {"s001": 22, "s002": 17.6}
        regrade(course)
        assert finals(course) == {"s001": 22, "s002": 17.6}
        assert (course.autograded("s001", HW) / "hw.ipynb").exists()


@pytest.mark.parametrize(("step", "score"), [("keep", 22), ("place", None)])
def test_an_import_that_is_cut_short_lands_whole_or_not_at_all(course, monkeypatch, step, score):
    later = {blackboard(student, 13): notebook(WRONG) for student in ("s001", "s002")}
    real = getattr(history, step)

    def dies(*arguments):
        real(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(history, step, dies)
        download(course, later)
    assert finals(course) == {"s001": score, "s002": score and 17.6}
    regrade(course)
    assert finals(course) == ({"s001": 22, "s002": 17.6} if score else {"s001": 1.4, "s002": 1.4})


def test_another_lessons_download_is_refused_even_with_the_same_ids(course):
    write_source(course, "hw2")
    foreign = json.loads(json.dumps(notebook(title="x")).replace("double", "half").replace('"why"', '"how"'))
    before = set(course.root.rglob("*"))
    for work, name in ((notebook(title="hw2"), "hw2"), (foreign, "not in source/")):
        with pytest.raises(CourseError, match=f"{name}, not for hw. Nothing was changed"):
            download(course, {moodle(1): work, moodle(2): work, moodle(3): notebook()})
    assert (set(course.root.rglob("*")), finals(course)) == (before, {"s001": 22, "s002": 17.6})


def test_any_import_can_be_taken_back(course):
    edit_policy(course, HW, {"untimed": "lms"}, {})
    report = download(course, {blackboard("s001", 10): notebook(WRONG), blackboard("s003", 10): notebook()})
    assert "course undo hw 2" in report.describe()
    download(course, {"s004.ipynb": notebook(why=BLANK)})
    regrade(course)
    run(course.root, "course", "undo", HW, "2")
    assert finals(course) == {"s001": 22, "s002": 17.6, "s004": 20}
    assert course.students(HW) == ["s001", "s002", "s004"]
    with open_gradebook(course) as book:
        assert {one.student_id: one.score for one in book.assignment_submissions(HW)}.keys() == finals(
            course
        ).keys()
    with pytest.raises(CourseError, match="no import 2"):
        undo_import(Assignment(course, HW), 2)


def test_an_attempt_that_is_known_to_be_earlier_displaces_nothing(tmp_path):
    course = small_course(tmp_path)
    first, second = (
        {moodle(1): notebook(code, BLANK)} for code in (WRONG, WRONG.replace("return", "return 2 *"))
    )
    outcomes = [download(course, files).outcomes["student_1"] for files in (first, second, first)]
    assert outcomes == ["new", "replaced", "older"]
    download(course, {moodle(1, "hw.pdf"): "%PDF"})
    regrade(course)
    (grade,) = grades(course).values()
    assert grade.final_score == 20 and "holds no notebook" in grade.flags[0]


@pytest.mark.slow
def test_a_choice_of_file_that_could_have_cost_points_withholds_the_score(tmp_path):
    def with_helper(factor):
        work = notebook("def double(x):\n    return FACTOR * x", BLANK)
        work.cells.insert(1, nbformat.v4.new_code_cell(f"FACTOR = {factor}"))
        return work

    blank = notebook("def double(x):\n    # YOUR CODE HERE\n    raise NotImplementedError()", BLANK)
    right, wrong = notebook(why=BLANK), notebook(WRONG, BLANK)
    handed_in = {
        "other-code": (wrong, "copy.ipynb", right),
        "other-helper": (with_helper(3), "copy.ipynb", with_helper(2)),
        "other-words": (notebook(), "copy.ipynb", notebook(why="No idea.")),
        "cut-off": (wrong, "copy.ipynb", json.dumps(right)[:200]),
        "script": (blank, "hw.py", RIGHT),
        "full-marks": (notebook(), "copy.ipynb", notebook(WRONG)),
        "same": (wrong, "copy.ipynb", wrong),
        "draft": (notebook(WRONG), "copy.ipynb", blank),
        "two-blanks": (blank, "copy.ipynb", blank),
        "with-data": (wrong, "data.csv", "1,2"),
    }
    course = small_course(tmp_path)
    for student, (work, name, other) in handed_in.items():
        submit(course, HW, student, {"hw.ipynb": work, name: other})
    regrade(course)
    for student in ("other-words", "full-marks", "draft"):
        type_in(course, student, score=1)
    withheld = [student for student, score in finals(course).items() if score is None]
    assert withheld == sorted(list(handed_in)[:5])
    assert "not graded: 'hw.py' (script)" in run(course.root, "course", "settle", HW).stdout

    type_in(course, "other-words", score=2)
    (course.submitted("other-code", HW) / "hw.ipynb").unlink()
    listed = run(course.root, "course", "settle", HW).stdout
    assert f"Not final until `course grade {HW}`:\n  no score: not graded (other-code)" in listed
    regrade(course)
    assert "Settled for 3 students" in run(course.root, "course", "settle", HW, "--chosen-file").stdout
    assert [finals(course)[student] for student in withheld] == [0, 20, 0, 22, 0]
    (course.submitted("script", HW) / "hw.py").write_text(WRONG)
    regrade(course)
    assert grades(course)["script"].pending == ["which file counts"]


@pytest.mark.parametrize("section", ["ClearHiddenTests", "NbGraderPreprocessor"])
def test_what_students_may_not_see_is_cut_as_nbgrader_cuts_it(tmp_path, section):
    course, rng = small_course(tmp_path), random.Random(0)
    course.config[section].begin_test_delimeter = "HIDE"
    pieces = [
        "a",
        "",
        "# HIDE\nb\n# END HIDDEN TESTS",
        "BEGIN MARK SCHEME\nc\nEND MARK SCHEME",
        "END MARK SCHEME",
    ]
    sources = ["\n".join(rng.choices([*pieces, "BEGIN HIDDEN TESTS"], k=5)) for _ in range(40)]
    stock = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
    for step in (ClearHiddenTests, ClearMarkScheme):
        step(config=course.config, enforce_metadata=False).preprocess(stock, {})
    assert [as_released(course, source) for source in sources] == [cell.source for cell in stock.cells]
    assert as_released(course, "a\n# HIDE\nnever ended") == "a"


def test_restoring_only_the_work_or_only_the_gradebook_withholds_the_score(course, marked_once):
    download(course, {blackboard("s001", 13): notebook(WRONG)})
    regrade(course)
    assert finals(course)["s001"] == 1.4
    newer = shutil.copytree(course.root / "submitted", course.root / "newer")
    shutil.copytree(marked_once.root / "submitted", course.root / "submitted", dirs_exist_ok=True)
    assert doubts(course) == ["attempt"]
    decide(course, "attempt", "count")
    assert finals(course)["s001"] == 22
    shutil.copytree(newer, course.root / "submitted", dirs_exist_ok=True)
    shutil.copy(marked_once.root / "gradebook.db", course.root)
    regrade(course)
    assert doubts(course) == ["time"]


def test_late_work_with_no_time_waits_for_one(tmp_path):
    course, work = small_course(tmp_path), notebook(why=BLANK)
    download(course, {"a_LATE_1_7_hw.ipynb": work, "b_2_8_hw.ipynb": work})
    download(course, {moodle(3): work, moodle(4): work})
    regrade(course)
    assert set(finals(course).values()) == {20}
    edit_policy(course, HW, PENALTY, {})
    assert finals(course) == {"a_1": None, "b_2": 20, "student_3": None, "student_4": None}
    (tmp_path / "sheet.csv").write_text(
        "Identifier,Full name,Status,Grade,Last modified (submission),Last modified (grade)\n"
        'Participant 3,Student 3,Submitted,,"Friday, 11 January 2030, 9:00 AM",-\n'
    )
    run(tmp_path, "course", "deadline", HW, "--times", "sheet.csv", "--handed-in", "a_1", "2030-01-12 09:00")
    assert finals(course) == {"a_1": 16, "b_2": 20, "student_3": 18, "student_4": None}
    edit_policy(course, HW, {"untimed": "lms"}, {})
    assert finals(course)["student_4"] == 20
    with (
        pytest.raises(CourseError, match="more than one date"),
        open_ledger(Assignment(course, HW)) as ledger,
    ):
        give_times(ledger, {"a_1": "01/02/2030 10:00"})


def test_moodles_time_is_not_that_of_work_that_came_apart(tmp_path):
    course, work = small_course(tmp_path), notebook(why=BLANK)
    download(course, {moodle(3): notebook(WRONG, BLANK), moodle(4): work})
    download(course, {"Student 3.ipynb": work})
    regrade(course)
    edit_policy(course, HW, PENALTY, {})
    (tmp_path / "sheet.csv").write_text(
        "Identifier,Full name,Status,Grade,Last modified (submission),Last modified (grade)\n"
        'Participant 3,Student 3,Submitted,,"Wednesday, 9 January 2030, 9:00 AM",-\n'
        'Participant 4,Student 4,Submitted,,"Friday, 11 January 2030, 9:00 AM",-\n'
    )
    run(tmp_path, "course", "deadline", HW, "--times", "sheet.csv")
    assert finals(course) == {"student_3": None, "student_4": 18}
    by_name = "--handed-in", "Student 3", "2030-01-12 09:00", "--extend", "STUDENT_4", "1 day"
    run(tmp_path, "course", "deadline", HW, *by_name)
    assert finals(course) == {"student_3": 16, "student_4": 20}


def test_an_attempt_that_lacks_what_an_earlier_one_had_is_not_final(tmp_path):
    course = small_course(tmp_path)
    download(course, {"s001.ipynb": notebook(), "s002.ipynb": notebook(why=None)})
    regrade(course)
    decide(course, "absent", "count")
    download(course, {"s001.ipynb": notebook(why=None)})
    regrade(course)
    assert (doubts(course), finals(course)) == (["file"], {"s001": None, "s002": 20})
    decide(course, "file", "count")
    assert finals(course)["s001"] == 20


def test_a_due_date_that_nbgrader_may_have_misread_holds_the_score(tmp_path):
    course = small_course(tmp_path)
    course.config.LateSubmissionPlugin.penalty_method = "zero"
    for student, time in {"s001": "23:00", "s002": "09:00"}.items():
        submit(
            course, HW, student, {"hw.ipynb": notebook(why=BLANK), "timestamp.txt": f"2030-01-10 {time} PST"}
        )
    regrade(course)
    with open_gradebook(course) as book:
        book.update_or_create_assignment(HW, duedate="2030-01-10 23:59:00 PST")
    assert finals(course) == {"s001": None, "s002": 20}
    edit_policy(course, HW, {"due": "2030-01-10 23:59 PST"}, {})
    assert finals(course) == {"s001": 20, "s002": 20}


def test_dates_that_are_set_through_nbgrader_replace_those_in_the_file(course):
    edit_policy(course, HW, {}, {"s002": "1 hour"})
    regrade(course)
    with open_gradebook(course) as book:
        book.update_or_create_assignment(HW, duedate="2030-01-08 12:00:00 UTC")
        book.grant_extension(HW, "s002", days=3)
    for _ in range(2):
        assert finals(course) == {"s001": 19.8, "s002": 19.8}
    assert "2030-01-08 12:00" in (course.root / "deadlines.toml").read_text()


def test_the_courses_late_plug_in_and_excluded_students_count(course):
    (course.root / "late.py").write_text(
        "from nbgrader.plugins import BasePlugin\n"
        "class Hours(BasePlugin):\n"
        "    def late_submission_penalty(self, student_id, score, total_seconds_late):\n"
        "        return total_seconds_late / 36000\n"
    )
    course.config.AssignLatePenalties.plugin_class = "late.Hours"
    with pytest.raises(CourseError, match="Both AssignLatePenalties.plugin_class and"):
        finals(course)
    edit_policy(course, HW, {"percent_per_day": "none"}, {})
    course.directory.student_id_exclude = "s001"
    assert "1 of 1 graded" in regrade(course)
    assert finals(course) == {"s002": 17.4}


def test_nbgraders_export_gives_only_final_scores(course):
    download(course, {blackboard("s003", 9): notebook()})
    regrade(course)
    run(course.root, "nbgrader", "export")
    rows = csv.DictReader((course.root / "grades.csv").read_text().splitlines())
    assert [(row["raw_score"], row["score"]) for row in rows] == [
        ("22.0", "22.0"),
        ("22.0", "17.6"),
        ("20.0", ""),
    ]


@pytest.mark.parametrize(("folder", "lesson"), [("a?b [c]", "a+b"), ("a%20b", "hw [a]")])
def test_any_path_and_any_lesson_name_work(tmp_path, folder, lesson):
    write_source(course := make_course(tmp_path / folder), lesson)
    release_lesson(course, lesson)
    download(course, {"s001.ipynb": notebook(why=BLANK, title=lesson)}, lesson)
    regrade(course, lesson)
    run(course.root, "nbgrader", "export")
    assert ",20.0,22.0" in (course.root / "grades.csv").read_text()
    assert [path.name for path in tmp_path.iterdir()] == [folder]


@pytest.mark.slow
def test_memory_is_bounded_by_the_workers_and_not_by_the_class(tmp_path):
    course, size = small_course(tmp_path), 20 * 2**20
    for number in range(24):
        submit(course, HW, f"s{number:03d}", {"hw.ipynb": notebook(why=BLANK), "data.bin": bytes(size)})
    tracemalloc.start()
    try:
        regrade(course, workers=2)
        assert tracemalloc.get_traced_memory()[1] < 16 * size
    finally:
        tracemalloc.stop()
    assert set(finals(course).values()) == {20}
    shutil.rmtree(tmp_path)
