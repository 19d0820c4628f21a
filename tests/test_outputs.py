"""What students' code drew is kept, is inert, and is shown to them unless it follows a hidden test."""

import json
from html.parser import HTMLParser

import nbformat
import pytest
from courses import grade, make_course, submit
from hypothesis import given, settings
from hypothesis import strategies as st
from jupyter import browser_page
from nbconvert import HTMLExporter
from nbformat.v4 import new_code_cell, new_notebook

from course_utils.notebook.inert import inert_html
from course_utils.pages.feedback import write_feedback
from course_utils.pages.outputs import outputs_html
from course_utils.record.ledger import load_grades
from course_utils.sandbox.outputs import Outputs

SCRIPT = "document.title=7*191"
DRAWS = f"""
import io, PIL.Image, pandas as pd, matplotlib.pyplot as plt
from IPython.display import HTML, SVG, Image, Javascript, Latex, Markdown, Math, clear_output
print("cleared"); clear_output()
plt.figure(figsize=(9, 2)); plt.plot([1, 4, 2]); plt.show()
PIL.Image.new("RGB", (90, 30), "teal").save("a.jpg"); display(Image("a.jpg"))
display(SVG('<svg xmlns="http://www.w3.org/2000/svg" width="90" height="60" onload="{SCRIPT}">'
    '<script>{SCRIPT}</script><image href="tracker.png"/><circle cx="30" cy="30" r="25"/></svg>'))
display(Math(r"\\frac{{a}}{{b}} < \\sqrt{{x}}"), Latex(r"So $\\href{{javascript:{SCRIPT}}}{{x}}$."))
display(HTML('<b id="x">bold</b><img src="tracker.png" onerror="{SCRIPT}"><script>{SCRIPT}</script>'
    '<style>* {{ display: none }}</style><iframe src="tracker.html"></iframe></div></main>'))
display(Markdown('*slanted* <img src=x onerror="{SCRIPT}"> ![](tracker.png)'), Javascript("{SCRIPT}"))
display("earlier", display_id=True).update("later")
pd.DataFrame({{f"column {{n}}": ["<b>", n] for n in range(12)}})
"""
HIDDEN = "### BEGIN HIDDEN TESTS\nSECRET = 'the hidden value'\n### END HIDDEN TESTS"


def cell(source, name, **fields):
    managed = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
    return new_code_cell(source, metadata={"nbgrader": managed | {"grade_id": name} | fields})


def notebook(first, second, test):
    cells = [cell(first, "first", solution=True), cell(test, "test", grade=True, points=1)]
    cells += [cell(second, "second", solution=True), cell("pass", "last", grade=True, points=1)]
    kernel = {"name": "python3", "language": "python", "display_name": "Python"}
    return new_notebook(cells=cells, metadata={"kernelspec": kernel})


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("course"))
    course.source("hw").mkdir(parents=True)
    nbformat.write(notebook("pass", "pass", HIDDEN), course.source("hw") / "hw.ipynb")
    submit(course, "hw", "s001", notebook(DRAWS, "display(HTML(SECRET)); print(SECRET)", ""))
    assert grade(course, "hw")["s001"].score == 2
    stored = nbformat.read(course.autograded("s001", "hw") / "hw.ipynb", 4)
    return stored, write_feedback(course, "hw", load_grades(course, "hw"))["s001"]


def test_each_drawing_is_kept(graded):
    stored, _ = graded
    nbformat.validate(stored)
    kinds = [" ".join(output.data.keys() - {"text/plain"}) for output in stored.cells[0].outputs]
    images, latex, html = ["image/png", "image/jpeg"], "text/latex", "text/html"
    assert kinds == [*images, html, latex, latex, html, "text/markdown", "", "", html]
    assert stored.cells[0].outputs[-2].data["text/plain"] == "'later'"


def test_only_markers_see_what_follows_a_hidden_test(graded):
    stored, page = graded
    assert "the hidden value" in outputs_html(stored.cells[2].outputs)
    assert "the hidden value" not in page.read_text() and "<th>column 11</th>" in page.read_text()
    assert page.read_text().count("it could repeat a hidden test") == 1


@pytest.mark.slow
def test_in_a_browser_it_shows_and_runs_nothing(graded, tmp_path):
    """The formgrader's page is nbconvert's classic one. Ours must be safe without its policy too."""
    stored, feedback = graded
    ours = feedback.read_text()
    theirs, _ = HTMLExporter(template_name="classic").from_notebook_node(stored)
    without_policy = ours.replace("Content-Security-Policy", "None")
    with browser_page(viewport={"width": 360, "height": 700}) as page:
        asked = []
        page.route("**/*", lambda r: r.continue_() if r.request.url.endswith("page.html") else r.abort())
        page.on("request", lambda request: asked.append(request.url))
        for text in (theirs, without_policy, ours):
            (tmp_path / "page.html").write_text(text)
            page.goto((tmp_path / "page.html").as_uri())
            assert page.title() != "1337" and not [url for url in asked if "tracker" in url]
            assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 3
            assert page.get_by_role("cell", name="<b>").count() == 12
        assert page.locator(".output mfrac").count() == 1
        assert page.evaluate("document.documentElement.scrollWidth") == 360


PIECES = """
    <script> </script> <svg> <math> <mtext> <style> </style> <table> <td <img <a <b <form> <noscript> </p>
    <!-- --> > " = src= onerror= href= id= style= javascript:x data:text/html,x data:image/png;base64,AA
    \\href
"""


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split()), max_size=30).map(" ".join))
def test_any_html_keeps_only_harmless_parts(html):
    class Check(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert tag in ("b", "img", "p", "table", "tbody", "td", "tr")
            assert all(name == "src" and value.startswith("data:image/png") for name, value in attributes)

    Check().feed(cleaned := inert_html(html))
    assert "\\href" not in cleaned


@pytest.mark.parametrize(
    "html",
    ["<div>" * 100_000, "<p>" + "".join(f"<b id={n}>" for n in range(4000)) + "<p>x" * 4000],
    ids=["nested", "reopened"],
)
def test_html_that_multiplies_stays_small(html):
    outputs = Outputs(5 * 2**20)
    outputs.replay([{"output_type": "display_data", "data": {"text/plain": "<x>", "text/html": html}}] * 50)
    assert len(json.dumps(outputs.items)) < 5 * 2**20
