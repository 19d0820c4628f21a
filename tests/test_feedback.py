import html
import random
import re
import shutil
import zipfile
from pathlib import Path

import nbgrader
import pytest
from courses import CBOW, blank, grade, make_course, mistaken, open_gradebook, run, solved, submit
from jupyter import browser_page
from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import default as exchange

from course_utils.pages import markup
from course_utils.pages.feedback import write_feedback
from course_utils.pages.report import write_report
from course_utils.record.ledger import load_grades

WRITTEN = ("starting_from_zero", "reading_a_projection")
SCRIPT = "document.title='ran'"
HOSTILE = "\n\n".join(
    [
        f'</pre></div></title><script>{SCRIPT}</script><img src="tracker.png" onerror="{SCRIPT}">',
        '<link rel="stylesheet" href="tracker.css"><iframe src="tracker.html"></iframe>',
        "<style>* { color: red }</style>",
        f"![seen](tracker.png) [click](javascript:{SCRIPT})",
        rf"$\text{{</math><img src=tracker.png onerror={SCRIPT}>}}$ $\href{{javascript:{SCRIPT}}}{{x}}$",
        r"$\style{position:fixed}{x}$ {{ 7 * 191 }}",
    ]
)


def text_of(page):
    body = page.read_text(encoding="utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]+>", "", body)).split())


def mark(course, student, cell, score, comment=None):
    with open_gradebook(course) as gradebook:
        row = gradebook.find_grade(cell, CBOW, CBOW, student)
        row.manual_score, row.needs_manual_grade = score, False
        if comment:
            gradebook.find_comment(cell, CBOW, CBOW, student).manual_comment = comment
        gradebook.db.commit()


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("course"), CBOW)
    answers = dict.fromkeys(WRITTEN, r"Only $b_2$ moves, by $\frac{1}{m}$.")
    wrong = solved(CBOW, softmax=mistaken(CBOW, "softmax", "overflow"), **answers)
    raises = f"def softmax(z):\n    raise ValueError({HOSTILE!r})"
    for student, work in {
        "marked": {f"{CBOW}.ipynb": wrong, "timestamp.txt": "2026-10-10 11:00:00 UTC"},
        "waiting": {f"{CBOW}.ipynb": solved(CBOW, **answers), "draft.ipynb": wrong},
        "blank": blank(CBOW),
        "cut": {"<img src=tracker.png>.ipynb": '{"cells": ['},
        "hostile": solved(CBOW, softmax=raises, **dict.fromkeys(WRITTEN, HOSTILE)),
    }.items():
        submit(course, CBOW, student, work)
    grade(course, CBOW)
    mark(course, "marked", WRITTEN[0], 2, "Well **argued**.")
    mark(course, "marked", WRITTEN[1], 1)
    mark(course, "marked", "check_softmax", 1)
    with open_gradebook(course) as gradebook:
        gradebook.update_or_create_student("hostile", first_name=f"</title><script>{SCRIPT}</script>")
    late = ("--due", "2026-10-10 09:00", "--timezone", "UTC", "--percent-per-day", "10")
    run(course.root, "course", "deadline", "03", *late)
    return course


@pytest.fixture(scope="module")
def pages(course):
    return write_feedback(course, CBOW, load_grades(course, CBOW))


def test_a_marked_page_has_the_score_the_diagnosis_and_the_comment(pages):
    text = text_of(pages["marked"])
    assert "18.9 of 25 points" in text and "not final" not in text
    assert "late by 2 hours" in text and "10%: 21 earned, less 2.1" in text
    assert "overflow. This is equation" in text and "Your instructor set these points" in text
    assert "def softmax(z):" in text and "Well argued." in text
    assert "Why start from random numbers?" in text and "Studying alone" not in text
    assert "<mfrac>" in pages["marked"].read_text(encoding="utf-8")


def test_an_unmarked_page_is_not_final_and_holds_no_flag(course, pages):
    text = text_of(pages["waiting"])
    assert "21 of 25 points so far" in text and "This score is not final" in text
    flag, *_ = next(one.remarks for one in load_grades(course, CBOW) if one.student == "waiting")
    assert flag not in text and f"read from '{CBOW}.ipynb'" in text


def test_unreadable_work_has_a_cause_and_no_score(pages):
    text = text_of(pages["cut"])
    assert "No score yet" in text and "is cut off" in text
    assert not re.search(r"\d+ (of|/) \d+", text)


def test_a_blank_page_shows_no_solution(course, pages):
    text = text_of(pages["blank"])
    source = (course.source(CBOW) / f"{CBOW}.ipynb").read_text(encoding="utf-8")
    regions = re.findall(r"BEGIN SOLUTION(.*?)END SOLUTION", source, re.DOTALL)
    lines = [line.strip() for region in regions for line in re.findall(r'"(.{20,})\\n"', region)]
    assert len(lines) > 10 and not [line for line in lines if line in text]
    assert "0 of 25 points" in text and "Your code" not in text and "Your answer" not in text


@pytest.mark.parametrize("with_policy", [True, False])
def test_hostile_text_runs_nothing_and_loads_nothing(course, pages, tmp_path, with_policy):
    report = write_report(course, CBOW, load_grades(course, CBOW))
    with browser_page() as first:
        browser = first.context.browser
        for path in (pages["hostile"], pages["cut"], report):
            text, copy = path.read_text(encoding="utf-8"), tmp_path / "page.html"
            stripped, count = re.subn('<meta http-equiv="Content-Security-Policy.*', "", text)
            assert count == 1
            copy.write_text(text if with_policy else stripped, encoding="utf-8")
            tab, requests = browser.new_page(viewport={"width": 360, "height": 700}), []
            tab.on("request", lambda request, seen=requests: seen.append(request.url))
            tab.goto(copy.as_uri())
            assert requests == [copy.as_uri()] and tab.title() != "ran"
            active = "script, body :is(img, iframe, link, style, [style], [onerror], [href^=javascript])"
            assert tab.locator(active).count() == 0
            assert "tracker.png" in tab.text_content("main") and "1337" not in tab.text_content("main")
            assert tab.evaluate("getComputedStyle(document.body).margin") == "0px"  # our own style applies
            assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_any_markdown_gives_only_harmless_tags():
    pieces = [
        *HOSTILE.split(),
        "$",
        "$$",
        "`",
        "\n\n",
        "> ",
        r"\text{",
        "}",
        "<mglyph>",
        "<svg>",
        "<!--",
        "&lt;",
    ]
    rng = random.Random(0)
    for trial in range(300):
        rendered = markup.markdown("".join(rng.choices(pieces, k=12)), keep_tags=trial % 2 == 0)
        for tag in re.findall("<[^>]+>", rendered):
            assert not re.search(
                r"^<(script|img|svg|style|link|iframe)|\s(on\w+|style|src)=|javascript:", tag
            )


@pytest.mark.parametrize(
    "text",
    [
        "word " * 1_000_000,
        f"[a]: https://example.com/{'y' * 5000}\n\n" + "[a] " * 1200,
        r"$\newcommand{\a}[1]{#1#1#1#1#1#1#1#1}" + r"\a{" * 12 + "x" + "}" * 12 + "$",
        "> " * 4000,
    ],
    ids=["long", "links", "macros", "quotes"],
)
def test_huge_answers_stay_small(text):
    assert 0 < len(markup.markdown(text)) < 2 * markup.MAX_SHOWN
    assert 0 < len(markup.python(text)) < 3 * markup.MAX_SHOWN


def test_highlighting_keeps_every_character_of_the_code():
    pieces = ['"""', "'''", '"', "\n", "\n\n", "# ", "def f(x):", "    ", "<b>", "&amp;", "\\", "f'{", "é"]
    rng = random.Random(0)
    for _ in range(300):
        code = "".join(rng.choices(pieces, k=15))
        assert html.unescape(re.sub("<[^>]+>", "", str(markup.python(code)))) == code.rstrip() + "\n"


def test_a_broken_formula_is_shown_as_typed():
    assert "<code>x^2^3 &lt; 1</code>" in markup.markdown("$x^2^3 < 1$")


def test_nbgraders_exchange_delivers_the_page_of_a_renamed_notebook(tmp_path):
    course, home = make_course(tmp_path / "course", CBOW), tmp_path / "home"
    (course.root / "exchange").mkdir()
    submit(course, CBOW, "by-email", blank(CBOW))
    (home / CBOW).mkdir(parents=True)
    shutil.copy(course.release(CBOW) / f"{CBOW}.ipynb", home / CBOW / "mine.ipynb")
    course.config.Exchange.cache, course.config.Exchange.assignment_dir = str(tmp_path / "cache"), str(home)
    directory = CourseDirectory(config=course.config, assignment_id=CBOW)

    def through_exchange(*steps):
        for step in steps:
            getattr(exchange, f"Exchange{step}")(directory, Authenticator(), config=course.config).start()

    through_exchange("ReleaseAssignment", "Submit", "Collect")
    grade(course, CBOW)
    write_feedback(course, CBOW, load_grades(course, CBOW))
    through_exchange("ReleaseFeedback", "FetchFeedback")
    [fetched] = home.glob(f"{CBOW}/feedback/*/*.html")
    assert "read from 'mine.ipynb'" in text_of(fetched)


def test_moodles_zip_has_the_downloads_folders(course, tmp_path):
    moodle = make_course(tmp_path, CBOW)
    folders = {f"Student 00{n}_{40 + n}_assignsubmission_file": f"Student 00{n}" for n in (1, 2)}
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
        for folder in folders:
            archive.write(moodle.release(CBOW) / f"{CBOW}.ipynb", f"{folder}/{CBOW}.ipynb")
    run(tmp_path, "course", "grade", "03", "download.zip")
    submit(moodle, CBOW, "by-email", blank(CBOW))
    assert "by-email" in run(tmp_path, "course", "feedback", "03", "--moodle-zip", "back.zip").stdout
    with zipfile.ZipFile(tmp_path / "back.zip") as archive:
        packed = {name.split("/")[0].rstrip("_"): archive.read(name).decode() for name in archive.namelist()}
    assert packed.keys() == folders.keys()
    assert all(f"<bdi>{name}</bdi>" in packed[folder] for folder, name in folders.items())
    assert "Moodle" in run(course.root, "course", "feedback", "03", "--moodle-zip", "x.zip", status=2).stderr


def test_an_ordinary_assignment_shows_code_results_and_why_a_visible_test_failed(tmp_path):
    course, sample = make_course(tmp_path), Path(nbgrader.__file__).parent / "docs/source/user_guide"
    shutil.copytree(sample / "source/ps1", course.source("ps1"))
    shutil.copytree(sample / "submitted/bitdiddle/ps1", course.submitted("bitdiddle", "ps1"))
    record = grade(course, "ps1")["bitdiddle"]
    grades = load_grades(course, "ps1")
    text = text_of(write_feedback(course, "ps1", grades)["bitdiddle"])
    assert f"{record.score:g} of 13 points so far" in text
    assert "def squares(n):" in text and "problem1/correct_squares ✗ Not right 0 / 1" in text
    assert "✓ Passed" in text and "line 2: assert squares(1) == [1]" in text
    assert "def squares(n):" in text_of(write_report(course, "ps1", grades))
