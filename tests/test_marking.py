"""The marking page's server side, on a real record."""

import json
import shutil
from dataclasses import replace

import nbformat
import pytest
from courses import grade, make_course, open_gradebook, run, submit
from lessons import LESSONS, ROOT
from marked import CHECK, LESSON, WHY, edit_cell, graded_class, grades, hand_in, mark, scores

from course_utils.classroom.planning import make_plan
from course_utils.classroom.release import release_lesson
from course_utils.errors import CourseError
from course_utils.lms.table import grade_table
from course_utils.marking import panels, views
from course_utils.marking.actions import CountFrom, EditItem, Give, Settle, Target
from course_utils.marking.appraisals import Appraisal, Clash, Refusal
from course_utils.marking.desk import Desk
from course_utils.marking.rubric_file import read_rubrics
from course_utils.pages.feedback import write_feedback
from course_utils.pages.report import write_report
from course_utils.record.assignment import Assignment
from course_utils.record.course import open_course
from course_utils.record.doubts import Doubt
from course_utils.record.facts import Item
from course_utils.record.ledger import load_grades, open_ledger

FACTOR = Item("factor", "The factor is $4$.", -0.5)


@pytest.fixture
def desk(tmp_path):
    return Desk(graded_class(tmp_path), LESSON)


def rows(desk, question=WHY):
    return {desk.grades[row["who"]].student: row for row in views.state(desk, question, "", 0)["rows"]}


def giving(desk, students, question=WHY, **change):
    """The action that a page would send, from what it shows now."""
    seen = [row for student, row in rows(desk, question).items() if student in students]
    before = [Appraisal(**row["appraisal"]) for row in seen]
    pairs = zip(seen, before, strict=True)
    return Give("ta", question, [Target(r["who"], r["version"], v, replace(v, **change)) for r, v in pairs])


def panel(desk, student, question=WHY):
    row = rows(desk, question)[student]
    return panels.answer_panel(desk, question, row["who"], row["version"])


def feedback(course, student):
    return write_feedback(course, LESSON, [grades(course)[student]])[student].read_text()


def test_like_answers_are_grouped_and_nobody_is_named(desk):
    written, code = rows(desk), rows(desk, CHECK)
    assert written["s002"]["group"] == written["s003"]["group"] != written["s001"]["group"]
    assert (written["s006"]["kind"], written["s006"]["automatic"]) == ("blank", 0)
    assert code["s002"]["group"] == code["s003"]["group"] != code["s004"]["group"]
    assert code["s002"]["label"] == "divided-by-n-minus-1"
    assert "s00" not in json.dumps([list(written.values()), list(code.values()), views.pending(desk)])
    asked = panels.question_panel(desk, WHY)
    assert "if you double every number" in asked and "each deviation doubles" in asked


def test_marks_follow_their_items_into_the_gradebook_and_the_feedback(desk):
    course = desk.course
    assert giving(desk, ["s002", "s003"], items=("factor", "reason"), base=0).apply(desk) == {}
    giving(desk, ["s001"], items=("factor",), base=0.25).apply(desk)
    (course.source(LESSON) / "rubric.toml").unlink()
    assert [scores(course)[one] for one in ("s001", "s002", "s003")] == [0.75, 0.25, 0.25]

    harsher = Item("factor", "It is four.", -1)
    EditItem("ta", WHY, FACTOR, harsher, 1, True).apply(desk)
    with open_gradebook(course) as gradebook:
        assert gradebook.find_grade(WHY, LESSON, LESSON, "s001").manual_score == 0.25
    assert scores(course)["s002"] == 0 and grades(course)["s002"].standings[WHY].mark.marker == "ta"
    page = feedback(course, "s001")
    assert "It is four." in page and "Say why." not in page
    assert "+0.25" in page and "adjustment" in page and "adjustment" not in feedback(course, "s002")
    with pytest.raises(Refusal, match="Somebody else"):
        EditItem("tb", WHY, FACTOR, replace(FACTOR, points=0), 1, True).apply(desk)

    stale = giving(desk, ["s003"], items=("right",))
    EditItem("ta", WHY, harsher, None, 1, True).apply(desk)
    assert (scores(course)["s002"], grades(course)["s001"].pending) == (0.75, [WHY])
    assert stale.apply(desk) == {}
    EditItem("ta", WHY, None, FACTOR, 1, True).apply(desk)
    assert rows(desk)["s001"]["appraisal"]["items"] == ("factor",)
    CountFrom("ta", WHY, False).apply(desk)
    assert scores(course)["s003"] == 0


def test_a_mark_goes_only_over_the_one_that_was_seen_and_may_be_sent_twice(desk):
    mine, remark = giving(desk, ["s002", "s003"], base=1), giving(desk, ["s002"], comment="Hm.")
    with open_gradebook(desk.course) as gradebook:
        gradebook.find_grade(WHY, LESSON, LESSON, "s002").manual_score = 0.5
        gradebook.db.commit()
    for _ in range(2):
        assert mine.apply(desk) == {desk.alias("s002"): Clash(Appraisal(base=0.5), 0.5, "formgrader")}
    assert remark.apply(desk) == {}
    assert (scores(desk.course)["s002"], scores(desk.course)["s003"]) == (0.5, 1)
    for bad in ({"base": 1.5}, {"base": -1}, {"items": ("nothing",)}, {"comment": "x" * 20_001}):
        with pytest.raises(Refusal):
            giving(desk, ["s001"], **bad).apply(desk)


def test_the_desk_follows_other_programs_and_never_marks_an_unseen_answer(desk):
    course, first = desk.course, views.state(desk, WHY, "", 0)
    mark(course, "s002", 0.5)
    news = views.state(desk, WHY, first["epoch"], first["revision"])
    assert [(row["appraisal"]["base"], row["marker"]) for row in news["rows"]] == [(0.5, "other")]
    late = giving(desk, ["s001"], base=1)
    hand_in(course, "s001", "No idea.")
    hand_in(course, "s009", "New.")
    grade(course, LESSON)
    assert late.apply(desk) == {desk.alias("s001"): Clash()}
    assert scores(course)["s001"] is None and "s009" in rows(desk)


@pytest.mark.parametrize(("decision", "score", "then"), [("keep", 0.5, 1.5), ("scale", 1, 2)])
def test_items_stay_with_a_mark_when_the_points_change(desk, decision, score, then):
    giving(desk, ["s001"], items=("factor",), base=0).apply(desk)
    edit_cell(desk.course, WHY, points=2)
    cause = next(one for one in views.pending(desk) if one["kind"] == "points")
    assert Settle("ta", "points", decision, cause["about"], cause["versions"]).apply(desk) == {}
    assert scores(desk.course)["s001"] == score
    EditItem("ta", WHY, replace(FACTOR, points=-1), replace(FACTOR, points=0), 1, True).apply(desk)
    assert scores(desk.course)["s001"] == then


def test_a_cause_that_holds_several_questions_is_listed_once(desk):
    alias, doubts = desk.alias("s002"), [Doubt("held", question, "no memory") for question in (CHECK, WHY)]
    desk.grades[alias] = replace(desk.grades[alias], doubts=doubts)
    assert [list(one["versions"]) for one in views.pending(desk) if one["kind"] == "held"] == [[alias]]


def test_a_held_score_is_settled_and_the_decision_undone(desk):
    with open_ledger(desk.assignment, ["s002"]) as ledger:
        card = ledger.grade("s002").card
        held = {"variance": replace(card.exercises["variance"], held="it ran out of memory")}
        ledger.add_cards([replace(card, exercises=held)])
    row = rows(desk, CHECK)["s002"]
    for decision, score, is_pending in (("full", 2, False), ("", 0, True)):
        Settle("ta", "held", decision, row["doubt"]["about"], {row["who"]: row["work"]}).apply(desk)
        assert scores(desk.course, CHECK)["s002"] == score
        assert (CHECK in grades(desk.course)["s002"].pending) == is_pending


def test_the_failing_hidden_case_is_for_the_marking_page_alone(desk):
    course = desk.course
    assert "result is -123, expected" in panel(desk, "s004", CHECK)
    everyone = load_grades(course, LESSON)
    write_feedback(course, LESSON, everyone)
    write_report(course, LESSON, everyone)
    files = [path for path in course.root.rglob("*") if path.is_file() and path.name != "gradebook.db"]
    texts = [grade_table(everyone), json.dumps([one.summary() for one in everyone])]
    assert any(path.name == "result.json" for path in files)
    assert not [one for one in files if b"is -123" in one.read_bytes()] and "is -123" not in str(texts)


def test_outputs_images_and_tasks_of_an_ordinary_assignment(tmp_path):
    def cell(make, source, key, **flags):
        given = {"grade": True, "solution": False, "locked": False, "task": False, "points": 1}
        return make(source, metadata={"nbgrader": {"grade_id": key, "schema_version": 3, **given, **flags}})

    course, v4 = make_course(tmp_path), nbformat.v4
    cells = [
        cell(v4.new_code_cell, "### BEGIN SOLUTION\nprint(1)\n### END SOLUTION", "show", solution=True),
        cell(v4.new_markdown_cell, "A sketch.", "draw", solution=True),
        cell(v4.new_markdown_cell, "Explore.", "task", grade=False, task=True, locked=True),
    ]
    course.source("hw").mkdir(parents=True)
    nbformat.write(v4.new_notebook(cells=cells), course.source("hw") / "hw.ipynb")
    cells[0].source, cells[1].source = "print('<b>', 6 * 7)", "![](attachment:a.png)"
    cells[1].attachments = {"a.png": {"image/png": "iVBORw0KGgo="}}
    submit(course, "hw", "s001", v4.new_notebook(cells=[*cells, v4.new_markdown_cell("My findings.")]))
    grade(course, "hw")
    desk = Desk(course, "hw")
    assert "&lt;b&gt; 42" in panel(desk, "s001", "show")
    assert "data:image/png;base64,iVBORw0KGgo=" in panel(desk, "s001", "draw")
    assert "My findings." in panel(desk, "s001", "task")
    shutil.rmtree(tmp_path / "autograded")
    assert "course grade hw" in panel(desk, "s001", "show")


def test_each_written_question_ships_with_a_rubric_that_can_reach_0_and_full_marks():
    for name in LESSONS:
        assignment = Assignment(open_course(ROOT), name)
        rubrics = read_rubrics(assignment)
        assert rubrics.keys() == {one.id for one in assignment.questions if not one.is_automatic}
        for rubric in rubrics.values():
            assert rubric.from_full and rubric.items[0].points == 0
            assert sum(item.points for item in rubric.items) <= -rubric.points
    assert not list(ROOT.glob("release/*/rubric*"))


def test_a_rubric_is_not_handed_out_and_is_no_part_of_the_checks(desk):
    course = desk.course
    (course.source(LESSON) / "rubric.toml").write_text('[why_doubling]\nnew = {points = 1, text = "New."}')
    assert all("regrade" not in one.pending for one in grades(course).values())
    assert views.state(desk, WHY, "", 0)["rubric"]["items"] == [{"id": "new", "text": "New.", "points": 1}]
    assert not release_lesson(course, LESSON)
    assert "rubric.toml" not in make_plan(Assignment(course, LESSON)).files


@pytest.mark.slow
def test_nor_does_nbgrader_hand_it_out_under_the_released_settings(tmp_path):
    course = graded_class(tmp_path)
    plugin = "course_utils.classroom.nbgrader_plugins.PrepareRelease"
    (tmp_path / "nbgrader_config.py").write_text(
        'c = get_config()\nc.CourseDirectory.course_id = "word-vectors"\n'
        'c.CourseDirectory.ignore = ["exercises.py"]\n'
        f'c.GenerateAssignment.preprocessors.prepend(["{plugin}"])'
    )
    run(tmp_path, "nbgrader", "generate_assignment", LESSON, "--force")
    assert {path.name for path in course.release(LESSON).iterdir()} == {"checks.json", f"{LESSON}.ipynb"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[why_dubling]\na = {points = 1, text = "x"}', "Did you mean 'why_doubling'"),
        ("[why_doubling]\na = {points = 1}", "needs points and text"),
        ('[why_doubling]\na = {points = nan, text = "x"}', "cannot give or take more"),
    ],
)
def test_a_bad_rubric_file_is_named(tmp_path, text, cause):
    course = graded_class(tmp_path)
    (course.source(LESSON) / "rubric.toml").write_text(text)
    with pytest.raises(CourseError, match=cause):
        Desk(course, LESSON)


def test_nothing_that_is_installed_or_that_a_learner_runs_turns_the_page_on():
    settings = [*ROOT.glob("etc/**/*.json"), *ROOT.glob("course_utils/**/*.json"), ROOT / "pyproject.toml"]
    files = [*settings, *ROOT.glob("course_utils/student/**/*.py")]
    assert any("jpserver_extensions" in path.read_text() for path in files)
    assert not [path for path in files if "course_utils.marking" in path.read_text()]
