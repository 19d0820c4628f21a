"""The marking page in a real browser, by keyboard alone."""

import re
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from courses import BIN, grade, run
from jupyter import browser_page, server
from lessons import ROOT
from marked import CHECK, LESSON, WHY, graded_class, grades, hand_in, scores
from playwright.sync_api import expect

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)
MARK = ("course", "mark", LESSON)


@pytest.fixture(scope="module")
def browser():
    with browser_page() as page:
        yield page.context.browser


@contextmanager
def marker(browser, address, name="ta"):
    """A page with storage and cookies of its own. It must raise no error, and ask nothing of another host."""
    with browser.new_context() as context:
        context.add_init_script(f"localStorage['course-mark-marker'] = '{name}'")
        page, faults = context.new_page(), []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: urlsplit(sent.url).hostname == "127.0.0.1" or faults.append(sent.url))
        page.goto(address())
        press(page)
        yield page
        assert not faults and page.evaluate("window.pwned") is None


def press(page, *keys):
    """Each key waits, as a person does, until there is an answer to look at."""
    for key in keys or ["Shift"]:
        page.keyboard.press(key)
        expect(page.locator("#answer")).not_to_have_text(re.compile("^…?$"))


def find(page, text):
    press(page, *"kkkkk")
    for _ in range(6):
        if text in page.inner_text("#answer"):
            return
        press(page, "j")
    raise AssertionError(text)


def saved(page):
    expect(page.locator("#status")).to_have_text("✓ All saved")


def test_a_class_is_marked_with_two_keys_an_answer(browser, tmp_path):
    course = graded_class(tmp_path)
    with server(tmp_path, *MARK) as address, marker(browser, address) as page:
        stranger = browser.new_context().request
        bare = address(f"mark/{LESSON}/").partition("?")[0]
        assert "/login" in stranger.get(bare).url and stranger.post(f"{bare}api/names").status == 403
        page.evaluate("window.isSameLoad = true")
        expect(page.locator("#model")).to_contain_text("each deviation doubles")
        expect(page.locator("#rubric math")).to_be_visible()
        assert page.inner_text("#left") == "4 to mark" and "s00" not in page.content()
        press(page, *["2", "Enter"] * 4)
        expect(page.locator("#final")).to_have_text("6 of 6 final")
        assert scores(course) == dict.fromkeys(["007", "s001", "s002", "s003", "s004"], 0.5) | {"s006": 0}

        find(page, "Four times")
        expect(page.locator("#answer math")).to_be_visible()
        press(page, "n", *"Neat", "Tab", *"0,25", "Enter")
        expect(page.locator("#toast")).to_contain_text("This rubric counts down")
        press(page, *"+0,25", "Enter", "c", *"Well put", "Enter", "i")
        expect(page.locator("#whose")).to_have_text("s001")
        expect(page.locator("#score")).to_have_value("0.75")
        assert page.locator("#score").evaluate("box => box.scrollWidth <= box.clientWidth")
        find(page, "It doubles")
        press(page, "c", *"wel", "ArrowDown", "Enter", "f", "u")
        press(page, "e", *["Tab"] * 4, *"0.75", "Tab", "Shift+Tab")
        expect(page.get_by_label("Item 2's points")).to_have_value("\N{MINUS SIGN}0.5")
        press(page, *"-0.75", "Enter")
        saved(page)
        assert [scores(course)[one] for one in ("s001", "s002", "s003")] == [0.5, 0.25, 0.25]
        assert grades(course)["s003"].comments == {WHY: "Well put"}

        press(page, "]")
        expect(page.locator("#whose")).to_have_text("2 students, divided-by-n-minus-1")
        press(page)
        press(page, "m", *"1.5", "Enter", "Enter")
        expect(page.locator(".evidence")).to_contain_text("result is -123, expected")
        saved(page)
        assert [scores(course, CHECK)[f"s00{n}"] for n in (1, 2, 3, 4)] == [2, 1.5, 1.5, 0]

        hand_in(course, "s001", "Second thoughts.")
        grade(course, LESSON)
        press(page, "p")
        page.get_by_role("button", name="Keep the earlier mark").press("Enter")
        expect(page.locator("#causes")).to_contain_text("Every score is final")
        assert scores(course)["s001"] == 0.5 and page.evaluate("window.isSameLoad")


def test_two_markers_share_the_work_and_neither_writes_over_the_other(browser, tmp_path):
    course = graded_class(tmp_path)
    extension = "--ServerApp.jpserver_extensions=course_utils.marking.server=True"
    command = "jupyter", "server", "--allow-root", extension, f"--ServerApp.default_url=/mark/{LESSON}/"
    with server(tmp_path, *command) as address, marker(browser, address, "ta") as one:
        with one.expect_response("**/api/here"):
            press(one, "k")
        with marker(browser, address, "tb") as two:
            assert two.inner_text("#answer") != one.inner_text("#answer")
            for page in (one, two):
                find(page, "Four times")
            expect(two.locator("#notices")).to_contain_text("Also looking at this: ta")
            press(one, "2")
            expect(two.locator("#notices")).to_contain_text("ta has just changed this mark")
            press(two, "3")
            expect(two.locator("#problems")).to_contain_text("ta got there first, with 0.5. You gave 0.75.")
            assert scores(course)["s001"] == 0.5
            two.get_by_role("button", name="Use mine").press("Enter")
            saved(two)
        mark = grades(course)["s001"].standings[WHY].mark
        assert (mark.score, mark.marker) == (0.75, "tb")
        expect(one.locator("#notices")).to_contain_text("tb has just changed this mark")


def test_marks_outlast_a_lost_connection_and_a_restart(browser, tmp_path):
    course = graded_class(tmp_path)
    context = browser.new_context()
    with server(tmp_path, *MARK) as address:
        port, page = urlsplit(address()).port, context.new_page()
        page.goto(address())
        press(page)
        find(page, "Four times")
        page.context.set_offline(True)
        press(page, "2", "c", *"Offline", "Enter")
        expect(page.locator("#problems")).to_contain_text("2 changes not saved yet")
        assert page.inner_text("#status") == "✗ Not saved" and scores(course)["s001"] is None
        page.context.set_offline(False)
        saved(page)
        assert (scores(course)["s001"], grades(course)["s001"].comments) == (0.5, {WHY: "Offline"})

        page.route("**/api/state", lambda route: (route.fetch(), route.abort()), times=1)  # the reply is lost
        press(page, "3")
        saved(page)
        assert scores(course)["s001"] == 0.25
        find(page, "It doubles")
    press(page, "f")
    expect(page.locator("#problems")).to_contain_text("1 change not saved yet")
    page.close()
    with server(tmp_path, *MARK, port=port) as address:
        again = context.new_page()
        again.goto(address())
        saved(again)
        assert (scores(course)["s002"], scores(course)["s003"]) == (1, 1)
    context.close()


def test_the_demos_class_opens_in_the_page_and_in_the_formgrader(browser, tmp_path):
    graded_class(tmp_path / "course-demo")

    def make(target):
        """What make would run, in a shell that hands its place over, so that the server can be stopped."""
        options = ("-f", ROOT / "Makefile", "-o", ".venv/installed", f"BIN={BIN}", f"LESSON={LESSON}")
        line = run(tmp_path, "make", "-sn", *options, target).stdout.strip()
        return "sh", "-c", line.replace(" && ", " && exec ") + ' "$@"', "sh"

    with server(tmp_path, *make("mark")) as address, marker(browser, address) as page:
        expect(page.locator("#final")).to_have_text("1 of 6 final")
    with server(tmp_path, *make("formgrader"), "--allow-root") as address, browser.new_page() as page:
        page.request.get(address("lab"))  # signs in
        page.goto(address(f"formgrader/gradebook/{LESSON}/{LESSON}/"))
        expect(page.get_by_text("Submission #6")).to_be_visible()
