"""nbgrader's own screens, in a real browser: the whole round, with the record's scores and doubts."""

import json

import pytest
from courses import REGRESSION, make_course, run, solved
from jupyter import browser_page, server
from nbgrader.utils import get_username
from playwright.sync_api import expect
from terms import (
    HW,
    WRONG,
    blackboard,
    download,
    finals,
    grades,
    notebook,
    regrade,
    small_course,
    type_in,
)

from course_utils.record.policy import edit_policy

expect.set_options(timeout=60_000)
pytestmark = pytest.mark.slow


def press(page, row, button, success="Successfully"):
    page.locator("tr", has_text=row).locator(f".{button} a").click()
    expect(page.locator(".modal:visible")).to_contain_text(success)
    page.reload()


def type_score(page, question, score):
    with page.expect_response(lambda response: response.request.method == "PUT"):
        page.fill(f"input#{question}", score)
        page.locator(f"input#{question}").blur()


def test_the_whole_round_in_a_fresh_clone(tmp_path):
    course = make_course(tmp_path, REGRESSION)
    me = get_username()
    with server(tmp_path, "jupyter", "lab", "--allow-root") as address, browser_page() as page:
        page.request.get(address("lab"))  # signs in
        page.goto(address("formgrader"))
        press(page, REGRESSION, "assign")
        press(page, REGRESSION, "release")

        lab = page.context.browser.new_page()
        lab.goto(address("lab"))
        lab.get_by_role("menuitem", name="Nbgrader").click()
        lab.get_by_role("menuitem", name="Assignment List").click()
        lab.get_by_role("button", name="Fetch", exact=True).click()
        lab.get_by_role("button", name="Submit", exact=True).wait_for()
        (tmp_path / REGRESSION / f"{REGRESSION}.ipynb").write_text(json.dumps(solved(REGRESSION)))
        lab.get_by_role("button", name="Submit", exact=True).click()
        lab.get_by_role("button", name="Fetch Feedback").wait_for()

        press(page, REGRESSION, "collect")
        page.goto(address(f"formgrader/manage_submissions/{REGRESSION}"))
        press(page, me, "autograde")
        page.goto(address(f"formgrader/gradebook/{REGRESSION}/{REGRESSION}"))
        page.get_by_role("link", name="Submission #1").click()
        page.wait_for_load_state("networkidle")
        for question in grades(course, REGRESSION)[me].pending:
            type_score(page, question, "1")
        final = finals(course, REGRESSION)[me]
        expect(page.locator("#course-standing")).to_contain_text(f"{final:g} of")
        page.goto(address(f"formgrader/manage_submissions/{REGRESSION}"))
        press(page, me, "generate-feedback")
        press(page, me, "release-feedback")

        lab.get_by_role("button", name="Fetch Feedback").click()
        lab.get_by_text("view feedback").wait_for()
    (feedback,) = tmp_path.glob(f"{REGRESSION}/feedback/*/*.html")
    assert f'<span class="big">{final:g}</span>' in feedback.read_text()


def test_every_screen_shows_the_same_score_and_the_same_doubts(tmp_path):
    course = small_course(tmp_path)
    download(course, {blackboard("s001", 12): notebook(), blackboard("s002", 9): "{"})
    edit_policy(course, HW, {"due": "2030-01-10 12:00", "timezone": "UTC", "percent_per_day": "10"}, {})
    regrade(course)
    type_in(course, "s001", score=1)
    with server(tmp_path, "jupyter", "lab", "--allow-root") as address, browser_page() as page:
        page.request.get(address("lab"))
        submissions = address(f"formgrader/manage_submissions/{HW}")
        page.goto(submissions)
        expect(page.locator("tr", has_text="s001")).to_contain_text("16.8 / 22")
        expect(page.locator("tr", has_text="s002")).to_contain_text("cannot be gradedNo score: 'hw.ipynb'")
        assert "None," not in page.locator("table").inner_text()
        press(page, "s001", "generate-feedback")
        press(page, "s001", "release-feedback")
        assert '<span class="big">16.8</span>' in (course.feedback("s001", HW) / "hw.html").read_text()
        for path in ("manage_students", "manage_students/s001", f"manage_students/s001/{HW}"):
            page.goto(address(f"formgrader/{path}"))
            expect(page.locator("table").first).to_contain_text("16.8 / 22")

        page.goto(address(f"formgrader/gradebook/{HW}/{HW}"))
        page.get_by_role("link", name="Submission #1").click()
        expect(page.locator("input#why")).to_have_value("1")
        download(course, {blackboard("s001", 13): notebook(WRONG, "Otherwise.")})
        regrade(course)
        type_score(page, "why", "2")  # into the page from before the regrade
        expect(page.locator("#course-standing")).to_contain_text("Not saved")
        page.reload(wait_until="networkidle")
        expect(page.locator("#course-standing")).to_contain_text(
            "0 of 22. Not final: changed since it was marked"
        )
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.dispatch_event("input#why", "change")  # as Ctrl+. does, before it moves on
        assert finals(course)["s001"] is None
        type_score(page, "why", "1")
        expect(page.locator("#course-standing")).to_contain_text("0.7 of 22, after 0.3 off")

        page.goto(address("formgrader"))
        page.locator(".edit a").click()
        page.fill(".modal-duedate", "2030-01-20T12:00")
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.click(".modal .save")
        page.goto(submissions)
        expect(page.locator("tr", has_text="s001")).to_contain_text("1 / 22")
    assert "Due: Sun 2030-01-20" in run(tmp_path, "course", "deadline", HW).stdout
