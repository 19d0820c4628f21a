"""A learner in real JupyterLab, and an instructor in the real formgrader."""

import json

from courses import CBOW, grade, make_course, mistaken, open_gradebook, records, run, solved, submit
from jupyter import browser_page, server
from playwright.sync_api import expect

expect.set_options(timeout=60_000)
WRITTEN = ("starting_from_zero", "reading_a_projection")


def reveal(page, text):
    """The code cell that holds `text`. JupyterLab draws only the cells that are near the window."""
    panel = page.locator(".jp-NotebookPanel", has_text="penguin")
    cell = panel.locator(".jp-CodeCell", has=page.locator(".cm-content", has_text=text))
    panel.hover()
    for _ in range(200):
        if cell.first.is_visible():
            break
        page.mouse.wheel(0, 500)
        page.wait_for_timeout(100)
    return cell.first


def test_a_learner_gets_it_wrong_reads_why_and_fixes_it(tmp_path):
    with server(tmp_path, "course", "lab") as address, browser_page() as page:
        page.goto(address())
        page.locator(".jp-OutputArea a[href*='01_gradient_descent']").click()
        page.get_by_role("tab", name="01_gradient_descent.ipynb").wait_for()
        reveal(page, "import numpy").locator(".cm-content").click()
        expect(page.locator("#jp-main-statusbar")).to_contain_text("Idle")
        page.keyboard.press("Shift+Enter")
        for body, verdict in (
            ("theta[1] * x + theta[0]", "m-and-b-swapped"),
            ("theta[0] * x + theta[1]", "1 of 1"),
        ):
            reveal(page, "def predict(").locator(".cm-content").click()
            page.keyboard.press("Control+a")
            page.keyboard.insert_text(f"def predict(x, theta):\n    return {body}")
            page.keyboard.press("Shift+Enter")
            page.keyboard.press("Shift+Enter")
            expect(reveal(page, "check(predict)").locator(".course-card")).to_contain_text(verdict)
            assert not any("<code>" in text for text in page.locator(".course-card").all_inner_texts())


def test_a_mark_in_the_formgrader_reaches_the_export_and_the_feedback(tmp_path):
    course = make_course(tmp_path, CBOW)
    hostile = "Mine. <img src=x onerror='window.pwned=1'><script>window.pwned=1</script>"
    submit(course, CBOW, "s001", solved(CBOW, **{WRITTEN[0]: hostile}))
    grade(course, CBOW)
    submit(
        course, CBOW, "s002", {"hw (1).ipynb": solved(CBOW, softmax=mistaken(CBOW, "softmax", "overflow"))}
    )
    with open_gradebook(course) as gradebook:
        submission = gradebook.find_submission_notebook(CBOW, CBOW, "s001").id

    with server(tmp_path, "jupyter", "lab", "--allow-root") as address, browser_page() as page:
        page.request.get(address("lab"))  # signs in
        page.goto(address(f"formgrader/manage_submissions/{CBOW}"))
        row = page.locator("tr", has_text="s002")
        row.locator(".autograde a").click()
        expect(page.locator(".modal:visible")).to_contain_text("Successfully autograded")
        assert records(course, CBOW)["s002"].exercises["softmax"].mistake == "overflow"

        page.goto(address(f"formgrader/submissions/{submission}/"), wait_until="networkidle")
        entries = {
            f"input#{WRITTEN[0]}": "1.5",
            f"input#{WRITTEN[1]}": "2",
            f"#{WRITTEN[0]}-comment": "Nearly.",
        }
        for field, text in entries.items():
            with page.expect_response(lambda response: response.request.method == "PUT"):
                page.fill(field, text)
                page.locator(field).blur()
        assert page.evaluate("window.pwned") is None

    first, second = json.loads(run(tmp_path, "course", "export", CBOW, "--format", "json").stdout)
    assert (first["final_score"], second["final_score"]) == (24.5, None)
    run(tmp_path, "course", "feedback", CBOW)
    feedback = (course.feedback("s001", CBOW) / f"{CBOW}.html").read_text()
    assert "24.5" in feedback
    assert "Nearly." in feedback
